//! What the device that will run a shader can do.

use compute_schema::RayBackend;
use naga::valid::Capabilities;

use crate::Robustness;

/// The features and limits that a shader is compiled for.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Profile {
    /// The optional parts of WGSL that it has.
    pub capabilities: Capabilities,
    /// How it traces rays.
    pub rays: RayBackend,
    /// The largest `@workgroup_size` along each axis.
    pub max_workgroup_size: [u32; 3],
    /// The largest product of the three.
    pub max_workgroup_invocations: u32,
    /// Bytes of `var<workgroup>`.
    pub max_workgroup_bytes: u32,
    /// Sampled textures in one shader.
    pub max_sampled_textures: u32,
    /// Storage textures in one shader.
    pub max_storage_textures: u32,
    /// Samplers in one shader.
    pub max_samplers: u32,
    /// Uniform buffers in one shader.
    pub max_uniform_buffers: u32,
    /// Bytes of one uniform buffer binding.
    pub max_uniform_bytes: u64,
    /// Slots of every kind in one shader.
    pub max_bindings: u32,
    /// What it does with an access past the end of a storage buffer.
    #[doc(hidden)]
    pub robustness: Robustness,
    /// Whether its shaders become SPIR-V.
    #[doc(hidden)]
    pub is_vulkan: bool,
}

impl Profile {
    /// What WebGPU guarantees: its default limits, no optional feature, software rays.
    pub fn portable() -> Self {
        Self {
            capabilities: Capabilities::CUBE_ARRAY_TEXTURES
                | Capabilities::MULTISAMPLED_SHADING
                | Capabilities::LINEAR_INTERPOLATION,
            rays: RayBackend::Software,
            max_workgroup_size: [256, 256, 64],
            max_workgroup_invocations: 256,
            max_workgroup_bytes: 16_384,
            max_sampled_textures: 16,
            max_storage_textures: 4,
            max_samplers: 16,
            max_uniform_buffers: 12,
            max_uniform_bytes: 65_536,
            max_bindings: 1000,
            robustness: Robustness::Unspecified,
            is_vulkan: false,
        }
    }

    /// What a message calls it.
    pub(crate) fn name(&self) -> &'static str {
        let portable = Self {
            robustness: self.robustness,
            is_vulkan: self.is_vulkan,
            ..Self::portable()
        };
        if *self == portable {
            "the portable profile"
        } else {
            "this device"
        }
    }
}
