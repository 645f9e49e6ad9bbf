//! GPU time of reduce, scan, compact and sort over random `u32`, on both paths and beside CUB.

use std::cell::RefCell;
use std::time::Duration;

use anyhow::{Result, ensure};
use compute::abi::{AlgorithmPath, Algorithms, Keep, Op, Scan, Sort};
use compute::gpu::{CopyRange, Profiling};
use compute::{Buffer, BufferOptions};

use super::plain_kernels::raise_clocks;
use crate::Bench;
use crate::host::Host;
use crate::report::Row;
use crate::timing::medians;

const SIZES: [u32; 3] = [20, 25, 27];
const SIZES_ON_A_CPU: [u32; 1] = [16];

/// The size at which the targets beside CUB hold, and that at which the portable path's does.
const TARGET_SIZE: u32 = 27;
const PORTABLE_SIZE: u32 = 25;

/// Each with the most that it may take of CUB's time.
const CASES: [(&str, f64); 5] = [
    ("reduce", 1.1),
    ("scan", 1.2),
    ("compact", 1.3),
    ("sort_keys", 1.5),
    ("sort_pairs", 1.5),
];

pub(super) fn measure(bench: &Bench) -> Result<Vec<Row>> {
    if !bench.can_time_the_gpu() {
        return Ok(Vec::new());
    }
    let sizes = if bench.is_on_a_cpu() {
        &SIZES_ON_A_CPU[..]
    } else {
        &SIZES
    };
    let most = bench.device.limits().max_storage_buffer_binding_size;
    let mut rows = Vec::new();
    for &size in sizes.iter().filter(|&&size| 4 << size <= most) {
        let rig = Rig::new(bench, 1 << size)?;
        for (case, target) in CASES {
            rig.compile(case)?;
            raise_clocks(bench)?;
            let [tuned, portable] = medians(
                bench.rounds,
                [&mut || rig.time(case, 0), &mut || rig.time(case, 1)],
            )?;
            rig.check(case)?;
            let name = format!("{case}, 2^{size}");
            let mut rows_here = [
                Row::new(&name, tuned, "us"),
                Row::new(format!("{name}, portable"), portable, "us").beside("tuned", tuned),
            ];
            if let Some(cub) = bench.peers.micros_at("cub", case, Some(1 << size)) {
                let row = Row::new(name, tuned, "us").beside("CUB", cub);
                rows_here[0] = if size == TARGET_SIZE {
                    row.at_most(target)
                } else {
                    row
                };
            }
            let [tuned, portable] = rows_here;
            rows.extend([
                tuned,
                if size == PORTABLE_SIZE {
                    portable.at_most(3.0)
                } else {
                    portable
                },
            ]);
        }
        rows.push(
            Row::new(
                format!("scratch, 2^{size}"),
                rig.scratch_share()?,
                "of the input",
            )
            .at_most(1.1),
        );
    }
    Ok(rows)
}

struct Rig<'a> {
    host: RefCell<Host<'a>>,
    /// The tuned one and the portable one.
    paths: [Algorithms; 2],
    keys: Vec<u32>,
    input: Buffer,
    /// Counts up from 0.
    indices: Buffer,
    out: Buffer,
    values: Buffer,
}

impl<'a> Rig<'a> {
    fn new(bench: &'a Bench, len: usize) -> Result<Self> {
        let mut host = Host::new(bench, "bump", 0)?;
        let client = host.runtime.client().clone();
        client.set_profiling(Profiling::EveryFrame);
        let mut keys = vec![0; len];
        fastrand::Rng::with_seed(1).fill(bytemuck::cast_slice_mut(&mut keys));
        let buffer = |name| {
            host.shader
                .create_buffer(name, BufferOptions::new("u32", len as u64).readback())
        };
        let [input, indices, out, values] = [
            buffer("input")?,
            buffer("indices")?,
            buffer("out")?,
            buffer("values")?,
        ];
        input.write_u32(&keys, 0)?;
        indices.write_u32(&Vec::from_iter(0..len as u32), 0)?;
        host.drain()?;
        Ok(Self {
            host: RefCell::new(host),
            paths: [AlgorithmPath::Tuned, AlgorithmPath::Portable]
                .map(|path| Algorithms::new(&client, path)),
            keys,
            input,
            indices,
            out,
            values,
        })
    }

    fn compile(&self, case: &str) -> Result<()> {
        (0..self.paths.len()).try_for_each(|path| self.time(case, path).map(drop))
    }

    /// One call in a frame of its own, with every step of it.
    fn time(&self, case: &str, path: usize) -> Result<Duration> {
        let (algorithms, out, mut host) =
            (&self.paths[path], Some(&self.out), self.host.borrow_mut());
        match case {
            "reduce" => _ = algorithms.reduce(&self.input, Op::Add, out)?,
            "scan" => _ = algorithms.scan(&self.input, Scan::default().out(out))?,
            "compact" => _ = algorithms.compact(&self.input, Keep::Where("(v & 1u) == 1u"), out)?,
            _ => {
                self.out.end_count();
                self.out.copy_from(&self.input, CopyRange::default())?;
                self.values.copy_from(&self.indices, CopyRange::default())?;
                host.drain()?;
                let values = (case == "sort_pairs").then_some(&self.values);
                algorithms.sort(&self.out, Sort::default().values(values))?;
            }
        }
        host.drain()?;
        let timings = host.runtime.client().gpu_frame();
        Ok(Duration::from_secs_f64(
            timings.iter().map(|timing| timing.ms / 1e3).sum(),
        ))
    }

    fn check(&self, case: &str) -> Result<()> {
        for path in 0..self.paths.len() {
            self.out.clear()?;
            self.time(case, path)?;
            let mut host = self.host.borrow_mut();
            let (keys, found) = (self.keys.iter().copied(), host.read::<u32>(&self.out)?);
            let is_right = match case {
                "reduce" => found[0] == keys.fold(0, u32::wrapping_add),
                "scan" => keys
                    .scan(0u32, |sum, key| {
                        *sum = sum.wrapping_add(key);
                        Some(*sum)
                    })
                    .eq(found),
                "compact" => {
                    let count = self
                        .out
                        .live_count()
                        .map(|count| host.read::<u32>(&count))
                        .transpose()?;
                    count.is_some_and(|count| {
                        keys.filter(|key| key & 1 == 1)
                            .eq(found.into_iter().take(count[0] as usize))
                    })
                }
                "sort_keys" => found.is_sorted() && fingerprint(&found) == fingerprint(&self.keys),
                _ => {
                    let values = host.read::<u32>(&self.values)?;
                    let pairs = || found.iter().zip(&values);
                    pairs().is_sorted_by(|a, b| a < b)
                        && pairs().all(|(key, &at)| self.keys.get(at as usize) == Some(key))
                }
            };
            ensure!(
                is_right,
                "{case} is wrong on the path {:?}",
                self.paths[path].path()
            );
        }
        Ok(())
    }

    /// What a sort of keys adds to the inventory, for each byte of them.
    fn scratch_share(&self) -> Result<f64> {
        let mut host = self.host.borrow_mut();
        let before = host.runtime.client().inventory().totals().bytes;
        // Its scratch goes when it does.
        let fresh = Algorithms::new(host.runtime.client(), AlgorithmPath::Tuned);
        fresh.sort(&self.out, Sort::default())?;
        host.drain()?;
        Ok(
            (host.runtime.client().inventory().totals().bytes - before) as f64
                / self.out.bytes() as f64,
        )
    }
}

/// The same for any order of the same keys.
fn fingerprint(keys: &[u32]) -> u64 {
    let mixed = |&key: &u32| {
        u64::from(key)
            .wrapping_mul(0x9e37_79b9_7f4a_7c15)
            .rotate_left(29)
            .wrapping_mul(u64::from(key) | 1)
    };
    keys.iter().map(mixed).fold(0, u64::wrapping_add)
}
