//! Notes when each resource is used, for the memory report.

use compute_observe::Activity;

use super::programs::ProgramEntry;
use super::resources::Resources;
use super::validate::is_writable;
use crate::command::{Command, DispatchCommand, Grid, ResourceId};

#[derive(Clone, Copy)]
enum Touch {
    Uploaded,
    Written,
    Read,
}

/// For a dispatch that ran. Binding a resource for writing is a write only if the code has one.
pub(super) fn note_dispatch(
    command: &DispatchCommand,
    program: &mut ProgramEntry,
    resources: &mut Resources,
    frame: u64,
) {
    let Some(resident) = &mut program.resident else {
        return;
    };
    resident.last_run_frame = Some(frame);
    let bind = |activity: &mut Activity| {
        activity.last_bound_frame = Some(frame);
        activity.bound_after = activity.bound_after.max(command.after);
    };
    let (built, is_empty) = (
        &resident.built,
        matches!(command.grid, Grid::Run { n: 0, .. }),
    );
    for (slot, &id) in built.slots.iter().zip(&command.resources) {
        let Some(activity) = resources.activity(id) else {
            continue;
        };
        bind(activity);
        let usage = (slot.declared_by).and_then(|index| built.usage.bindings.get_index(index));
        if is_writable(slot) && !is_empty && usage.is_none_or(|(_, usage)| usage.written) {
            activity.last_written_frame = Some(frame);
        }
    }
    for counter in command.counters() {
        resources.activity(counter).map(bind);
    }
    if let Grid::Indirect(counts) = command.grid {
        resources.activity(counts.buffer).map(bind);
    }
}

pub(super) fn note_transfer(command: &Command, resources: &mut Resources, frame: u64) {
    let mut note = |id, touch| note(resources, id, touch, frame);
    match *command {
        Command::Write { to, .. }
        | Command::Copy {
            to,
            is_upload: true,
            ..
        } => {
            note(to.buffer, Touch::Uploaded);
        }
        Command::WriteTexture { to, .. } => note(to, Touch::Uploaded),
        Command::Clear(id) => note(id, Touch::Written),
        Command::Read { from, .. } => note(from.buffer, Touch::Read),
        Command::ReadTexture { from, .. } => note(from, Touch::Read),
        Command::Copy { from, to, .. } => {
            note(from.buffer, Touch::Read);
            note(to.buffer, Touch::Written);
        }
        Command::CopyToTexture { from, to, .. } => {
            note(from, Touch::Read);
            note(to, Touch::Written);
        }
        _ => {}
    }
}

/// A host does not say what its work does with a resource, so that counts as a read.
pub(super) fn note_host_work(ids: &[ResourceId], resources: &mut Resources, frame: u64) {
    (ids.iter()).for_each(|&id| note(resources, id, Touch::Read, frame));
}

fn note(resources: &mut Resources, id: ResourceId, touch: Touch, frame: u64) {
    if let Some(activity) = resources.activity(id) {
        *match touch {
            Touch::Uploaded => &mut activity.last_uploaded_frame,
            Touch::Written => &mut activity.last_written_frame,
            Touch::Read => &mut activity.last_read_frame,
        } = Some(frame);
    }
}
