//! Kernels whose invocations meet in a few words.

use anyhow::ensure;

use super::oracle::exactly;
use super::{dispatch_2d, grid_params, grid_size, stream_len};
use crate::bench::Bench;
use crate::kernel::{Call, Data, F32, Kernel, Resource, U32, VEC4, fingerprint};

/// A frustum that holds about half of the unit cube. Its numbers are short, so distances are exact.
const PLANES: [[f32; 4]; 6] = [
    [0.75, 0.0, 0.625, -0.375],
    [-0.75, 0.0, 0.625, 0.375],
    [0.0, 0.75, 0.625, -0.375],
    [0.0, -0.75, 0.625, 0.375],
    [0.0, 0.0, 1.0, -0.125],
    [0.0, 0.0, -1.0, 0.875],
];

pub(super) fn histogram(bench: &Bench) -> Kernel {
    let size @ [w, h] = grid_size(bench);
    let pixels = Data::fractions(1);
    let mut bins = vec![0; 256];
    for (at, times) in pixels.repeats(w * h) {
        bins[(pixels.float(at) * 256.0) as usize] += times as u32;
    }
    Kernel {
        source: source!("histogram"),
        resources: vec![
            Resource::buffer("pixels", F32, w * h, &pixels),
            Resource::buffer("bins", U32, bins.len(), &Data::zeros()),
        ],
        params: grid_params(size),
        call: dispatch_2d(size),
        oracle: exactly(bins),
    }
}

pub(super) fn bounds(bench: &Bench) -> Kernel {
    let (n, points) = (stream_len(bench), Data::fractions(1));
    let empty = [[i32::MAX; 3].as_slice(), &[i32::MIN; 3], &[0]].concat();
    let mut stats = empty.clone();
    for (at, times) in points.repeats(n) {
        let point: [f32; 4] = points.floats(at);
        for axis in 0..3 {
            let fixed = (point[axis] * 65536.0) as i32 - 32768;
            stats[axis] = stats[axis].min(fixed);
            stats[3 + axis] = stats[3 + axis].max(fixed);
        }
        stats[6] += (point[3] * 256.0) as i32 * times as i32;
    }
    Kernel {
        source: source!("bounds"),
        resources: vec![
            Resource::buffer("points", VEC4, n, &points),
            Resource::buffer("stats", ("i32", 1), empty.len(), &Data::of(&empty)),
        ],
        params: Vec::new(),
        call: Call::Dispatch([n.div_ceil(64), 1, 1]),
        oracle: exactly(bytemuck::cast_vec(stats)),
    }
}

pub(super) fn cull(bench: &Bench) -> Kernel {
    let (n, spheres, scale) = (stream_len(bench), Data::fractions(1), 1.0 / 64.0);
    let mut visible = Vec::new();
    for (at, _) in spheres.repeats(n) {
        let [x, y, z, radius] = spheres.floats(at);
        let is_inside = |&[a, b, c, d]: &[f32; 4]| a * x + b * y + c * z + d >= -radius * scale;
        if PLANES.iter().all(is_inside) {
            visible.extend((at as u32..n as u32).step_by(spheres.period()));
        }
    }
    Kernel {
        source: source!("cull"),
        resources: vec![
            Resource::buffer("frustum", ("Frustum", 24), 1, &Data::of(&PLANES)),
            Resource::buffer("spheres", VEC4, n, &spheres),
            Resource::buffer("visible", U32, n, &Data::zeros()),
        ],
        params: vec![("scale", f64::from(scale))],
        call: Call::Launch([n, 1, 1]),
        oracle: Box::new(move |found| {
            let is_right = fingerprint(found.iter()) == fingerprint(visible.iter());
            ensure!(is_right, "other spheres were kept");
            Ok(())
        }),
    }
}
