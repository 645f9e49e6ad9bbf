//! Writes, clears, copies and reads.

use super::engine::Engine;
use crate::binding::Flow;
use crate::command::{Command, HostWork};
use crate::encode::Transfer;
use crate::model::{GpuError, Numbers, Place, ResourceId, TRACE_TARGET, Texels};
use crate::resources::{ResourceEntry, note_host_work};
use crate::staging::{ReadbackError, ReadbackSender};

impl Engine {
    /// Gives a read what is known of its resource. A read that has failed by then is not to be encoded.
    #[inline]
    fn admit_read(&mut self, from: ResourceId, reply: ReadbackSender) -> Option<ReadbackSender> {
        if let Some(reason) = &self.gpu.loss {
            reply.fail(ReadbackError::DeviceLost(reason.clone()));
            return None;
        }
        let entry = self.resources.get(from);
        if entry.may_hold_integers.get() && entry.numbers == Numbers::Plain {
            reply.expect_integers(&entry.desc.key);
        }
        self.marks.read(from, &entry.desc.key, reply)
    }

    fn read(&mut self, from: Place, size: u64, reply: ReadbackSender) {
        if let Some(reply) = self.admit_read(from.buffer, reply) {
            match self.resources.end(from) {
                Ok(from) => self.encoder.read(from, size, &reply),
                Err(unallocated) => reply.fail(unallocated.into()),
            }
        }
    }

    fn read_texture(&mut self, from: Texels, reply: ReadbackSender) {
        if let Some(reply) = self.admit_read(from.texture, reply) {
            match self
                .resources
                .texture_end(from.within(self.histories.latest(from.texture)))
            {
                Ok(from) => self.encoder.read_texture(from, &reply),
                Err(unallocated) => reply.fail(unallocated.into()),
            }
        }
    }

    /// Queues work that the host encodes itself, unless one of its resources has no object.
    pub(super) fn encode_host_work(&mut self, host: HostWork) {
        note_host_work(&host.resources, &mut self.resources, self.outcomes.frame);
        let resources = &self.resources;
        self.marks
            .pass(|| Flow::host_work(&host.resources, resources).into());
        let ids = host.resources.iter().map(|&id| self.histories.resolve(id));
        let entries = ids.map(|id| resources.get(id));
        let objects = entries.clone().map(|entry| entry.object().cloned());
        if let Ok(objects) = objects.collect() {
            let used = Vec::from_iter(entries.map(ResourceEntry::stage_use));
            self.encoder
                .host_work(&used, Transfer::Host(host.work, objects));
        }
    }

    /// The span of a transfer in a trace. A copy names the resource that it fills.
    #[cold]
    pub(super) fn transfer_span(&self, command: &Command) -> tracing::Span {
        let (kind, id, bytes) = match command {
            Command::Write { to, bytes } => ("write", to.buffer, bytes.size()),
            Command::WriteTexture { to, .. } => ("write", to.texture, to.shape.total_bytes()),
            Command::Read { from, size, .. } => ("read", from.buffer, *size),
            Command::ReadTexture { from, .. } => ("read", from.texture, from.shape.total_bytes()),
            Command::Copy { to, size, .. } => ("copy", to.buffer, *size),
            Command::CopyToTexture { to, .. } | Command::CopyTexture { to, .. } => {
                ("copy", to.texture, to.shape.total_bytes())
            }
            Command::Clear(id) => ("clear", *id, self.resources.get(*id).desc.bytes),
            Command::ClearTexture(to) => ("clear", to.texture, to.shape.total_bytes()),
            _ => return tracing::Span::none(),
        };
        let resource = &*self.resources.get(id).desc.key;
        tracing::trace_span!(target: TRACE_TARGET, "transfer", kind, resource, bytes)
    }

    /// Encodes a transfer. An error comes with the resource that did not get its new contents.
    pub(super) fn transfer(&mut self, command: Command) -> Result<(), (ResourceId, GpuError)> {
        let (from, to, bytes) = match command {
            Command::Read { from, size, reply } => {
                self.read(from, size, reply);
                return Ok(());
            }
            Command::ReadTexture { from, reply, .. } => {
                self.read_texture(from, reply);
                return Ok(());
            }
            Command::Write { to, ref bytes } => (None, to.buffer, bytes.size()),
            Command::Copy { from, to, size, .. } => (Some(from.buffer), to.buffer, size),
            Command::Clear(to) => (None, to, u64::MAX),
            Command::WriteTexture { to, .. } | Command::ClearTexture(to) => {
                (None, to.texture, to.shape.total_bytes())
            }
            Command::CopyToTexture { from, to, .. } => {
                (Some(from.buffer), to.texture, to.shape.total_bytes())
            }
            Command::CopyTexture { from, to } => (
                Some(from.texture.whole()),
                to.texture,
                to.shape.total_bytes(),
            ),
            _ => unreachable!("the other commands have their own paths"),
        };
        self.marks.pass(|| {
            let mut flow = Flow::transfer(from, to, bytes, &self.resources);
            if let Command::CopyTexture { from, .. } = command {
                flow.add_texels(from, false, &self.resources);
            }
            if let Command::WriteTexture { to, .. }
            | Command::ClearTexture(to)
            | Command::CopyToTexture { to, .. }
            | Command::CopyTexture { to, .. } = command
            {
                flow.add_texels(to, true, &self.resources);
            }
            flow.into()
        });
        self.write(command).map_err(|error| (to, error))
    }

    fn write(&mut self, command: Command) -> Result<(), GpuError> {
        let (resources, encoder) = (&self.resources, &mut self.encoder);
        let histories = &self.histories;
        let texture = |it: Texels| resources.texture_end(it.within(histories.resolve(it.texture)));
        match command {
            Command::Write { to, bytes } => encoder.write(resources.end(to)?, bytes)?,
            Command::WriteTexture { to, bytes } => encoder.write_texture(texture(to)?, bytes)?,
            Command::ClearTexture(to) => encoder.clear_texture(texture(to)?)?,
            Command::CopyTexture { from, to } => {
                let from = from.within(histories.latest(from.texture));
                encoder.copy_texture(resources.texture_end(from)?, texture(to)?)
            }
            Command::Clear(id) => encoder.clear(resources.start(id)?, resources.get(id).desc.bytes),
            Command::Copy { from, to, size, .. } => {
                encoder.copy(resources.end(from)?, resources.end(to)?, size)
            }
            Command::CopyToTexture {
                from,
                row_stride,
                to,
            } => encoder.copy_to_texture(resources.end(from)?, row_stride, texture(to)?),
            _ => unreachable!("the other commands write nothing"),
        }
        Ok(())
    }
}
