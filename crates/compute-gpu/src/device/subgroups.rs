//! Whether a device fills its subgroups.
//!
//! wgpu never asks for that. A device with several widths may then report a wide subgroup and run a
//! narrower one, and may choose anew for each pipeline, so no trial shader could tell.

use wgpu::{Backend, Features};

/// Whether `device` has subgroups, and each has as many invocations as its `subgroup_size` says.
///
/// The answer holds for a workgroup of one row, whose length is a multiple of 128.
pub fn has_full_subgroups(device: &wgpu::Device) -> bool {
    let info = device.adapter_info();
    let widths = [info.subgroup_min_size, info.subgroup_max_size];
    device.features().contains(Features::SUBGROUP)
        && are_full(info.backend, widths, takes_spirv_1_6(device))
}

fn are_full(backend: Backend, [least, most]: [u32; 2], takes_spirv_1_6: bool) -> bool {
    // Metal promises it, and so does Vulkan from SPIR-V 1.6 on.
    least == most || backend == Backend::Metal || takes_spirv_1_6
}

cfg_select! {
    any(windows, target_os = "linux", target_os = "android", target_os = "freebsd") => {
        /// wgpu writes the latest SPIR-V that the device's version of Vulkan takes.
        fn takes_spirv_1_6(device: &wgpu::Device) -> bool {
            // SAFETY: the handles are only read, and nothing is destroyed through them.
            let Some(device) = (unsafe { device.as_hal::<wgpu::hal::api::Vulkan>() }) else {
                return false;
            };
            let instance = device.shared_instance().raw_instance();
            // SAFETY: the physical device is this instance's.
            let properties = unsafe { instance.get_physical_device_properties(device.raw_physical_device()) };
            properties.api_version >= ash::vk::API_VERSION_1_3
        }
    }
    _ => {
        fn takes_spirv_1_6(_: &wgpu::Device) -> bool {
            false
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device::{DeviceOptions, open_device};

    #[test]
    fn several_widths_need_a_promise() {
        for backend in [Backend::Vulkan, Backend::Dx12, Backend::BrowserWebGpu] {
            assert!(are_full(backend, [32, 32], false));
            assert!(!are_full(backend, [8, 32], false));
        }
        assert!(are_full(Backend::Vulkan, [8, 32], true));
        assert!(are_full(Backend::Metal, [4, 64], false));
    }

    #[test]
    fn lavapipe_is_found_to_take_spirv_1_6() {
        compute_testing::claim_device();
        let (device, _) = open_device(DeviceOptions::default()).unwrap();
        if device.adapter_info().driver == "llvmpipe" {
            assert!(takes_spirv_1_6(&device));
        }
    }
}
