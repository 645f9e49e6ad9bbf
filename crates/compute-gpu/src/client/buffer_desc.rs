//! A buffer as it is asked for.

use compute_observe::Usage;

use super::error::CallError;
use crate::model::{ElementType, Listing};

/// What kind of buffer to make.
#[derive(Clone, Debug)]
pub struct BufferDesc {
    pub(super) element: ElementType,
    pub(super) len: u64,
    pub(super) usage: Usage,
    pub(super) listing: Listing,
    pub(super) is_named: bool,
}

impl BufferDesc {
    /// A storage buffer of `len` elements. For a struct that ends in a runtime-sized array, it holds
    /// one struct, and `len` counts that array.
    pub fn new(element: ElementType, len: u64) -> Self {
        Self {
            element,
            len,
            usage: Usage::STORAGE,
            listing: Listing::Row,
            is_named: true,
        }
    }

    /// A storage buffer of `size` bytes, rounded up to whole `f32` elements. It is
    /// [untyped](ElementType::untyped), so it can fill a binding of any numbers.
    pub fn bytes(size: u64) -> Self {
        Self::new(ElementType::f32().untyped(), size.div_ceil(4))
    }

    /// Adds any of `READBACK`, `VERTEX`, `INDEX`, `INDIRECT` and, on a device with ray queries, `RAY_INPUT`.
    pub fn usage(mut self, usage: Usage) -> Self {
        self.usage |= usage
            & (Usage::READBACK | Usage::VERTEX | Usage::INDEX | Usage::INDIRECT | Usage::RAY_INPUT);
        self
    }

    /// For buffers that come and go on every frame: a destroyed one's memory is kept for a while,
    /// and the next of the same size and usage takes it.
    pub fn recycled(self) -> Self {
        Self {
            listing: Listing::RecycledRow,
            ..self
        }
    }

    /// For a buffer whose name is only a label, and so does not keep it alive.
    pub fn unnamed(self) -> Self {
        Self {
            is_named: false,
            ..self
        }
    }

    /// For a buffer that nothing writes: it holds `first_word` and then zeros, on a new device too.
    pub fn constant(self, first_word: u32) -> Self {
        Self {
            listing: Listing::ConstantRow(first_word),
            ..self
        }
    }

    /// Lets the buffer be read back.
    pub fn readback(self) -> Self {
        self.usage(Usage::READBACK)
    }

    pub(super) fn checked_bytes(&self, limits: &wgpu::Limits) -> Result<u64, CallError> {
        let (bytes, limit) = (self.element.bytes_for(self.len), limits.max_buffer_size);
        if bytes > limit.into() {
            return Err(CallError::BufferTooLarge {
                element: self.element.name().into(),
                len: self.len,
                bytes,
                limit,
            });
        }
        Ok(bytes as u64)
    }
}
