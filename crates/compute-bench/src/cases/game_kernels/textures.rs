//! Kernels that filter one `rgba16f` texture into another.

use std::array;

use super::oracle::texels;
use super::{clamped, dispatch_2d};
use crate::bench::Bench;
use crate::kernel::{Call, Data, Kernel, Resource};

/// The error of rounding to `f16`.
const ROUNDING: f32 = 1e-3;
/// The error of a sampler, whose weights may have as few as 8 bits.
const FILTERING: f32 = 1e-2;

pub(super) fn blur(bench: &Bench) -> Kernel {
    let size @ [w, h] = screen_size(bench);
    let src = Data::halves(1);
    Kernel {
        source: source!("blur"),
        resources: pair([w, h, 1], &src),
        params: Vec::new(),
        call: dispatch_2d(size),
        oracle: texels(w * h, ROUNDING, move |at| {
            weighted_mean((0..25).map(|tap| {
                let x = clamped(at % w, tap % 5 - 2, w);
                let y = clamped(at / w, tap / 5 - 2, h);
                (src.texel(y * w + x), 1.0)
            }))
        }),
    }
}

pub(super) fn gaussian(bench: &Bench) -> Kernel {
    let [w, h] = screen_size(bench);
    let (radius, sigma, src) = (8, 4.0, Data::halves(1));
    Kernel {
        source: source!("gaussian"),
        resources: pair([w, h, 1], &src),
        params: vec![("radius", radius as f64), ("sigma", sigma)],
        call: Call::Launch([w, h, 1]),
        oracle: texels(w * h, ROUNDING, move |at| {
            weighted_mean((-radius..=radius).map(|offset| {
                let weight = (-0.5 * (offset as f64 / sigma).powi(2)).exp();
                let near = at / w * w + clamped(at % w, offset, w);
                (src.texel(near), weight as f32)
            }))
        }),
    }
}

pub(super) fn advect(bench: &Bench) -> Kernel {
    let side: usize = bench.size(256, 41);
    let (dt, src) = (0.75, Data::halves(1));
    Kernel {
        source: source!("advect"),
        resources: pair([side; 3], &src),
        params: vec![("dt", f64::from(dt))],
        call: Call::Launch([side; 3]),
        oracle: texels(side.pow(3), FILTERING, move |at| {
            let shift = src.texel(at).map(|speed| -speed * dt);
            weighted_mean((0..8).map(|corner: isize| {
                let (mut near, mut weight) = (0, 1.0);
                for (axis, stride) in [1, side, side * side].into_iter().enumerate() {
                    let offset = shift[axis].floor() as isize + (corner >> axis & 1);
                    near += clamped(at / stride % side, offset, side) * stride;
                    weight *= 1.0 - (shift[axis] - offset as f32).abs();
                }
                (src.texel(near), weight)
            }))
        }),
    }
}

fn screen_size(bench: &Bench) -> [usize; 2] {
    bench.size([3840, 2160], [301, 203])
}

fn pair(size: [usize; 3], src: &Data) -> Vec<Resource> {
    vec![
        Resource::texture("src", size, src),
        Resource::texture("dst", size, &Data::zeros()),
    ]
}

fn weighted_mean(taps: impl Iterator<Item = ([f32; 4], f32)>) -> [f32; 4] {
    let (mut sum, mut total) = ([0.0; 4], 0.0);
    for (texel, weight) in taps {
        sum = array::from_fn(|lane| sum[lane] + texel[lane] * weight);
        total += weight;
    }
    sum.map(|lane| lane / total)
}
