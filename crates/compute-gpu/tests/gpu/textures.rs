//! Textures, samplers and history pairs, against arithmetic on the CPU.

use compute_gpu::{
    Bind, BufferDesc, Dispatch, Filter, Program, Role, SamplerDesc, Texture, TextureDesc, Wrap,
};
use compute_schema::ChannelEncoding;
use compute_schema::TextureFormat::{self, R16f, R32f, Rgba32f};

use crate::rig::*;

/// Each colour format, the bytes of its texel, and its channels.
fn colour_formats() -> impl Iterator<Item = (TextureFormat, usize, usize)> {
    let formats = TextureFormat::ALL
        .iter()
        .filter(|&&it| it != TextureFormat::Depth16);
    formats.map(|&format| (format, format.texel_bytes(), format.channels()))
}

/// Those whose channels are plain floats, or bytes for 0 to 1.
fn formats() -> impl Iterator<Item = (TextureFormat, usize, usize)> {
    use ChannelEncoding::{Float16, Float32, Unorm8};
    colour_formats()
        .filter(|(it, ..)| matches!(it.encoding(), Unorm8 | Float16 | Float32) && !it.is_srgb())
}

/// Bytes with no short period. Every other one is small, so that no float among them is a NaN.
fn noise(len: usize) -> Vec<u8> {
    (0..len as u32)
        .map(|index| (index.wrapping_mul(2_654_435_761) >> 24) as u8 >> (index % 2 * 2))
        .collect()
}

fn owner(rig: &Rig) -> Program {
    rig.gpu.client().create_program("owner", "OWNER")
}

fn bytes(rig: &mut Rig, texture: &Texture) -> Vec<u8> {
    rig.gpu.wait(&texture.read().unwrap()).unwrap().into_bytes()
}

fn numbers(rig: &mut Rig, texture: &Texture) -> Vec<f64> {
    rig.gpu.wait(&texture.read().unwrap()).unwrap().numbers()
}

#[test]
fn every_kind_and_format_starts_as_zeros_keeps_its_bytes_and_is_listed_truly() {
    let mut rig = Rig::portable();
    let owner = owner(&rig);
    for (format, texel, _) in colour_formats() {
        let mut kinds = vec![
            (
                "texture3d",
                TextureDesc::volume([5, 3, 4], format, false),
                [5, 3, 4],
                1,
            ),
            (
                "texture3d",
                TextureDesc::volume([3, 1, 2], format, format.supports_storage()),
                [3, 1, 2],
                1,
            ),
            ("texture2d", TextureDesc::image(3, 2, format), [3, 2, 1], 1),
            (
                "texture2d",
                TextureDesc::image(256, 3, format),
                [256, 3, 1],
                1,
            ),
        ];
        if format.supports_storage() {
            kinds.push((
                "storage2d",
                TextureDesc::storage(1, 1, format),
                [1, 1, 1],
                1,
            ));
            kinds.push((
                "history",
                TextureDesc::history(65, 7, format),
                [65, 7, 1],
                2,
            ));
        }
        for (kind, desc, extent, sides) in kinds {
            let size = extent.iter().product::<u32>() as usize * texel;
            let texture = owner.create_texture("texture", desc).unwrap();
            assert_eq!(bytes(&mut rig, &texture), vec![0; size], "{desc:?}");
            texture.write_bytes(noise(size)).unwrap();
            assert_eq!(bytes(&mut rig, &texture), noise(size), "{desc:?}");
            texture.clear().unwrap();
            assert_eq!(bytes(&mut rig, &texture), vec![0; size], "{desc:?}");

            let inventory = rig.gpu.client().inventory();
            let row = inventory.get(texture.key()).unwrap();
            assert_eq!(
                (row.kind.as_str(), row.extent, row.format),
                (kind, Some(extent), Some(format.tag()))
            );
            assert_eq!(
                (row.bytes, inventory.totals().bytes),
                (sides * size as u64, texture.bytes())
            );
            texture.destroy();
        }
    }
    assert_eq!(rig.gpu.client().take_notices(), []);
}

#[test]
fn textures_larger_than_one_staging_chunk_arrive_whole() {
    let mut rig = Rig::new();
    let owner = owner(&rig);
    for desc in [
        TextureDesc::image(1101, 1000, Rgba32f),
        TextureDesc::image(1024, 1100, Rgba32f),
        TextureDesc::image(1025, 700, R32f).layers(7),
        TextureDesc::image(3001, 3000, TextureFormat::Depth16),
        TextureDesc::volume([101, 100, 110], Rgba32f, false),
    ] {
        let texture = owner.create_texture("large", desc).unwrap();
        let data = noise(texture.bytes() as usize);
        texture.write_bytes(data.clone()).unwrap();
        assert!(bytes(&mut rig, &texture) == data);
        texture.clear().unwrap();
        assert!(bytes(&mut rig, &texture).iter().all(|&byte| byte == 0));
    }
}

#[test]
fn a_shader_loads_the_numbers_that_were_written_in_every_format() {
    let mut rig = Rig::portable();
    let bindings = "bindings: [{ name: image, kind: texture2d }, { name: volume, kind: texture3d }, { name: seen, element: vec4f }]";
    let load = "if i < 6u { seen[i] = textureLoad(image, vec2(i % 3u, i / 3u), 0); seen[6u + i] = textureLoad(volume, vec3(0u, i % 2u, i / 2u), 0); }";
    let program = rig.pending("load", kernel(bindings, load));
    let seen = rig.buffer("seen", "vec4", 12);
    for (format, _, channels) in formats() {
        let step = if format.encoding() == ChannelEncoding::Unorm8 {
            10.0 / 255.0
        } else {
            -0.25
        };
        let values: Vec<f64> = (1..=6 * channels)
            .map(|index| index as f64 * step)
            .collect();
        let [image, volume] = [
            TextureDesc::image(3, 2, format),
            TextureDesc::volume([1, 2, 3], format, false),
        ]
        .map(|desc| {
            let texture = program.create_texture("source", desc).unwrap();
            texture.write(&values).unwrap();
            texture
        });
        program
            .dispatch(&Dispatch::new(1).bind(&image).bind(&volume).bind(&seen))
            .unwrap();
        let loaded = rig
            .read::<[f32; 4]>(&seen)
            .into_iter()
            .flat_map(|texel| texel.into_iter().take(channels));
        let all = loaded.map(f64::from).chain(numbers(&mut rig, &image));
        assert!(
            all.zip(values.iter().cycle())
                .all(|(a, b)| (a - b).abs() < 1e-6),
            "{format}"
        );
    }
}

#[test]
fn a_shader_stores_to_every_storage_format_in_two_and_three_dimensions() {
    let mut rig = Rig::portable();
    for (format, _, channels) in formats().filter(|(format, ..)| format.supports_storage()) {
        let bindings = format!(
            "bindings: [{{ name: flat, kind: storage2d, format: {format} }}, {{ name: deep, kind: storage3d, format: {format} }}]"
        );
        let store = "let texel = (f32(i * 4u) + vec4(0.0, 1.0, 2.0, 3.0)) / 255.0;
            if i < 12u { textureStore(flat, vec2(i % 4u, i / 4u), texel); textureStore(deep, vec3(i % 2u, i / 2u % 3u, i / 6u), texel); }";
        let program = rig.pending(format.tag(), kernel(&bindings, store));
        let flat = program
            .create_texture("flat", TextureDesc::storage(4, 3, format))
            .unwrap();
        let deep = program
            .create_texture("deep", TextureDesc::volume([2, 3, 2], format, true))
            .unwrap();
        program
            .dispatch(&Dispatch::new(1).bind("flat").bind(&deep))
            .unwrap();
        for texture in [flat, deep] {
            let expected =
                (0..12 * channels).map(|at| (at / channels * 4 + at % channels) as f64 / 255.0);
            let stored = numbers(&mut rig, &texture);
            assert!(
                stored.len() == expected.len()
                    && expected.zip(&stored).all(|(a, b)| (a - b).abs() < 2e-4),
                "{format}: {stored:?}"
            );
        }
    }
}

fn sampler_probe() -> compute_wgsl::Shader {
    let bindings =
        "bindings: [{ name: image, kind: texture2d }, { name: smp, kind: sampler }, { name: at }]";
    kernel(
        bindings,
        "at_set(i, textureSampleLevel(image, smp, vec2(at_get(i), 0.5), 0.0).x);",
    )
}

#[test]
fn samplers_filter_and_wrap_as_asked() {
    let mut rig = Rig::portable();
    let program = rig.pending("sample", sampler_probe());
    let texels = [1.0, 2.0, 4.0, 8.0];
    let image = program
        .create_texture("image", TextureDesc::image(4, 1, R16f))
        .unwrap();
    image.write(&texels).unwrap();
    let places = [
        -0.59375, -0.09375, 0.03125, 0.21875, 0.53125, 0.96875, 1.15625, 1.71875,
    ];
    let at = rig.buffer("at", "f32", 8);
    for wrap in [Wrap::Clamp, Wrap::Repeat, Wrap::Mirror] {
        let texel = |index: f64| match wrap {
            Wrap::Clamp => texels[index.clamp(0.0, 3.0) as usize],
            Wrap::Repeat => texels[index.rem_euclid(4.0) as usize],
            Wrap::Mirror => texels[index.rem_euclid(8.0).min(7.0 - index.rem_euclid(8.0)) as usize],
            _ => unreachable!(),
        };
        for filter in [Filter::Nearest, Filter::Linear] {
            let sample = |u: f64| {
                let (left, share) = ((u * 4.0 - 0.5).floor(), (u * 4.0 - 0.5).rem_euclid(1.0));
                (if filter == Filter::Nearest {
                    texel((u * 4.0).floor())
                } else {
                    texel(left) * (1.0 - share) + texel(left + 1.0) * share
                }) as f32
            };
            let sampler = program
                .create_sampler("smp", SamplerDesc::new(filter, wrap))
                .unwrap();
            at.write(&places, 0).unwrap();
            program
                .dispatch(&Dispatch::new(1).bind(&image).bind(&sampler).bind(&at))
                .unwrap();
            assert_eq!(
                rig.read::<f32>(&at),
                places.map(sample),
                "{filter:?}, {wrap:?}"
            );
        }
    }
}

#[test]
fn a_32_bit_float_texture_takes_nearest_sampling_everywhere_and_linear_where_the_device_can() {
    for mut rig in [Rig::portable(), Rig::new()] {
        let program = rig.pending("sample", sampler_probe());
        let can_filter = rig
            .gpu
            .device()
            .features()
            .contains(compute_gpu::wgpu::Features::FLOAT32_FILTERABLE);
        let cases = [
            (R32f, Filter::Nearest, 4.0),
            (R16f, Filter::Linear, 3.25),
            (R32f, Filter::Linear, if can_filter { 3.25 } else { 0.5625 }),
        ];
        // All are queued before any pipeline exists, and keep their order across both compiles.
        let reads = [cases, cases]
            .concat()
            .into_iter()
            .map(|(format, filter, expected)| {
                let image = program
                    .create_texture("image", TextureDesc::image(2, 1, format))
                    .unwrap();
                image.write(&[2.0, 4.0]).unwrap();
                program
                    .create_sampler("smp", SamplerDesc::new(filter, Wrap::Clamp))
                    .unwrap();
                let at = rig.buffer("at", "f32", 1);
                at.write(&[0.5625], 0).unwrap();
                program
                    .dispatch(&Dispatch::new(1).bind("image").bind("smp").bind(&at))
                    .unwrap();
                image.destroy();
                (at.read().unwrap(), expected)
            });
        for (read, expected) in reads.collect::<Vec<_>>() {
            if expected == 0.5625 {
                let error = rig.gpu.wait(&read).unwrap_err().to_string();
                assert!(error.contains("a linear sampler"), "{error}");
            }
            assert_eq!(rig.gpu.wait(&read).unwrap().numbers(), [expected]);
        }
        assert_eq!(
            rig.gpu.renderer().stats().compiles,
            if can_filter { 1 } else { 2 }
        );
        assert_eq!(program.totals().failures, if can_filter { 0 } else { 2 });
    }
}

#[test]
fn a_buffer_is_copied_into_a_texture_whatever_the_length_of_its_rows() {
    let mut rig = Rig::portable();
    let owner = owner(&rig);
    for (format, texel, _) in formats() {
        for size in [[1, 1], [3, 2], [256, 20], [37, 41], [301, 17]] {
            let data = noise((size[0] * size[1]) as usize * texel);
            let source = owner
                .create_buffer("source", BufferDesc::bytes(data.len() as u64))
                .unwrap();
            let first = owner
                .copy_buffer_to_texture("copy", &source, size, format)
                .unwrap();
            source.write_bytes(data.clone(), 0).unwrap();
            let again = owner
                .copy_buffer_to_texture("copy", &source, size, format)
                .unwrap();
            source.clear().unwrap();
            assert_eq!(first, again);
            assert_eq!(bytes(&mut rig, &again), data, "{format} {size:?}");
        }
    }
    assert_eq!(
        rig.gpu
            .client()
            .inventory()
            .diagnose("OWNER::copy#99")
            .current
            .as_deref(),
        Some(&*format!("OWNER::copy#{}", 5 * formats().count()))
    );
    assert_eq!(rig.gpu.client().take_notices(), []);
}

#[test]
fn a_history_pair_swaps_after_a_frame_that_wrote_it_or_by_hand() {
    let mut rig = Rig::new();
    let bindings = "bindings: [{ name: before, kind: texture2d }, { name: after, kind: storage2d, format: r32f }]";
    let step = rig.pending("step", kernel(bindings, "if i == 0u { textureStore(after, vec2(0), textureLoad(before, vec2(0), 0) * 2.0 + 1.0); }"));
    let pair = step
        .create_texture("pair", TextureDesc::history(1, 1, R32f))
        .unwrap();
    let side = |role| Bind::from(&pair).role(role);
    let advance = Dispatch::new(1)
        .bind(side(Role::HistoryPrevious))
        .bind(side(Role::HistoryCurrent));

    // Sides are captured at the call, so frames behind the compile count too.
    pair.write(&[1.0]).unwrap();
    for _ in 0..3 {
        step.dispatch(&advance).unwrap();
        step.dispatch(&advance).unwrap();
        rig.frames(2);
    }
    assert_eq!(numbers(&mut rig, &pair), [15.0]);

    let out = step
        .create_texture("out", TextureDesc::storage(1, 1, R32f))
        .unwrap();
    step.dispatch(&Dispatch::new(1).bind(side(Role::HistoryCurrent)).bind(&out))
        .unwrap();
    assert_eq!(
        (numbers(&mut rig, &out), numbers(&mut rig, &pair)),
        (vec![15.0], vec![15.0]),
        "reading swaps nothing"
    );

    for _ in 0..2 {
        step.dispatch(&advance).unwrap();
        pair.swap().unwrap();
    }
    rig.gpu.frame();
    step.dispatch(&advance).unwrap();
    assert_eq!(numbers(&mut rig, &pair), [127.0]);
    assert_eq!(&*step.status()[0].target, "STEP::pair#1,STEP::pair#1");
    assert_eq!(step.status()[0].dispatches, 9);
}

#[test]
fn a_texture_in_a_writing_and_a_reading_slot_is_read_as_it_was_before_the_dispatch() {
    let mut rig = Rig::portable();
    let bindings = "bindings:
      - { name: sampled, kind: texture2d }
      - { name: written, kind: storage2d, format: rgba32f }
      - { name: stored, kind: storage2d, format: rgba32f, access: read }
      - { name: twin, kind: texture2d }";
    let mix = "let at = vec2(i, 0u); let far = vec2(255u - i, 0u);
        textureStore(written, at, textureLoad(sampled, far, 0) + 2.0 * textureLoad(stored, far) - textureLoad(twin, at, 0));";
    let program = rig.ready("mix", kernel(bindings, mix));
    let pools = rig.gpu.client().gpu_memory().pools;
    let mut model: Vec<f64> = (0..1024).map(f64::from).collect();
    let textures = [0, 1].map(|_| {
        program
            .create_texture("image", TextureDesc::storage(256, 1, Rgba32f))
            .unwrap()
    });
    textures
        .iter()
        .for_each(|texture| texture.write(&model).unwrap());
    for _ in 0..3 {
        for texture in &textures {
            program
                .dispatch(&(0..4).fold(Dispatch::new(4), |call, _| call.bind(texture)))
                .unwrap();
        }
        model = (0..1024)
            .map(|index| 3.0 * model[(255 - index / 4) * 4 + index % 4] - model[index])
            .collect();
    }
    for texture in &textures {
        assert_eq!(numbers(&mut rig, texture), model);
    }
    assert_eq!(
        rig.gpu.client().gpu_memory().pools - pools,
        2 * 4096,
        "the two textures share their copies"
    );
    textures.iter().for_each(Texture::destroy);
    rig.gpu.drain();
    assert_eq!(rig.gpu.client().gpu_memory().pools, pools);
}

#[test]
fn a_history_pair_follows_what_was_really_written() {
    let mut rig = Rig::new();
    let count = |second: &str| {
        let bindings = format!(
            "bindings: [{{ name: before, kind: texture2d }}, {{ name: after, {second} }}, {{ name: runs, element: u32 }}]"
        );
        kernel(
            &bindings,
            "if i == 0u { textureStore(after, vec2(0), textureLoad(before, vec2(0), 0) + 1.0); runs[0]++; }",
        )
    };
    let step = rig.ready("step", count("kind: storage2d, format: r32f"));
    let pair = step
        .create_texture("pair", TextureDesc::history(1, 1, R32f))
        .unwrap();
    let runs = rig.words("runs", &[0]);
    let advance = |groups: u32| {
        Dispatch::new(groups)
            .bind(Bind::from(&pair).role(Role::HistoryPrevious))
            .bind(&pair)
            .bind(&runs)
    };
    let expect = |rig: &mut Rig, steps: u32| {
        assert_eq!(
            (numbers(rig, &pair), rig.read::<u32>(&runs)),
            (vec![steps.into()], vec![steps])
        )
    };

    for groups in [1, 1, 0, 1, 0] {
        step.dispatch(&advance(groups)).unwrap();
        rig.gpu.frame();
    }
    let error = rig.gpu.wait(&pair.read().unwrap()).unwrap_err();
    assert!(error.to_string().contains("has a zero"), "{error}");
    expect(&mut rig, 3);

    // Of a job's four frames behind a compile, three are skipped.
    rig.pending("other", adder(0))
        .dispatch(&over(&runs))
        .unwrap();
    let job = crate::rig::job(&step, advance(1));
    for _ in 0..4 {
        step.dispatch(&job).unwrap();
        rig.gpu.client().flush();
    }
    rig.gpu.drain();
    step.dispatch(&advance(1)).unwrap();
    expect(&mut rig, 5);

    // The edit's bindings no longer write it, and the program that still runs does.
    step.compile(count("kind: texture2d"));
    for _ in 0..2 {
        step.dispatch(&advance(1)).unwrap();
        rig.gpu.frame();
    }
    expect(&mut rig, 7);

    rig.pending("last", adder(0))
        .dispatch(&over(&runs))
        .unwrap();
    step.dispatch(&advance(1)).unwrap();
    pair.destroy();
    assert_eq!(rig.read::<u32>(&runs), [8]);
}

#[test]
fn a_number_that_a_channel_cannot_hold_is_refused() {
    let mut rig = Rig::new();
    let (nan, infinity, largest) = (f64::NAN, f64::INFINITY, f64::from(f32::MAX));
    for (format, _, channels) in formats() {
        // Each number that fits, with what it becomes.
        let (fitting, refused) = match format.encoding() {
            ChannelEncoding::Unorm8 => (
                [(1.001, 1.0), (-0.001, 0.0)],
                vec![255.0, 1.002, -0.002, nan, infinity],
            ),
            ChannelEncoding::Float16 => (
                [(65_519.0, 65_504.0), (-infinity, -infinity)],
                vec![65_520.0, -1e9],
            ),
            _ => (
                [(3.402_823_5e38, largest), (infinity, infinity)],
                vec![3.402_823_6e38, -1e300],
            ),
        };
        let client = rig.gpu.client();
        let image = (client.create_texture("image", TextureDesc::image(2, 1, format))).unwrap();
        let given = fitting.map(|(given, _)| vec![given; channels]).concat();
        image.write(&given).unwrap();
        for value in refused {
            let mut numbers = vec![0.5; 2 * channels];
            numbers[2 * channels - 1] = value;
            let error = image.write(&numbers).unwrap_err().to_string();
            assert!(error.contains("in texel 1, does not fit"), "{error}");
        }
        assert_eq!(
            rig.gpu.wait(&image.read().unwrap()).unwrap().numbers(),
            fitting.map(|(_, held)| vec![held; channels]).concat()
        );
    }
}
