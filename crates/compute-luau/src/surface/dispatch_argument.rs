//! The quick way to read the usual shapes of a dispatch's options.
//!
//! Anything unusual or wrong is left to [`dispatch::read`], which alone defines what is accepted.

use std::ffi::c_int;

use compute_gpu::Dispatch;
use mlua::state::RawLua;
use mlua::{FromLua, Lua, Result, Value};

use super::arity::Arguments;
use super::buffer::ComputeBuffer;
use super::stack::{self, Slot};
use super::{dispatch, param_value};

/// The error is kept for the method to raise under its own name.
pub(super) struct DispatchArgument(pub(super) Result<Dispatch>);

impl Arguments for DispatchArgument {
    const COUNT: usize = 1;
}

impl FromLua for DispatchArgument {
    fn from_lua(value: Value, _: &Lua) -> Result<Self> {
        Ok(Self(dispatch::read(&value)))
    }

    #[inline]
    unsafe fn from_stack(index: c_int, lua: &RawLua) -> Result<Self> {
        let mut call = Dispatch::new(1);
        // SAFETY: mlua calls this with a valid index into the running thread's stack.
        Ok(Self(unsafe {
            match stack::read(index, lua, |options| read(options, &mut call)) {
                Some(()) => Ok(call),
                None => dispatch::read(&Value::from_stack(index, lua)?),
            }
        }))
    }
}

#[inline]
fn read(options: &Slot<'_>, call: &mut Dispatch) -> Option<()> {
    let mut counts = None;
    options.entries(|key, value| match key.bytes()? {
        b"workgroups" => {
            counts = Some(value.workgroups()?);
            Some(())
        }
        b"buffers" => value
            .items(|_, buffer| {
                buffer
                    .borrow::<ComputeBuffer>()
                    .map(|buffer| call.push_bind(&buffer.0))
            })
            .map(drop),
        b"params" => value.entries(|name, value| {
            let name = name.text()?;
            param_value::read_slot(value, |value| call.push_param(name, value))
        }),
        b"entry" => value.text().map(|entry| call.set_entry(entry)),
        _ => None,
    })?;
    call.set_workgroups(counts?);
    Some(())
}
