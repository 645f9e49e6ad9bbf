//! The terrain world in f64. It finds what the camera sees with rays, where the world rasterizes.

use std::array::from_fn;

use crate::worlds_library::fbm;
use crate::worlds_picture::Picture;

type Vector = [f64; 3];

const REACH: f64 = 8.0;
const SEA_REACH: f64 = 120.0;
const CRATERS: [Vector; 4] = [
    [3.3, 1.7, 1.25],
    [-3.1, 2.3, 0.85],
    [-3.9, 0.4, 0.5],
    [1.9, 3.9, 0.4],
];
const EYE: Vector = [2.2, 5.0, 11.8];
const TARGET: Vector = [0.0, 0.7, 1.0];
const FOV: f64 = 46.0;
const UP: Vector = [0.0, 1.0, 0.0];
const CLEARANCE: f64 = 0.02;
const HORIZON: Vector = [0.7, 0.95, 1.35];
const SAND: Vector = [0.55, 0.43, 0.26];

fn along(start: Vector, step: Vector, times: f64) -> Vector {
    [
        start[0] + step[0] * times,
        start[1] + step[1] * times,
        start[2] + step[2] * times,
    ]
}

fn minus(a: Vector, b: Vector) -> Vector {
    along(a, b, -1.0)
}

fn dot(a: Vector, b: Vector) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

fn cross(a: Vector, b: Vector) -> Vector {
    [
        a[1] * b[2] - a[2] * b[1],
        a[2] * b[0] - a[0] * b[2],
        a[0] * b[1] - a[1] * b[0],
    ]
}

fn unit(v: Vector) -> Vector {
    along([0.0; 3], v, dot(v, v).sqrt().recip())
}

fn mix(a: Vector, b: Vector, share: f64) -> Vector {
    along(a, minus(b, a), share)
}

fn ease(from: f64, to: f64, value: f64) -> f64 {
    let t = ((value - from) / (to - from)).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

/// The four lattice points around a place, each with its weight in a linear blend.
fn corners(x: f64, z: f64) -> [(i32, i32, f64); 4] {
    [(0, 0), (1, 0), (0, 1), (1, 1)].map(|(dx, dz)| {
        let (i, j) = (x.floor() as i32 + dx, z.floor() as i32 + dz);
        let weight = |at: f64, corner: i32| 1.0 - (at - f64::from(corner)).abs();
        (i, j, weight(x, i) * weight(z, j))
    })
}

fn height(x: f64, z: f64, seed: u32) -> f64 {
    let rough = |scale: f64, salt: u32| {
        0.5 * fbm([0.6 * scale * x, 0.6 * scale * z, f64::from(salt) + 0.5])
    };
    let inland = 1.0 - ease(4.6, 7.3, x.hypot(z) + 2.0 * rough(0.45, seed * 4));
    let crest = (1.0 - 2.6 * rough(0.5, seed * 4 + 2).abs()).max(0.0);
    let relief = 0.55 * rough(0.6, seed * 4 + 1) + 2.3 * crest * crest * ease(0.3, 4.2, -z);
    let raised = inland * (1.35 + relief) - 0.4;

    let course = 0.9 * (0.75 * z + 0.4).sin() + 0.3 * (1.7 * z).sin();
    let bank = (x - course).abs() + 0.55 * rough(1.5, 99);
    let cut = 1.0 - f64::midpoint(ease(0.15, 0.5, bank), ease(0.75, 1.05, bank));
    let impacts = CRATERS.map(|[at_x, at_z, radius]| {
        let out = (x - at_x).hypot(z - at_z) / radius;
        let rim = 1.0 - ease(0.0, 0.5, (out - 1.0).abs());
        radius * (0.5 * (out * out - 1.0).min(0.0) + 0.14 * rim * rim)
    });
    raised - cut * (raised + 0.15).max(0.0) + impacts.iter().sum::<f64>()
}

fn sky(ray: Vector) -> Vector {
    mix([0.12, 0.32, 0.9], HORIZON, (-7.0 * ray[1].max(0.0)).exp())
}

pub(crate) struct Island {
    side: i32,
    pub(crate) points: Vec<Vector>,
}

impl Island {
    pub(crate) fn new(side: i32, seed: u32) -> Self {
        let place = |i: i32| REACH * (2.0 * f64::from(i) / f64::from(side - 1) - 1.0);
        let points = (0..side * side)
            .map(|i| (place(i % side), place(i / side)))
            .map(|(x, z)| [x, height(x, z, seed), z])
            .collect();
        Self { side, points }
    }

    fn point(&self, i: i32, j: i32) -> Vector {
        let last = self.side - 1;
        self.points[(j.clamp(0, last) * self.side + i.clamp(0, last)) as usize]
    }

    pub(crate) fn normal(&self, i: i32, j: i32) -> Vector {
        let slope = |a: Vector, b: Vector, axis: usize| (a[1] - b[1]) / (a[axis] - b[axis]);
        unit([
            -slope(self.point(i + 1, j), self.point(i - 1, j), 0),
            1.0,
            -slope(self.point(i, j + 1), self.point(i, j - 1), 2),
        ])
    }

    /// A coordinate, counted in cells from the grid's edge.
    fn cell(&self, at: f64) -> f64 {
        (at + REACH) / (2.0 * REACH) * f64::from(self.side - 1)
    }

    /// The height and the normal, blended between four vertices.
    fn blended(&self, point: Vector) -> (f64, Vector) {
        let (mut height, mut normal) = (0.0, [0.0; 3]);
        for (i, j, weight) in corners(self.cell(point[0]), self.cell(point[2])) {
            height += weight * self.point(i, j)[1];
            normal = along(normal, self.normal(i, j), weight);
        }
        (height, unit(normal))
    }

    /// The distance to a triangle and the normal there, if the ray meets it.
    fn meet(&self, start: Vector, ray: Vector, cells: [(i32, i32); 3]) -> Option<(f64, Vector)> {
        let [a, b, c] = cells.map(|(i, j)| minus(self.point(i, j), start));
        let volumes = [cross(b, c), cross(c, a), cross(a, b)].map(|edge| dot(edge, ray));
        let whole = volumes[0] + volumes[1] + volumes[2];
        let distance = dot(a, cross(b, c)) / whole;
        (distance > 0.0 && volumes.iter().all(|volume| volume / whole >= 0.0)).then(|| {
            let normal = (cells.iter().zip(volumes)).fold([0.0; 3], |sum, (&(i, j), volume)| {
                along(sum, self.normal(i, j), volume / whole)
            });
            (distance, unit(normal))
        })
    }

    /// The nearest hit, among the cells that the ray passes over in each row.
    fn trace(&self, start: Vector, ray: Vector) -> Option<(f64, Vector)> {
        let mut hits = Vec::new();
        for j in 0..self.side - 1 {
            let [enters, leaves] = [j, j + 1].map(|row| {
                let distance = (self.point(0, row)[2] - start[2]) / ray[2];
                self.cell(start[0] + ray[0] * distance).floor() as i32
            });
            for i in enters.min(leaves).max(0)..=enters.max(leaves).min(self.side - 2) {
                for third in [(i, j + 1), (i + 1, j)] {
                    hits.extend(self.meet(start, ray, [(i, j), (i + 1, j + 1), third]));
                }
            }
        }
        hits.into_iter().min_by(|a, b| a.0.total_cmp(&b.0))
    }

    fn lit(&self, colour: Vector, point: Vector, normal: Vector) -> Vector {
        let to_sun = unit([-0.8, 0.42, 0.3]);
        let facing = match self.trace(along(point, UP, CLEARANCE), to_sun) {
            Some(_) => 0.0,
            None => dot(normal, to_sun).max(0.0),
        };
        let ambient = [0.24, 0.34, 0.55].map(|sky| sky * (0.6 + 0.4 * normal[1]));
        let light = along(ambient, [3.6, 2.75, 1.8], facing);
        from_fn(|c| colour[c] * light[c])
    }

    fn land(&self, point: Vector, normal: Vector) -> Vector {
        let y = point[1];
        let band = 0.25 + 0.15 * (24.0 * y).sin() + 0.1 * (57.0 * y).sin();
        let strata = mix([0.36, 0.13, 0.055], SAND, band);
        let rock = mix(strata, [0.19, 0.17, 0.16], ease(1.0, 1.5, y));
        let soil = mix(SAND, [0.1, 0.17, 0.035], ease(0.05, 0.25, y));
        let low = mix(rock, soil, ease(0.8, 0.93, normal[1]));
        let snow = ease(2.25, 2.5, y + 0.7 * normal[1]);
        self.lit(mix(low, [0.85, 0.87, 0.9], snow), point, normal)
    }

    fn sea(&self, point: Vector, ray: Vector) -> Vector {
        let bed = self.blended(point).0.min(0.0);
        let through = [22.0, 9.0, 8.0].map(|loss| f64::exp(loss * bed));
        let deep = [0.003, 0.03, 0.06];
        let colour = from_fn(|c| deep[c] + (SAND[c] - deep[c]) * through[c]);
        let (start, mirrored) = (along(point, UP, CLEARANCE), [ray[0], -ray[1], ray[2]]);
        let reflection = match self.trace(start, mirrored) {
            Some((distance, normal)) => self.land(along(start, mirrored, distance), normal),
            None => sky(mirrored),
        };
        let fresnel = 0.1 + 0.9 * (1.0 + ray[1]).powi(5);
        mix(self.lit(colour, point, UP), reflection, fresnel)
    }

    fn seen(&self, ray: Vector) -> Vector {
        let to_sea = Some(-EYE[1] / ray[1]).filter(|&distance| {
            let [x, _, z] = along(EYE, ray, distance);
            distance > 0.0 && x.abs().max(z.abs()) < SEA_REACH
        });
        let to_land = (self.trace(EYE, ray).map(|hit| hit.0))
            .filter(|&distance| distance < to_sea.unwrap_or(f64::INFINITY));
        let Some(distance) = to_land.or(to_sea) else {
            return sky(ray);
        };
        let point = along(EYE, ray, distance);
        let light = match to_land {
            Some(_) => self.land(point, self.blended(point).1),
            None => self.sea(point, ray),
        };
        mix(light, HORIZON, ease(6.0, 100.0, distance))
    }

    pub(crate) fn render(&self, width: usize, height: usize) -> Picture {
        let ahead = unit(minus(TARGET, EYE));
        let right = unit(cross(ahead, UP));
        let down = cross(ahead, right);
        let pitch = 2.0 * (FOV / 2.0).to_radians().tan() / height as f64;
        Picture::from_fn(width, height, |x, y| {
            let mut shown = [0.0; 3];
            for (dx, dy) in [(0.25, 0.25), (0.75, 0.25), (0.25, 0.75), (0.75, 0.75)] {
                let across = along(ahead, right, (x as f64 + dx - width as f64 / 2.0) * pitch);
                let ray = along(across, down, (y as f64 + dy - height as f64 / 2.0) * pitch);
                let light = self.seen(unit(ray));
                shown = along(shown, light.map(|value| 1.0 - (-value).exp()), 0.25);
            }
            let [r, g, b] = shown.map(|value| value.powf(1.0 / 2.2));
            [r, g, b, 1.0]
        })
    }
}
