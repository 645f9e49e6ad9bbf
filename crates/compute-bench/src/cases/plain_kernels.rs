//! Kernels written as the reference teaches, beside CUB and beside themselves with tuning off.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use compute::abi::{CountRead, RunArgs, Variant};
use compute::gpu::{KernelTuning, Limits, Profiling};
use compute::{Buffer, BufferOptions, Builder, MemoryStore};

use crate::bench::Bench;
use crate::host::{Host, add_shader};
use crate::report::Row;

/// The numbers of elements, as powers of two. The first is below the threshold of tuning.
const SIZES: &[u32] = &[12, 17, 20, 25, 27];
const SIZES_ON_A_CPU: &[u32] = &[12, 17];
const TARGET_SIZE: u32 = 27;

/// A GPU's clocks drop while the CPU prepares a case, and take this much work to rise again.
const WARM_UP: Duration = Duration::from_millis(600);

/// A name, its `bindings.yaml` and its body.
type Source = (&'static str, &'static str, &'static str);

const DOUBLE: Source = (
    "double",
    "bindings: [{ name: data }]",
    include_str!("../shaders/plain/double.wgsl"),
);

const KEEP_ODD: Source = (
    "keep_odd",
    "determinism: float_order
bindings:
  - { name: src, access: read, element: u32 }
  - { name: kept, element: u32, capacity: len(src), append: true }",
    include_str!("../shaders/plain/keep_odd.wgsl"),
);

/// One kernel on a host of its own.
struct Side<'a> {
    host: Host<'a>,
    name: &'static str,
    variant: Variant,
    args: RunArgs,
}

impl<'a> Side<'a> {
    fn new(bench: &'a Bench, source: Source, tuning: KernelTuning, n: usize) -> Result<Self> {
        let (name, bindings, body) = source;
        let store = MemoryStore::new();
        add_shader(&store, name, bindings, body);
        let mut limits = Limits::default();
        limits.kernel_tuning = tuning;
        let builder = Builder::new().store(Arc::new(store)).gpu_limits(limits);
        let mut host = Host::built_by(bench, builder, name, 0)?;
        host.runtime.client().set_profiling(Profiling::EveryFrame);
        let variant = host.shader.kernel()?.variant([])?;
        host.drain()?;
        Ok(Self {
            host,
            name,
            variant,
            args: RunArgs::new(n as u64),
        })
    }

    fn buffer(&mut self, element: &str, words: &[u32]) -> Result<Buffer> {
        let options = BufferOptions::new(element, words.len() as u64).readback();
        let buffer = self.host.shader.create_buffer("data", options)?;
        buffer.write_bytes(bytemuck::cast_slice(words), 0)?;
        self.host.drain()?;
        Ok(buffer)
    }

    fn time(&mut self) -> Result<Duration> {
        self.variant.run(&self.args)?;
        self.host.gpu_time(self.name, 1)
    }
}

pub(super) fn measure(bench: &Bench) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    if !bench.can_time_the_gpu() {
        return Ok(rows);
    }
    for &size in bench.size(SIZES, SIZES_ON_A_CPU) {
        if !bench.can_bind(size) {
            continue;
        }
        let mut random = fastrand::Rng::with_seed(size.into());
        let words: Vec<_> = (0..1 << size).map(|_| random.u32(..)).collect();
        for (case, [tuned, plain], peer, target) in [
            ("map", map(bench, &words)?, "copy", 1.33),
            ("append half", append(bench, &words)?, "compact", 2.0),
        ] {
            let row = || Row::new(format!("{case}, 2^{size}"), tuned, "us");
            rows.push(row().beside("tuning off", plain));
            if let Some(micros) = bench.peers.micros_at("cub", peer, Some(1 << size)) {
                let row = row().beside(format!("CUB {peer}"), micros);
                rows.push(row.at_most_if(size == TARGET_SIZE, target));
            }
        }
    }
    Ok(rows)
}

/// The times with tuning and without. `bind` gives a side its buffers, and `check` gets back the
/// one that it returns.
fn compare(
    bench: &Bench,
    source: Source,
    n: usize,
    bind: impl Fn(&mut Side<'_>) -> Result<Buffer>,
    check: impl Fn(&mut Host<'_>, &Buffer) -> Result<()>,
) -> Result<[f64; 2]> {
    let mut tuned = Side::new(bench, source, KernelTuning::Automatic, n)?;
    let mut plain = Side::new(bench, source, KernelTuning::Off, n)?;
    let results = [bind(&mut tuned)?, bind(&mut plain)?];
    raise_clocks(bench)?;
    let micros = bench.medians([&mut || tuned.time(), &mut || plain.time()])?;
    check(&mut tuned.host, &results[0])?;
    check(&mut plain.host, &results[1])?;
    Ok(micros)
}

/// Keeps the GPU busy for a while. One that has been idle runs at half its speed or less.
pub(super) fn raise_clocks(bench: &Bench) -> Result<()> {
    if bench.is_on_a_cpu() {
        return Ok(());
    }
    let zeros = vec![0; 1 << 24];
    let mut side = Side::new(bench, DOUBLE, KernelTuning::Off, zeros.len())?;
    let data = side.buffer("f32", &zeros)?;
    side.args.input("data", &data);
    let start = Instant::now();
    while start.elapsed() < WARM_UP {
        for _ in 0..32 {
            side.variant.run(&side.args)?;
        }
        side.host.drain()?;
    }
    Ok(())
}

fn map(bench: &Bench, words: &[u32]) -> Result<[f64; 2]> {
    // Random fractions of the least exponent, which can be doubled 253 times.
    let start: Vec<_> = words.iter().map(|word| 1 << 23 | word >> 9).collect();
    let doubled = |bits: u32| {
        let exponent = 1 + bench.runs() as u32;
        match exponent {
            ..255 => exponent << 23 | bits & 0x7f_ffff,
            _ => f32::INFINITY.to_bits(),
        }
    };
    let bind = |side: &mut Side<'_>| {
        let data = side.buffer("f32", &start)?;
        side.args.input("data", &data);
        Ok(data)
    };
    compare(bench, DOUBLE, words.len(), bind, |host, data| {
        let (found, expected) = (host.read::<u32>(data)?, start.iter().copied().map(doubled));
        ensure!(found.into_iter().eq(expected), "the map's result is wrong");
        Ok(())
    })
}

fn append(bench: &Bench, words: &[u32]) -> Result<[f64; 2]> {
    let expected = fingerprint(words.iter().filter(|&word| word & 1 == 1));
    let bind = |side: &mut Side<'_>| {
        let src = side.buffer("u32", words)?;
        let first = side.variant.run(side.args.input("src", &src))?;
        let kept = first.output("kept").context("the run has no `kept`")?;
        side.args.output("kept", kept);
        side.host.drain()?;
        Ok(kept.clone())
    };
    compare(bench, KEEP_ODD, words.len(), bind, |host, kept| {
        let mut count = CountRead::start(kept)?;
        let found = host.read::<u32>(kept)?;
        let (stored, _) = count.poll()?.context("a count never arrived")?;
        let found = fingerprint(found[..stored as usize].iter());
        ensure!(found == expected, "other elements were appended");
        Ok(())
    })
}

/// The count of `words` and the sum of their hashes, which are the same in any order.
pub(super) fn fingerprint<'a>(words: impl Iterator<Item = &'a u32>) -> (u64, u64) {
    words.fold((0, 0), |(count, sum), &word| {
        let hash = fastrand::Rng::with_seed(word.into()).u64(..);
        (count + 1, sum.wrapping_add(hash))
    })
}
