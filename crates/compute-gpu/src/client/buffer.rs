//! Buffer handles.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use compute_observe::{ResourceKind, Usage};

use super::handle::{Handle, handle_basics};
use super::readback::Contents;
use super::{CallError, Readback, Shared, unaligned};
use crate::ElementType;
use crate::command::{Command, Payload, Place};
use crate::spec::{Form, Listing, Spec};
use crate::staging::{LARGE_BYTES, Upload};

/// What kind of buffer to make.
#[derive(Clone, Debug)]
pub struct BufferDesc {
    element: ElementType,
    len: u64,
    usage: Usage,
    listing: Listing,
}

impl BufferDesc {
    /// A storage buffer of `len` elements.
    pub fn new(element: ElementType, len: u64) -> Self {
        Self {
            element,
            len,
            usage: Usage::STORAGE,
            listing: Listing::Row,
        }
    }

    /// A storage buffer of `size` bytes, rounded up to whole `f32` elements.
    pub fn bytes(size: u64) -> Self {
        Self::new(ElementType::f32(), size.div_ceil(4))
    }

    /// Adds any of `READBACK`, `VERTEX`, `INDEX`, `INDIRECT` and, on a device with ray queries, `RAY_INPUT`.
    pub fn usage(mut self, usage: Usage) -> Self {
        self.usage |= usage
            & (Usage::READBACK | Usage::VERTEX | Usage::INDEX | Usage::INDIRECT | Usage::RAY_INPUT);
        self
    }

    /// For buffers that come and go on every frame: a destroyed one's memory is kept for a while,
    /// and the next of the same size and usage takes it.
    #[doc(hidden)]
    pub fn recycled(self) -> Self {
        Self {
            listing: Listing::RecycledRow,
            ..self
        }
    }

    /// For a buffer that nothing writes: it holds `first_word` and then zeros, on a new device too.
    #[doc(hidden)]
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
        let (bytes, limit) = (
            u128::from(self.len) * u128::from(self.element.stride()),
            limits.max_buffer_size,
        );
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

/// The elements that [`Buffer::copy_from`] copies.
#[derive(Clone, Copy, Debug, Default)]
pub struct CopyRange {
    /// The first element of the source.
    pub from: u64,
    /// The first element of the destination.
    pub to: u64,
    /// How many. `None` is the rest of the source.
    pub len: Option<u64>,
}

/// A GPU buffer. It starts as zeros.
#[derive(Clone)]
pub struct Buffer(pub(super) Arc<Handle>);

handle_basics!(Buffer);

impl Buffer {
    pub(super) fn create(
        shared: &Arc<Shared>,
        owner: Option<&str>,
        name: &str,
        desc: BufferDesc,
    ) -> Result<Self, CallError> {
        let bytes = desc.checked_bytes(&shared.attached.read().limits)?;
        let BufferDesc {
            element,
            usage,
            listing,
            ..
        } = desc;
        let (kind, form, usage) = (
            ResourceKind::Buffer,
            Form::Buffer(element),
            usage | Usage::COPY_SRC | Usage::COPY_DST,
        );
        let spec = |key| Spec {
            key,
            kind,
            form,
            bytes,
            usage,
            listing,
        };
        Handle::create(shared, owner, name, spec).map(Self)
    }

    /// The type of its elements.
    pub fn element(&self) -> &ElementType {
        match &self.0.spec.form {
            Form::Buffer(element) => element,
            _ => unreachable!("a buffer's handle is made only for a buffer"),
        }
    }

    /// The number of elements.
    pub fn len(&self) -> u64 {
        self.bytes() / self.stride()
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.bytes() == 0
    }

    /// Its size, padding included.
    pub fn bytes(&self) -> u64 {
        self.0.spec.bytes
    }

    /// What it may be used for.
    pub fn usage(&self) -> Usage {
        self.0.spec.usage
    }

    /// Fails as a call on it would, unless it is alive.
    #[doc(hidden)]
    pub fn check_alive(&self) -> Result<(), CallError> {
        self.0.check_alive()
    }

    /// Marks it as part of something larger, such as a mesh, which alone may free it:
    /// [`destroy`](Self::destroy) does nothing until this is undone.
    #[doc(hidden)]
    pub fn set_held(&self, is_held: bool) {
        self.0.is_held.store(is_held, Ordering::Relaxed);
    }

    /// Whether it is [part of something larger](Self::set_held).
    #[doc(hidden)]
    pub fn is_held(&self) -> bool {
        self.0.is_held.load(Ordering::Relaxed)
    }

    /// Writes whole elements from element `offset` on, given as a flat list of their numbers.
    pub fn write<N: Copy + Into<f64>>(&self, numbers: &[N], offset: u64) -> Result<(), CallError> {
        let count = self.element().elements_in(numbers.len())? as u64;
        self.check_range("elements", self.stride(), offset, count)?;
        self.queue_write(self.element().encode(numbers)?, offset * self.stride())
    }

    /// Writes raw words from word `offset` on.
    pub fn write_u32(&self, words: &[u32], offset: u64) -> Result<(), CallError> {
        self.check_range("words", 4, offset, words.len() as u64)?;
        self.queue_write(bytemuck::cast_slice::<_, u8>(words), offset * 4)
    }

    /// Writes raw bytes from byte `offset` on. Neither end need be aligned. From 1 MiB on they are
    /// copied once, during the call, to memory that the GPU reads, so a slice is as good as a `Vec`.
    pub fn write_bytes(
        &self,
        bytes: impl AsRef<[u8]> + Into<Vec<u8>>,
        offset: u64,
    ) -> Result<(), CallError> {
        self.check_range("bytes", 1, offset, bytes.as_ref().len() as u64)?;
        self.queue_write(bytes, offset)
    }

    /// Sets every byte to zero.
    pub fn clear(&self) -> Result<(), CallError> {
        self.0.record(0, |recorder| {
            recorder.push(Command::Clear(self.0.id));
            Ok(())
        })
    }

    /// Copies elements of the same size from `source`, on the GPU. A buffer may copy from itself,
    /// and the ranges may overlap.
    pub fn copy_from(&self, source: &Buffer, range: CopyRange) -> Result<(), CallError> {
        source.0.check_runtime(self.0.runtime())?;
        if source.stride() != self.stride() {
            return Err(CallError::CopyStride {
                from: source.key().clone(),
                from_stride: source.element().stride(),
                to: self.key().clone(),
                to_stride: self.element().stride(),
            });
        }
        let (from, size) = source.span(range.from, range.len)?;
        let (to, _) = self.span(range.to, Some(size / self.stride()))?;
        self.queue_copy(to, source, from, size)
    }

    /// Copies raw words from another buffer of any type, on the GPU.
    #[doc(hidden)]
    pub fn copy_words(
        &self,
        to: u64,
        source: &Buffer,
        from: u64,
        count: u64,
    ) -> Result<(), CallError> {
        source.0.check_runtime(self.0.runtime())?;
        source.check_range("words", 4, from, count)?;
        self.check_range("words", 4, to, count)?;
        let place = |buffer: &Buffer, word| Place {
            buffer: buffer.0.id,
            offset: word * 4,
        };
        self.queue_copy(place(self, to), source, place(source, from), count * 4)
    }

    /// The one-word buffer that says how many elements were wanted, if this is an append output or
    /// is counted by one. No more than [`len`](Self::len) of them are live.
    #[inline]
    pub fn live_count(&self) -> Option<Buffer> {
        self.0.live_count().map(Self)
    }

    /// Gives it a counter, or takes it away. The buffer owns its counter, so an earlier one is destroyed.
    #[doc(hidden)]
    pub fn set_live_count(&self, counter: Option<&Buffer>) {
        let new = counter.map(|counter| counter.0.clone());
        let old = self.0.replace_live_count(new).map(Self);
        old.filter(|old| Some(old) != counter)
            .inspect(Self::destroy);
    }

    /// Stores the number of its live elements in a word of `to`, such as a draw's instance count.
    #[doc(hidden)]
    pub fn write_live_count(&self, to: &Buffer, word: u64) -> Result<(), CallError> {
        self.0.check_alive()?;
        let counter = self.live_count().ok_or_else(|| CallError::NotCounted {
            key: self.key().clone(),
        })?;
        counter.0.check_runtime(to.0.runtime())?;
        to.check_range("words", 4, word, 1)?;
        to.0.record(0, |recorder| {
            counter.0.check_alive()?;
            unaligned::clamp_count(recorder, &counter.0, self.len(), &to.0, word as u32);
            Ok(())
        })
    }

    /// Starts reading the whole buffer, as the calls before this one leave it.
    pub fn read(&self) -> Result<Readback, CallError> {
        self.read_range(0, None)
    }

    /// Starts reading `len` elements, or the rest, from element `offset` on.
    pub fn read_range(&self, offset: u64, len: Option<u64>) -> Result<Readback, CallError> {
        let (from, size) = self.span(offset, len)?;
        if !self.usage().contains(Usage::READBACK) {
            return Err(CallError::NotReadable {
                key: self.key().clone(),
            });
        }
        self.0.record(size, |recorder| {
            let (readback, reply) =
                recorder.start_readback(Contents::Elements(self.element().clone()), size)?;
            recorder.push(Command::Read { from, size, reply });
            Ok(readback)
        })
    }

    fn stride(&self) -> u64 {
        self.element().stride().into()
    }

    fn check_range(
        &self,
        unit: &'static str,
        unit_bytes: u64,
        offset: u64,
        count: u64,
    ) -> Result<(), CallError> {
        let available = self.bytes() / unit_bytes;
        if offset
            .checked_add(count)
            .is_some_and(|end| end <= available)
        {
            return Ok(());
        }
        Err(CallError::OutOfRange {
            key: self.key().clone(),
            unit,
            offset,
            count,
            available,
        })
    }

    /// The start and the byte size of a range of elements.
    fn span(&self, offset: u64, len: Option<u64>) -> Result<(Place, u64), CallError> {
        self.0.check_alive()?;
        let len = len.unwrap_or(self.len().saturating_sub(offset));
        self.check_range("elements", self.stride(), offset, len)?;
        Ok((
            Place {
                buffer: self.0.id,
                offset: offset * self.stride(),
            },
            len * self.stride(),
        ))
    }

    fn queue_copy(
        &self,
        to: Place,
        source: &Buffer,
        from: Place,
        size: u64,
    ) -> Result<(), CallError> {
        let is_one_buffer = source == self || source.0.spec.shares_buffer_with(&self.0.spec);
        self.0
            .record(if is_one_buffer { size } else { 0 }, |recorder| {
                source.0.check_alive()?;
                if is_one_buffer {
                    // A GPU copy cannot have one buffer on both sides.
                    let between = Place {
                        buffer: recorder.create_scratch(self.key(), size),
                        offset: 0,
                    };
                    recorder.push(Command::copy(from, between, size));
                    recorder.push(Command::copy(between, to, size));
                    recorder.destroy(between.buffer, size);
                } else {
                    recorder.push(Command::copy(from, to, size));
                }
                Ok(())
            })
    }

    fn queue_write(
        &self,
        bytes: impl AsRef<[u8]> + Into<Vec<u8>>,
        offset: u64,
    ) -> Result<(), CallError> {
        let size = bytes.as_ref().len() as u64;
        if size >= LARGE_BYTES {
            // A call that is going to be refused must take no staging. The copy runs unlocked.
            let pool = self.0.record(size, |it| Ok(it.uploads.upgrade()))?;
            let bytes = bytes.as_ref();
            let words = &bytes[unaligned::whole_words(bytes.len(), offset)];
            // Without staging it goes on as a small write, and the render side tries again and reports.
            if let Some(upload) = pool.and_then(|pool| Upload::new(&pool, words)) {
                return self.0.record(size, |recorder| {
                    unaligned::write_ends(recorder, &self.0, bytes, offset);
                    unaligned::write_words(recorder, &self.0, Payload::Staged(upload), offset);
                    Ok(())
                });
            }
        }
        let bytes = bytes.into();
        self.0.record(size, |recorder| {
            unaligned::write(recorder, &self.0, bytes, offset);
            Ok(())
        })
    }
}
