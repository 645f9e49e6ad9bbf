//! The device, and the window's surface on it.

use std::sync::Arc;

use compute::gpu::{Client, open_device_for};
use compute::{DeviceOptions, wgpu};
use winit::event_loop::ActiveEventLoop;
use winit::window::Window;

use crate::error::{CommandError, Result, failed};

pub(super) struct Surface {
    pub(super) device: wgpu::Device,
    pub(super) queue: wgpu::Queue,
    instance: wgpu::Instance,
    window: Arc<Window>,
    surface: wgpu::Surface<'static>,
    config: wgpu::SurfaceConfiguration,
    is_configured: bool,
}

impl Surface {
    pub(super) fn open(
        events: &ActiveEventLoop,
        window: &Arc<Window>,
        options: DeviceOptions,
    ) -> Result<Self> {
        let display = Box::new(events.owned_display_handle());
        let mut descriptor = wgpu::InstanceDescriptor::new_with_display_handle(display);
        // Without this a debug build would switch on whatever validation layers are installed.
        descriptor.flags = wgpu::InstanceFlags::VALIDATION_INDIRECT_CALL;
        let instance = wgpu::Instance::new(descriptor.with_env());
        let surface = instance.create_surface(window.clone());
        let (adapter, device, queue) = open_device_for(&instance, surface.as_ref().ok(), options)?;
        let surface = surface.map_err(no_window)?;

        let formats = surface.get_capabilities(&adapter).formats;
        let is_plain = |it: &wgpu::TextureFormat| {
            matches!(
                it,
                wgpu::TextureFormat::Bgra8Unorm | wgpu::TextureFormat::Rgba8Unorm
            )
        };
        let config = surface
            .get_default_config(&adapter, 1, 1)
            .zip(formats.into_iter().find(is_plain));
        let (mut config, format) =
            config.ok_or_else(|| failed("the adapter cannot draw to this window"))?;
        config.format = format;
        config.present_mode = wgpu::PresentMode::Fifo;
        Ok(Self {
            device,
            queue,
            instance,
            window: window.clone(),
            surface,
            config,
            is_configured: false,
        })
    }

    pub(super) fn format(&self) -> wgpu::TextureFormat {
        self.config.format
    }

    /// Whether the surface has to be configured before the window, which has pixels, can be drawn.
    pub(super) fn is_outdated(&self) -> bool {
        let is_current =
            |size| self.is_configured && size == [self.config.width, self.config.height];
        self.wanted_size().is_some_and(|size| !is_current(size))
    }

    /// Gives the surface the window's size. That fails while another thread submits work.
    pub(super) fn configure(&mut self, client: &Client) -> Result<()> {
        if let Some(size) = self.wanted_size() {
            [self.config.width, self.config.height] = size;
            let outcome = client.make(|device| self.surface.configure(device, &self.config));
            self.is_configured = outcome.is_ok();
            outcome.map_err(|error| failed(format_args!("cannot draw to the window: {error}")))?;
        }
        Ok(())
    }

    /// The texture to draw this frame to, unless the window is hidden or the surface is outdated.
    pub(super) fn acquire(&mut self, client: &Client) -> Result<Option<wgpu::SurfaceTexture>> {
        use wgpu::CurrentSurfaceTexture as Current;
        if self.wanted_size().is_none() || self.is_outdated() {
            return Ok(None);
        }
        match client.make(|_| self.surface.get_current_texture()) {
            Ok(Current::Success(texture) | Current::Suboptimal(texture)) => {
                return Ok(Some(texture));
            }
            Ok(Current::Occluded | Current::Timeout) => {}
            Ok(Current::Lost) => {
                let surface = self.instance.create_surface(self.window.clone());
                self.surface = surface.map_err(no_window)?;
                self.is_configured = false;
            }
            Ok(Current::Outdated | Current::Validation) | Err(_) => self.is_configured = false,
        }
        Ok(None)
    }

    /// The window's pixels, as far as a texture can have them. A minimized window has none.
    fn wanted_size(&self) -> Option<[u32; 2]> {
        let most = self.device.limits().max_texture_dimension_2d;
        let size = <[u32; 2]>::from(self.window.inner_size()).map(|side| side.min(most));
        (!size.contains(&0)).then_some(size)
    }
}

/// The error for a machine on which no window can be opened.
pub(super) fn no_window(reason: impl std::fmt::Display) -> CommandError {
    tracing::debug!("no window: {reason}");
    failed(
        "there is no display to open a window on; `compute run` runs the same script without one",
    )
}
