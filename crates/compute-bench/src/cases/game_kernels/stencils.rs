//! Kernels that read the neighbours of each cell of a buffer.

use anyhow::ensure;

use super::oracle::{SAMPLE, floats, sample};
use super::{clamped, dispatch_2d, grid_params, grid_size};
use crate::bench::Bench;
use crate::kernel::{Call, Data, F32, Kernel, Resource, U32};

pub(super) fn stencil_2d(bench: &Bench) -> Kernel {
    let size @ [w, h] = grid_size(bench);
    let src = Data::fractions(1);
    Kernel {
        source: source!("stencil_2d"),
        resources: vec![
            Resource::buffer("src", F32, w * h, &src),
            Resource::buffer("dst", F32, w * h, &Data::zeros()),
        ],
        params: grid_params(size),
        call: dispatch_2d(size),
        oracle: floats(w * h, SAMPLE, move |at| {
            let near = |dx, dy| src.float(clamped(at / w, dy, h) * w + clamped(at % w, dx, w));
            [(near(-1, 0) + near(1, 0) + near(0, -1) + near(0, 1)) / 4.0]
        }),
    }
}

pub(super) fn stencil_3d(bench: &Bench) -> Kernel {
    let side: usize = bench.size(256, 41);
    let (n, src) = (side.pow(3), Data::fractions(1));
    Kernel {
        source: source!("stencil_3d"),
        resources: vec![
            Resource::buffer("src", F32, n, &src),
            Resource::buffer("dst", F32, n, &Data::zeros()),
        ],
        params: vec![("size", side as f64), ("rate", 0.125)],
        call: Call::Dispatch([side.div_ceil(4); 3]),
        oracle: floats(n, SAMPLE, move |at| {
            let mut flow = 0.0;
            for stride in [1, side, side * side] {
                let along = at / stride % side;
                for offset in [-1, 1] {
                    let near = at - along * stride + clamped(along, offset, side) * stride;
                    flow += src.float(near) - src.float(at);
                }
            }
            [src.float(at) + 0.125 * flow]
        }),
    }
}

pub(super) fn life(bench: &Bench) -> Kernel {
    let size @ [w, h] = grid_size(bench);
    let cells = Data::random(1).map(|word| word & 1);
    Kernel {
        source: source!("life"),
        resources: vec![
            Resource::buffer("cells", U32, w * h, &cells),
            Resource::buffer("next", U32, w * h, &Data::zeros()),
        ],
        params: grid_params(size),
        call: dispatch_2d(size),
        oracle: Box::new(move |found| {
            for at in sample(w * h, SAMPLE).chain(0..w) {
                let cell = |k: usize| {
                    cells.word((at / w + h + k / 3 - 1) % h * w + (at + w + k % 3 - 1) % w)
                };
                let expected = match (0..9).map(cell).sum::<u32>() {
                    3 => 1,
                    4 => cells.word(at),
                    _ => 0,
                };
                ensure!(found[at] == expected, "cell {at} is not {expected}");
            }
            Ok(())
        }),
    }
}
