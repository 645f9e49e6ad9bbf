//! The wgpu objects behind keys, for a host's own passes.

use super::renderer::Renderer;
use crate::device::Object;

impl Renderer {
    /// The bytes behind a buffer's [key](crate::Buffer::key), as of the last [`record`](Self::record).
    /// Work submitted after that frame's command buffers sees what they wrote.
    ///
    /// Ask again each frame, since a destroyed buffer's memory may pass to another. The result is
    /// `None` unless the inventory lists a buffer with that key and at least one byte.
    pub fn buffer(&self, key: &str) -> Option<wgpu::BufferSlice<'_>> {
        let resources = &self.engine.resources;
        let entry = resources.get(resources.by_key(key)?);
        let (start, bytes) = (entry.desc.offset(), entry.desc.bytes);
        match &entry.object {
            Ok(Object::Buffer(buffer)) if bytes > 0 => Some(buffer.slice(start..start + bytes)),
            _ => None,
        }
    }

    /// The view that shaders get of the texture with this key, as of the last [`record`](Self::record).
    ///
    /// Of a history pair, this is the side that was written last.
    pub fn texture(&self, key: &str) -> Option<&wgpu::TextureView> {
        let resources = &self.engine.resources;
        let side = self.engine.histories.latest(resources.by_key(key)?);
        match &resources.find(side)?.object {
            Ok(Object::Texture(_, view)) => Some(view),
            _ => None,
        }
    }
}
