//! PNG and EXR files as resident textures.

use std::sync::Arc;

use compute_gpu::Dispatch;
use compute_runtime::assets::MemoryStore;
use compute_runtime::assets::images::{Image, ImageFormat, encode};
use compute_runtime::{AssetType, BufferOptions, Environment, HeadlessRuntime, PassDesc};
use compute_schema::TextureFormat;

use crate::assets_support::assert_contains;
use crate::live_support::{Live, Running, names};

/// A row of texels whose every byte is `level`.
fn png(width: u32, level: u8) -> Vec<u8> {
    let image = Image::new(
        width,
        1,
        TextureFormat::Rgba8,
        vec![level; width as usize * 4],
    );
    encode(&image, ImageFormat::Png).unwrap()
}

#[test]
fn a_texture_is_found_by_any_name_that_is_its_own() {
    let store = Arc::new(MemoryStore::new());
    for path in [
        "art/Stone.PNG",
        "sky.exr",
        "sky.png",
        "noise.png",
        "a/noise.png",
    ] {
        store.insert(path, "");
    }
    store.insert("art/Stone.PNG.meta", "guid: stone-guid");
    let runtime = Live::on(store).runtime;
    let listed = names(runtime.list(AssetType::Texture));
    assert_eq!(
        listed,
        ["Stone", "a/noise.png", "noise.png", "sky.exr", "sky.png"]
    );
    let guids = listed
        .iter()
        .map(|name| runtime.textures().resolve(name).unwrap().guid().clone());
    assert_eq!(guids.collect::<std::collections::HashSet<_>>().len(), 5);

    for name in [
        "Stone",
        "Stone.PNG",
        "art/Stone",
        "./art/Stone.PNG",
        "stone-guid",
    ] {
        assert_eq!(
            &**runtime.textures().resolve(name).unwrap().guid(),
            "stone-guid",
            "{name}"
        );
    }
    let refusal = |name| runtime.textures().resolve(name).unwrap_err().to_string();
    assert_contains(&refusal("sky"), "could be sky.exr or sky.png");
    assert_contains(&refusal("stone"), "the nearest are `Stone`");
    assert_contains(&refusal("../noise.png"), "no texture is called");
}

#[test]
fn a_resident_texture_follows_its_file_under_one_key() {
    let store = Arc::new(MemoryStore::new());
    store.insert("t.png", png(1, 10));
    store.insert(
        "peek.computeShader/bindings.yaml",
        "bindings: [{ name: data }, { name: image, kind: texture2d }]",
    );
    store.insert(
        "peek.computeShader/shader.wgsl",
        "@compute @workgroup_size(1) fn main() {
            data[0] = round(textureLoad(image, vec2(0), 0).r * 255.0);
            data[1] = f32(textureDimensions(image).x);
        }",
    );
    let mut live = Live::on(store.clone());
    let Running { shader, data } = live.start("peek");
    let texture = live.runtime.textures().resolve("t").unwrap();
    let mut seen = || {
        live.settle();
        shader
            .dispatch(&Dispatch::new(1).bind(&data).bind(&**texture.guid()))
            .unwrap();
        live.host.wait(&data.read().unwrap()).unwrap().numbers()
    };
    let first = texture.handle().unwrap();
    assert_eq!(texture.handle().unwrap().key(), texture.guid());
    assert_eq!(seen(), [10.0, 1.0]);

    store.insert("t.png", png(1, 20));
    assert_eq!((seen(), first.is_alive()), (vec![20.0, 1.0], true));
    store.insert("t.png", png(3, 30));
    assert_eq!(seen(), [30.0, 3.0]);
    store.insert("t.png", &png(3, 40)[..40]);
    assert_eq!(seen(), [30.0, 3.0]);

    texture.handle().unwrap().destroy();
    assert_contains(&texture.handle().unwrap_err().to_string(), "t.png: ");
    store.insert("t.png", png(2, 50));
    texture.handle().unwrap();
    assert_eq!(seen(), [50.0, 2.0]);

    store.rename("t.png", "art/t.png");
    store.insert("art/t.png", png(2, 60));
    assert_eq!(seen(), [60.0, 2.0]);
    assert_eq!(live.runtime.textures().resolve("t").unwrap(), texture);
    assert_eq!(live.runtime.client().inventory().totals().bytes, 8 + 8);
}

#[cfg(feature = "files")]
#[test]
fn a_picture_saved_during_the_run_resolves_without_a_watcher() {
    let disk = crate::assets_support::Disk::new();
    let mut live = Live::on(disk.store(&[""]));
    for level in [1, 2] {
        disk.write("out/frame.png", png(1, level));
        let texture = live
            .runtime
            .textures()
            .resolve("frame")
            .unwrap()
            .handle()
            .unwrap();
        assert_eq!(
            live.host.wait(&texture.read().unwrap()).unwrap().bytes(),
            [level; 4]
        );
    }
}

#[test]
fn resident_textures_and_the_environment_come_back_on_a_new_device() {
    compute_testing::claim_device();
    let store = Arc::new(MemoryStore::new());
    for name in ["sky.png", "idle.png"] {
        store.insert(name, png(4, 51));
    }
    let mut live = Live::on(store);
    let [sky, idle] = ["sky", "idle"].map(|name| live.runtime.textures().resolve(name).unwrap());
    let environment = Environment::Asset(sky.clone());
    live.runtime
        .textures()
        .set_environment(environment)
        .unwrap();
    idle.handle().unwrap().destroy();
    live.host.drain();

    let (device, queue) = compute_gpu::open_device(Default::default()).unwrap();
    live.host.attach(&device, &queue);
    live.host.frame();
    live.host.drain();
    let inventory = live.runtime.client().inventory();
    let keys = [&**sky.guid(), "@scene.environment", idle.guid()];
    assert_eq!(
        keys.map(|key| inventory.get(key).is_some()),
        [true, true, false]
    );
    let texels = sky.handle().unwrap().read().unwrap();
    assert_eq!(live.host.wait(&texels).unwrap().bytes(), [51; 16]);
}

fn within_budget(store: &Arc<MemoryStore>, bytes: u64) -> HeadlessRuntime {
    compute_testing::claim_device();
    let mut limits = compute_gpu::Limits::default();
    limits.memory_budget = Some(bytes);
    let gpu = compute_gpu::Headless::open_with(Default::default(), limits).unwrap();
    HeadlessRuntime::new(gpu, store.clone(), Default::default())
}

#[test]
fn an_edit_that_the_budget_refuses_leaves_the_old_texels() {
    let store = Arc::new(MemoryStore::new());
    store.insert("t.png", png(20, 1));
    let mut host = within_budget(&store, 100);
    let texture = host.runtime().textures().resolve("t").unwrap();
    texture.handle().unwrap();
    // The old one's bytes count as given back.
    for (width, level) in [(25, 2), (26, 3)] {
        store.insert("t.png", png(width, level));
        host.frame();
        let texels = texture.handle().unwrap().read().unwrap();
        assert_eq!(host.wait(&texels).unwrap().bytes(), [2; 100]);
    }
}

#[test]
fn an_environment_that_the_budget_refuses_leaves_the_old_one() {
    let store = Arc::new(MemoryStore::new());
    store.insert("small.png", png(4, 1));
    store.insert("large.png", png(40, 2));
    // The large one's faces fit, and its cube of as many bytes again does not.
    let mut host = within_budget(&store, 7000);
    let runtime = host.runtime().clone();
    let set = |name| {
        let texture = runtime.textures().resolve(name).unwrap();
        runtime
            .textures()
            .set_environment(Environment::Asset(texture))
    };
    set("small").unwrap();
    assert_contains(&set("large").unwrap_err().to_string(), "budget");
    host.drain();
    let inventory = runtime.client().inventory();
    let bytes = inventory.get("@scene.environment").map(|row| row.bytes);
    assert_eq!(bytes, Some(6 * 8));
}

/// What a shader samples from the environment along -z.
fn environment_ahead(live: &mut Live) -> Vec<f64> {
    let shader = live.runtime.resolve("look").unwrap();
    let seen = shader.create_buffer("seen", BufferOptions::new("vec4", 1).readback());
    let sampler = shader.create_sampler("s", Default::default());
    let (seen, mut call) = (seen.unwrap(), Dispatch::new(1));
    call.push_named("sky", compute_scene::Channel::Environment.key());
    call.push_named("s", &sampler.unwrap());
    call.push_named("seen", &seen);
    let mut pass = live.runtime.add_pass(PassDesc::new(&shader, call)).unwrap();
    live.settle();
    pass.remove();
    live.host.wait(&seen.read().unwrap()).unwrap().numbers()
}

#[test]
fn an_environment_from_a_png_holds_linear_light() {
    let store = Arc::new(MemoryStore::new());
    store.insert(
        "look.computeShader/bindings.yaml",
        "bindings: [{ name: sky, kind: textureCubeArray }, { name: s, kind: sampler }, { name: seen, element: vec4f }]",
    );
    store.insert(
        "look.computeShader/shader.wgsl",
        "@compute @workgroup_size(1) fn main() { seen[0] = textureSampleLevel(sky, s, vec3(0.0, 0.0, -1.0), 0, 0.0); }",
    );
    // Two texels, which are blended equally along -z.
    let levels: [u8; 8] = [0, 128, 10, 51, 255, 128, 10, 51];
    let narrow = Image::new(2, 1, TextureFormat::Rgba8, levels.into());
    let mut wide = Vec::new();
    let mut encoder = png::Encoder::new(&mut wide, 2, 1);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_depth(png::BitDepth::Sixteen);
    let samples = levels.map(|level| [level; 2]).concat();
    let mut writer = encoder.write_header().unwrap();
    writer.write_image_data(&samples).unwrap();
    writer.finish().unwrap();
    let (stored, light) = (
        [0.5, 128.0 / 255.0, 10.0 / 255.0, 0.2],
        [0.5, 0.215_86, 0.003_035, 0.2],
    );

    store.insert("sky.png", png(1, 0));
    let mut live = Live::on(store.clone());
    let sky = live.runtime.textures().resolve("sky").unwrap();
    let check = |live: &mut Live, expected: [f64; 4]| {
        let found = environment_ahead(live);
        let is_near = (0..4).all(|at| (found[at] / expected[at] - 1.0).abs() < 2e-3);
        assert!(is_near, "found {found:?}, expected {expected:?}");
    };
    (live
        .runtime
        .textures()
        .set_environment(Environment::Asset(sky.clone())))
    .unwrap();
    // A file is known by its content, and the last two both become `rgba32f`.
    for (file, expected) in [
        (encode(&narrow, ImageFormat::Png).unwrap(), light),
        (encode(&narrow, ImageFormat::Exr).unwrap(), stored),
        (wide, light),
    ] {
        store.insert("sky.png", file);
        // Asking for the handle takes up the edit before the frame's end does.
        sky.handle().unwrap();
        live.settle();
        check(&mut live, expected);
    }
    let handle = Environment::Texture(sky.handle().unwrap());
    live.runtime.textures().set_environment(handle).unwrap();
    check(&mut live, stored);
}
