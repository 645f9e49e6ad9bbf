//! What `compute play` adds to a frame, and how long a restart takes.

use std::time::Duration;

use anyhow::{Result, ensure};
use compute::gpu::Headless;
use compute::luau::Runner;
use compute::luau::sandbox::Options;
use compute::{HeadlessRuntime, wgpu};
use compute_panel::{Panel, Picture, Status, egui};

use crate::bench::{Bench, timed};
use crate::host::{add_shader, no_modules, store_of};
use crate::report::Row;

const PARAMS: usize = 16;
const WINDOW: [u32; 2] = [1320, 540];

const SHADER: &str =
    "@compute @workgroup_size(8, 8) fn main(@builtin(global_invocation_id) id: vec3u) {
    textureStore(picture, id.xy, vec4(params.p0));
}";

const SCRIPT: &str = r#"
local picture = substrate.createTexture({ name = "picture", width = 960, height = 540, format = "rgba16f" })
local starts = persist("starts", function() return { 0 } end)
starts[1] += 1
view.show(picture)
while true do
    asset.resolve("paint"):launch({ picture = picture, p0 = starts[1], p1 = view.time })
    task.wait()
end
"#;

pub(super) fn measure(bench: &Bench) -> Result<Vec<Row>> {
    let (store, params) = (
        store_of(&[]),
        (0..PARAMS).map(|at| format!("{{ name: p{at}, range: [0, 1] }}")),
    );
    let yaml = "bindings: [{ name: picture, kind: storage2d, format: rgba16f }]";
    add_shader(
        &store,
        "paint",
        &format!("{yaml}\nparams: [{}]", Vec::from_iter(params).join(", ")),
        SHADER,
    );
    let gpu = Headless::new(&bench.device, &bench.queue, Default::default());
    let host = HeadlessRuntime::new(gpu, store, Default::default());
    let format = wgpu::TextureFormat::Bgra8Unorm;
    let mut panel = Panel::new(host.runtime().client(), &bench.queue, format);
    let mut runner = Runner::new(host, no_modules(), Options::default())?;

    let mut restart = || {
        timed(|| {
            runner.reset()?;
            runner.start("bench.luau", SCRIPT, &[])?;
            runner.host_mut().drain();
            Ok(())
        })
    };
    let [restart] = bench.medians([&mut restart])?;
    let shown = runner
        .view()
        .shown()
        .map(|it| it.texture.read())
        .transpose()?;
    let seen = shown
        .map(|read| runner.host_mut().wait(&read))
        .transpose()?;
    ensure!(
        seen.is_some_and(|it| it.numbers()[0] == bench.runs() as f64),
        "a restart was not drawn"
    );

    let target = target(bench, format);
    let (mut status, mut frames) = (Status::default(), 0);
    let mut submitting = Vec::new();
    let mut draw = || {
        runner.frame()?;
        bench.wait_for_gpu()?;
        frames += 1;
        let input = egui::RawInput {
            screen_rect: Some(egui::Rect::from_x_y_ranges(
                0.0..=WINDOW[0] as f32,
                0.0..=WINDOW[1] as f32,
            )),
            time: Some(f64::from(frames) / 60.0),
            ..Default::default()
        };
        let until_submit = timed(|| {
            let take = |it: compute::luau::Shown| {
                Picture::take(runner.host().gpu(), &it.texture, 0, status.picture.as_ref())
            };
            status.picture = runner.view().shown().map(take).transpose()?;
            panel.draw(input, &status, &target);
            Ok(())
        })?;
        submitting.push(until_submit);
        Ok::<Duration, _>(until_submit + timed(|| bench.wait_for_gpu())?)
    };
    let [drawn] = bench.medians([&mut draw])?;
    let case = format!("a picture of 960 by 540 and a panel of {PARAMS} sliders");
    Ok(vec![
        Row::new(
            "a restart, until its first frame has left the GPU",
            restart / 1e3,
            "ms",
        )
        .at_most(100.0),
        Row::new(
            format!("{case}, until the submit"),
            crate::bench::median_micros(submitting) / 1e3,
            "ms",
        )
        .at_most(1.0),
        Row::new(format!("{case}, until the GPU is done"), drawn / 1e3, "ms")
            .at_most_if(!bench.is_on_a_cpu(), 1.0),
    ])
}

/// What stands in for the window.
fn target(bench: &Bench, format: wgpu::TextureFormat) -> wgpu::TextureView {
    let [width, height] = WINDOW;
    let texture = bench.device.create_texture(&wgpu::TextureDescriptor {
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
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT,
        view_formats: &[],
        texture_binding_view_dimension: None,
    });
    texture.create_view(&Default::default())
}
