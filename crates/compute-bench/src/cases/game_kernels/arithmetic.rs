//! Kernels that spend their time in loops, with tiles in workgroup memory and without.

use anyhow::ensure;

use super::oracle::{SAMPLE, floats, sample};
use super::{dispatch_2d, grid_params, grid_size};
use crate::bench::Bench;
use crate::kernel::{Call, Data, F32, Kernel, Resource, U32, VEC4};

pub(super) fn nbody(bench: &Bench) -> Kernel {
    let (n, bodies) = (bench.size(65_536, 1024), Data::fractions(1));
    let all: Vec<[f32; 4]> = (0..n).map(|at| bodies.floats(at)).collect();
    Kernel {
        source: source!("nbody"),
        resources: vec![
            Resource::buffer("bodies", VEC4, n, &bodies),
            Resource::buffer("accelerations", VEC4, n, &Data::zeros()),
        ],
        params: vec![("count", n as f64), ("gravity", 1.0 / n as f64)],
        call: Call::Dispatch([n / 256, 1, 1]),
        oracle: floats(n, 32, move |at| {
            let (own, mut sum) = (all[at], [0.0; 4]);
            for [x, y, z, mass] in &all {
                let (dx, dy, dz) = (x - own[0], y - own[1], z - own[2]);
                let pull = mass / (dx * dx + dy * dy + dz * dz + 0.01).powf(1.5);
                sum[0] += f64::from(dx * pull);
                sum[1] += f64::from(dy * pull);
                sum[2] += f64::from(dz * pull);
            }
            sum.map(|lane| lane as f32 / n as f32)
        }),
    }
}

pub(super) fn matmul(bench: &Bench) -> Kernel {
    let n = bench.size(2048, 96);
    let (a, b) = (Data::fractions(1), Data::fractions(2));
    Kernel {
        source: source!("matmul"),
        resources: vec![
            Resource::buffer("a", F32, n * n, &a),
            Resource::buffer("b", F32, n * n, &b),
            Resource::buffer("c", F32, n * n, &Data::zeros()),
        ],
        params: vec![("size", n as f64)],
        call: Call::Dispatch([n / 16, n / 16, 1]),
        oracle: floats(n * n, 256, move |at| {
            let term = |k| a.float(at / n * n + k) * b.float(k * n + at % n);
            [(0..n).map(term).sum()]
        }),
    }
}

pub(super) fn noise(bench: &Bench) -> Kernel {
    let size @ [w, h] = grid_size(bench);
    Kernel {
        source: source!("noise"),
        resources: vec![Resource::buffer("heights", F32, w * h, &Data::zeros())],
        params: grid_params(size),
        call: dispatch_2d(size),
        oracle: floats(w * h, SAMPLE, move |at| {
            let (x, y) = ((at % w) as u32, (at / w) as u32);
            let octave = |k: u32| value_noise(x, y, 256 >> k) / (2 << k) as f32;
            [(0..6).map(octave).sum()]
        }),
    }
}

/// The noise at a pixel, on a lattice whose points are `spacing` pixels apart.
fn value_noise(x: u32, y: u32, spacing: u32) -> f32 {
    let weight = |at: u32, side: u32| {
        let nearness = 1.0 - ((at % spacing) as f32 / spacing as f32 - side as f32).abs();
        nearness * nearness * (3.0 - 2.0 * nearness)
    };
    let corner = |(dx, dy): (u32, u32)| {
        let column = (x / spacing + dx).wrapping_mul(374_761_393);
        let hash = column.wrapping_add((y / spacing + dy).wrapping_mul(668_265_263));
        let hash = (hash ^ hash >> 13).wrapping_mul(1_274_126_177);
        (hash ^ hash >> 16) as f32 / 2f32.powi(32) * weight(x, dx) * weight(y, dy)
    };
    [(0, 0), (1, 0), (0, 1), (1, 1)].map(corner).iter().sum()
}

pub(super) fn mandelbrot(bench: &Bench) -> Kernel {
    let size @ [w, h] = grid_size(bench);
    let limit = 256;
    let mut params = grid_params(size);
    params.push(("limit", limit as f64));
    let steps = move |at: usize| {
        let cx = (at % w) as f32 / w as f32 * 3.0 - 2.0;
        let cy = (at / w) as f32 / h as f32 * 3.0 - 1.5;
        let orbit = std::iter::successors(Some((cx, cy)), |&(x, y)| {
            Some((x * x - y * y + cx, 2.0 * x * y + cy))
        });
        let bounded = orbit.take_while(|(x, y)| x * x + y * y <= 4.0);
        bounded.take(limit).count() as u32
    };
    Kernel {
        source: source!("mandelbrot"),
        resources: vec![Resource::buffer("counts", U32, w * h, &Data::zeros())],
        params,
        call: dispatch_2d(size),
        oracle: Box::new(move |found| {
            // At the set's edge, rounding decides when a point escapes.
            let wrong = sample(w * h, SAMPLE).filter(|&at| found[at] != steps(at));
            let wrong = wrong.count() as u32;
            ensure!(wrong <= SAMPLE / 100, "{wrong} of {SAMPLE} points differ");
            Ok(())
        }),
    }
}
