//! Notes when each resource is used, for the memory report.

use super::registry::Resources;
use crate::command::Command;
use crate::model::ResourceId;

#[derive(Clone, Copy)]
enum Touch {
    Uploaded,
    Written,
    Read,
}

pub(crate) fn note_transfer(command: &Command, resources: &mut Resources, frame: u64) {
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
        Command::WriteTexture { to, .. } => note(to.texture, Touch::Uploaded),
        Command::ClearTexture(to) => note(to.texture, Touch::Written),
        Command::Clear(id) => note(id, Touch::Written),
        Command::Read { from, .. } => note(from.buffer, Touch::Read),
        Command::ReadTexture { from, .. } => note(from.texture, Touch::Read),
        Command::Copy { from, to, .. } => {
            note(from.buffer, Touch::Read);
            note(to.buffer, Touch::Written);
        }
        Command::CopyToTexture { from, to, .. } => {
            note(from.buffer, Touch::Read);
            note(to.texture, Touch::Written);
        }
        Command::CopyTexture { from, to } => {
            note(from.texture, Touch::Read);
            note(to.texture, Touch::Written);
        }
        _ => {}
    }
}

/// Notes a host's work as a read of each resource, since a host does not say what its work does.
pub(crate) fn note_host_work(ids: &[ResourceId], resources: &mut Resources, frame: u64) {
    for &id in ids {
        note(resources, id, Touch::Read, frame);
    }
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
