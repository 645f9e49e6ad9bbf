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
use crate::model::{ElementType, Form, Numbers, Place, ResourceDesc, Scalars};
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

/// A GPU buffer, which starts as zeros. Calls on it take effect in call order.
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
        let bytes = desc.checked_bytes(&shared.device.read().limits())?;
        let form = Form::Buffer(desc.element.with_tail(desc.len)?);
        let usage = desc.usage | Usage::COPY_SRC | Usage::COPY_DST;
        let mut name = Name::new(owner, name);
        name.is_public = desc.is_named;
        let desc = ResourceDesc::new(ResourceKind::Buffer, form, bytes, usage, desc.listing);
        Handle::create(shared, name, desc, None).map(Self)
    }

    /// The type of the buffer's elements.
    #[inline]
    pub fn element(&self) -> &ElementType {
        match (&self.0.element, &self.0.desc.form) {
            (Some(element), _) | (None, Form::Buffer(element)) => element,
            _ => unreachable!("a buffer's handle is made only for a buffer"),
        }
    }

    /// A view of the buffer under another element type, which is how to ask for its numbers to be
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

    /// Whether the handle comes from [`view_as`](Self::view_as) or [`whole`](Self::whole).
    pub fn is_view(&self) -> bool {
        self.0.element.is_some() || self.0.is_whole
    }

    /// Whether both are clones of one handle, and so see one buffer in the same way.
    pub fn is_same_handle(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// The number of elements: for a struct that ends in a runtime-sized array, those of that array.
    #[inline]
    pub fn len(&self) -> u64 {
        let tail_len = self.element().tail_len();
        tail_len.unwrap_or_else(|| self.bytes() / self.stride())
    }

    /// Whether the buffer has no elements.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.bytes() == 0
    }

    /// The buffer's size, padding included.
    #[inline]
    pub fn bytes(&self) -> u64 {
        self.0.desc.bytes
    }

    /// What the buffer may be used for.
    pub fn usage(&self) -> Usage {
        self.0.desc.usage
    }

    /// Checks that the buffer can be written. To read its live elements, ask
    /// [`check_counted`](Self::check_counted).
    ///
    /// # Errors
    ///
    /// The buffer was destroyed, or lost with the device.
    pub fn check_alive(&self) -> Result<(), CallError> {
        self.0.check_alive()
    }

    /// Pins the buffer as part of something larger, such as a mesh, which alone may free it:
    /// [`destroy`](Self::destroy) does nothing until this is undone.
    pub fn set_pinned(&self, is_pinned: bool) {
        self.0.is_pinned.store(is_pinned, Ordering::Relaxed);
    }

    /// Whether the buffer is [pinned](Self::set_pinned).
    pub fn is_pinned(&self) -> bool {
        self.0.is_pinned.load(Ordering::Relaxed)
    }

    /// Whether a launch that could write the buffer has run, as of the latest frame.
    pub fn was_launch_target(&self) -> bool {
        self.0.desc.was_launch_target.load(Ordering::Acquire)
    }

    /// Has each call that may write the buffer call `watcher`, until that is dropped. A launch that
    /// binds the buffer in a [supplied slot](crate::Dispatch::push_supplied) does not count. The
    /// watcher runs under the queue's lock, so it must make no call.
    pub fn watch_writes(&self, watcher: &Arc<WriteWatcher>) {
        self.0.watch_writes(Arc::downgrade(watcher));
    }

    /// Writes whole elements from element `offset` on, given as a flat list of their numbers.
    ///
    /// # Errors
    ///
    /// The numbers do not make whole elements or do not fit their types, the range is past the end,
    /// the buffer is gone, or the queue is full.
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
    ///
    /// # Errors
    ///
    /// The range is past the end, the buffer is gone, or the queue is full.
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
    ///
    /// # Errors
    ///
    /// The range is past the end, the buffer is gone, or the queue is full.
    pub fn write_bytes(
        &self,
        bytes: impl AsRef<[u8]> + Into<Vec<u8>>,
        offset: u64,
    ) -> Result<(), CallError> {
        self.check_range("bytes", 1, offset, bytes.as_ref().len() as u64)?;
        self.queue_write(bytes, Numbers::Raw, offset)
    }

    /// Sets every byte to zero.
    ///
    /// # Errors
    ///
    /// The buffer is gone, or the queue is full.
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
    ///
    /// # Errors
    ///
    /// The elements do not match, or the copy fails as [`copy_words`](Self::copy_words) can.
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
            source.check_copy(to.name(), to.scalars())?;
        }
        let (from, size) = source.span(range.from, range.len)?;
        let (to, _) = self.span(range.to, Some(size / self.stride()))?;
        self.queue_copy(to, source, from, size)
    }

    /// Copies raw words from another buffer of any type, on the GPU.
    ///
    /// # Errors
    ///
    /// A range is past its end, a buffer is gone or of another runtime, or the queue is full.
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
        let from = source.0.id.at(from * 4);
        self.queue_copy(self.0.id.at(to * 4), source, from, count * 4)
    }

    /// Starts reading the buffer as the calls before this one leave it: all of it, or as many
    /// elements as its [live count](Self::live_count) says.
    ///
    /// # Errors
    ///
    /// As for [`read_range`](Self::read_range), or the live count is not [usable](Self::check_counted).
    pub fn read(&self) -> Result<Readback, CallError> {
        let Some(counter) = self.live_count() else {
            return self.read_range(0, None);
        };
        self.check_counted()?;
        let elements = self.read_range(0, None)?;
        elements.cut_short(counter.read_range(0, None)?, self.element().stride());
        Ok(elements)
    }

    /// Starts reading `len` elements, or the rest, from element `offset` on, whatever the live count.
    ///
    /// # Errors
    ///
    /// The buffer is gone or lacks `READBACK` usage, the range is past the end, or a limit is
    /// reached.
    pub fn read_range(&self, offset: u64, len: Option<u64>) -> Result<Readback, CallError> {
        let (from, size) = self.span(offset, len)?;
        if !self.usage().contains(Usage::READBACK) {
            let key = self.label().clone();
            return Err(CallError::NotReadable { key });
        }
        let contents = Contents::Elements(self.element().clone());
        self.0.record(size, |queue| {
            let (readback, reply) = queue.start_readback(contents, size)?;
            queue.push(Command::Read { from, size, reply });
            Ok(readback)
        })
    }

    #[inline]
    fn stride(&self) -> u64 {
        self.element().stride().into()
    }

    /// Notes a transfer of `bytes` into the buffer. `change` is told whether they fill the buffer.
    #[inline]
    fn note_write(
        &self,
        queue: &mut CallQueue,
        bytes: u64,
        change: impl FnOnce(Numbers, bool) -> Numbers,
    ) {
        let is_whole = bytes == self.bytes();
        let numbers = &mut *self.0.numbers.lock();
        self.0.note_write();
        if is_whole {
            self.end_count();
        }
        let new = change(*numbers, is_whole);
        if std::mem::replace(numbers, new) != new {
            queue.push(Command::SetNumbers(self.0.id, new));
        }
    }

    /// What the buffer holds. A view or an untyped buffer has been asked to be taken as it is.
    fn numbers(&self) -> Numbers {
        if self.0.element.is_some() || self.element().is_untyped() {
            return Numbers::Raw;
        }
        *self.0.numbers.lock()
    }

    /// Refuses a copy that would turn its integers into floats, or the floats that it was given into
    /// other numbers. The destination is of the type `to`, which is made of `scalars`.
    pub(super) fn check_copy(&self, to: &str, scalars: Scalars) -> Result<(), CallError> {
        let is_reinterpreted = match self.numbers() {
            Numbers::Plain => scalars == Scalars::Floats && self.element().is_integer(),
            Numbers::Floats => scalars == Scalars::Integers,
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
        if offset <= available && count <= available - offset {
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
        Ok((self.0.id.at(offset * self.stride()), len * self.stride()))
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
        let scratch_bytes = if is_one_buffer { size } else { 0 };
        self.0.record(scratch_bytes, |queue| {
            source.0.check_alive()?;
            self.note_write(queue, size, |old, is_whole| old.overwritten(new, is_whole));
            if is_one_buffer {
                // A GPU copy cannot have one buffer on both sides.
                let between = queue.create_scratch(self.label(), size).at(0);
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
