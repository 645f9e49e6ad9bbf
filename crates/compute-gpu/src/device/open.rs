//! Opening a device, for a program that has none.

use std::sync::OnceLock;

use super::options::{DeviceOptions, device_descriptor};
use super::platform::IS_BROWSER;

/// Why there is no device to run on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum DeviceError {
    /// No driver offers a GPU.
    #[error("no GPU adapter was found")]
    NoAdapter(#[source] wgpu::RequestAdapterError),
    /// The adapter would not open.
    #[error("the adapter '{adapter}' cannot be used: {source}")]
    Refused {
        /// The adapter's name.
        adapter: String,
        /// wgpu's reason.
        source: wgpu::RequestDeviceError,
    },
    /// The call would have to wait, which nothing in a browser may.
    #[error("a browser has no headless host: request a device, and record a frame at a time on it")]
    InBrowser,
}

/// Opens the machine's fastest adapter, for a program that has no device of its own.
/// wgpu's `WGPU_BACKEND` and `WGPU_POWER_PREF` variables are honoured.
///
/// # Errors
///
/// There is no adapter, the adapter would not open, or the program runs in a browser.
pub fn open_device(options: DeviceOptions) -> Result<(wgpu::Device, wgpu::Queue), DeviceError> {
    if IS_BROWSER {
        return Err(DeviceError::InBrowser);
    }
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    // Without this a debug build would switch on whatever validation layers are installed.
    descriptor.flags = wgpu::InstanceFlags::VALIDATION_INDIRECT_CALL;
    let instance = wgpu::Instance::new(descriptor.with_env());
    // NVIDIA's driver no longer loads once it has been unloaded some thirty times, so the first
    // instance is kept. Nothing ever reads it.
    static KEEPS_DRIVER_LOADED: OnceLock<wgpu::Instance> = OnceLock::new();
    KEEPS_DRIVER_LOADED.get_or_init(|| instance.clone());
    let (_, device, queue) = open_device_for(&instance, None, options)?;
    Ok((device, queue))
}

/// Opens the fastest adapter of `instance` that can draw to `surface`, as [`open_device`] does.
///
/// # Errors
///
/// As for [`open_device`].
pub fn open_device_for(
    instance: &wgpu::Instance,
    surface: Option<&wgpu::Surface<'_>>,
    options: DeviceOptions,
) -> Result<(wgpu::Adapter, wgpu::Device, wgpu::Queue), DeviceError> {
    if IS_BROWSER {
        return Err(DeviceError::InBrowser);
    }
    let preference = wgpu::PowerPreference::from_env();
    let request = instance.request_adapter(&wgpu::RequestAdapterOptions {
        power_preference: preference.unwrap_or(wgpu::PowerPreference::HighPerformance),
        compatible_surface: surface,
        ..Default::default()
    });
    let adapter = pollster::block_on(request).map_err(DeviceError::NoAdapter)?;

    let descriptor = device_descriptor(&adapter, options);
    let opened = pollster::block_on(adapter.request_device(&descriptor));
    let (device, queue) = opened.map_err(|source| DeviceError::Refused {
        adapter: adapter.get_info().name,
        source,
    })?;
    Ok((adapter, device, queue))
}
