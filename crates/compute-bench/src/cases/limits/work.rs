//! What a script can pile up: records, calls, variants, messages and its own memory.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use compute::{BufferOptions, Builder, Dispatch, MemoryStore};

use super::Case;
use crate::bench::{Bench, timed};
use crate::host::{Host, add_shader, store};

pub(super) const CASES: &[Case] = &[
    ("{} status records", 100, status_records),
    (
        "{} status records, most of them evicted",
        2_000,
        status_records,
    ),
    ("{} queued calls", 5_000, |bench, calls| {
        dispatches(bench, calls, false)
    }),
    ("{} held calls", 5_000, |bench, calls| {
        dispatches(bench, calls, true)
    }),
    (
        "{} compiles that end among 100 times as many held calls",
        50,
        compiles_among_held,
    ),
    ("{} variants, made and compiled", 10, variants),
    ("{} messages", 400, messages),
    ("{} distinct names", 20_000, names),
    ("{} tables in a script's memory", 50_000, script_memory),
];

fn status_records(bench: &Bench, count: usize) -> Result<Duration> {
    let mut host = Host::new(bench, "bump", 0)?;
    timed(|| {
        for index in 0..count {
            let call = Dispatch::new(1).bind(&*format!("absent {index}"));
            host.shader.dispatch(&call)?;
        }
        host.submit();
        ensure!(host.shader.status().len() == count.min(1024));
        Ok(())
    })
}

/// The CPU time of `calls` dispatches, without that of the compile that they may wait for.
fn dispatches(bench: &Bench, calls: usize, is_held: bool) -> Result<Duration> {
    let mut host = Host::new(bench, "bump", 100)?;
    if is_held {
        host.shader.release();
    }
    let mut took = bench.time_frame(|| host.dispatch_frame(calls, 100))?;
    if is_held {
        ensure!(host.renderer.stats().blocked_commands == calls);
        while !host.renderer.is_idle() {
            host.renderer.wait_for_compile(Duration::from_secs(1));
            took += bench.time_frame(|| host.dispatch_frame(0, 0))?;
        }
    }
    host.check(100, calls / 100)?;
    Ok(took)
}

/// A frame in which `compiles` fail at once, while another shader's work waits.
fn compiles_among_held(bench: &Bench, compiles: usize) -> Result<Duration> {
    let mut host = Host::new(bench, "bump", 100)?;
    host.shader.release();
    for buffer in host.buffers.iter().cycle().take(100 * compiles) {
        host.shader.dispatch(&Dispatch::new(1).bind(buffer))?;
    }
    for index in 0..compiles {
        let name = format!("broken {index}");
        host.runtime.register_shader(&name, "#include", None)?;
    }
    let took = bench.time_frame(|| host.dispatch_frame(0, 0))?;
    ensure!(host.runtime.program_state("broken 0").as_str() == "failed");
    host.check(100, compiles)?;
    Ok(took)
}

fn host_with<'a>(
    bench: &'a Bench,
    builder: Builder,
    yaml: &str,
    statement: &str,
) -> Result<Host<'a>> {
    let store = MemoryStore::new();
    let yaml = format!("bindings: [{{ name: data }}]\n{yaml}");
    let wgsl = format!("@compute @workgroup_size(1) fn main() {{ {statement} }}");
    add_shader(&store, "a", &yaml, &wgsl);
    Host::built_by(bench, builder.store(Arc::new(store)), "a", 1)
}

fn variants(bench: &Bench, count: usize) -> Result<Duration> {
    let yaml = "specialize: [{ name: X, kind: source, default: '0' }]";
    let mut host = host_with(bench, Builder::new(), yaml, "data[0] = f32(X);")?;
    let kernel = host.shader.kernel()?;
    // New text each time, or the driver's cache would answer.
    let first = u64::from(fastrand::u16(..)) << 8;
    timed(|| {
        let variants = (first..first + count as u64)
            .map(|value| kernel.variant([("X", &*value.to_string())]))
            .collect::<Result<Vec<_>, _>>()?;
        host.submit();
        while !host.renderer.is_idle() {
            host.renderer.wait_for_compile(Duration::from_secs(1));
            host.submit();
        }
        ensure!(variants.iter().all(|it| it.state().as_str() == "ready"));
        Ok(())
    })
}

fn messages(bench: &Bench, count: usize) -> Result<Duration> {
    let print = "zero_print(\"{}\", data[0]);";
    let mut host = host_with(bench, Builder::new().checked(true), "", print)?;
    timed(|| {
        for _ in 0..count / 100 {
            let call = Dispatch::new(100).bind(&host.buffers[0]);
            host.shader.dispatch(&call)?;
        }
        host.drain()?;
        ensure!(host.runtime.client().take_messages().list.len() == count);
        Ok(())
    })
}

/// The time of `count` new names on the call side, which keeps them.
fn names(bench: &Bench, count: usize) -> Result<Duration> {
    let (runtime, _renderer) = Builder::new()
        .store(store())
        .build(&bench.device, &bench.queue);
    let shader = runtime.resolve("bump")?;
    timed(|| {
        for index in 0..count {
            let buffer = shader.create_buffer(&format!("name {index}"), BufferOptions::bytes(4))?;
            buffer.destroy();
        }
        Ok(())
    })
}

fn script_memory(bench: &Bench, tables: usize) -> Result<Duration> {
    let host = Host::new(bench, "bump", 0)?;
    let script = include_str!("../../scripts/hoard.luau");
    let mut sandbox = host.script(script, &[tables.to_string()])?;
    let took = timed(|| Ok(sandbox.step()?))?;
    ensure!(sandbox.lua().used_memory() > 48 * tables);
    Ok(took)
}
