//! The clouds world's picture, computed in f64 with no GPU.

use std::array;

use crate::worlds_library::hash;
use crate::worlds_picture::Picture;

type Triple = [f64; 3];

const TILE: Triple = [12.0, 3.0, 12.0];
const SUNLIGHT: Triple = [1.1, 0.58, 0.23];
const SKYLIGHT: Triple = [0.085, 0.16, 0.32];
const ZENITH: Triple = [0.025, 0.12, 0.33];
const HORIZON: Triple = [0.4, 0.42, 0.47];
const DETAIL: f64 = 0.16;

fn dot(a: Triple, b: Triple) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

/// `from + by * scale`.
fn along(from: Triple, by: Triple, scale: f64) -> Triple {
    [
        from[0] + by[0] * scale,
        from[1] + by[1] * scale,
        from[2] + by[2] * scale,
    ]
}

fn unit(vector: Triple) -> Triple {
    along([0.0; 3], vector, dot(vector, vector).sqrt().recip())
}

fn to_sun() -> Triple {
    unit([0.47, 0.15, 0.87])
}

fn billows(place: Triple, across: u32, seed: u32) -> f64 {
    let cells = [across, (across / 4).max(1), across].map(f64::from);
    let [px, py, pz]: Triple = array::from_fn(|axis| place[axis] * cells[axis]);
    let around = |point: f64| [point.floor() - 1.0, point.floor(), point.floor() + 1.0];
    let mut nearest = 1.0_f64;
    for z in around(pz) {
        for y in around(py) {
            for x in around(px) {
                let key = [
                    x.rem_euclid(cells[0]) as u32,
                    y.rem_euclid(cells[1]) as u32 + across * 256,
                    z.rem_euclid(cells[2]) as u32 + seed * 256,
                ];
                let [dx, dy, dz, _] = hash(key).to_le_bytes().map(f64::from);
                let offset = along([x - px, y - py, z - pz], [dx, dy, dz], 1.0 / 255.0);
                nearest = nearest.min(dot(offset, offset));
            }
        }
    }
    1.0 - nearest
}

/// The depth inside a cloud and the fine billows, at a place in the unit cube.
fn shape(place: Triple, seed: u32) -> [f64; 2] {
    let [x, y, z] = place;
    let from_corner = x.min(1.0 - x).hypot(z.min(1.0 - z));
    let t = ((from_corner - 0.08) / (0.3 - 0.08)).clamp(0.0, 1.0);
    let tower = t * t * (3.0 - 2.0 * t) * billows([x, 0.5, z], 3, seed).powi(4);
    let octaves = [8, 20, 44].map(|across| billows(place, across, seed));
    let lumps = dot([0.9, 0.4, 0.16], octaves.map(|octave| octave - 0.7));
    [
        0.6 * (0.35 + 2.3 * tower - y * TILE[1]) + lumps,
        dot([0.0, 0.65, 0.35], octaves),
    ]
}

pub(crate) struct Volume {
    size: [usize; 3],
    texels: Vec<[f64; 2]>,
}

impl Volume {
    pub(crate) fn new(side: usize, seed: u32) -> Self {
        let size = [side, side / 4, side];
        let texel = |i: usize| {
            let index = [i % side, i / side % size[1], i / side / size[1]];
            let centre = |axis: usize| (index[axis] as f64 + 0.5) / size[axis] as f64;
            shape(array::from_fn(centre), seed)
        };
        let texels = (0..size.iter().product()).map(texel).collect();
        Self { size, texels }
    }

    /// Trilinear, repeating on every axis.
    fn sample(&self, place: Triple, channel: usize) -> f64 {
        let neighbours = |axis: usize| {
            let size = self.size[axis];
            let position = place[axis] * size as f64 - 0.5;
            let weight = position - position.floor();
            let first = (position.floor() as i64).rem_euclid(size as i64) as usize;
            (first, (first + 1) % size, weight)
        };
        let ((x0, x1, u), (y0, y1, v), (z0, z1, w)) = (neighbours(0), neighbours(1), neighbours(2));
        let row = |y: usize, z: usize| {
            let start = (z * self.size[1] + y) * self.size[0];
            (1.0 - u) * self.texels[start + x0][channel] + u * self.texels[start + x1][channel]
        };
        let slice = |z| (1.0 - v) * row(y0, z) + v * row(y1, z);
        (1.0 - w) * slice(z0) + w * slice(z1)
    }

    fn depth(&self, [x, y, z]: Triple) -> f64 {
        let margin = 0.5 * TILE[1] / self.size[1] as f64;
        let level = y.clamp(margin, TILE[1] - margin);
        self.sample([x / TILE[0], level / TILE[1], z / TILE[2]], 0) + level - y
    }

    fn erosion(&self, [x, y, z]: Triple) -> f64 {
        let place = [5.0 * x / TILE[0], 5.0 * y / TILE[1], 5.0 * z / TILE[2]];
        DETAIL * (1.0 - self.sample(place, 1))
    }

    fn light(&self, point: Triple, cosine: f64, jitter: f64) -> Triple {
        let optical_depth = |step: i32| {
            let span = 0.03 * 3f64.powi(step);
            let probe = along(point, to_sun(), (span - 0.03) / 2.0 + span * jitter);
            let erosion = match step {
                0 | 1 => self.erosion(probe),
                _ => 0.3 * DETAIL,
            };
            span * extinction(self.depth(probe) - erosion)
        };
        let optical: f64 = (0..5).map(optical_depth).sum();
        let phase = |g: f64| (1.0 - g * g) / (1.0 + g * g - 2.0 * g * cosine).powf(1.5);
        let sun = dot(
            [0.7 * phase(0.65), 0.9 * phase(0.3), 0.22],
            [1.0, 0.25, 0.06].map(|reach| (-reach * optical).exp()),
        );
        let above = self.depth([point[0], point[1] + 0.2, point[2]]);
        let ambient = 0.3 + 0.7 * (0.35 - 2.5 * above).clamp(0.0, 1.0);
        along(SUNLIGHT.map(|colour| colour * sun), SKYLIGHT, ambient)
    }

    fn radiance(&self, ray: Triple, jitter: [f64; 2]) -> Triple {
        let cosine = dot(ray, to_sun());
        let glow = |tightness: f64| (tightness * (cosine - 1.0)).exp();
        let low = (-7.0 * ray[1].max(0.0)).exp();
        let gradient = along(ZENITH.map(|colour| colour * (1.0 - low)), HORIZON, low);
        let air = along(
            gradient,
            SUNLIGHT,
            0.85 * low * glow(4.0) + 0.5 * glow(40.0),
        );
        let sky = along(air, SUNLIGHT, 2.0 * glow(700.0) + 40.0 * glow(16000.0));

        let (mut colour, mut through, mut distance) = ([0.0; 3], 1.0, 0.1 + 0.4 * jitter[0]);
        for _ in 0..192 {
            let point = along([0.0, 1.55, 0.0], ray, distance);
            if through <= 0.01 || distance >= 60.0 || point[1] > TILE[1] {
                break;
            }
            let depth = self.depth(point);
            let span = 0.008 + 0.004 * distance + 0.5 * (-depth).max(0.0);
            let behind = through * (-span * extinction(depth - self.erosion(point))).exp();
            if behind < through {
                let clear = (-0.04 * distance).exp();
                let light = self.light(point, cosine, jitter[1]);
                colour = along(colour, light, (through - behind) * clear);
                colour = along(colour, air, (through - behind) * (1.0 - clear));
            }
            (through, distance) = (behind, distance + span);
        }
        along(colour, sky, (through - 0.01).max(0.0))
    }
}

fn extinction(depth: f64) -> f64 {
    40.0 * (depth / 0.04).clamp(0.0, 1.0)
}

fn tone_map(radiance: f64) -> f64 {
    let light = 1.5 * radiance;
    match (1.0 - (-light).exp()) * (light + 0.02) / (light + 0.1) {
        dark @ ..=0.003_130_8 => 12.92 * dark,
        shown => 1.055 * shown.powf(1.0 / 2.4) - 0.055,
    }
}

pub(crate) fn render(volume: &Volume, width: usize, height: usize, frames: usize) -> Picture {
    Picture::from_fn(width, height, |x, y| {
        let bits = hash([x as u32, y as u32]);
        let offsets = [bits % 65536, bits / 65536].map(|half| f64::from(half) / 65535.0);
        let add_frame = |mean: Triple, frame: usize| {
            let sequence = |start: f64, stride: f64| (start + frame as f64 * stride).fract();
            let right = x as f64 + sequence(0.5, 0.754_877_7) - width as f64 / 2.0;
            let down = y as f64 + sequence(0.5, 0.569_840_3) - height as f64 / 2.0;
            let ahead = 1.15 * height as f64;
            let ray = unit([right, -0.03 * ahead - down, ahead]);
            let jitter = [
                sequence(offsets[0], 0.414_213_6),
                sequence(offsets[1], 0.618_034),
            ];
            along(mean, volume.radiance(ray, jitter), 1.0 / frames as f64)
        };
        let [r, g, b] = (0..frames).fold([0.0; 3], add_frame).map(tone_map);
        [r, g, b, 1.0]
    })
}
