//! The calls that make programs and resources, and that end a frame.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use compute_observe::ResourceKind;

use super::buffer::Buffer;
use super::buffer_desc::BufferDesc;
use super::error::CallError;
use super::handle::Handle;
use super::names;
use super::program::Program;
use super::shared::Client;
use super::texture::Texture;
use crate::command::Author;
use crate::model::{Limits, Permit, TextureDesc};

impl Client {
    /// Makes a program with nothing compiled yet. Status and notices name the program by
    /// `identity`, and the keys of its resources begin with `owner`.
    pub fn create_program(&self, identity: &str, owner: &str) -> Program {
        Program::new(&self.shared, identity, owner, Author::Content)
    }

    /// Makes a program for a shader that an engine ships, and no author writes. Checked mode leaves
    /// such a program alone, it may bind buffers of any type as words, and its compiles are never
    /// refused.
    pub fn create_library_program(&self, identity: &str, owner: &str) -> Program {
        Program::new(&self.shared, identity, owner, Author::Library)
    }

    /// Makes a buffer of zeros that no shader owns. The key is `name`, or `name#2`, `name#3` and so
    /// on while an earlier buffer has that key.
    ///
    /// # Errors
    ///
    /// The name is not valid, the size does not suit the element or the device, or a limit is
    /// reached.
    pub fn create_buffer(&self, name: &str, desc: BufferDesc) -> Result<Buffer, CallError> {
        Buffer::create(&self.shared, None, name, desc)
    }

    /// Makes a buffer of zeros under the key `<owner>::<name>#<serial>`, for an owner that is no
    /// shader.
    ///
    /// # Errors
    ///
    /// As for [`create_buffer`](Self::create_buffer).
    pub fn create_owned_buffer(
        &self,
        owner: &str,
        name: &str,
        desc: BufferDesc,
    ) -> Result<Buffer, CallError> {
        Buffer::create(&self.shared, Some(owner), name, desc.unnamed())
    }

    /// Drops the serials of an owner that has nothing alive and will make nothing more.
    pub fn forget_owner(&self, owner: &str) {
        self.shared.queue.lock().names.forget_owner(owner);
    }

    /// Destroys the buffer whose key is `name`, and makes another in its place.
    ///
    /// # Errors
    ///
    /// As for [`create_buffer`](Self::create_buffer). The old buffer then stays.
    pub fn replace_buffer(&self, name: &str, desc: BufferDesc) -> Result<Buffer, CallError> {
        // A call that is going to be refused must not cost the old buffer.
        let bytes = desc.checked_bytes(&self.device_limits())?;
        names::check_name(None, name)?;
        let freed = self.buffer(name).map_or(0, |old| old.bytes());
        self.check_replacement(name, bytes, freed)?;
        self.buffer(name).inspect(Buffer::destroy);
        self.create_buffer(name, desc)
    }

    /// Checks that a resource of `bytes` could be made once one of `freed` bytes is destroyed. Ask
    /// before the destroy, which cannot be undone.
    ///
    /// # Errors
    ///
    /// A limit would be reached.
    pub fn check_replacement(&self, name: &str, bytes: u64, freed: u64) -> Result<(), CallError> {
        self.shared.queue.lock().make_room(name, bytes, freed)
    }

    /// The live buffer with exactly this key.
    pub fn buffer(&self, key: &str) -> Option<Buffer> {
        let queue = self.shared.queue.lock();
        let resource = queue.names.by_key(key)?;
        let is_buffer = resource.desc.kind == ResourceKind::Buffer;
        is_buffer.then(|| Buffer(Handle::new(Arc::downgrade(&self.shared), resource)))
    }

    /// Makes a texture of zeros that no shader owns, keyed as a [buffer](Self::create_buffer) is.
    ///
    /// # Errors
    ///
    /// The name is not valid, the device cannot make such a texture, or a limit is reached.
    pub fn create_texture(&self, name: &str, desc: TextureDesc) -> Result<Texture, CallError> {
        Texture::create(&self.shared, names::Name::new(None, name), desc)
    }

    /// Makes a texture of zeros that no name finds, so that it is freed with its last handle.
    ///
    /// # Errors
    ///
    /// The device cannot make such a texture, or a limit is reached.
    pub fn create_unnamed_texture(&self, desc: TextureDesc) -> Result<Texture, CallError> {
        let mut name = names::Name::new(None, "texture");
        name.is_public = false;
        Texture::create(&self.shared, name, desc)
    }

    /// Frees every resource that has no handle, though its name or its key could still find it, and
    /// puts every param back to its default. This takes effect in call order.
    pub fn reset(&self) {
        let mut queue = self.shared.queue.lock();
        queue.free_unheld();
        queue.reset_params();
    }

    /// Takes back the launches of authors' shaders since the last [`flush`](Self::flush), if there are
    /// more than `most`, and gives how many. For a script that has run away. Other calls stay.
    pub fn drop_launches_past(&self, most: usize) -> usize {
        self.shared.queue.lock().drop_launches_past(most)
    }

    /// Ends the call side's frame: hands its calls to the render side. The history pairs that
    /// they write swap after them. Call it once a frame, after that frame's calls.
    pub fn flush(&self) {
        let unsent = self.shared.queue.lock().flush();
        drop(unsent);
    }

    /// The calls that the render side has not carried out yet, blocked ones included.
    pub fn queued_calls(&self) -> u64 {
        self.shared.queue.lock().quotas.queued_calls()
    }

    /// The bytes of the readbacks that are neither drained nor dropped.
    pub fn undrained_bytes(&self) -> u64 {
        let queue = self.shared.queue.lock();
        queue.quotas.undrained_bytes.load(Ordering::Relaxed)
    }

    /// The limits that the client was connected with.
    pub fn limits(&self) -> Limits {
        self.shared.queue.lock().quotas.limits.clone()
    }

    /// Checks that the [`Limits`] leave room for another compile, job, pass or memory report. Ask
    /// before a step that cannot be undone, such as writing a shader's file.
    ///
    /// # Errors
    ///
    /// A limit is reached, and the error names it.
    pub fn check_room(&self) -> Result<(), CallError> {
        let quotas = &self.shared.queue.lock().quotas;
        quotas.check_kept()?;
        Ok(quotas.check_call(0)?)
    }

    /// Counts text that the caller keeps for content against [`Limits::kept_bytes`].
    ///
    /// # Errors
    ///
    /// There is no [room](Self::check_room).
    pub fn keep_text(&self, bytes: usize) -> Result<Permit, CallError> {
        Ok(self.shared.queue.lock().quotas.permit(None, bytes)?)
    }
}
