//! What a device does with an access past the end of a storage buffer.
//!
//! wgpu leaves such an access to the device on Direct3D 12, and on Vulkan with
//! `robustBufferAccess2`. On Metal and on other Vulkan drivers it clamps the index. OpenGL and
//! browsers promise no particular result.

use compute_wgsl::Robustness;

pub(crate) fn of(device: &wgpu::Device) -> Robustness {
    let zeroes = match device.adapter_info().backend {
        wgpu::Backend::Dx12 => true,
        wgpu::Backend::Vulkan => has_robust_buffer_access2(device),
        _ => false,
    };
    // A larger binding has elements past the cap on indices.
    if zeroes && device.limits().max_storage_buffer_binding_size <= u64::from(u32::MAX) {
        Robustness::Zeroes
    } else {
        Robustness::Unspecified
    }
}

cfg_select! {
    any(windows, target_os = "linux", target_os = "android", target_os = "freebsd") => {
        /// wgpu turns the feature on wherever the extension has it, but does not say whether it did.
        fn has_robust_buffer_access2(device: &wgpu::Device) -> bool {
            use ash::{ext, khr, vk};

            // SAFETY: the handles are only read, and nothing is destroyed through them.
            let Some(device) = (unsafe { device.as_hal::<wgpu::hal::api::Vulkan>() }) else {
                return false;
            };
            let instance = device.shared_instance();
            let query = khr::get_physical_device_properties2::NAME;
            if !device.enabled_device_extensions().contains(&ext::robustness2::NAME)
                || !instance.extensions().contains(&query)
            {
                return false;
            }
            let query = khr::get_physical_device_properties2::Instance::new(
                instance.entry(),
                instance.raw_instance(),
            );
            let mut robustness = vk::PhysicalDeviceRobustness2FeaturesEXT::default();
            let mut features = vk::PhysicalDeviceFeatures2::default().push_next(&mut robustness);
            // SAFETY: the physical device is this instance's, and both extensions are enabled.
            unsafe { query.get_physical_device_features2(device.raw_physical_device(), &mut features) };
            robustness.robust_buffer_access2 == vk::TRUE
        }
    }
    _ => {
        fn has_robust_buffer_access2(_: &wgpu::Device) -> bool {
            false
        }
    }
}
