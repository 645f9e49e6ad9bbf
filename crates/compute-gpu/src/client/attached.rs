//! What a caller can ask about the device.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::shared::Client;

/// The adapter that a device was opened on.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AdapterSummary {
    /// The driver's name for the adapter.
    pub name: String,
    /// The graphics API, such as `vulkan`, `metal` or `dx12`.
    pub backend: &'static str,
    /// Whether the adapter is a software driver.
    pub is_cpu: bool,
}

impl Client {
    /// The adapter that the client runs on.
    pub fn adapter(&self) -> AdapterSummary {
        let info = self.device().adapter_info();
        AdapterSummary {
            name: info.name,
            backend: info.backend.to_str(),
            is_cpu: info.device_type == wgpu::DeviceType::Cpu,
        }
    }

    /// The device that the client runs on at present.
    pub fn device(&self) -> wgpu::Device {
        self.shared.device.read().clone()
    }

    /// The limits of the present device.
    pub fn device_limits(&self) -> wgpu::Limits {
        self.shared.device.read().limits()
    }

    /// How many devices have been [attached](crate::Renderer::attach) after the first. Whoever keeps
    /// wgpu objects of their own makes them again when the number changes.
    pub fn device_generation(&self) -> u64 {
        let feedback = &self.shared.feedback;
        feedback.device_generation.load(Ordering::Acquire)
    }

    /// How many frames' work the device has refused as a whole. What was built in one is not there.
    pub fn refused_frames(&self) -> u64 {
        self.shared.feedback.refused_frames.load(Ordering::Acquire)
    }

    /// Why there is no device, from the frame that finds it lost until another is attached.
    pub fn device_loss(&self) -> Option<Arc<str>> {
        let latest = self.shared.published();
        Some(latest.device_loss.as_ref()?.to_string().into())
    }

    /// A function to call from the device's lost callback, so that failures can quote the cause. The
    /// loss itself is noticed without it.
    pub fn loss_listener(&self) -> impl Fn(wgpu::DeviceLostReason, String) + Send + Sync + use<> {
        let feedback = Arc::downgrade(&self.shared.feedback);
        move |_, cause| {
            if let Some(feedback) = feedback.upgrade().filter(|_| !cause.is_empty()) {
                *feedback.loss_cause.lock() = Some(cause);
            }
        }
    }
}
