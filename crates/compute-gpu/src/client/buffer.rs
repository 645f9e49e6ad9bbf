//! Buffer handles.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use compute_observe::{ResourceKind, Usage};

use super::buffer_desc::BufferDesc;
use super::error::CallError;
use super::handle::Handle;
use super::handle_basics::handle_basics;
use super::lowering;
use super::names::Name;
use super::queue::CallQueue;
use super::resource::WriteWatcher;
use super::shared::Shared;
use crate::command::{Command, Payload};
use crate::model::{ElementType, Form, Numbers, Place, ResourceDesc, all_scalars, is_float};
use crate::staging::{Contents, LARGE_BYTES, Readback, Upload};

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
            len,
            usage,
            listing,
            is_named,
        } = desc;
        let form = Form::Buffer(element.with_tail(len)?);
        let usage = usage | Usage::COPY_SRC | Usage::COPY_DST;
        let desc = ResourceDesc::new(ResourceKind::Buffer, form, bytes, usage, listing);
        let name = Name {
            is_public: is_named,
            ..Name::new(owner, name)
        };
        Handle::create(shared, name, desc, None).map(Self)
    }

    /// The type of its elements.
    pub fn element(&self) -> &ElementType {
        match (&self.0.element, &self.0.desc.form) {
            (Some(element), _) | (None, Form::Buffer(element)) => element,
            _ => unreachable!("a buffer's handle is made only for a buffer"),
        }
    }

    /// The same storage under another element type, which is how to ask for its numbers to be
    /// reinterpreted.
    ///
    /// # Errors
    ///
    /// The bytes do not make whole elements, or the buffer has a live count of elements of another size.
    pub fn view_as(&self, element: ElementType) -> Result<Buffer, CallError> {
        let element = element.filling(self.bytes())?;
        let view = Self(self.0.view(Some(element), self.0.is_whole));
        view.check_counted().map(|()| view)
    }

    /// Whether it comes from [`view_as`](Self::view_as) or [`whole`](Self::whole).
    pub fn is_view(&self) -> bool {
        self.0.element.is_some() || self.0.is_whole
    }

    /// The number of elements: for a struct that ends in a runtime-sized array, those of that array.
    pub fn len(&self) -> u64 {
        (self.element().tail_len()).unwrap_or_else(|| self.bytes() / self.stride())
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.bytes() == 0
    }

    /// Its size, padding included.
    pub fn bytes(&self) -> u64 {
        self.0.desc.bytes
    }

    /// What it may be used for.
    pub fn usage(&self) -> Usage {
        self.0.desc.usage
    }

    /// Fails as a call on it would, unless it is alive.
    pub fn check_alive(&self) -> Result<(), CallError> {
        self.0.check_alive()
    }

    /// Marks it as part of something larger, such as a mesh, which alone may free it:
    /// [`destroy`](Self::destroy) does nothing until this is undone.
    pub fn set_pinned(&self, is_pinned: bool) {
        self.0.is_pinned.store(is_pinned, Ordering::Relaxed);
    }

    /// Whether it is [part of something larger](Self::set_pinned).
    pub fn is_pinned(&self) -> bool {
        self.0.is_pinned.load(Ordering::Relaxed)
    }

    /// Whether a launch that could write the buffer has run, as of the latest frame.
    pub fn was_launch_target(&self) -> bool {
        self.0.desc.was_launch_target.load(Ordering::Acquire)
    }

    /// Has `watcher` called, for as long as it lives, by each call that may write the buffer as a
    /// plain one. It must make no call itself.
    pub fn watch_writes(&self, watcher: &Arc<WriteWatcher>) {
        self.0.watch_writes(Arc::downgrade(watcher));
    }

    /// Writes whole elements from element `offset` on, given as a flat list of their numbers.
    pub fn write<N: Copy + Into<f64>>(&self, numbers: &[N], offset: u64) -> Result<(), CallError> {
        let count = self.element().elements_in(numbers.len())? as u64;
        self.check_range("elements", self.stride(), offset, count)?;
        let written = if self.element().has_floats_in(numbers) {
            Numbers::Floats
        } else {
            Numbers::Plain
        };
        let bytes = self.element().encode(numbers)?;
        self.queue_write(bytes, written, offset * self.stride())
    }

    /// Writes raw words from word `offset` on.
    pub fn write_u32(&self, words: &[u32], offset: u64) -> Result<(), CallError> {
        self.check_range("words", 4, offset, words.len() as u64)?;
        let written = if self.element().is_integer() {
            Numbers::Plain
        } else {
            Numbers::Raw
        };
        self.queue_write(bytemuck::cast_slice::<_, u8>(words), written, offset * 4)
    }

    /// Writes raw bytes from byte `offset` on. Neither end need be aligned. From 1 MiB on they are
    /// copied once, during the call, to memory that the GPU reads, so a slice is as good as a `Vec`.
    pub fn write_bytes(
        &self,
        bytes: impl AsRef<[u8]> + Into<Vec<u8>>,
        offset: u64,
    ) -> Result<(), CallError> {
        self.check_range("bytes", 1, offset, bytes.as_ref().len() as u64)?;
        self.queue_write(bytes, Numbers::Raw, offset)
    }

    /// Sets every byte to zero.
    pub fn clear(&self) -> Result<(), CallError> {
        self.0.record(0, |queue| {
            self.note_write(queue, self.bytes(), |old, _| old.cleared());
            queue.push(Command::Clear(self.0.id));
            Ok(())
        })
    }

    /// Copies elements of the same size from `source`, on the GPU. A buffer may copy from itself,
    /// and the ranges may overlap. Between integers and floats, one side must be a
    /// [view](Self::view_as).
    pub fn copy_from(&self, source: &Buffer, range: CopyRange) -> Result<(), CallError> {
        source.0.check_runtime(self.0.runtime.as_ptr())?;
        if source.stride() != self.stride() {
            return Err(CallError::CopyStride {
                from: source.label().clone(),
                from_stride: source.element().stride(),
                to: self.label().clone(),
                to_stride: self.element().stride(),
            });
        }
        let to = self.element();
        if !to.is_untyped() && self.0.element.is_none() {
            let is_float = all_scalars(to.layout(), &|scalar, _| is_float(scalar));
            source.check_copy(to.name(), (is_float, to.is_integer()))?;
        }
        let (from, size) = source.span(range.from, range.len)?;
        let (to, _) = self.span(range.to, Some(size / self.stride()))?;
        self.queue_copy(to, source, from, size)
    }

    /// Copies raw words from another buffer of any type, on the GPU.
    pub fn copy_words(
        &self,
        to: u64,
        source: &Buffer,
        from: u64,
        count: u64,
    ) -> Result<(), CallError> {
        source.0.check_runtime(self.0.runtime.as_ptr())?;
        source.check_range("words", 4, from, count)?;
        self.check_range("words", 4, to, count)?;
        let place = |buffer: &Buffer, word| Place {
            buffer: buffer.0.id,
            offset: word * 4,
        };
        self.queue_copy(place(self, to), source, place(source, from), count * 4)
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
                key: self.label().clone(),
            });
        }
        self.0.record(size, |queue| {
            let (readback, reply) =
                queue.start_readback(Contents::Elements(self.element().clone()), size)?;
            queue.push(Command::Read { from, size, reply });
            Ok(readback)
        })
    }

    fn stride(&self) -> u64 {
        self.element().stride().into()
    }

    /// Comes with each transfer of `bytes` into the buffer. `change` is told whether they are all of it.
    #[inline]
    fn note_write(
        &self,
        queue: &mut CallQueue,
        bytes: u64,
        change: impl FnOnce(Numbers, bool) -> Numbers,
    ) {
        let (is_whole, numbers) = (bytes == self.bytes(), &mut *self.0.numbers.lock());
        self.0.note_write();
        if is_whole {
            self.end_count();
        }
        let new = change(*numbers, is_whole);
        if std::mem::replace(numbers, new) != new {
            queue.push(Command::SetNumbers(self.0.id, new));
        }
    }

    /// What it holds. A view or an untyped buffer has been asked to be taken as it is.
    fn numbers(&self) -> Numbers {
        if self.0.element.is_some() || self.element().is_untyped() {
            return Numbers::Raw;
        }
        *self.0.numbers.lock()
    }

    /// Refuses a copy that would turn its integers into floats, or the floats that it was given into
    /// other numbers. The destination `is_float` throughout, or else `has_no_f32`.
    pub(super) fn check_copy(
        &self,
        to: &str,
        (is_float, has_no_f32): (bool, bool),
    ) -> Result<(), CallError> {
        let is_reinterpreted = match self.numbers() {
            Numbers::Plain => is_float && self.element().is_integer(),
            Numbers::Floats => has_no_f32,
            Numbers::Raw => false,
        };
        if is_reinterpreted {
            return Err(CallError::Reinterpreted {
                key: self.label().clone(),
                holds: self.element().name().into(),
                to: to.into(),
            });
        }
        Ok(())
    }

    pub(super) fn check_range(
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
            key: self.label().clone(),
            unit,
            offset,
            count,
            available,
        })
    }

    /// The start and the byte size of a range of elements.
    fn span(&self, offset: u64, len: Option<u64>) -> Result<(Place, u64), CallError> {
        self.0.check_alive()?;
        let len = len.unwrap_or((self.bytes() / self.stride()).saturating_sub(offset));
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
        // The source's request to be taken as it is ends with this copy.
        let new = match source.numbers() {
            _ if self.0.element.is_some() => Numbers::Raw,
            Numbers::Raw => Numbers::Plain,
            numbers => numbers,
        };
        let is_one_buffer = source == self || source.0.desc.shares_buffer_with(&self.0.desc);
        self.0
            .record(if is_one_buffer { size } else { 0 }, |queue| {
                source.0.check_alive()?;
                self.note_write(queue, size, |old, is_whole| old.overwritten(new, is_whole));
                if is_one_buffer {
                    // A GPU copy cannot have one buffer on both sides.
                    let between = Place {
                        buffer: queue.create_scratch(self.label(), size),
                        offset: 0,
                    };
                    queue.push(Command::copy(from, between, size));
                    queue.push(Command::copy(between, to, size));
                    queue.destroy(between.buffer, size);
                } else {
                    queue.push(Command::copy(from, to, size));
                }
                Ok(())
            })
    }

    fn queue_write(
        &self,
        bytes: impl AsRef<[u8]> + Into<Vec<u8>>,
        written: Numbers,
        offset: u64,
    ) -> Result<(), CallError> {
        // What goes in through a view is in another type than the buffer's own.
        let written = self.0.element.as_ref().map_or(written, |_| Numbers::Raw);
        let change = |old: Numbers, is_whole| old.overwritten(written, is_whole);
        let size = bytes.as_ref().len() as u64;
        if size >= LARGE_BYTES {
            // A call that is going to be refused must take no staging. The copy runs unlocked.
            let pool = self.0.record(size, |it| Ok(it.uploads.upgrade()))?;
            let bytes = bytes.as_ref();
            let words = &bytes[lowering::whole_words(bytes.len(), offset)];
            // Without staging it goes on as a small write, and the render side tries again and reports.
            if let Some(upload) = pool.and_then(|pool| Upload::new(&pool, words)) {
                return self.0.record(size, |queue| {
                    self.note_write(queue, size, change);
                    lowering::write_ends(queue, &self.0, bytes, offset);
                    lowering::write_words(queue, &self.0, Payload::Staged(upload), offset);
                    Ok(())
                });
            }
        }
        let bytes = bytes.into();
        self.0.record(size, |queue| {
            self.note_write(queue, size, change);
            lowering::write(queue, &self.0, bytes, offset);
            Ok(())
        })
    }
}
