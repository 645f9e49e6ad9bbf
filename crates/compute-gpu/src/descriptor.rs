//! What to ask an adapter for.

use wgpu::Features;

use crate::DeviceOptions;
use crate::device::RAY_QUERY;

/// Put to use where a device has them.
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
/// Where it asks for ray queries, it also accepts wgpu's experimental features.
/// [`DeviceOptions::software_rays`] leaves both out.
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
    if !options.software_rays && adapter.features().contains(RAY_QUERY) {
        descriptor.required_features |= RAY_QUERY;
        // SAFETY: this accepts that wgpu may not catch every misuse of ray queries. Generated code
        // refuses the rays that have no defined result, as naga's own checks do for an author's,
        // and structures are built only from finite triangles and invertible transforms.
        descriptor.experimental_features = unsafe { wgpu::ExperimentalFeatures::enabled() };
    }
    descriptor
}
