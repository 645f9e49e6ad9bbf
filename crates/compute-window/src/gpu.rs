//! The engine's device, and the surface of its window.

use std::sync::Arc;

use anyhow::{Context, Result, bail};
use compute::{DeviceOptions, wgpu};
use winit::event_loop::ActiveEventLoop;
use winit::window::Window;

pub(crate) struct Gpu {
    pub(crate) device: wgpu::Device,
    pub(crate) queue: wgpu::Queue,
    instance: wgpu::Instance,
    window: Arc<Window>,
    surface: wgpu::Surface<'static>,
    config: wgpu::SurfaceConfiguration,
    is_configured: bool,
}

impl Gpu {
    pub(crate) fn open(events: &ActiveEventLoop, window: Arc<Window>) -> Result<Self> {
        let display = Box::new(events.owned_display_handle());
        let descriptor = wgpu::InstanceDescriptor::new_with_display_handle_from_env(display);
        let instance = wgpu::Instance::new(descriptor);
        let surface = instance.create_surface(window.clone())?;
        let adapter = pollster::block_on(instance.request_adapter(&wgpu::RequestAdapterOptions {
            compatible_surface: Some(&surface),
            ..Default::default()
        }))?;

        // The engine adds its own needs to what compute can use. Its content traces no rays, so it
        // stays clear of wgpu's experimental features.
        let options = DeviceOptions::default().software_rays(true);
        let descriptor = wgpu::DeviceDescriptor {
            label: Some("engine"),
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..compute::device_descriptor(&adapter, options)
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))?;

        let size = window.inner_size();
        let mut config = surface
            .get_default_config(&adapter, size.width.max(1), size.height.max(1))
            .context("the adapter cannot draw to this window")?;
        config.present_mode = wgpu::PresentMode::Fifo;
        config.view_formats = vec![config.format.add_srgb_suffix()];
        Ok(Self {
            device,
            queue,
            instance,
            window,
            surface,
            config,
            is_configured: false,
        })
    }

    /// The format in which the window is drawn.
    pub(crate) fn format(&self) -> wgpu::TextureFormat {
        self.config.view_formats[0]
    }

    pub(crate) fn aspect(&self) -> f64 {
        f64::from(self.config.width) / f64::from(self.config.height)
    }

    /// The texture to draw this frame to, if there is one. Waiting for it paces the engine.
    pub(crate) fn acquire(&mut self) -> Result<Option<wgpu::SurfaceTexture>> {
        use wgpu::CurrentSurfaceTexture as Current;
        let most = self.device.limits().max_texture_dimension_2d;
        let size = <[u32; 2]>::from(self.window.inner_size()).map(|side| side.min(most));
        if size.contains(&0) {
            return Ok(None);
        }
        if !self.is_configured || size != [self.config.width, self.config.height] {
            [self.config.width, self.config.height] = size;
            self.surface.configure(&self.device, &self.config);
            self.is_configured = true;
        }
        match self.surface.get_current_texture() {
            Current::Success(texture) | Current::Suboptimal(texture) => return Ok(Some(texture)),
            Current::Occluded => return Ok(None),
            Current::Timeout => {}
            Current::Outdated => self.is_configured = false,
            Current::Lost => {
                self.surface = self.instance.create_surface(self.window.clone())?;
                self.is_configured = false;
            }
            Current::Validation => bail!("the window's surface gave no texture"),
        }
        self.window.request_redraw();
        Ok(None)
    }

    /// Waits for all that was submitted.
    pub(crate) fn finish(&self) -> Result<()> {
        self.device.poll(wgpu::PollType::wait_indefinitely())?;
        Ok(())
    }
}
