//! Every texture format, from a write to a saved picture, against a conversion on the CPU.

use std::sync::Arc;

use compute_assets::images::{self, Image};
use compute_gpu::{Dispatch, Filter, SamplerDesc, Texture, TextureDesc, Wrap};
use compute_runtime::BufferOptions;
use compute_runtime::assets::{MemoryStore, OutputFolder};
use compute_schema::TextureFormat;

use crate::live_support::Live;

/// Gives a channel's bytes, and the number that they stand for.
type Convert = fn(f32) -> (Vec<u8>, f32);

/// Each format's tag, channels and conversion, in the order of `TextureFormat::ALL`.
const FORMATS: &[(&str, usize, Convert)] = &[
    ("r8", 1, byte),
    ("r16f", 1, half),
    ("r32f", 1, float),
    ("rgba8", 4, byte),
    ("rgba16f", 4, half),
    ("rgba32f", 4, float),
    ("rg32f", 2, float),
];

const WIDTH: u32 = 5;
const HEIGHT: u32 = 3;

fn byte(number: f32) -> (Vec<u8>, f32) {
    let level = (f64::from(number) * 255.0).round() as u8;
    (vec![level], f32::from(level) / 255.0)
}

fn half(number: f32) -> (Vec<u8>, f32) {
    let half = half::f16::from_f32(number);
    (half.to_le_bytes().into(), half.into())
}

fn float(number: f32) -> (Vec<u8>, f32) {
    (number.to_le_bytes().into(), number)
}

fn read(live: &mut Live, texture: &Texture) -> (Vec<u8>, Vec<f32>) {
    let data = live.host.wait(&texture.read().unwrap()).unwrap();
    let numbers = data.numbers().into_iter().map(|it| it as f32).collect();
    (data.into_bytes(), numbers)
}

fn save(live: &mut Live, texture: &Texture, name: &str) -> Image {
    let folder = tempfile::tempdir().unwrap();
    live.runtime
        .set_output(Arc::new(OutputFolder::new(folder.path())));
    let mut saving = live.runtime.textures().save(texture, name).unwrap();
    while saving.poll().unwrap().is_pending() {
        live.settle();
    }
    images::decode(&std::fs::read(folder.path().join(name)).unwrap(), WIDTH).unwrap()
}

/// Texels of four channels. A missing colour is 0 and a missing alpha is 1, unless one channel is `grey`.
fn widen(numbers: &[f32], channels: usize, grey: bool) -> Vec<f32> {
    let mut wide = Vec::new();
    for texel in numbers.chunks(channels) {
        let other = if grey && channels == 1 { texel[0] } else { 0.0 };
        wide.extend(texel);
        wide.extend(&[0.0, other, other, 1.0][channels..]);
    }
    wide
}

fn add_shader(store: &MemoryStore, name: &str, last_binding: &str, statement: &str) {
    let bindings = format!("bindings: [{{ name: texels, element: vec4f }}, {last_binding}]");
    let body = format!(
        "@compute @workgroup_size({WIDTH}, {HEIGHT})
        fn main(@builtin(local_invocation_id) at: vec3u, @builtin(local_invocation_index) i: u32) {{ {statement} }}"
    );
    store.insert(&format!("{name}.computeShader/bindings.yaml"), bindings);
    store.insert(&format!("{name}.computeShader/shader.wgsl"), body);
}

#[test]
fn every_format_is_written_read_sampled_stored_and_saved() {
    let tags = TextureFormat::ALL.iter().map(|format| format.tag());
    assert_eq!(
        Vec::from_iter(tags),
        Vec::from_iter(FORMATS.iter().map(|row| row.0))
    );
    let store = Arc::new(MemoryStore::new());
    add_shader(
        &store,
        "sample",
        "{ name: image, kind: texture2d }, { name: nearest, kind: sampler }",
        "texels[i] = textureSampleLevel(image, nearest, (vec2f(at.xy) + 0.5) / vec2f(textureDimensions(image)), 0.0);",
    );
    for format in TextureFormat::ALL.iter().filter(|it| it.supports_storage()) {
        let binding = format!("{{ name: image, kind: storage2d, format: {format} }}");
        add_shader(
            &store,
            format.tag(),
            &binding,
            "textureStore(image, at.xy, texels[i]);",
        );
    }
    let mut live = Live::on(store);
    let sample = live.runtime.resolve("sample").unwrap();
    let nearest = SamplerDesc::new(Filter::Nearest, Wrap::Clamp);
    let nearest = sample.create_sampler("nearest", nearest).unwrap();

    for (&format, &(tag, channels, convert)) in TextureFormat::ALL.iter().zip(FORMATS) {
        let count = (WIDTH * HEIGHT) as usize * channels;
        let given = Vec::from_iter((1..=count).map(|index| index as f32 / 61.0));
        let (bytes, held): (Vec<_>, Vec<_>) = given.iter().map(|&it| convert(it)).unzip();
        let expected = (bytes.concat(), held.clone());

        let desc = TextureDesc::image(WIDTH, HEIGHT, format);
        let image = sample.create_texture("image", desc).unwrap();
        image.write(&given).unwrap();
        assert_eq!(read(&mut live, &image), expected, "{tag} written");

        let options = BufferOptions::new("vec4", (WIDTH * HEIGHT).into()).readback();
        let texels = sample.create_buffer("texels", options).unwrap();
        let call = Dispatch::new(1).bind(&texels).bind(&image).bind(&nearest);
        sample.dispatch(&call).unwrap();
        let sampled = live.host.wait(&texels.read().unwrap()).unwrap().numbers();
        for (sampled, wanted) in sampled.into_iter().zip(widen(&held, channels, false)) {
            assert!(
                (sampled as f32 - wanted).abs() < 1e-6,
                "{tag} sampled: {sampled}, not {wanted}"
            );
        }

        if format.supports_storage() {
            let shader = live.runtime.resolve(tag).unwrap();
            let desc = TextureDesc::storage(WIDTH, HEIGHT, format);
            let target = shader.create_texture("target", desc).unwrap();
            shader
                .dispatch(&Dispatch::new(1).bind(&texels).bind(&target))
                .unwrap();
            assert_eq!(read(&mut live, &target), expected, "{tag} stored");
        }

        let shown = widen(&held, channels, true);
        let levels = Vec::from_iter(shown.iter().flat_map(|&it| byte(it).0));
        assert_eq!(
            save(&mut live, &image, "a.png").texels,
            levels,
            "{tag} as PNG"
        );
        let exr = save(&mut live, &image, "a.exr");
        let exact = Vec::from_iter(shown.into_iter().map(f64::from));
        assert_eq!(
            exr.format.encoding().decode(&exr.texels),
            exact,
            "{tag} as EXR"
        );
    }
}
