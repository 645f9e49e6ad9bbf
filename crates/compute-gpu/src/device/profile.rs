//! What a device lets shaders do.

use compute_schema::RayBackend;
use compute_wgsl::Profile;

use super::options::has_ray_queries;
use super::robustness;

/// What shaders may use on `device`.
pub fn profile_of(device: &wgpu::Device) -> Profile {
    let limits = device.limits();
    let mut profile = Profile::portable();
    profile.capabilities |= wgpu_naga_bridge::features_to_naga_capabilities(
        device.features(),
        wgpu::DownlevelFlags::empty(),
    );
    let ray_limits = [
        limits.max_blas_geometry_count,
        limits.max_blas_primitive_count,
        limits.max_tlas_instance_count,
        limits.max_acceleration_structures_per_shader_stage,
    ];
    if has_ray_queries(device.adapter_info().backend, device.features()) && !ray_limits.contains(&0)
    {
        profile.rays = RayBackend::Hardware;
    }
    profile.max_workgroup_size = [
        limits.max_compute_workgroup_size_x,
        limits.max_compute_workgroup_size_y,
        limits.max_compute_workgroup_size_z,
    ];
    profile.max_workgroup_invocations = limits.max_compute_invocations_per_workgroup;
    profile.max_workgroup_bytes = limits.max_compute_workgroup_storage_size;
    profile.max_sampled_textures = limits.max_sampled_textures_per_shader_stage;
    profile.max_storage_textures = limits.max_storage_textures_per_shader_stage;
    profile.max_samplers = limits.max_samplers_per_shader_stage;
    profile.max_uniform_buffers = limits.max_uniform_buffers_per_shader_stage;
    profile.max_uniform_bytes = limits.max_uniform_buffer_binding_size;
    profile.max_bindings = limits.max_bindings_per_bind_group;
    profile.is_vulkan = device.adapter_info().backend == wgpu::Backend::Vulkan;
    profile.refuses_unportable = device.adapter_info().backend == wgpu::Backend::BrowserWebGpu;
    profile.is_dx12 = device.adapter_info().backend == wgpu::Backend::Dx12;
    profile.max_storage_buffers = limits.max_storage_buffers_per_shader_stage;
    profile.fuses_products = device.adapter_info().device_type != wgpu::DeviceType::Cpu;
    profile.robustness = robustness::of(device);
    profile
}
