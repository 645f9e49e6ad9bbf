//! Readback handles.

use std::cell::RefCell;

use compute_gpu::{CallError, ReadData, ReadbackError, ReadbackState};
use mlua::{AnyUserData, Function, Lua, Result, UserDataFields, UserDataRef, Value};

use super::args::{self, refuse, within};
use super::arity::{CheckedMethods, Given};
use super::collector::Collector;
use super::values;
use super::wording;

pub(super) struct Readback {
    read: compute_gpu::Readback,
    /// Data that was taken and could not be converted, kept so that another drain can have it.
    kept: RefCell<Option<ReadData>>,
}

type Drain = fn(&Lua, &ReadData) -> Result<Value>;

/// Each drain into a list as a method, and as a function of `compute`.
pub(super) const DRAINS: [(&str, &str, Drain); 2] = [
    ("result", "getReadbackResult", |lua, data| {
        data.check_numbers().map_err(wording::refuse_numbers)?;
        values::to_list(lua, data).map(Value::Table)
    }),
    ("resultU32", "getReadbackResultU32", |lua, data| {
        values::to_words(lua, data).map(Value::Table)
    }),
];

/// Starts a read. Its data lives outside the Luau heap, so the collector is told of it.
pub(super) fn start(
    lua: &Lua,
    read: impl Fn() -> std::result::Result<compute_gpu::Readback, CallError>,
) -> Result<AnyUserData> {
    let mut started = read();
    if matches!(started, Err(CallError::Undrained { .. })) {
        lua.gc_collect()?;
        started = read();
    }
    let read = started.map_err(wording::refuse_call)?;
    Collector::of(lua).note_read(lua, read.size())?;
    lua.create_any_userdata(Readback {
        read,
        kept: RefCell::default(),
    })
}

pub(super) fn from_value(value: &Value) -> Result<UserDataRef<Readback>> {
    super::handles::expect("the argument", "a readback", value)
}

impl Readback {
    /// `state` says whether the script is to be given the reason for a failure.
    fn current(&self, state: fn(&compute_gpu::Readback) -> ReadbackState) -> ReadbackState {
        if self.kept.borrow().is_some() {
            ReadbackState::Ready
        } else {
            state(&self.read)
        }
    }

    pub(super) fn is_ready(&self) -> bool {
        self.current(compute_gpu::Readback::peek_state) == ReadbackState::Ready
    }

    /// The state's name, and the reason for a failure.
    pub(super) fn state(&self) -> (&'static str, Option<String>) {
        describe(self.current(compute_gpu::Readback::state))
    }

    pub(super) fn drain(&self, lua: &Lua, convert: Drain) -> Result<Value> {
        let kept = self.kept.take().map(|data| Ok(Some(data)));
        let Some(data) = answer(kept.unwrap_or_else(|| self.read.take()))? else {
            return Ok(Value::Nil);
        };
        convert(lua, &data).inspect_err(|_| drop(self.kept.replace(Some(data))))
    }

    /// Drains into the buffer `into` from byte `at` on, or into a new one, and gives that buffer.
    pub(super) fn drain_bytes(&self, lua: &Lua, into: &Value, at: &Value) -> Result<Value> {
        // The size of a read that follows a live count is known only once the read is ready.
        let is_ready = self.is_ready();
        let (size, at) = (self.read.size(), args::optional_whole("the offset", at)?);
        let buffer = match (into, at) {
            (Value::Nil, None) | (Value::Buffer(_), _)
                if !is_ready && (into.is_nil() || self.read.follows_count()) =>
            {
                return match self.read.state() {
                    ReadbackState::Failed(error) => answer(Err(error)),
                    _ => Ok(Value::Nil),
                };
            }
            (Value::Buffer(buffer), _) => buffer.clone(),
            (Value::Nil, None) => lua.create_buffer_with_capacity(size as usize)?,
            _ => return Err(args::wrong("the destination", "a buffer", into)),
        };
        let (at, memory) = (at.unwrap_or(0), values::memory_of(lua, &buffer)?);
        if at.saturating_add(size) > memory.len() as u64 {
            return Err(refuse(format_args!(
                "{size} bytes at offset {at} do not fit in a buffer of {}",
                memory.len()
            )));
        }
        // SAFETY: `buffer` keeps the memory alive, and no Luau code runs before this function
        // returns, so nothing else refers to it.
        let into = &mut unsafe { &mut *memory }[at as usize..][..size as usize];
        if let Some(data) = self.kept.take() {
            into.copy_from_slice(data.bytes());
        } else if answer(self.read.copy_to(into))?.is_none() {
            return Ok(Value::Nil);
        }
        Ok(Value::Buffer(buffer))
    }
}

fn describe(state: ReadbackState) -> (&'static str, Option<String>) {
    match state {
        ReadbackState::Pending => ("pending", None),
        ReadbackState::Ready => ("ready", None),
        ReadbackState::Failed(reason) => ("failed", Some(reason.to_string())),
        ReadbackState::Drained => ("drained", None),
    }
}

/// A drain gives nothing if it has answered before, and raises if there will never be an answer.
fn answer<T: Default>(drained: std::result::Result<T, ReadbackError>) -> Result<T> {
    match drained {
        Err(ReadbackError::Drained) => Ok(T::default()),
        other => other.map_err(refuse),
    }
}

pub(super) fn register(lua: &Lua, next_frame: Function) -> Result<()> {
    let has_arrived = lua.create_function(|_, readback: Given<Value>| {
        within("wait", || {
            match from_value(&readback.checked()?)?.current(compute_gpu::Readback::state) {
                ReadbackState::Failed(reason) => {
                    Err(refuse(format_args!("the readback failed: {reason}")))
                }
                state => Ok(state != ReadbackState::Pending),
            }
        })
    })?;
    let wait: Function = lua
        .load(include_str!("wait.luau"))
        .set_name("=compute.wait")
        .call((next_frame, has_arrived))?;
    lua.register_userdata_type::<Readback>(|registry| {
        registry.add_field("wait", wait);
        registry.add_call("ready", |_, this, ()| Ok(this.is_ready()));
        registry.add_call("state", |lua, this, ()| {
            args::with_reason(lua, this.state())
        });
        registry.add_label("Readback", |this| {
            describe(this.current(compute_gpu::Readback::peek_state)).0
        });
        registry.add_call("resultBytes", |lua, this, (into, at): (Value, Value)| {
            this.drain_bytes(lua, &into, &at)
        });
        for (name, _, convert) in DRAINS {
            registry.add_call(name, move |lua, this, ()| this.drain(lua, convert));
        }
    })
}
