//! What needs the layer beneath `wgpu::Device`. On a backend without one, each does the plain thing.

use std::sync::Arc;
use std::time::Duration;

/// Watches a device for its loss, and leaves its one lost callback to the host.
#[derive(Clone)]
pub(crate) struct LossWatch(Option<Arc<wgpu::wgc::device::Device>>);

impl LossWatch {
    pub(crate) fn of(device: &wgpu::Device) -> Self {
        Self(device.as_core())
    }

    #[inline]
    pub(crate) fn is_lost(&self) -> bool {
        self.0.as_ref().is_some_and(|core| !core.is_valid())
    }

    /// Polls, waiting for all submitted work for at most `patience`. `Device::poll` would panic on
    /// finding the device lost, which here only shows in [`is_lost`](Self::is_lost).
    pub(crate) fn poll(&self, device: &wgpu::Device, patience: Option<Duration>) {
        fn how<T>(timeout: Option<Duration>) -> wgpu::wgt::PollType<T> {
            timeout.map_or(wgpu::wgt::PollType::Poll, |_| wgpu::wgt::PollType::Wait {
                submission_index: None,
                timeout,
            })
        }
        // The one other error is the timeout.
        match &self.0 {
            Some(core) => drop(core.poll(how(patience))),
            None => drop(device.poll(how(patience))),
        }
    }
}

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
            self.current = device.as_core().map(wgpu::Device::from_core);
        }
        self.made += 1;
        self.current.as_ref().unwrap_or(device)
    }
}
