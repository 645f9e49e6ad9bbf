//! What to ask an adapter for.

use wgpu::Features;

const RAY_QUERY: Features = Features::EXPERIMENTAL_RAY_QUERY;

/// Whether ray queries can be relied on. On Metal, wgpu puts no barrier between the builds of two
/// acceleration structures, so rays can miss at random (gfx-rs/wgpu#9215).
pub(super) fn has_ray_queries(backend: wgpu::Backend, features: Features) -> bool {
    features.contains(RAY_QUERY) && backend != wgpu::Backend::Metal
}

/// What [`open_device`](crate::open_device) and [`device_descriptor`] ask an adapter for.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct DeviceOptions {
    /// Ask for WebGPU's guaranteed limits and no optional feature, whatever the adapter has.
    pub portable: bool,
    /// Trace rays in WGSL even if the adapter has ray queries.
    pub software_rays: bool,
}

impl DeviceOptions {
    /// The options with [`portable`](Self::portable) set as given.
    pub fn portable(portable: bool) -> Self {
        Self {
            portable,
            ..Self::default()
        }
    }

    /// These options with [`software_rays`](Self::software_rays) set as given.
    pub fn software_rays(mut self, software_rays: bool) -> Self {
        self.software_rays = software_rays;
        self
    }
}

/// The features that are put to use where a device has them.
const OPTIONAL: Features = Features::SUBGROUP
    .union(Features::SUBGROUP_BARRIER)
    .union(Features::SHADER_F16)
    .union(Features::SHADER_F64)
    .union(Features::SHADER_INT64)
    .union(Features::SHADER_FLOAT32_ATOMIC)
    .union(Features::FLOAT32_FILTERABLE)
    .union(Features::TIMESTAMP_QUERY)
    .union(Features::TIMESTAMP_QUERY_INSIDE_PASSES);

/// The features and limits of `adapter` that shaders can use, for a host to add its own needs to.
/// None is required: WebGPU's defaults are enough to run on.
///
/// A descriptor that asks for ray queries also accepts wgpu's experimental features.
/// [`DeviceOptions::software_rays`] leaves both out, and so does a Metal adapter.
///
/// ```
/// # use compute_gpu::{DeviceOptions, device_descriptor, wgpu};
/// async fn open(adapter: &wgpu::Adapter) -> Result<wgpu::Device, wgpu::RequestDeviceError> {
///     let mut descriptor = device_descriptor(adapter, DeviceOptions::default());
///     descriptor.required_features |= wgpu::Features::DEPTH_CLIP_CONTROL;
///     Ok(adapter.request_device(&descriptor).await?.0)
/// }
/// ```
pub fn device_descriptor(
    adapter: &wgpu::Adapter,
    options: DeviceOptions,
) -> wgpu::DeviceDescriptor<'static> {
    let mut descriptor = wgpu::DeviceDescriptor {
        label: Some("compute"),
        ..Default::default()
    };
    if options.portable {
        return descriptor;
    }
    descriptor.required_features = adapter.features() & OPTIONAL;
    descriptor.required_limits = adapter.limits();
    if !options.software_rays && has_ray_queries(adapter.get_info().backend, adapter.features()) {
        descriptor.required_features |= RAY_QUERY;
        // SAFETY: this accepts that wgpu may not catch every misuse of ray queries. Generated code
        // refuses the rays that have no defined result, as naga's own checks do for an author's,
        // and structures are built only from finite triangles and invertible transforms.
        descriptor.experimental_features = unsafe { wgpu::ExperimentalFeatures::enabled() };
    }
    descriptor
}

#[cfg(test)]
mod tests {
    use wgpu::Backend;

    use super::*;

    #[test]
    fn metal_traces_rays_in_software() {
        assert!(has_ray_queries(Backend::Vulkan, RAY_QUERY));
        assert!(!has_ray_queries(Backend::Vulkan, OPTIONAL));
        assert!(!has_ray_queries(Backend::Metal, RAY_QUERY));
    }
}
