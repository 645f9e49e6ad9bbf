//! Mip levels beside a copy, a texture's transfers beside a buffer's, and what views create.

use std::cell::RefCell;
use std::time::Duration;

use anyhow::{Result, ensure};
use compute::gpu::Readback;
use compute::schema::TextureFormat;
use compute::{BufferOptions, LaunchArgs, Texture, TextureDesc};

use crate::bench::{Bench, timed};
use crate::host::{Host, add_shader, store};
use crate::report::Row;

pub(super) fn measure(bench: &Bench) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for format in [
        TextureFormat::Rgba8,
        TextureFormat::Rgba16f,
        TextureFormat::Rgba32f,
        TextureFormat::Rgba8Srgb,
    ] {
        rows.push(mips(bench, format)?);
    }
    let side = bench.size(4096, 1024);
    rows.extend(transfers(bench, "tight rows", side)?);
    rows.extend(transfers(bench, "padded rows", side + 1)?);
    rows.push(views(bench)?);
    Ok(rows)
}

/// The wall time of one of many calls in a frame, until the GPU is done.
fn mips(bench: &Bench, format: TextureFormat) -> Result<Row> {
    let (side, calls) = bench.size((4096, 50), (256, 2));
    let host = RefCell::new(Host::new(bench, "bump", 0)?);
    let shader = host.borrow().shader.clone();
    let desc = TextureDesc::new(side, side, format);
    let (levels, copy) = (
        shader.create_texture("levels", desc.all_mips())?,
        shader.create_texture("copy", desc)?,
    );
    // Random colours keep the GPU from compressing the texels. Alpha is 1 on every other row.
    let mut random = fastrand::Rng::with_seed(1);
    let texel = |at: u32| {
        [
            random.f32(),
            random.f32(),
            random.f32(),
            (at / side % 2) as f32,
        ]
    };
    levels.write(&Vec::from_iter((0..side * side).flat_map(texel)))?;
    let frame = |call: &dyn Fn() -> Result<()>| {
        (0..calls).try_for_each(|_| call())?;
        host.borrow_mut().drain()
    };
    let [made, copied] = bench.medians([
        &mut || timed(|| frame(&|| Ok(levels.generate_mips()?))),
        &mut || timed(|| frame(&|| Ok(copy.copy_from(&levels)?))),
    ])?;
    let last = levels.mip(levels.mips() - 1)?.read()?;
    host.borrow_mut().drain()?;
    let mean = last.take()?.map(|data| data.numbers()).unwrap_or_default();
    let wanted = [if format.is_srgb() { 0.592 } else { 0.5 }; 3]
        .into_iter()
        .chain([0.5]);
    ensure!(
        mean.len() == 4 && mean.iter().zip(wanted).all(|(a, b)| (a - b).abs() < 0.012),
        "the mean of {format} is {mean:?}"
    );
    let row = Row::new(
        format!("generateMips, {side}x{side} of {format}"),
        made / f64::from(calls),
        "us",
    );
    Ok(row.beside("a copy", copied / f64::from(calls)).at_most(1.5))
}

/// Wall time from the call until the GPU has the bytes, or the caller does.
fn transfers(bench: &Bench, rows: &str, width: u32) -> Result<[Row; 2]> {
    let host = RefCell::new(Host::new(bench, "bump", 0)?);
    let shader = host.borrow().shader.clone();
    let desc = TextureDesc::new(width, width & !1, TextureFormat::Rgba8);
    let texture = shader.create_texture("texture", desc)?;
    let buffer =
        shader.create_buffer("buffer", BufferOptions::bytes(texture.bytes()).readback())?;
    let mut data = vec![0; texture.bytes() as usize];
    fastrand::Rng::with_seed(64).fill(&mut data);
    let into = RefCell::new(data.clone());
    let write =
        |call: &dyn Fn() -> Result<()>| timed(|| call().and_then(|()| host.borrow_mut().drain()));
    let read = |start: &dyn Fn() -> Result<Readback>| -> Result<Duration> {
        let mut into = into.borrow_mut();
        into.fill(0);
        let took = timed(|| {
            let read = start()?;
            host.borrow_mut().drain()?;
            ensure!(read.copy_to(&mut into)?.is_some(), "a read never arrived");
            Ok(())
        })?;
        ensure!(*into == data, "other bytes were read than written");
        Ok(took)
    };
    let micros = bench.medians([
        &mut || write(&|| Ok(texture.write_bytes(&*data)?)),
        &mut || write(&|| Ok(buffer.write_bytes(&*data, 0)?)),
        &mut || read(&|| Ok(texture.read()?)),
        &mut || read(&|| Ok(buffer.read()?)),
    ])?;
    Ok([("write", 0), ("read", 2)].map(|(what, at)| {
        let row = Row::new(
            format!("{what} {} MiB, {rows}", data.len() >> 20),
            micros[at] / 1e3,
            "ms",
        );
        row.beside("a buffer", micros[at + 1] / 1e3).at_most(1.2)
    }))
}

/// Buffers, views and bind groups, over frames that each go down a pyramid and make mip levels.
fn views(bench: &Bench) -> Result<Row> {
    let store = store();
    add_shader(
        &store,
        "halve",
        "bindings: [{ name: src, kind: texture2d }, { name: dst, kind: storage2d, format: r32f }]",
        "@compute @workgroup_size(8, 8) fn main(@builtin(global_invocation_id) id: vec3u) {
            textureStore(dst, id.xy, textureLoad(src, 2u * id.xy, 0));
        }",
    );
    let mut host = Host::over(bench, store, "halve", 0)?;
    let make = |format| -> Result<Texture> {
        Ok(host
            .shader
            .create_texture("levels", TextureDesc::new(64, 64, format).all_mips())?)
    };
    let (pyramid, colours) = (make(TextureFormat::R32f)?, make(TextureFormat::Rgba8Srgb)?);
    let mut objects = [0; 2];
    for count in &mut objects {
        for _ in 0..20 {
            for mip in 1..pyramid.mips() {
                let (src, dst) = (pyramid.mip(mip - 1)?, pyramid.mip(mip)?);
                host.shader.launch(
                    LaunchArgs::new()
                        .arg("src", &src)
                        .arg("dst", &dst)
                        .over(&dst),
                )?;
            }
            colours.generate_mips()?;
            host.drain()?;
        }
        let stats = host.renderer.stats();
        *count = stats.buffers_created + stats.bind_groups_created;
    }
    Ok(Row::new(
        "made by 20 warm frames that use views",
        (objects[1] - objects[0]) as f64,
        "GPU objects",
    )
    .at_most(0.0))
}
