//! Draws the panel beside a small picture, with no window, and saves the result.

use std::error::Error;

use compute::assets::images::{self, Image, ImageFormat};
use compute::gpu::Headless;
use compute::schema::TextureFormat;
use compute::wgpu::TextureUsages as Usages;
use compute::{DeviceOptions, TextureDesc, wgpu};
use compute_panel::{Panel, Picture, Status, egui};

const SIZE: [u32; 2] = [640, 320];

fn main() -> Result<(), Box<dyn Error>> {
    let mut gpu = Headless::open(DeviceOptions::default())?;
    let client = gpu.client().clone();
    let shown = client.create_texture("shown", TextureDesc::new(2, 2, TextureFormat::R32f))?;
    shown.write(&[0.2, 0.5, 1.0, f64::NAN])?;
    gpu.frame();
    let mut status = Status::default();
    status.picture = Some(Picture::take(&gpu, &shown, 0, None)?);

    let [width, height] = SIZE;
    let format = wgpu::TextureFormat::Rgba8Unorm;
    let target = gpu.device().create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d {
            width,
            height,
            depth_or_array_layers: 1,
        },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: Usages::RENDER_ATTACHMENT
            | Usages::STORAGE_BINDING
            | Usages::TEXTURE_BINDING
            | Usages::COPY_SRC
            | Usages::COPY_DST,
        view_formats: &[],
        texture_binding_view_dimension: None,
    });
    let input = egui::RawInput {
        screen_rect: Some(egui::Rect::from_x_y_ranges(
            0.0..=width as f32,
            0.0..=height as f32,
        )),
        ..Default::default()
    };
    let mut panel = Panel::new(&client, gpu.queue(), format);
    panel.draw(input, &status, &target.create_view(&Default::default()));

    let read = client.import_storage_texture("target", &target)?.read()?;
    let image = Image::new(
        width,
        height,
        TextureFormat::Rgba8,
        gpu.wait(&read)?.into_bytes(),
    );
    Ok(std::fs::write(
        "panel.png",
        images::encode(&image, ImageFormat::Png)?,
    )?)
}
