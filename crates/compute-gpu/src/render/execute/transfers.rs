//! Writes, clears, copies and reads.

use std::sync::Arc;

use super::Executor;
use crate::ReadbackError;
use crate::command::{Command, Place, ResourceId};
use crate::render::flow::Flow;
use crate::render::resources::Unallocated;
use crate::spec::Form;

impl Executor {
    /// Notes what a transfer does to failure marks. Says whether it is to go ahead.
    #[inline]
    fn follow(&mut self, command: &Command) -> bool {
        let resources = &self.resources;
        let (from, to, bytes) = match *command {
            Command::Read {
                from: Place { buffer: from, .. },
                ref reply,
                ..
            }
            | Command::ReadTexture {
                from, ref reply, ..
            } => {
                if let Some(reason) = &resources.device_loss {
                    reply.fail(ReadbackError::DeviceLost(reason.clone()));
                    return false;
                }
                return self.marks.read(from, &resources.get(from).spec.key, reply);
            }
            Command::Write { to, ref bytes } => (None, to.buffer, bytes.size()),
            Command::Copy { from, to, size, .. } => (Some(from.buffer), to.buffer, size),
            Command::Clear(id) => (None, id, u64::MAX),
            Command::WriteTexture { to, .. } => (None, to, u64::MAX),
            Command::CopyToTexture { from, to, .. } => (Some(from), to, u64::MAX),
            _ => unreachable!("the other commands have their own paths"),
        };
        (self.marks).pass(|| Flow::transfer(from, to, bytes, resources).into());
        true
    }

    /// Fails with the resource that did not get what was meant for it.
    pub(super) fn transfer(&mut self, command: Command) -> Result<(), (ResourceId, Arc<str>)> {
        if !self.follow(&command) {
            return Ok(());
        }
        let Self {
            resources,
            recording,
            ..
        } = self;
        let missing = |lost| {
            move |(key, reason): Unallocated| {
                (lost, format!("'{key}' has no memory: {reason}").into())
            }
        };
        let unreadable = |(key, reason)| ReadbackError::Unallocated { key, reason };
        let whole = |buffer| resources.end(Place { buffer, offset: 0 });
        match command {
            Command::Write { to, bytes } => {
                recording
                    .write(resources.end(to).map_err(missing(to.buffer))?, bytes)
                    .map_err(|reason| (to.buffer, reason))?;
            }
            Command::WriteTexture { to, bytes } => {
                recording
                    .write_texture(resources.texture_end(to).map_err(missing(to))?, &bytes)
                    .map_err(|reason| (to, reason))?;
            }
            Command::Clear(id) if matches!(resources.get(id).spec.form, Form::Texture(_)) => {
                recording
                    .clear_texture(resources.texture_end(id).map_err(missing(id))?)
                    .map_err(|reason| (id, reason))?;
            }
            Command::Clear(id) => recording.clear(
                whole(id).map_err(missing(id))?,
                resources.get(id).spec.bytes,
            ),
            Command::Copy { from, to, size, .. } => {
                let [from, to] =
                    [from, to].map(|end| resources.end(end).map_err(missing(to.buffer)));
                recording.copy(from?, to?, size);
            }
            Command::CopyToTexture {
                from,
                row_stride,
                to,
            } => {
                let from = whole(from).map_err(missing(to))?;
                recording.copy_to_texture(
                    from,
                    row_stride,
                    resources.texture_end(to).map_err(missing(to))?,
                );
            }
            Command::Read { from, size, reply } => match resources.end(from) {
                Ok(from) => recording.read(from, size, &reply),
                Err(unallocated) => reply.fail(unreadable(unallocated)),
            },
            Command::ReadTexture { from, reply, .. } => {
                match resources.texture_end(self.histories.latest(from)) {
                    Ok(from) => recording.read_texture(from, &reply),
                    Err(unallocated) => reply.fail(unreadable(unallocated)),
                }
            }
            _ => unreachable!("the other commands have their own paths"),
        }
        Ok(())
    }
}
