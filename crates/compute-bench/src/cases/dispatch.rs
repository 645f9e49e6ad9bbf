//! CPU time from call to submit, for a frame of many small dispatches.

use anyhow::{Result, ensure};
use compute::gpu::Profiling;

use crate::bench::Bench;
use crate::by_hand::ByHand;
use crate::host::Host;
use crate::report::Row;

const DISPATCHES: usize = 10_000;
const BUFFERS: usize = 100;

pub(super) fn measure(bench: &Bench) -> Result<Vec<Row>> {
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

    let row = |case: &str, micros| Row::new(format!("dispatch from {case}"), micros, "us");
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
        if let Some(cupy) = bench.peers.micros("cupy", "dispatch") {
            rows.push(row(case, micros).beside("CuPy", cupy).at_most(0.5));
        }
    }
    let made = made_by_steady_frames(bench, &mut params)? as f64;
    rows.push(Row::new("made by 20 steady frames", made, "objects").at_most(0.0));
    Ok(rows)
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
        let sandbox = host.script(
            include_str!("../scripts/dispatch.luau"),
            &[mode.into(), DISPATCHES.to_string()],
        )?;
        Ok(Self { host, sandbox })
    }

    fn frame(&mut self) -> Result<()> {
        self.sandbox.step()?;
        self.host.submit();
        Ok(())
    }
}
