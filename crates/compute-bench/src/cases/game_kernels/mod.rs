//! A game's kernels as tutorials write them, beside their twins in `peers/game_kernels.cu` and
//! beside themselves with tuning off. A twin has the same sizes, inputs and params.

/// The files of a folder in `shaders`.
macro_rules! source {
    ($name:literal) => {
        crate::kernel::Source {
            name: $name,
            bindings: include_str!(concat!("shaders/", $name, ".computeShader/bindings.yaml")),
            wgsl: include_str!(concat!("shaders/", $name, ".computeShader/shader.wgsl")),
        }
    };
}

mod arithmetic;
mod atomics;
mod oracle;
mod stencils;
mod streams;
mod textures;

use anyhow::Result;

use crate::bench::Bench;
use crate::kernel::{Call, Kernel};
use crate::report::Row;

type Make = fn(&Bench) -> Kernel;

const KERNELS: [(&str, Make); 16] = [
    ("saxpy", streams::saxpy),
    ("particles", streams::particles),
    ("boids", streams::boids),
    ("stencil_2d", stencils::stencil_2d),
    ("stencil_3d", stencils::stencil_3d),
    ("life", stencils::life),
    ("blur", textures::blur),
    ("gaussian", textures::gaussian),
    ("advect", textures::advect),
    ("histogram", atomics::histogram),
    ("bounds", atomics::bounds),
    ("cull", atomics::cull),
    ("nbody", arithmetic::nbody),
    ("matmul", arithmetic::matmul),
    ("noise", arithmetic::noise),
    ("mandelbrot", arithmetic::mandelbrot),
];

pub(super) fn measure(bench: &Bench) -> Result<Vec<Row>> {
    let (mut rows, mut ratios) = (Vec::new(), Vec::new());
    for (name, make) in KERNELS {
        if !name.contains(&bench.only_cases) {
            continue;
        }
        let comparison = make(bench).compare(bench)?;
        rows.extend(comparison.rows(name));
        if let Some(twin) = bench.peers.micros("cuda", name) {
            let row = Row::new(name, comparison.tuned, "us");
            rows.push(row.beside("CUDA", twin).at_most(2.0));
            ratios.push(comparison.tuned / twin);
        }
    }
    if !ratios.is_empty() {
        let mean = ratios
            .iter()
            .product::<f64>()
            .powf(1.0 / ratios.len() as f64);
        let case = format!("geometric mean of {} kernels", ratios.len());
        rows.push(Row::new(case, mean, "times CUDA").at_most(1.25));
    }
    Ok(rows)
}

pub(super) fn measure_checks(bench: &Bench) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for (name, make) in KERNELS.iter().filter(|it| it.0.contains(&bench.only_cases)) {
        let has_target = ["matmul", "stencil_2d", "particles"].contains(name);
        rows.extend(make(bench).cost_of_checks(bench, has_target)?);
    }
    Ok(rows)
}

/// The elements of a one-dimensional kernel.
fn stream_len(bench: &Bench) -> usize {
    bench.size(4_000_000, 70_001)
}

/// The width and height of a two-dimensional kernel on buffers.
fn grid_size(bench: &Bench) -> [usize; 2] {
    bench.size([4096, 4096], [301, 203])
}

/// A dispatch of workgroups of 8 by 8 that covers a grid.
fn dispatch_2d([width, height]: [usize; 2]) -> Call {
    Call::Dispatch([width.div_ceil(8), height.div_ceil(8), 1])
}

fn grid_params([width, height]: [usize; 2]) -> Vec<(&'static str, f64)> {
    vec![("width", width as f64), ("height", height as f64)]
}

/// The coordinate at `offset` from `at`, clamped to an axis of `len`.
fn clamped(at: usize, offset: isize, len: usize) -> usize {
    at.saturating_add_signed(offset).min(len - 1)
}
