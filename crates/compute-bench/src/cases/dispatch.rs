//! A frame of many small dispatches: the CPU's time to the submit, and the time until the GPU is done.

use std::cell::Cell;
use std::rc::Rc;

use anyhow::{Result, ensure};
use compute::gpu::{Headless, Profiling};
use compute::luau::Runner;
use compute::luau::sandbox::Options;
use compute::{Buffer, BufferOptions, HeadlessRuntime};

use crate::bench::{Bench, timed};
use crate::by_hand::ByHand;
use crate::host::{BUFFER_BYTES, Host, no_modules, store};
use crate::report::Row;

const DISPATCHES: usize = 10_000;
const BUFFERS: usize = 100;
const SCRIPT: &str = include_str!("../scripts/dispatch.luau");

pub(super) fn measure(bench: &Bench) -> Result<Vec<Row>> {
    let mut rows = to_the_submit(bench)?;
    rows.extend(until_done(bench)?);
    Ok(rows)
}

/// As an engine that owns the submit sees it, beside hand-written wgpu.
fn to_the_submit(bench: &Bench) -> Result<Vec<Row>> {
    let by_hand = ByHand::new(bench, BUFFERS);
    let mut rust = Host::new(bench, "bump", BUFFERS)?;
    rust.runtime.client().set_profiling(Profiling::EveryFrame);
    let mut untimed = Host::new(bench, "bump", BUFFERS)?;
    untimed.runtime.client().set_profiling(Profiling::Off);
    let mut plain = Scripted::new(bench, "bump", "plain")?;
    let mut params = Scripted::new(bench, "bump_by", "params")?;

    let frames = bench.medians([
        &mut || {
            bench.time_frame(|| {
                bench.queue.submit([by_hand.record(DISPATCHES).finish()]);
                Ok(())
            })
        },
        &mut || bench.time_frame(|| rust.dispatch_frame(DISPATCHES, BUFFERS)),
        &mut || bench.time_frame(|| untimed.dispatch_frame(DISPATCHES, BUFFERS)),
        &mut || bench.time_frame(|| plain.frame()),
        &mut || bench.time_frame(|| params.frame()),
    ])?;
    let [baseline, from_rust, unprofiled, from_luau, with_params] =
        frames.map(|frame| frame / DISPATCHES as f64);

    let expected = bench.runs() * DISPATCHES / BUFFERS;
    ensure!(
        by_hand.dispatch_and_read(0)? == [expected as f32; 64],
        "the baseline computed a wrong result"
    );
    for host in [&mut rust, &mut untimed, &mut plain.host, &mut params.host] {
        host.check(BUFFERS, expected)?;
    }

    let row =
        |case: &str, micros| Row::new(format!("dispatch from {case}, to the submit"), micros, "us");
    let beside_by_hand = |case, micros| row(case, micros).beside("by hand", baseline);
    let mut rows = vec![beside_by_hand("Rust", from_rust).at_most(1.25)];
    if let [timing] = &rust.runtime.client().gpu_frame()[..] {
        let is_whole = timing.dispatches == DISPATCHES as u64;
        ensure!(is_whole, "the profiler counted {timing:?}");
        let profiled = row("Rust", from_rust).beside("with profiling off", unprofiled);
        rows.push(profiled.at_most(1.1));
    }
    for (case, micros) in [("Luau", from_luau), ("Luau, with params", with_params)] {
        rows.push(beside_by_hand(case, micros).at_most(2.0));
    }
    let made = made_by_steady_frames(bench, &mut params)? as f64;
    rows.push(Row::new("made by 20 steady frames", made, "objects").at_most(0.0));
    Ok(rows)
}

/// As a script under `compute run` sees it, beside CuPy, whose time also ends when the GPU is done.
fn until_done(bench: &Bench) -> Result<Vec<Row>> {
    let mut plain = Waiting::new(bench, "bump", "plain")?;
    let mut params = Waiting::new(bench, "bump_by", "params")?;
    let mut plain_round = || timed(|| plain.round());
    let rounds = bench.medians([&mut plain_round, &mut || timed(|| params.round())])?;
    for script in [&mut plain, &mut params] {
        script.check(bench.runs() * DISPATCHES / BUFFERS)?;
    }
    let row = |(case, round): (&str, f64)| {
        let case = format!("dispatch from {case}, until the GPU is done");
        let row = Row::new(case, round / DISPATCHES as f64, "us");
        match bench.peers.micros("cupy", "dispatch") {
            Some(cupy) => row.beside("CuPy", cupy).at_most(0.5),
            None => row,
        }
    };
    let cases = ["Luau", "Luau, with params"].into_iter();
    Ok(cases.zip(rounds).map(row).collect())
}

/// GPU buffers and bind groups, over frames that also write and read.
fn made_by_steady_frames(bench: &Bench, scripted: &mut Scripted<'_>) -> Result<u64> {
    let mut frames = |count| -> Result<u64> {
        for _ in 0..count {
            scripted.host.buffers[0].write(&[0.0; 64], 0)?;
            scripted.host.buffers[1].read()?;
            bench.time_frame(|| scripted.frame())?;
        }
        let stats = scripted.host.renderer.stats();
        Ok(stats.buffers_created + stats.bind_groups_created)
    };
    let warm = frames(2)?;
    Ok(frames(20)? - warm)
}

struct Scripted<'a> {
    host: Host<'a>,
    sandbox: compute::luau::sandbox::Sandbox,
}

impl<'a> Scripted<'a> {
    fn new(bench: &'a Bench, shader: &str, mode: &str) -> Result<Self> {
        let host = Host::new(bench, shader, BUFFERS)?;
        let sandbox = host.script(SCRIPT, &[mode.into(), DISPATCHES.to_string()])?;
        Ok(Self { host, sandbox })
    }

    fn frame(&mut self) -> Result<()> {
        self.sandbox.step()?;
        self.host.submit();
        Ok(())
    }
}

/// A script that waits for its dispatches, with the same frames as `compute run` has.
struct Waiting {
    runner: Runner,
    buffers: Vec<Buffer>,
    has_printed: Rc<Cell<bool>>,
}

impl Waiting {
    fn new(bench: &Bench, shader: &str, mode: &str) -> Result<Self> {
        let gpu = Headless::new(&bench.device, &bench.queue, Default::default());
        let host = HeadlessRuntime::new(gpu, store(), Default::default());
        let shader = host.runtime().resolve(shader)?;
        let options = || BufferOptions::bytes(BUFFER_BYTES).readback();
        let create = |index| shader.create_buffer(&format!("b{index}"), options());
        let buffers = (0..BUFFERS).map(create).collect::<Result<_, _>>()?;
        let has_printed = Rc::new(Cell::new(false));
        let flag = has_printed.clone();
        let options = Options::default().print(move |_| flag.set(true));
        let mut runner = Runner::new(host, no_modules(), options)?;
        let args = [mode.into(), DISPATCHES.to_string(), "wait".into()];
        runner.start("bench.luau", SCRIPT, &args)?;
        Ok(Self {
            runner,
            buffers,
            has_printed,
        })
    }

    /// Runs from before the script's first call until it has the last dispatch's result.
    fn round(&mut self) -> Result<()> {
        while !self.has_printed.take() {
            self.runner.frame()?;
        }
        Ok(())
    }

    fn check(&mut self, expected: usize) -> Result<()> {
        for buffer in &self.buffers {
            let values: Vec<f32> = self.runner.host_mut().wait(&buffer.read()?)?.to_vec();
            let is_right = values == [expected as f32; 64];
            ensure!(is_right, "expected {expected}, and read {values:?}");
        }
        Ok(())
    }
}
