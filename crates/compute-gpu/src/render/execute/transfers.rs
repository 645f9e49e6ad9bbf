//! Writes, clears, copies and reads.

use std::sync::Arc;

use super::Executor;
use crate::ReadbackError;
use crate::command::{Command, Place, ResourceId};
use crate::render::resources::Unallocated;
use crate::spec::Form;

impl Executor {
    /// Fails with the resource that did not get what was meant for it.
    pub(super) fn transfer(&mut self, command: Command) -> Result<(), (ResourceId, Arc<str>)> {
        match &command {
            Command::Clear(buffer) => self.spoiled.set(*buffer, None),
            Command::Write { to, bytes } => {
                self.spoiled
                    .overwrite(to.buffer, bytes.size(), &self.resources)
            }
            Command::Copy { from, to, size, .. } => match self.spoiled.reason(from.buffer).cloned()
            {
                Some(reason) => self.spoiled.set(to.buffer, Some(reason)),
                None => self.spoiled.overwrite(to.buffer, *size, &self.resources),
            },
            Command::Read { reply, .. } | Command::ReadTexture { reply, .. }
                if let Some(reason) = &self.resources.device_loss =>
            {
                reply.fail(ReadbackError::DeviceLost(reason.clone()));
                return Ok(());
            }
            Command::Read { from, reply, .. }
                if let Some(failure) = self.spoiled.reason(from.buffer) =>
            {
                reply.fail(ReadbackError::Spoiled(failure.to_string().into()));
                return Ok(());
            }
            _ => {}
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
