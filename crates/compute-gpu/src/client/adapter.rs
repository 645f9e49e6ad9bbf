//! The adapter, for callers that do not know wgpu.

use super::Client;

/// The adapter that a device was opened on.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AdapterSummary {
    /// What its driver calls it.
    pub name: String,
    /// The graphics API, such as `vulkan`, `metal` or `dx12`.
    pub backend: &'static str,
    /// Whether it is a software driver.
    pub is_cpu: bool,
}

impl Client {
    /// The adapter that it runs on.
    pub fn adapter(&self) -> AdapterSummary {
        let info = self.device().adapter_info();
        AdapterSummary {
            name: info.name,
            backend: info.backend.to_str(),
            is_cpu: info.device_type == wgpu::DeviceType::Cpu,
        }
    }
}
