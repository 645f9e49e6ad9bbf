//! The textures and samplers that a shader makes.

use compute_gpu::{Buffer, CallError, Sampler, SamplerDesc, Texture, TextureDesc};
use compute_schema::TextureFormat;

use crate::ShaderRef;

impl ShaderRef {
    /// A volume, storage target or history pair that this shader owns. Any shader can bind it.
    pub fn create_texture(&self, name: &str, desc: TextureDesc) -> Result<Texture, CallError> {
        self.program().create_texture(name, desc)
    }

    /// A sampler that this shader owns.
    pub fn create_sampler(&self, name: &str, desc: SamplerDesc) -> Result<Sampler, CallError> {
        self.program().create_sampler(name, desc)
    }

    /// Copies a buffer of tight rows of texels into a 2D texture of this width and height, on the
    /// GPU. The texture last made under `name` is used again if it has that size and format.
    pub fn copy_buffer_to_texture(
        &self,
        name: &str,
        source: &Buffer,
        size: [u32; 2],
        format: TextureFormat,
    ) -> Result<Texture, CallError> {
        self.program()
            .copy_buffer_to_texture(name, source, size, format)
    }
}
