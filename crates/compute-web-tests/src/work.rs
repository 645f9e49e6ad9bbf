//! Work that succeeds.

use std::sync::Arc;

use anyhow::{Result, anyhow, ensure};
use compute::abi::{Histogram, Keep, Op, Scan, Sort};
use compute::assets::{OutputStore, StoreError};
use compute::scene::glam::{Mat4, Vec3};
use compute::scene::{Material, MeshData};
use compute::schema::TextureFormat;
use compute::{BufferOptions, LaunchArgs, TextureDesc, Usage, Workgroups, wgpu};
use compute_web::Simulation;
use parking_lot::Mutex;
use serde_json::{Map, Value, json};

use crate::host::{Host, Pack};

fn scrambled(len: u32) -> Vec<u32> {
    Vec::from_iter((0..len).map(|i| (i ^ 0x5bd1).wrapping_mul(0x9e37_79b1) >> 12))
}

/// An append, a launch over its live count, and one whose workgroups come from a buffer.
pub(crate) async fn launches(_: &Pack<'_>) -> Result<Value> {
    let mut host = Host::new().await?;
    let shader = host.shader(
        "chain",
        "determinism: float_order
bindings:
  - { name: src, element: u32, access: read }
  - { name: odd, element: u32, capacity: n, append: true }
  - { name: scaled, element: u32, count: n }
params: [{ name: by, type: uint }]",
        "@compute @workgroup_size(64) fn pick(@builtin(global_invocation_id) id: vec3u) {
             if src[id.x] % 2 == 1 { odd_append(src[id.x]); }
         }
         @compute @workgroup_size(64) fn scale(@builtin(global_invocation_id) id: vec3u) {
             scaled[id.x] = odd[id.x] * params.by;
         }
         @compute @workgroup_size(1) fn number(@builtin(workgroup_id) id: vec3u) {
             scaled[id.x] = id.x + 1;
         }",
    )?;
    let input = scrambled(500);
    let src = host.words("src", &input)?;
    let picked = shader.launch(LaunchArgs::new().entry("pick").arg("src", &src))?;
    let mut scale = LaunchArgs::new();
    scale.entry("scale").arg("odd", &picked["odd"]).arg("by", 3);
    let readback = shader.launch(&scale)?["scaled"].read()?;
    ensure!(
        readback.take()?.is_none(),
        "a read came back before any frame"
    );
    let mut scaled: Vec<u32> = host.wait(&readback).await?.to_vec();
    scaled.sort_unstable();
    let mut expected = Vec::from_iter(input.iter().filter(|it| *it % 2 == 1).map(|it| it * 3));
    expected.sort_unstable();
    ensure!(scaled == expected, "the chain gave {scaled:?}");

    let counts = BufferOptions::new("u32", 3).usage(Usage::INDIRECT);
    let counts = shader.create_buffer("counts", counts)?;
    counts.write_u32(&[3, 1, 1], 0)?;
    let numbered = host.words("numbered", &[0; 5])?;
    let mut number = LaunchArgs::new();
    number.entry("number").arg("scaled", &numbered);
    let buffer = (&counts).into();
    shader.launch(number.workgroups(Workgroups::Indirect { buffer, offset: 0 }))?;
    let numbered = host.read_words(&numbered).await?;
    ensure!(numbered == [1, 2, 3, 0, 0], "the counts gave {numbered:?}");
    Ok(json!({ "scaled": scaled, "numbered": numbered }))
}

/// Transfers that share staging, and those that have their own, each often enough to use it again.
pub(crate) async fn transfers(_: &Pack<'_>) -> Result<Value> {
    let mut host = Host::new().await?;
    let mut sizes = Vec::new();
    for len in [1, 1000, 300_000, 300_001, 7, 300_002] {
        let words = scrambled(len);
        let buffer = host.words("words", &words)?;
        let read = host.read_words(&buffer).await?;
        ensure!(read == words, "{len} words changed");
        sizes.push(read.len());
    }
    Ok(json!(sizes))
}

#[derive(Default)]
struct Saved(Mutex<Vec<u8>>);

impl OutputStore for Saved {
    fn check(&self, _: &str) -> Result<(), StoreError> {
        Ok(())
    }

    fn write(&self, _: &str, bytes: &[u8]) -> Result<(), StoreError> {
        *self.0.lock() = bytes.to_vec();
        Ok(())
    }
}

pub(crate) async fn textures(_: &Pack<'_>) -> Result<Value> {
    let mut host = Host::new().await?;
    let shader = host.shader(
        "enlarge",
        "bindings:
  - { name: small, kind: texture2d }
  - { name: linear, kind: sampler }
  - { name: large, kind: storage2d, format: rgba8 }",
        "@compute @workgroup_size(4) fn main(@builtin(global_invocation_id) id: vec3u) {
             let uv = vec2f((f32(id.x) + 0.5) / 4.0, 0.5);
             textureStore(large, id.xy, textureSampleLevel(small, linear, uv, 0.0));
         }",
    )?;
    let mut formats = Map::new();
    for &format in TextureFormat::ALL {
        let texture = shader.create_texture("any", TextureDesc::image(3, 2, format))?;
        let numbers = Vec::from_iter((0..6 * format.channels()).map(|i| f64::from(i % 3 == 0)));
        texture.write(&numbers)?;
        let read = host.wait(&texture.read()?).await?;
        ensure!(read.numbers() == numbers, "{} changed", format.tag());
        formats.insert(format.tag().into(), json!(read.bytes()));
    }

    let small = TextureDesc::image(2, 1, TextureFormat::Rgba8).all_mips();
    let small = shader.create_texture("small", small)?;
    small
        .mip(0)?
        .write_bytes([0, 0, 200, 255, 200, 0, 0, 255])?;
    small.generate_mips()?;
    let mip = host.wait(&small.mip(1)?.read()?).await?.into_bytes();
    ensure!(mip == [100, 0, 100, 255], "the mip level is {mip:?}");

    let large = shader.create_texture("large", TextureDesc::storage(4, 1, TextureFormat::Rgba8))?;
    let mut enlarge = LaunchArgs::new();
    shader.launch(
        enlarge
            .arg("small", &small)
            .arg("large", &large)
            .over(&large),
    )?;
    let texels = host.wait(&large.read()?).await?.into_bytes();
    let red = Vec::from_iter(texels.iter().copied().step_by(4));
    ensure!(red == [0, 50, 150, 200], "sampling gave {red:?}");

    let saved = Arc::new(Saved::default());
    host.runtime.set_output(saved.clone());
    let mut save = host.runtime.textures().save(&large, "large.png")?;
    host.until(|_| Ok(save.poll()?.is_ready().then_some(())))
        .await?;
    Ok(json!({ "formats": formats, "texels": texels, "png": *saved.0.lock() }))
}

/// Each algorithm on one tile, on a few, and on enough for a radix sort.
pub(crate) async fn algorithms(_: &Pack<'_>) -> Result<Value> {
    let mut host = Host::new().await?;
    let algorithms = host.runtime.algorithms().clone();
    let mut results = Vec::new();
    for len in [100, 20_001, 140_003] {
        let input = scrambled(len);
        let buffer = host.words("input", &input)?;
        let mut total = 0_u32;
        let sums = Vec::from_iter(input.iter().map(|it| {
            total = total.wrapping_add(*it);
            total
        }));
        let kept = Vec::from_iter(input.iter().copied().filter(|it| it % 3 == 0));
        let mut bins = vec![0; 16];
        input.iter().for_each(|it| bins[*it as usize >> 16] += 1);
        let mut sorted = input.clone();
        sorted.sort_unstable();

        let histogram = Histogram::new(16, [0.0, f64::from(1 << 20)]);
        let outputs = [
            (
                "reduce",
                algorithms.reduce(&buffer, Op::Add, None)?,
                &vec![total],
            ),
            ("scan", algorithms.scan(&buffer, Scan::new(Op::Add))?, &sums),
            (
                "compact",
                algorithms.compact(&buffer, Keep::Where("v % 3 == 0"), None)?,
                &kept,
            ),
            (
                "histogram",
                algorithms.histogram(&buffer, histogram)?,
                &bins,
            ),
            ("sort", buffer.clone(), &sorted),
        ];
        algorithms.sort(&buffer, Sort::default())?;
        for (name, output, expected) in outputs {
            let words = host.read_words(&output).await?;
            ensure!(words == *expected, "{name} of {len} elements is wrong");
            results.push(json!([name, words.len(), words.last()]));
        }
    }
    Ok(json!(results))
}

/// Rays straight down at a model, and at one triangle above it whose distance is known.
pub(crate) async fn rays(pack: &Pack<'_>) -> Result<Value> {
    let mut host = Host::new().await?;
    let model = Host::on(pack).await?.runtime;
    let model = model.models().read(&model.models().find("still_life")?)?;
    let scene = host.runtime.scene().clone();
    scene.set_raytrace(true);
    let triangle = MeshData::new(vec![[-0.1, 0.0, -0.1], [0.0, 0.0, 0.1], [0.1, 0.0, -0.1]]);
    for (data, height) in [(&model.merged()?, 0.0), (&triangle, 15.0)] {
        let place = Mat4::from_translation(Vec3::Y * height);
        scene.add(&scene.create_mesh(None, data)?, place, &Material::default())?;
    }
    let shader = host.shader(
        "down",
        "bindings: [{ name: scene, kind: acceleration_structure }, { name: found, count: n }]",
        "@compute @workgroup_size(8, 8) fn main(@builtin(global_invocation_id) id: vec3u) {
             let p = (vec2f(id.xy) - 8.0) * 0.2371;
             let down = vec3f(0.0, -1.0, 0.0);
             found[id.y * 16 + id.x] = zeroTraceClosest(vec3(p.x, 20.0, p.y), down, 0.0, 100.0).t;
         }",
    )?;
    let outputs = shader.launch(LaunchArgs::new().over([16, 16, 1]))?;
    let distances = host.wait(&outputs["found"].read()?).await?.numbers();
    let middle = distances[8 * 16 + 8];
    ensure!((middle - 5.0).abs() < 1e-4, "the triangle is at {middle}");
    Ok(json!({ "backend": scene.ray_backend().as_str(), "distances": distances }))
}

/// A sum by subgroups, which does not depend on their width.
pub(crate) async fn subgroups(_: &Pack<'_>) -> Result<Value> {
    let mut host = Host::new().await?;
    ensure!(
        host.device.features().contains(wgpu::Features::SUBGROUP),
        "there are no subgroups"
    );
    let shader = host.shader(
        "sum",
        "bindings: [{ name: total, element: atomic<u32> }]",
        "enable subgroups;
         @compute @workgroup_size(64)
         fn main(@builtin(local_invocation_index) i: u32, @builtin(subgroup_invocation_id) lane: u32) {
             let sum = subgroupAdd(i);
             if lane == 0 { atomicAdd(&total[0], sum); }
         }",
    )?;
    let total = host.words("total", &[0])?;
    shader.launch(LaunchArgs::new().arg("total", &total).workgroups(1))?;
    let total = host.read_words(&total).await?;
    ensure!(total == [63 * 64 / 2], "the sum is {total:?}");
    Ok(json!(total))
}

/// The example page's simulation, after a few frames.
pub(crate) async fn simulation(pack: &Pack<'_>) -> Result<Value> {
    let mut host = Host::on(pack).await?;
    let simulation = Simulation::new(&host.runtime).map_err(|error| anyhow!(error))?;
    for pointer in [Some([0.5, 0.5]), None, None] {
        simulation
            .advance(pointer)
            .map_err(|error| anyhow!(error))?;
        host.frame().await;
    }
    let dish = host.wait(&simulation.dish.read()?).await?.numbers();
    let picture = host.wait(&simulation.picture.read()?).await?.numbers();
    let some = |numbers: Vec<f64>| Vec::from_iter(numbers.into_iter().step_by(101));
    Ok(json!({ "dish": some(dish), "picture": some(picture) }))
}
