//! The device that the render side works on.

use super::late_errors::LateErrors;
use super::platform::LossWatch;
use crate::model::GpuError;

/// A device, its limits, and whether it has been lost.
pub(crate) struct Gpu {
    pub(crate) device: wgpu::Device,
    pub(crate) limits: wgpu::Limits,
    pub(crate) filters_float32: bool,
    pub(crate) loss_watch: LossWatch,
    pub(crate) late_errors: LateErrors,
    /// Set from the frame that finds the device lost. Nothing is made or run then.
    pub(crate) loss: Option<GpuError>,
}

impl Gpu {
    pub(crate) fn new(device: &wgpu::Device) -> Self {
        let features = device.features();
        Self {
            device: device.clone(),
            limits: device.limits(),
            filters_float32: features.contains(wgpu::Features::FLOAT32_FILTERABLE),
            loss_watch: LossWatch::of(device),
            late_errors: LateErrors::default(),
            loss: None,
        }
    }
}
