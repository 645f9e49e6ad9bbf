//! Texture handles: volumes, images, storage targets and history pairs.

use std::sync::Arc;

use compute_observe::{ResourceKind, Usage};
use compute_schema::TextureFormat;

use super::buffer::Buffer;
use super::error::CallError;
use super::handle::Handle;
use super::handle_basics::handle_basics;
use super::lowering;
use super::names::Name;
use super::shared::Shared;
use crate::command::Command;
use crate::model::{Form, Listing, ResourceDesc, TextureShape, overflows, texel};
use crate::staging::{Contents, Readback};

/// What kind of texture to make.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TextureDesc {
    kind: ResourceKind,
    shape: TextureShape,
    storage: bool,
}

impl TextureDesc {
    /// A 3D texture. With `storage`, shaders can write it too.
    pub fn volume(extent: [u32; 3], format: TextureFormat, storage: bool) -> Self {
        Self {
            kind: ResourceKind::Texture3d,
            shape: TextureShape {
                extent,
                format,
                is_volume: true,
            },
            storage,
        }
    }

    /// A 2D texture that shaders only read.
    pub fn image(width: u32, height: u32, format: TextureFormat) -> Self {
        let shape = TextureShape {
            extent: [width, height, 1],
            format,
            is_volume: false,
        };
        Self {
            kind: ResourceKind::Texture2d,
            shape,
            storage: false,
        }
    }

    /// A 2D texture that shaders write and read.
    pub fn storage(width: u32, height: u32, format: TextureFormat) -> Self {
        Self {
            kind: ResourceKind::Storage2d,
            storage: true,
            ..Self::image(width, height, format)
        }
    }

    /// Two storage textures that take turns: a frame writes one and reads the other.
    pub fn history(width: u32, height: u32, format: TextureFormat) -> Self {
        Self {
            kind: ResourceKind::History,
            ..Self::storage(width, height, format)
        }
    }

    fn check(&self, limits: &wgpu::Limits) -> Result<(), CallError> {
        let TextureShape {
            extent,
            format,
            is_volume,
        } = self.shape;
        let (limit, name) = if is_volume {
            (limits.max_texture_dimension_3d, "max_texture_dimension_3d")
        } else {
            (limits.max_texture_dimension_2d, "max_texture_dimension_2d")
        };
        for (side, size) in ["width", "height", "depth"].into_iter().zip(extent) {
            if size == 0 || size > limit {
                return Err(CallError::TextureSize {
                    side,
                    size,
                    limit,
                    name,
                });
            }
        }
        // A device states no limit on a texture's bytes, and a software one would try to give them all.
        if self.shape.bytes() > limits.max_buffer_size {
            return Err(CallError::TextureTooLarge {
                bytes: self.shape.bytes(),
                limit: limits.max_buffer_size,
            });
        }
        if self.storage && !format.supports_storage() {
            return Err(CallError::NotStorageFormat { format });
        }
        Ok(())
    }

    /// Checks that `source` is exactly the tight rows of such a texture.
    fn check_source(&self, source: &Buffer) -> Result<(), CallError> {
        source.0.check_alive()?;
        // Narrower texels come packed in words.
        let is_f32 = texel::is_float32(self.shape.format);
        source.check_copy(self.shape.format.tag(), (is_f32, !is_f32))?;
        // A buffer holds whole words.
        if source.bytes() == self.shape.bytes().next_multiple_of(4) {
            return Ok(());
        }
        self.check_length("bytes", source.bytes(), self.shape.bytes())
    }

    fn check_length(&self, unit: &'static str, given: u64, needed: u64) -> Result<(), CallError> {
        if given == needed {
            return Ok(());
        }
        let sides = &self.shape.extent[..if self.shape.is_volume { 3 } else { 2 }];
        let size = sides
            .iter()
            .map(u32::to_string)
            .collect::<Vec<_>>()
            .join("x");
        Err(CallError::TextureData {
            size,
            format: self.shape.format,
            unit,
            needed,
            given,
        })
    }
}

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
        desc.check(&shared.attached.read().limits)?;
        let mut usage = Usage::SAMPLED | Usage::READBACK | Usage::COPY_SRC | Usage::COPY_DST;
        usage.set(Usage::STORAGE, desc.storage);
        let form = Form::Texture(desc.shape);
        let desc = ResourceDesc::new(desc.kind, form, desc.shape.bytes(), usage, Listing::Row);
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
        desc.check(&shared.attached.read().limits)?;
        source.0.check_runtime(Arc::as_ptr(shared))?;
        desc.check_source(source)?;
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
        let largest = shared
            .attached
            .read()
            .limits
            .max_storage_buffer_binding_size;
        let can_bind = |bytes| bytes <= largest;
        // It may make a short-lived buffer, so it is refused while those have filled the queue.
        texture.0.record(1, |queue| {
            source.0.check_alive()?;
            lowering::copy_to_texture(queue, &source.0, &texture.0, desc.shape, can_bind);
            Ok(())
        })?;
        Ok(texture)
    }

    /// What the inventory calls it.
    pub fn kind(&self) -> ResourceKind {
        self.0.desc.kind
    }

    /// Its width, height and depth. A 2D texture has a depth of 1.
    pub fn extent(&self) -> [u32; 3] {
        self.shape().extent
    }

    /// The format of its texels.
    pub fn format(&self) -> TextureFormat {
        self.shape().format
    }

    /// Its size, both sides of a history pair counted.
    pub fn bytes(&self) -> u64 {
        self.0.desc.bytes * self.0.ids().count() as u64
    }

    /// Writes every channel of every texel. 8-bit channels take 0 to 1, and a number that a
    /// channel cannot hold is refused.
    pub fn write<N: Copy + Into<f64>>(&self, numbers: &[N]) -> Result<(), CallError> {
        self.desc()
            .check_length("numbers", numbers.len() as u64, self.shape().numbers())?;
        check_channels(self.format(), numbers)?;
        self.write_bytes(texel::encode(self.format(), numbers))
    }

    /// Writes every texel, in its own format.
    pub fn write_bytes(&self, bytes: impl Into<Vec<u8>>) -> Result<(), CallError> {
        let bytes = bytes.into();
        self.desc()
            .check_length("bytes", bytes.len() as u64, self.shape().bytes())?;
        self.0.record(self.bytes(), |queue| {
            for (to, bytes) in self
                .0
                .ids()
                .zip(std::iter::repeat_n(bytes, self.0.ids().count()))
            {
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
        let size = self.shape().bytes();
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
        if !self.0.id.is_history() {
            return Err(CallError::NotHistory {
                key: self.label().clone(),
            });
        }
        self.0.record(0, |queue| {
            queue.push(Command::Swap(self.0.id));
            Ok(())
        })
    }

    fn shape(&self) -> TextureShape {
        match self.0.desc.form {
            Form::Texture(shape) => shape,
            _ => unreachable!("a texture's handle is made only for a texture"),
        }
    }

    fn desc(&self) -> TextureDesc {
        TextureDesc {
            kind: self.kind(),
            shape: self.shape(),
            storage: self.0.desc.usage.contains(Usage::STORAGE),
        }
    }
}

/// Refuses a number that a channel cannot hold, even when it is rounded.
fn check_channels<N: Copy + Into<f64>>(
    format: TextureFormat,
    numbers: &[N],
) -> Result<(), CallError> {
    const HALF_A_LEVEL: f64 = 0.5 / 255.0;
    let mut values = numbers.iter().map(|&number| number.into()).enumerate();
    let (found, holds) = match texel::channel_bytes(format) {
        1 => (
            values.find(|(_, value)| !(-HALF_A_LEVEL..1.0 + HALF_A_LEVEL).contains(value)),
            "0 to 1; divide bytes by 255, or write them as bytes",
        ),
        2 => (
            values.find(|&(_, value)| overflows(value, 2)),
            "-65504 to 65504; use a format of 32-bit floats",
        ),
        _ => (
            values.find(|&(_, value)| overflows(value, 4)),
            "about -3.4e38 to 3.4e38",
        ),
    };
    found.map_or(Ok(()), |(at, value)| {
        Err(CallError::TexelOutOfRange {
            value,
            texel: at / texel::channels(format) as usize,
            format,
            holds,
        })
    })
}
