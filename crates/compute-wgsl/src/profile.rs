//! What the device that will run a shader can do.

use compute_schema::RayBackend;
use naga::valid::Capabilities;

/// The features and limits that a shader is compiled for.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Profile {
    /// The optional parts of WGSL that the device has.
    pub capabilities: Capabilities,
    /// How the device traces rays.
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
    /// Storage buffers in one shader. An author may bind eight, and checked mode needs two more.
    pub max_storage_buffers: u32,
    /// Uniform buffers in one shader.
    pub max_uniform_buffers: u32,
    /// Bytes of one uniform buffer binding.
    pub max_uniform_bytes: u64,
    /// Slots of every kind in one shader.
    pub max_bindings: u32,
    /// What the device does with an access past the end of a storage buffer.
    pub robustness: Robustness,
    /// Whether the device's shaders become SPIR-V.
    pub is_vulkan: bool,
    /// Whether what is [unportable](crate::Compiled::unportable) is an error, as in a browser.
    pub refuses_unportable: bool,
    /// Whether the device's shaders become HLSL.
    pub is_dx12: bool,
    /// Whether the device may fuse a product with a sum, and round only once. Every GPU does.
    pub fuses_products: bool,
}

/// What a device does by itself with an access past the end of a storage buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Robustness {
    /// The device may use any element instead, so each access is compared with the length.
    Unspecified,
    /// A read gives zero and a write is dropped, as long as the byte offset fits in 32 bits. So an
    /// index is only capped below that. What an atomic operation returns there is undefined, so one
    /// whose result is used is compared with the length.
    Zeroes,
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
            max_storage_buffers: 8,
            max_uniform_buffers: 12,
            max_uniform_bytes: 65_536,
            max_bindings: 1000,
            robustness: Robustness::Unspecified,
            is_vulkan: false,
            refuses_unportable: false,
            is_dx12: false,
            fuses_products: true,
        }
    }

    /// The portable limits with every optional feature, for a parse that no device will run.
    pub(crate) fn any_features() -> Self {
        Self {
            capabilities: Capabilities::all(),
            ..Self::portable()
        }
    }

    /// Ends a message about a limit, as in "but this device allows 16".
    pub(crate) fn allows(&self, limit: impl std::fmt::Display) -> String {
        format!("but {} allows {limit}", self.name())
    }

    /// What a message calls the profile.
    pub(crate) fn name(&self) -> &'static str {
        let portable = Self {
            robustness: self.robustness,
            is_vulkan: self.is_vulkan,
            refuses_unportable: self.refuses_unportable,
            is_dx12: self.is_dx12,
            fuses_products: self.fuses_products,
            ..Self::portable()
        };
        if *self == portable {
            "the portable profile"
        } else {
            "this device"
        }
    }
}
