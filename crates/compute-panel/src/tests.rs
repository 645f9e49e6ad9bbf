//! Pictures against the CPU's idea of their colours, and YAML against its parser.

use compute::gpu::{Controls, Headless};
use compute::schema::{ParamType, SampleClass, Schema, TextureFormat, Value, srgb};
use compute::{Builder, DeviceOptions, LaunchArgs, MemoryStore, Texture, TextureDesc};

use crate::display::{Display, Tone};
use crate::{Picture, PictureError, yaml};

struct Rig(Headless, Display);

impl Rig {
    fn new() -> Self {
        compute_testing::claim_device();
        let gpu = Headless::open(DeviceOptions::portable(true)).unwrap();
        let display = Display::new(gpu.device(), gpu.queue());
        Self(gpu, display)
    }

    fn texture(&self, desc: TextureDesc, numbers: &[f64]) -> Texture {
        let texture = self.0.client().create_unnamed_texture(desc).unwrap();
        texture.write(numbers).unwrap();
        texture
    }

    fn take(&mut self, texture: &Texture, slice: u32) -> Picture {
        self.0.drain();
        Picture::take(&self.0, texture, slice, None).unwrap()
    }

    fn colors(&mut self, picture: &Picture, tone: Tone) -> Vec<[u8; 3]> {
        let image = self.1.read(self.0.client(), picture, tone).unwrap();
        image
            .texels
            .chunks(4)
            .map(|it| [it[0], it[1], it[2]])
            .collect()
    }

    fn reds(&mut self, texture: &Texture, slice: u32) -> Vec<u8> {
        let picture = self.take(texture, slice);
        self.colors(&picture, Tone::default())
            .iter()
            .map(|it| it[0])
            .collect()
    }
}

fn is_near(color: [u8; 3], values: [f64; 3]) -> bool {
    (0..3).all(|at| (f64::from(color[at]) - 255.0 * values[at]).abs() < 2.0)
}

#[test]
fn every_format_shows_its_values() {
    let mut rig = Rig::new();
    for &format in TextureFormat::ALL {
        let channels = format.channels();
        let is_integer = matches!(format.class(), SampleClass::Uint | SampleClass::Sint);
        let texels = match is_integer {
            true => [[0.0; 4], [1.0; 4], [2.0; 4], [1.0; 4]],
            false => [
                [0.0; 4],
                [0.25, 0.5, 0.75, 0.0],
                [1.0; 4],
                [0.5, 0.25, 0.0, 1.0],
            ],
        };
        let numbers = texels.map(|it| it[..channels].to_vec()).concat();
        let texture = rig.texture(TextureDesc::new(2, 2, format), &numbers);
        let picture = rig.take(&texture, 0);
        let colors = rig.colors(&picture, Tone::default());
        if is_integer {
            let [zero, one, two, again] = colors[..].try_into().unwrap();
            assert!(
                zero == [0; 3] && one == again && one != two && one != zero,
                "{format}: {colors:?}"
            );
            continue;
        }
        for (color, [r, g, b, _]) in colors.into_iter().zip(texels) {
            let expected = [[r, r, r], [r, g, 0.0], [r, g, b], [r, g, b]][channels - 1];
            assert!(
                is_near(color, expected),
                "{format}: {color:?}, not {expected:?}"
            );
        }
    }
}

#[test]
fn exposure_and_srgb_apply_and_what_is_not_finite_stands_out() {
    let mut rig = Rig::new();
    for format in [TextureFormat::R32f, TextureFormat::R16f] {
        let numbers = [0.1, -1.0, 3.0, f64::NAN, f64::NEG_INFINITY];
        let texture = rig.texture(TextureDesc::new(5, 1, format), &numbers);
        let picture = rig.take(&texture, 0).srgb(true);
        let colors = rig.colors(
            &picture,
            Tone {
                stops: 2.0,
                srgb: None,
            },
        );
        assert!(
            is_near(colors[0], [srgb::from_linear(0.4); 3]),
            "{colors:?}"
        );
        assert_eq!(
            colors[1..],
            [[0; 3], [255; 3], [255, 0, 255], [0, 255, 255]]
        );
        let plain = rig.colors(
            &picture,
            Tone {
                stops: -2.0,
                srgb: Some(false),
            },
        );
        assert!(is_near(plain[2], [0.75; 3]), "{plain:?}");
    }
}

#[test]
fn rows_volumes_layers_and_levels_show_the_slice_that_is_meant() {
    let mut rig = Rig::new();
    let (format, bytes) = (TextureFormat::R8, |it: &[u8]| {
        Vec::from_iter(it.iter().map(|&it| f64::from(it) / 255.0))
    });
    let row = rig.texture(TextureDesc::row(3, format), &bytes(&[1, 2, 3]));
    assert_eq!(rig.reds(&row, 0), [1, 2, 3]);
    let numbers = bytes(&[1, 2, 3, 4, 5, 6]);
    let volume = rig.texture(TextureDesc::volume([2, 1, 3], format, false), &numbers);
    assert_eq!(
        [rig.reds(&volume, 1), rig.reds(&volume, 9)],
        [[3, 4], [5, 6]]
    );
    let layers = rig.texture(TextureDesc::new(2, 1, format).layers(3).mips(2), &numbers);
    assert_eq!(
        [rig.reds(&layers, 2), rig.reds(&layers.layer(1).unwrap(), 2)],
        [[5, 6], [3, 4]]
    );
    let level = layers.mip(1).unwrap();
    level.write(&bytes(&[7, 8, 9])).unwrap();
    assert_eq!(
        [rig.reds(&level, 1), rig.reds(&level.layer(2).unwrap(), 0)],
        [[8], [9]]
    );
}

#[test]
fn a_picture_outlives_its_texture() {
    let mut rig = Rig::new();
    let texture = rig.texture(TextureDesc::new(1, 1, TextureFormat::R8), &[1.0]);
    let picture = rig.take(&texture, 0);
    texture.destroy();
    rig.0.drain();
    let again = Picture::take(&rig.0, &texture, 0, Some(&picture));
    assert!(
        matches!(again, Err(PictureError::Destroyed(_))),
        "{again:?}"
    );
    assert_eq!(rig.colors(&picture, Tone::default()), [[255; 3]]);
}

#[test]
fn the_yaml_of_every_type_parses_back_to_the_held_values() {
    compute_testing::claim_device();
    let declared = ParamType::all()
        .enumerate()
        .map(|(at, ty)| format!("{{ name: p{at}, type: {ty} }}, "));
    let untouched = "{ name: tint, type: color, default: \"#3a94ff\" }, { name: size, default: 2, range: [-0.5, 8] }";
    let bindings = "bindings: [{ name: data, count: n }]\n";
    let store = MemoryStore::new();
    store.insert(
        "a.computeShader/bindings.yaml",
        format!(
            "{bindings}params: [{}{untouched}]",
            String::from_iter(declared)
        ),
    );
    store.insert(
        "a.computeShader/shader.wgsl",
        "@compute @workgroup_size(1) fn main() { data[0] = 1.0; }",
    );
    let host = Builder::new()
        .store(std::sync::Arc::new(store))
        .headless(DeviceOptions::default())
        .unwrap();
    let controls = Controls::new(host.runtime().client());
    host.runtime()
        .resolve("a")
        .unwrap()
        .launch(LaunchArgs::new().over(1))
        .unwrap();
    for (at, ty) in ParamType::all().enumerate() {
        let is_whole = ty
            .fit("", &Value::from_iter(vec![0.5; ty.lanes()]))
            .is_err()
            && ty != ParamType::FLOAT;
        let lane = |lane: usize| {
            if is_whole {
                2e9 + lane as f64
            } else {
                -1e-9 / (lane + 3) as f64
            }
        };
        let value = match ty.lanes() {
            _ if ty == ParamType::BOOL => Value::Bool(true),
            1 => lane(0).into(),
            lanes => (0..lanes).map(lane).collect(),
        };
        controls.hold("a", &format!("p{at}"), value);
    }
    let [(_, list)] = &controls.shaders()[..] else {
        panic!("one shader was launched")
    };
    assert_eq!(list.iter().filter(|it| it.held.is_none()).count(), 2);
    let text = yaml::params(list);
    assert!(
        text.ends_with(&format!("  - {}\n", untouched.replace("}, ", "}\n  - "))),
        "{text}"
    );
    let parsed = Schema::parse(&format!("{bindings}{text}")).unwrap();
    let defaults = Vec::from_iter(parsed.params.iter().map(|it| it.default));
    assert_eq!(
        defaults,
        Vec::from_iter(list.iter().map(|it| it.held.unwrap_or(it.param.default)))
    );
}
