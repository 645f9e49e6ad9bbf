//! Texture handles: volumes, images, storage targets and history pairs.

use std::sync::Arc;

use compute_observe::ResourceKind;
use compute_schema::{ChannelEncoding, TextureFormat};

use super::bind::{Bind, Role};
use super::buffer::Buffer;
use super::error::CallError;
use super::handle::Handle;
use super::handle_basics::handle_basics;
use super::lowering;
use super::names::Name;
use super::shared::Shared;
use crate::command::Command;
use crate::model::{Form, Listing, ResourceDesc, Scalars, TextureDesc, TextureError};
use crate::staging::{Contents, Readback};

/// A GPU texture, or a history pair of them. It starts as zeros.
///
/// Its data goes in and out as tight rows, top row first, slice after slice. Writing or clearing a
/// history pair changes both sides, and reading it gives the side that was written last.
#[derive(Clone)]
pub struct Texture(pub(super) Arc<Handle>);

handle_basics!(Texture);

impl Texture {
    pub(super) fn create(
        shared: &Arc<Shared>,
        owner: Option<&str>,
        name: &str,
        desc: TextureDesc,
    ) -> Result<Self, CallError> {
        desc.check(&shared.device.read().limits())?;
        let desc = ResourceDesc::of_texture(desc, Listing::Row);
        Handle::create(shared, Name::new(owner, name), desc, None).map(Self)
    }

    /// Fills the texture last made under `name` if it is such a one, or else a new one.
    pub(super) fn from_buffer(
        shared: &Arc<Shared>,
        owner: &str,
        name: &str,
        source: &Buffer,
        desc: TextureDesc,
    ) -> Result<Self, CallError> {
        let limits = shared.device.read().limits();
        desc.check(&limits)?;
        source.0.check_runtime(Arc::as_ptr(shared))?;
        check_source(source, desc)?;
        let last = shared
            .queue
            .lock()
            .names
            .last(owner, name, desc.kind)
            .map(|last| Self(Handle::new(Arc::downgrade(shared), last)));
        let texture = match last.filter(|last| last.desc() == desc) {
            Some(last) => last,
            None => Self::create(shared, Some(owner), name, desc)?,
        };
        let can_bind = |bytes| bytes <= limits.max_storage_buffer_binding_size;
        // It may make a short-lived buffer, so it is refused while those have filled the queue.
        texture.0.record(1, |queue| {
            source.0.check_alive()?;
            lowering::copy_to_texture(queue, &source.0, &texture.0, desc, can_bind);
            Ok(())
        })?;
        Ok(texture)
    }

    /// The texture's kind in the inventory.
    pub fn kind(&self) -> ResourceKind {
        self.0.desc.kind
    }

    /// The width, height and depth. A 2D texture has a depth of 1.
    pub fn extent(&self) -> [u32; 3] {
        self.desc().extent
    }

    /// The format of the texels.
    pub fn format(&self) -> TextureFormat {
        self.desc().own_format()
    }

    /// The texture's size, both sides of a history pair counted.
    pub fn bytes(&self) -> u64 {
        self.0.desc.bytes * self.0.ids().count() as u64
    }

    /// Writes every channel of every texel. 8-bit channels take 0 to 1.
    ///
    /// # Errors
    /// If the numbers are too few or too many, or a channel cannot hold one of them.
    pub fn write<N: Copy + Into<f64>>(&self, numbers: &[N]) -> Result<(), CallError> {
        self.desc().check_numbers(numbers)?;
        self.write_bytes(self.format().encoding().encode(numbers))
    }

    /// Writes every texel, in the texture's own format.
    ///
    /// # Errors
    /// If the bytes are too few or too many.
    pub fn write_bytes(&self, bytes: impl Into<Vec<u8>>) -> Result<(), CallError> {
        let (bytes, desc) = (bytes.into(), self.desc());
        desc.check_length("bytes", bytes.len() as u64, desc.bytes())?;
        self.0.record(self.bytes(), |queue| {
            let copies = std::iter::repeat_n(bytes, self.0.ids().count());
            for (to, bytes) in self.0.ids().zip(copies) {
                queue.push(Command::WriteTexture { to, bytes });
            }
            Ok(())
        })
    }

    /// Sets every texel to zero.
    pub fn clear(&self) -> Result<(), CallError> {
        self.0.record(0, |queue| {
            self.0.ids().for_each(|id| queue.push(Command::Clear(id)));
            Ok(())
        })
    }

    /// Starts reading every texel, as the calls before this one leave them.
    pub fn read(&self) -> Result<Readback, CallError> {
        let size = self.desc().bytes();
        self.0.record(size, |queue| {
            let (readback, reply) = queue.start_readback(Contents::Texels(self.format()), size)?;
            queue.push(Command::ReadTexture {
                from: self.0.id,
                size,
                reply,
            });
            Ok(readback)
        })
    }

    /// Exchanges a history pair's sides now, if a dispatch has written its current side since the
    /// last swap. The end of each frame does the same, so this is for iterations within a frame.
    pub fn swap(&self) -> Result<(), CallError> {
        self.check_history()?;
        self.0.record(0, |queue| {
            queue.push(Command::Swap(self.0.id));
            Ok(())
        })
    }

    /// The side of a history pair that was written before the last swap, to bind.
    ///
    /// # Errors
    /// If the texture is no history pair.
    pub fn previous(&self) -> Result<Bind, CallError> {
        self.side(Role::HistoryPrevious)
    }

    /// The side of a history pair that launches write, to bind.
    ///
    /// # Errors
    /// If the texture is no history pair.
    pub fn current(&self) -> Result<Bind, CallError> {
        self.side(Role::HistoryCurrent)
    }

    fn side(&self, role: Role) -> Result<Bind, CallError> {
        self.check_history().map(|()| Bind::from(self).role(role))
    }

    fn check_history(&self) -> Result<(), CallError> {
        if !self.0.id.is_history() {
            let key = self.label().clone();
            return Err(TextureError::NotHistory { key }.into());
        }
        Ok(())
    }

    fn desc(&self) -> TextureDesc {
        match self.0.desc.form {
            Form::Texture(desc) => desc,
            _ => unreachable!("a texture's handle is made only for a texture"),
        }
    }
}

/// Checks that `source` is exactly the tight rows of such a texture.
fn check_source(source: &Buffer, desc: TextureDesc) -> Result<(), CallError> {
    source.0.check_alive()?;
    let format = desc.own_format();
    // Other channels come packed in words.
    let is_f32 = format.encoding() == ChannelEncoding::Float32;
    let scalars = if is_f32 {
        Scalars::Floats
    } else {
        Scalars::Integers
    };
    source.check_copy(format.tag(), scalars)?;
    // A buffer holds whole words.
    if source.bytes() != desc.bytes().next_multiple_of(4) {
        desc.check_length("bytes", source.bytes(), desc.bytes())?;
    }
    Ok(())
}
