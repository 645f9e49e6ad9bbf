//! GPU time of the algorithms over random `u32`, on both paths and beside CUB.

use std::cell::RefCell;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use compute::abi::{AlgorithmPath, Algorithms, Histogram, Keep, Op, Scan, Sort};
use compute::gpu::{CopyRange, Profiling};
use compute::{Buffer, BufferOptions};

use super::plain_kernels::{fingerprint, raise_clocks};
use crate::bench::Bench;
use crate::host::Host;
use crate::report::Row;

/// The numbers of elements, as powers of two.
const SIZES: &[u32] = &[10, 12, 14, 17, 20, 25, 27];
const SIZES_ON_A_CPU: &[u32] = &[12, 18];

/// The size at which the targets of [`CASES`] hold.
const TARGET_SIZE: u32 = 27;
/// The largest of the sizes that a game has, at each of which a sort has a target.
const GAME_SIZE: u32 = 20;
const GAME_SORT_TARGET: f64 = 1.5;
/// Calls of such a size are timed back to back, as CUB's are, so that a frame's own cost is left out.
const CALLS_A_FRAME: usize = 32;
/// The size at which the portable path's target holds.
const PORTABLE_SIZE: u32 = 25;

/// The algorithms, each with the most that it may take of CUB's time.
const CASES: [(&str, f64); 5] = [
    ("reduce", 1.1),
    ("scan", 1.1),
    ("compact", 1.1),
    ("sort_keys", 1.15),
    ("sort_pairs", 1.15),
];

/// Histograms of all `u32`: with many copies of each bin in workgroup memory, with one, and with none.
const BINS: [u32; 4] = [4, 256, 4096, 1 << 20];

pub(super) fn measure(bench: &Bench) -> Result<Vec<Row>> {
    if !bench.can_time_the_gpu() {
        return Ok(Vec::new());
    }
    let mut rows = Vec::new();
    for &size in bench.size(SIZES, SIZES_ON_A_CPU) {
        if !bench.can_bind(size) {
            continue;
        }
        let rig = Rig::new(bench, 1 << size)?;
        for (case, _) in CASES {
            rig.compile(case)?;
        }
        for (index, (case, target)) in CASES.into_iter().enumerate() {
            // A small case is checked too quickly for the clocks to fall.
            if index == 0 || size >= GAME_SIZE {
                raise_clocks(bench)?;
            }
            let [tuned, portable] =
                bench.medians([&mut || rig.time(case, 0), &mut || rig.time(case, 1)])?;
            rig.check(case)?;
            let name = format!("{case}, 2^{size}");
            let row = Row::new(&name, tuned, "us");
            rows.push(match bench.peers.micros_at("cub", case, Some(1 << size)) {
                Some(cub) if size <= GAME_SIZE && case.starts_with("sort") => {
                    row.beside("CUB", cub).at_most(GAME_SORT_TARGET)
                }
                Some(cub) => row
                    .beside("CUB", cub)
                    .at_most_if(size == TARGET_SIZE, target),
                None => row,
            });
            let row = Row::new(format!("{name}, portable"), portable, "us").beside("tuned", tuned);
            rows.push(row.at_most_if(size == PORTABLE_SIZE, 3.0));
        }
        let share = rig.scratch_share()?;
        rows.push(Row::new(format!("scratch, 2^{size}"), share, "of the input").at_most(1.1));
        if size < bench.size(GAME_SIZE, SIZES_ON_A_CPU[1]) {
            continue;
        }
        for bins in BINS {
            rig.time_histogram(bins)?;
            raise_clocks(bench)?;
            let [reduce, histogram] = bench
                .medians([&mut || rig.time("reduce", 0), &mut || {
                    rig.time_histogram(bins)
                }])?;
            rig.check_histogram(bins)?;
            let row = Row::new(format!("histogram, {bins} bins, 2^{size}"), histogram, "us");
            rows.push(row.beside("reduce", reduce));
        }
    }
    rows.extend(super::struct_algorithms::measure(bench)?);
    Ok(rows)
}

struct Rig<'a> {
    host: RefCell<Host<'a>>,
    /// The algorithms on the tuned path and on the portable one.
    paths: [Algorithms; 2],
    keys: Vec<u32>,
    input: Buffer,
    /// The numbers from 0 up.
    indices: Buffer,
    out: Buffer,
    values: Buffer,
    /// Keys and values for the further calls of a frame, since a sort works in place.
    spares: Vec<[Buffer; 2]>,
    /// Room for the largest histogram.
    counts: Buffer,
}

impl<'a> Rig<'a> {
    fn new(bench: &'a Bench, len: usize) -> Result<Self> {
        let mut host = Host::new(bench, "bump", 0)?;
        let client = host.runtime.client().clone();
        client.set_profiling(Profiling::EveryFrame);
        let mut keys = vec![0; len];
        fastrand::Rng::with_seed(1).fill(bytemuck::cast_slice_mut(&mut keys));
        let options = || BufferOptions::new("u32", len as u64).readback();
        let buffer = |name| host.shader.create_buffer(name, options());
        let (input, indices) = (buffer("input")?, buffer("indices")?);
        let (out, values) = (buffer("out")?, buffer("values")?);
        let spare = |_| Ok([buffer("spare keys")?, buffer("spare values")?]);
        let calls = if len <= 1 << GAME_SIZE {
            bench.size(CALLS_A_FRAME, 2)
        } else {
            1
        };
        let spares = (1..calls).map(spare).collect::<Result<_>>()?;
        let options = BufferOptions::new("u32", BINS[3].into()).readback();
        let counts = host.shader.create_buffer("counts", options)?;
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
            spares,
            counts,
        })
    }

    fn compile(&self, case: &str) -> Result<()> {
        (0..self.paths.len()).try_for_each(|path| self.time(case, path).map(drop))
    }

    /// The GPU time of all the steps of one call.
    fn time(&self, case: &str, path: usize) -> Result<Duration> {
        let (algorithms, out) = (&self.paths[path], Some(&self.out));
        let mut host = self.host.borrow_mut();
        let spares = self.spares.iter().map(<[Buffer; 2]>::each_ref);
        let calls = Vec::from_iter(spares.chain([[&self.out, &self.values]]));
        for [keys, values] in calls.iter().filter(|_| case.starts_with("sort")) {
            keys.end_count();
            keys.copy_from(&self.input, CopyRange::default())?;
            values.copy_from(&self.indices, CopyRange::default())?;
        }
        host.drain()?;
        for &[keys, values] in &calls {
            match case {
                "reduce" => _ = algorithms.reduce(&self.input, Op::Add, out)?,
                "scan" => _ = algorithms.scan(&self.input, Scan::default().out(out))?,
                "compact" => {
                    _ = algorithms.compact(&self.input, Keep::Where("(v & 1u) == 1u"), out)?
                }
                _ => algorithms.sort(
                    keys,
                    Sort::default().values((case == "sort_pairs").then_some(values)),
                )?,
            }
        }
        host.drain()?;
        Ok(host.gpu_frame_time("") / calls.len() as u32)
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
                    let counter = self.out.live_count().context("the output has no count")?;
                    let count = host.read::<u32>(&counter)?[0] as usize;
                    let odd = keys.filter(|key| key & 1 == 1);
                    odd.eq(found.into_iter().take(count))
                }
                "sort_keys" => {
                    found.is_sorted() && fingerprint(found.iter()) == fingerprint(self.keys.iter())
                }
                _ => {
                    let values = host.read::<u32>(&self.values)?;
                    let pairs = || found.iter().zip(&values);
                    pairs().is_sorted_by(|a, b| a < b)
                        && pairs().all(|(key, &at)| self.keys.get(at as usize) == Some(key))
                }
            };
            let path = self.paths[path].path();
            ensure!(is_right, "{case} is wrong on the path {path:?}");
        }
        Ok(())
    }

    fn time_histogram(&self, bins: u32) -> Result<Duration> {
        let mut host = self.host.borrow_mut();
        let options = Histogram::new(bins, [0.0, 2f64.powi(32)]).out(&self.counts);
        self.paths[0].histogram(&self.input, options)?;
        host.drain()?;
        Ok(host.gpu_frame_time(""))
    }

    /// Checks the latest histogram.
    fn check_histogram(&self, bins: u32) -> Result<()> {
        let mut expected = vec![0; bins as usize];
        for &key in &self.keys {
            expected[((u64::from(key) * u64::from(bins)) >> 32) as usize] += 1;
        }
        let found = self.host.borrow_mut().read::<u32>(&self.counts)?;
        ensure!(
            found.starts_with(&expected),
            "the histogram of {bins} bins is wrong"
        );
        Ok(())
    }

    /// The bytes that a sort adds to the inventory, for each byte of keys.
    fn scratch_share(&self) -> Result<f64> {
        let mut host = self.host.borrow_mut();
        let before = host.runtime.client().inventory().totals().bytes;
        // Its scratch goes when it does.
        let fresh = Algorithms::new(host.runtime.client(), AlgorithmPath::Tuned);
        fresh.sort(&self.out, Sort::default())?;
        host.drain()?;
        let added = host.runtime.client().inventory().totals().bytes - before;
        Ok(added as f64 / self.out.bytes() as f64)
    }
}
