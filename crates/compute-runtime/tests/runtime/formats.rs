//! Every texture format, from a write to a saved picture. What its bits stand for is worked out
//! here from its WebGPU name alone.

use std::sync::Arc;

use compute_abi::LaunchArgs;
use compute_assets::images::{self, Image};
use compute_gpu::{Filter, SamplerDesc, Texture, TextureDesc, Wrap};
use compute_runtime::assets::{MemoryStore, OutputFolder};
use compute_schema::TextureFormat;

use crate::live_support::Live;

const WIDTH: u32 = 12;
const HEIGHT: u32 = 4;

/// The uncompressed colour formats of core WebGPU, and one for depths.
const NAMES: &str = "r8unorm r8snorm r8uint r8sint rg8unorm rg8snorm rg8uint rg8sint rgba8unorm \
    rgba8unorm-srgb rgba8snorm rgba8uint rgba8sint bgra8unorm bgra8unorm-srgb r16uint r16sint r16float \
    rg16uint rg16sint rg16float rgba16uint rgba16sint rgba16float r32uint r32sint r32float rg32uint \
    rg32sint rg32float rgba32uint rgba32sint rgba32float rgb9e5ufloat rgb10a2uint rgb10a2unorm \
    rg11b10ufloat depth16unorm";

/// Each channel's letter and bits, from the lowest bits up, and the kind of number in them.
fn fields(name: &str) -> (Vec<(char, u32)>, &str) {
    let name = name.trim_end_matches("-srgb");
    let (layout, kind) = name.split_at(name.rfind(char::is_numeric).unwrap() + 1);
    let (layout, mut fields) = (layout.replace("depth", "r"), Vec::new());
    let letters = layout.split(char::is_numeric).filter(|it| !it.is_empty());
    let widths = layout
        .split(char::is_alphabetic)
        .filter_map(|it| it.parse::<u32>().ok());
    for (letters, bits) in letters.zip(widths) {
        fields.extend(letters.chars().map(|letter| (letter, bits)));
    }
    (fields, kind)
}

/// Random bits for a field, and the number that they stand for.
fn random_field(kind: &str, bits: u32, random: &mut fastrand::Rng) -> (u64, f64) {
    let all = (1u64 << bits) - 1;
    let mut float = |mantissa_bits: u32, bias: u64| {
        let (exponent, mantissa) = (
            random.u64(bias - 4..bias + 4),
            random.u64(..1 << mantissa_bits),
        );
        let value = (1.0 + mantissa as f64 / f64::from(1 << mantissa_bits))
            * (exponent as f64 - bias as f64).exp2();
        (exponent << mantissa_bits | mantissa, value)
    };
    match (kind, bits) {
        // The lowest bit that is drawn here is the sign too.
        ("float", _) => {
            let (code, value) = if bits == 16 {
                float(10, 15)
            } else {
                float(23, 127)
            };
            (
                code | (code & 1) << (bits - 1),
                if code & 1 == 1 { -value } else { value },
            )
        }
        ("ufloat", _) => float(bits - 5, 15),
        ("uint" | "unorm", _) => {
            let code = random.u64(..=all);
            (
                code,
                code as f64 / if kind == "unorm" { all as f64 } else { 1.0 },
            )
        }
        _ => {
            let most = (all / 2) as i64;
            let value = random.i64(-most..=most);
            (
                value as u64 & all,
                value as f64 / if kind == "snorm" { most as f64 } else { 1.0 },
            )
        }
    }
}

/// A random texel's bytes, and its channels from red to alpha.
fn random_texel(name: &str, random: &mut fastrand::Rng) -> (Vec<u8>, Vec<f64>) {
    if name == "rgb9e5ufloat" {
        let (exponent, mantissas) = (
            random.u32(12..18),
            [random.u32(256..512), random.u32(..512), random.u32(..512)],
        );
        let word = mantissas[0] | mantissas[1] << 9 | mantissas[2] << 18 | exponent << 27;
        let step = (f64::from(exponent) - 24.0).exp2();
        return (
            word.to_le_bytes().into(),
            mantissas.map(|it| f64::from(it) * step).into(),
        );
    }
    let (fields, kind) = fields(name);
    let (mut word, mut used, mut channels) = (0u128, 0, vec![0.0; fields.len()]);
    for (letter, bits) in fields {
        let (code, value) = random_field(kind, bits, random);
        word |= u128::from(code) << used;
        used += bits;
        channels["rgba".find(letter).unwrap()] = value;
    }
    (word.to_le_bytes()[..used as usize / 8].into(), channels)
}

/// The channels as a shader gets them.
fn linear(name: &str, channels: &[f64]) -> Vec<f64> {
    let decode = |(at, &value): (usize, &f64)| match value {
        _ if !name.ends_with("srgb") || at % 4 == 3 => value,
        ..=0.04045 => value / 12.92,
        _ => ((value + 0.055) / 1.055).powf(2.4),
    };
    channels.iter().enumerate().map(decode).collect()
}

/// Texels of four channels. A missing colour is 0 and a missing alpha is 1, unless one channel is `grey`.
fn widen(numbers: &[f64], channels: usize, grey: bool) -> Vec<f64> {
    let mut wide = Vec::new();
    for texel in numbers.chunks(channels) {
        let other = if grey && channels == 1 { texel[0] } else { 0.0 };
        wide.extend(texel);
        wide.extend(&[0.0, other, other, 1.0][channels..]);
    }
    wide
}

fn read(live: &mut Live, texture: &Texture) -> (Vec<u8>, Vec<f64>) {
    let data = live.host.wait(&texture.read().unwrap()).unwrap();
    (data.bytes().into(), data.numbers())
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

#[track_caller]
fn assert_near(got: &[f64], wanted: &[f64], tolerance: f64, what: &str) {
    assert_eq!(got.len(), wanted.len(), "{what}");
    for (got, wanted) in got.iter().zip(wanted) {
        assert!(
            (got - wanted).abs() <= tolerance,
            "{what}: {got}, not {wanted}"
        );
    }
}

/// Adds a shader whose `fetch` samples a texture of this format, and whose `store` fills one.
fn add_shader(store: &MemoryStore, format: TextureFormat) {
    let name = format.wgsl();
    let (class, texel, fetch) = match fields(name).1 {
        kind @ ("uint" | "sint") => (
            kind,
            if kind == "uint" { "vec4u" } else { "vec4i" },
            "textureLoad(image, id.xy, 0)",
        ),
        _ if name.starts_with("depth") => (
            "depth",
            "vec4f",
            "vec4f(textureLoad(image, id.xy, 0), 0, 0, 1)",
        ),
        _ => (
            "float",
            "vec4f",
            "textureSampleLevel(image, nearest, (vec2f(id.xy) + 0.5) / vec2f(textureDimensions(image)), 0.0)",
        ),
    };
    let mut bindings = format!(
        "bindings:\n- {{ name: texels, element: {texel}, count: n }}\n- {{ name: nearest, kind: sampler }}\n\
         - {{ name: image, kind: texture2d, sample: {class} }}\n"
    );
    let entry = |name: &str, statement: &str| {
        format!(
            "@compute @workgroup_size(8, 8) fn {name}(@builtin(global_invocation_id) id: vec3u) {{
                let i = id.y * {WIDTH} + id.x; {statement};
            }}"
        )
    };
    let mut body = entry("fetch", &format!("texels[i] = {fetch}"));
    if format.supports_storage() {
        bindings += &format!("- {{ name: result, kind: storage2d, format: {name} }}");
        body += &entry("store", "textureStore(result, id.xy, texels[i])");
    }
    store.insert(&format!("{format}.computeShader/bindings.yaml"), bindings);
    store.insert(&format!("{format}.computeShader/shader.wgsl"), body);
}

/// Holds each mip level to the averages of the first, which has the channels `light`.
fn check_mips(live: &mut Live, image: &Texture, light: &[f64]) {
    let (name, channels) = (image.format().wgsl(), image.format().channels());
    let tolerance = match name {
        "rg11b10ufloat" => 0.13,
        "rgb9e5ufloat" | "rgba8unorm-srgb" | "bgra8unorm-srgb" => 0.012,
        _ if name.contains("32") => 1e-5,
        _ if name.contains("16") => 0.02,
        _ => 0.009,
    };
    image.generate_mips().unwrap();
    for mip in 1..image.mips() {
        let level = image.mip(mip).unwrap();
        let [width, height, _] = level.extent().map(|it| it as usize);
        let (across, down) = (WIDTH as usize / width, HEIGHT as usize / height);
        let mut wanted = vec![0.0; width * height * channels];
        for (at, value) in light.iter().enumerate() {
            let (x, y) = (
                at / channels % WIDTH as usize,
                at / channels / WIDTH as usize,
            );
            wanted[(y / down * width + x / across) * channels + at % channels] +=
                value / (across * down) as f64;
        }
        let mut got = linear(name, &read(live, &level).1);
        if name == "rgb10a2unorm" {
            for (got, wanted) in got.iter_mut().zip(&wanted).skip(3).step_by(4) {
                assert_near(&[*got], &[*wanted], 0.34, "an alpha of two bits");
                *got = *wanted;
            }
        }
        assert_near(&got, &wanted, tolerance, &format!("{name} level {mip}"));
    }
}

#[test]
fn every_format_is_written_read_sampled_stored_averaged_and_saved() {
    assert_eq!(NAMES.split(' ').count(), TextureFormat::ALL.len());
    let store = Arc::new(MemoryStore::new());
    TextureFormat::ALL
        .iter()
        .for_each(|&format| add_shader(&store, format));
    let (mut live, mut random) = (Live::on(store), fastrand::Rng::with_seed(16));

    for name in NAMES.split(' ') {
        let format = TextureFormat::from_tag(name).unwrap();
        let texels = (0..WIDTH * HEIGHT).map(|_| random_texel(name, &mut random));
        let (bytes, numbers): (Vec<_>, Vec<_>) = texels.unzip();
        let (channels, bytes, numbers) = (numbers[0].len(), bytes.concat(), numbers.concat());
        let shader = live.runtime.resolve(format.tag()).unwrap();
        let desc = TextureDesc::new(WIDTH, HEIGHT, format);
        let image = shader.create_texture("image", desc.all_mips()).unwrap();
        image.write(&numbers).unwrap();
        assert_eq!(
            read(&mut live, &image),
            (bytes.clone(), numbers.clone()),
            "{name} written"
        );

        let nearest = SamplerDesc::new(Filter::Nearest, Wrap::Clamp);
        let nearest = shader.create_sampler("nearest", nearest).unwrap();
        let mut args = LaunchArgs::new();
        args.arg("image", &image)
            .arg("nearest", &nearest)
            .over(&image);
        let texels = shader.launch(args.entry("fetch")).unwrap()["texels"].clone();
        let sampled = live.host.wait(&texels.read().unwrap()).unwrap().numbers();
        let (light, tolerance) = (
            linear(name, &numbers),
            if format.is_srgb() { 4e-3 } else { 1e-6 },
        );
        assert_near(
            &sampled,
            &widen(&light, channels, false),
            tolerance,
            &format!("{name} sampled"),
        );

        if format.supports_storage() {
            let result = shader.create_texture("result", desc).unwrap();
            shader
                .launch(
                    args.entry("store")
                        .arg("texels", &texels)
                        .arg("result", &result),
                )
                .unwrap();
            assert_eq!(read(&mut live, &result).0, bytes, "{name} stored");
        }

        if name.ends_with("int") || name.starts_with("depth") {
            let error = image.generate_mips().unwrap_err().to_string();
            assert!(error.contains("cannot be filtered"), "{error}");
        } else {
            check_mips(&mut live, &image, &light);
        }

        let shown = widen(&numbers, channels, true);
        let levels = Vec::from_iter(shown.iter().map(|it| (it * 255.0).round() as u8));
        assert_eq!(
            save(&mut live, &image, "a.png").texels,
            levels,
            "{name} as PNG"
        );
        let exr = save(&mut live, &image, "a.exr");
        let exact = Vec::from_iter(shown.into_iter().map(|it| f64::from(it as f32)));
        assert_eq!(
            exr.format.encoding().decode(&exr.texels),
            exact,
            "{name} as EXR"
        );
    }
}

#[test]
fn a_number_that_a_channel_cannot_hold_is_refused() {
    let live = Live::on(Arc::new(MemoryStore::new()));
    for (name, texel) in [
        ("r8uint", &[256.0][..]),
        ("r16sint", &[-32769.0]),
        ("r32uint", &[0.5]),
        ("r32uint", &[-1.0]),
        ("r32sint", &[f64::NAN]),
        ("r8snorm", &[-1.01]),
        ("rgb10a2uint", &[4.0; 4]),
        ("rg11b10ufloat", &[0.0, -1.0, 0.0]),
        ("rgb9e5ufloat", &[7e4, 0.0, 0.0]),
    ] {
        let desc = TextureDesc::new(1, 1, TextureFormat::from_tag(name).unwrap());
        let texture = live.runtime.client().create_unnamed_texture(desc).unwrap();
        let error = texture.write(texel).unwrap_err().to_string();
        assert!(
            error.contains("in texel 0, does not fit"),
            "{name}: {error}"
        );
    }
}
