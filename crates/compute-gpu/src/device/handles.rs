//! Spreading a device's objects over many of its handles.

use super::platform::new_handle;

/// Makes objects through a new handle of the device every so often.
///
/// Dropping a wgpu buffer scans every buffer that was made through the same handle, so with only one,
/// freeing many costs the square of their number.
#[derive(Default)]
pub(crate) struct HandleRotation {
    current: Option<wgpu::Device>,
    made: u64,
}

impl HandleRotation {
    const OBJECTS_EACH: u64 = 32;

    pub(crate) fn next<'a>(&'a mut self, device: &'a wgpu::Device) -> &'a wgpu::Device {
        if self.made.is_multiple_of(Self::OBJECTS_EACH) {
            self.current = new_handle(device);
        }
        self.made += 1;
        self.current.as_ref().unwrap_or(device)
    }
}
