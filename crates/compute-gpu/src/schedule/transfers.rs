//! Writes, clears, copies and reads.

use super::engine::Engine;
use crate::binding::Flow;
use crate::command::{Command, HostWork};
use crate::encode::Transfer;
use crate::model::{Form, GpuError, Numbers, Place, ResourceId, Unallocated};
use crate::resources::{ResourceEntry, note_host_work};
use crate::staging::ReadbackError;

impl Engine {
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
                if let Some(reason) = &self.gpu.loss {
                    reply.fail(ReadbackError::DeviceLost(reason.clone()));
                    return false;
                }
                let entry = resources.get(from);
                if entry.may_hold_integers.get() && entry.numbers == Numbers::Plain {
                    reply.expect_integers(&entry.desc.key);
                }
                return self.marks.read(from, &entry.desc.key, reply);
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

    /// Queues work that the host encodes itself. It is left out if one of its resources has no object.
    pub(super) fn encode_host_work(&mut self, host: HostWork) {
        note_host_work(&host.resources, &mut self.resources, self.outcomes.frame);
        let resources = &self.resources;
        self.marks
            .pass(|| Flow::host_work(&host.resources, resources).into());
        let ids = host.resources.iter().map(|&id| self.histories.resolve(id));
        let entries = ids.map(|id| resources.get(id));
        if let Ok(objects) = entries
            .clone()
            .map(|entry| entry.object().cloned())
            .collect()
        {
            let used = Vec::from_iter(entries.map(ResourceEntry::stage_use));
            self.encoder
                .transfer(&used, Transfer::Host(host.work, objects));
        }
    }

    /// Fails with the resource that did not get what was meant for it.
    pub(super) fn transfer(&mut self, command: Command) -> Result<(), (ResourceId, GpuError)> {
        if !self.follow(&command) {
            return Ok(());
        }
        let Self {
            resources, encoder, ..
        } = self;
        let missing = |lost| move |error: Unallocated| (lost, error.into());
        let whole = |buffer| resources.end(Place { buffer, offset: 0 });
        match command {
            Command::Write { to, bytes } => {
                encoder
                    .write(resources.end(to).map_err(missing(to.buffer))?, bytes)
                    .map_err(|reason| (to.buffer, reason))?;
            }
            Command::WriteTexture { to, bytes } => {
                encoder
                    .write_texture(resources.texture_end(to).map_err(missing(to))?, &bytes)
                    .map_err(|reason| (to, reason))?;
            }
            Command::Clear(id) if matches!(resources.get(id).desc.form, Form::Texture(_)) => {
                encoder
                    .clear_texture(resources.texture_end(id).map_err(missing(id))?)
                    .map_err(|reason| (id, reason))?;
            }
            Command::Clear(id) => encoder.clear(
                whole(id).map_err(missing(id))?,
                resources.get(id).desc.bytes,
            ),
            Command::Copy { from, to, size, .. } => {
                let [from, to] =
                    [from, to].map(|end| resources.end(end).map_err(missing(to.buffer)));
                encoder.copy(from?, to?, size);
            }
            Command::CopyToTexture {
                from,
                row_stride,
                to,
            } => {
                let from = whole(from).map_err(missing(to))?;
                encoder.copy_to_texture(
                    from,
                    row_stride,
                    resources.texture_end(to).map_err(missing(to))?,
                );
            }
            Command::Read { from, size, reply } => match resources.end(from) {
                Ok(from) => encoder.read(from, size, &reply),
                Err(unallocated) => reply.fail(unallocated.into()),
            },
            Command::ReadTexture { from, reply, .. } => {
                match resources.texture_end(self.histories.latest(from)) {
                    Ok(from) => encoder.read_texture(from, &reply),
                    Err(unallocated) => reply.fail(unallocated.into()),
                }
            }
            _ => unreachable!("the other commands have their own paths"),
        }
        Ok(())
    }
}
