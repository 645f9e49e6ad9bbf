//! The simplest kernels under every kind of call, beside CUB and beside themselves with tuning off.

use anyhow::{Result, ensure};
use compute::gpu::KernelTuning;

use crate::bench::Bench;
pub(super) use crate::kernel::fingerprint;
use crate::kernel::{Call, Data, F32, Kernel, Resource, Side, Source, U32};
use crate::report::Row;

/// The numbers of elements, as powers of two.
const SIZES: &[u32] = &[20, 27];
const SIZES_ON_A_CPU: &[u32] = &[17];
const TARGET_SIZE: u32 = 27;

/// The workgroups in a row of a dispatch, which may have at most 65,535 along an axis.
const GRID_WIDTH: usize = 1024;

const INVERT: Source = Source {
    name: "invert",
    bindings: "bindings: [{ name: data }]",
    wgsl: include_str!("../shaders/plain/invert.wgsl"),
};

const INVERT_GRID: Source = Source {
    wgsl: include_str!("../shaders/plain/invert_grid.wgsl"),
    ..INVERT
};

const KEEP_ODD: Source = Source {
    name: "keep_odd",
    bindings: "determinism: float_order
bindings:
  - { name: src, access: read, element: u32 }
  - { name: kept, element: u32, capacity: len(src), append: true }",
    wgsl: include_str!("../shaders/plain/keep_odd.wgsl"),
};

pub(super) fn measure(bench: &Bench) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for &size in bench.size(SIZES, SIZES_ON_A_CPU) {
        if !bench.can_bind(size) {
            continue;
        }
        let mut compare = |name: &str, kernel: &dyn Fn() -> Kernel, peer, target| -> Result<()> {
            let case = format!("{name}, 2^{size}");
            if !case.contains(&bench.only_cases) {
                return Ok(());
            }
            let comparison = kernel().compare(bench)?;
            rows.extend(comparison.rows(&case));
            if let Some(micros) = bench.peers.micros_at("cub", peer, Some(1 << size)) {
                let row = Row::new(case, comparison.tuned, "us");
                let row = row.beside(format!("CUB {peer}"), micros);
                rows.push(row.at_most_if(size == TARGET_SIZE, target));
            }
            Ok(())
        };
        let n = 1 << size;
        let grid = [GRID_WIDTH, n / 64 / GRID_WIDTH, 1];
        for (name, source, call) in [
            ("map by run", INVERT, Call::Run(n)),
            ("map by launch", INVERT, Call::Launch([n, 1, 1])),
            ("map by dispatch", INVERT_GRID, Call::Dispatch(grid)),
            (
                "map by indirect dispatch",
                INVERT_GRID,
                Call::Indirect(grid),
            ),
        ] {
            compare(name, &|| map(source, n, call), "copy", 1.1)?;
        }
        compare("append half", &|| append(n), "compact", 1.15)?;
    }
    Ok(rows)
}

/// Keeps the GPU busy for a while. One that has been idle runs at half its speed or less.
pub(super) fn raise_clocks(bench: &Bench) -> Result<()> {
    if bench.is_on_a_cpu() {
        return Ok(());
    }
    let kernel = map(INVERT, 1 << 24, Call::Run(1 << 24));
    Side::new(bench, &kernel, KernelTuning::Off)?.raise_clocks(32)
}

fn map(source: Source, n: usize, call: Call) -> Kernel {
    let data = Data::fractions(1);
    let expected = data.map(|word| (1.0 - f32::from_bits(word)).to_bits());
    Kernel {
        source,
        resources: vec![Resource::buffer("data", F32, n, &data)],
        params: Vec::new(),
        call,
        oracle: Box::new(move |found| {
            let is_right = found.len() == n && expected.starts_with(found);
            ensure!(is_right, "an element is not inverted");
            Ok(())
        }),
    }
}

fn append(n: usize) -> Kernel {
    let src = Data::random(1);
    let mut expected = (0, 0);
    for (at, times) in src.repeats(n).filter(|&(at, _)| src.word(at) & 1 == 1) {
        let (_, hash) = fingerprint([src.word(at)].iter());
        expected.0 += times as u64;
        expected.1 += times as u64 * hash;
    }
    Kernel {
        source: KEEP_ODD,
        resources: vec![
            Resource::buffer("src", U32, n, &src),
            Resource::buffer("kept", U32, n, &Data::zeros()),
        ],
        params: Vec::new(),
        call: Call::Launch([n, 1, 1]),
        oracle: Box::new(move |found| {
            let is_right = fingerprint(found.iter()) == expected;
            ensure!(is_right, "other elements were appended");
            Ok(())
        }),
    }
}
