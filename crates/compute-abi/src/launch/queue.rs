//! The dispatch that a launch comes to.

use std::borrow::Cow;

use compute_gpu::{Buffer, Dispatch, LiveLen, Program};
use compute_schema::{FilledBy, Slot, SlotKind, Supplied};
use compute_wgsl::Ids;

use super::plan::{Given, Plan};
use super::{Arg, LaunchArgs};
use crate::interface::{Interface, Role};
use crate::run::{Planner, counter_desc};
use crate::{AbiError, Run};

impl Plan<'_> {
    /// Makes the outputs, and queues `call` with the resources in the order of the slots.
    #[inline]
    pub(super) fn queue(
        &mut self,
        program: &Program,
        call: &mut Dispatch,
    ) -> Result<Run, AbiError> {
        call.set_workgroups(self.workgroups.clone());
        if self.entry.binds_by_name {
            call.bind_by_name();
        }
        let run = self.planner.prepare()?;
        self.planner.finish(run, self.dispatch(program, call))
    }

    #[inline]
    fn dispatch(&self, program: &Program, call: &mut Dispatch) -> Result<(), AbiError> {
        let (entry, planner) = (self.entry, &self.planner);
        let mut written_mesh = None;
        let mut counts_over = false;
        for (slot, _) in &entry.signature.slots {
            let Some(index) = slot.declared_by else {
                continue;
            };
            match (
                slot.filled_by,
                planner.bound[index].as_deref(),
                self.given(index),
            ) {
                (FilledBy::Caller, buffer, _) if slot.is_counter => {
                    match buffer.and_then(Buffer::counter) {
                        Some(counter) if entry.interface.roles[index] == Role::Append => {
                            counts_over |= planner.over.as_deref() == buffer;
                            call.push_bind(planner.as_output(index, &counter));
                        }
                        _ => call.push_bind(&self.copy_of_count(buffer)?),
                    }
                }
                (FilledBy::Caller, Some(buffer), _) => call.push_bind(planner.bind(index, buffer)?),
                (FilledBy::Caller, _, Some(Given::Resource(bind))) => {
                    call.push_bind(bind.as_ref().clone())
                }
                (FilledBy::Caller, _, Some(Given::Uniform(bytes))) => {
                    call.push_bind(&entry.uniform(index, bytes)?)
                }
                (FilledBy::Caller, ..) => self.push_default(index, slot, call)?,
                (FilledBy::Mesh, _, Some(Given::Mesh(mesh)))
                    if slot.supplied == Some(Supplied::Vertices) =>
                {
                    mesh.supply(call);
                    written_mesh = Some(mesh).filter(|_| entry.bindings[index].usage.written);
                }
                (FilledBy::Mesh, _, None) => self.push_default(index, slot, call)?,
                (FilledBy::Scene, ..) if slot.supplied == Some(Supplied::RayHierarchy) => {
                    self.scene.inspect(|scene| scene.supply_rays(call));
                }
                _ => {}
            }
        }
        if let (Ids::LiveRow, Some(over)) = (self.ids, planner.over.as_deref()) {
            match over.live_count().filter(|_| !counts_over) {
                Some(count) => call.push_bind(&count),
                None => call.push_bind(&self.copy_of_count(Some(over))?),
            }
        }
        program.dispatch(call)?;
        written_mesh.inspect(|mesh| mesh.note_write());
        Ok(())
    }

    /// Fills the slot of a binding that was left out.
    fn push_default(&self, index: usize, slot: &Slot, call: &mut Dispatch) -> Result<(), AbiError> {
        let bind = match &slot.kind {
            SlotKind::Storage(_) | SlotKind::Uniform(_) => {
                (&self.entry.interface.stand_in(index)?).into()
            }
            kind => self.entry.default_for(index, kind)?,
        };
        match slot.supplied {
            Some(supplied) => call.push_supplied(supplied, bind),
            None => call.push_bind(bind),
        }
        Ok(())
    }

    /// A word of the launch's own, with the number of a buffer's live elements. One dispatch cannot
    /// bind a counter both as storage and as a count.
    fn copy_of_count(&self, buffer: Option<&Buffer>) -> Result<Buffer, AbiError> {
        let word = self
            .entry
            .interface
            .create_output("__count", counter_desc())?;
        match buffer.map(|it| (it.live_len(), it)) {
            Some((LiveLen::Counted { .. }, buffer)) => {
                buffer.write_live_count(&word, 0)?;
            }
            Some((LiveLen::Known(len), _)) => {
                word.write_u32(&[len.try_into().unwrap_or(u32::MAX)], 0)?
            }
            None => {}
        }
        Ok(word)
    }
}

/// Queues a launch that cannot run, so that it marks what it may have been meant to write. Every
/// binding that has a size counts as an output, and is made as well as the arguments allow.
#[cold]
pub(super) fn queue_failing(
    interface: &Interface,
    program: &Program,
    args: &LaunchArgs,
    call: &mut Dispatch,
) -> Result<Run, AbiError> {
    let mut planner = Planner::new(interface, &args.keep);
    for (name, arg) in &args.named {
        match (interface.names.iter().position(|known| known == name), arg) {
            (Some(index), Arg::Buffer(buffer)) => {
                planner.bound[index] = Some(Cow::Borrowed(buffer))
            }
            (Some(_), Arg::Resource(bind)) => call.push_named(name, bind.clone()),
            (Some(_), Arg::Text(key)) => call.push_named(name, key.as_str()),
            (Some(_), Arg::Mesh(mesh)) => mesh.supply(call),
            _ => {}
        }
    }
    let len_of = |arg: &Arg| match arg {
        Arg::Number(n) => Some(*n as u64),
        Arg::Numbers(extent) => Some(extent.iter().product::<f64>() as u64),
        Arg::Buffer(buffer) => Some(buffer.len()),
        _ => None,
    };
    let first_len = || planner.bound.iter().flatten().next().map(|it| it.len());
    planner.n = args
        .over
        .as_ref()
        .and_then(len_of)
        .or_else(first_len)
        .unwrap_or(1);
    planner.find_size_params(&interface.owner, |name| args.number_for(name))?;
    planner.size_outputs()?;
    let run = planner.prepare()?;
    for (index, buffer) in planner.bound.iter().enumerate() {
        let (Some(buffer), name) = (buffer, &interface.names[index]) else {
            continue;
        };
        call.push_named(name, planner.as_output(index, buffer));
        if let Some(counter) = buffer
            .counter()
            .filter(|_| interface.roles[index] == Role::Append)
        {
            call.push_named(&format!("{name}_count"), planner.as_output(index, &counter));
        }
    }
    call.bind_by_name();
    planner.finish(run, program.dispatch(call).map_err(AbiError::from))
}
