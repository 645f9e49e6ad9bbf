//! The host's side of many small runs.

use std::cell::RefCell;

use anyhow::{Context, Result, ensure};
use compute::abi::{RunArgs, Variant};
use compute::luau::sandbox::Sandbox;
use compute::{Buffer, Dispatch};

use crate::bench::Bench;
use crate::host::{Host, store_of};
use crate::report::Row;

const RUNS: usize = 10_000;
const OUTPUTS: usize = 100;
/// The length of a host's buffers.
const ELEMENTS: usize = 64;

/// A host whose shader adds `src` to `dst`, and that shader's variant.
fn accumulator(bench: &Bench, buffers: usize) -> Result<(Host<'_>, Variant)> {
    let bindings = [
        "{ name: src, access: read }",
        "{ name: dst, count: len(src) }",
    ];
    let body = include_str!("../../shaders/abi/accumulate.wgsl");
    let store = store_of(&[("accumulate", &bindings, body)]);
    let mut host = Host::over(bench, store, "accumulate", buffers)?;
    let variant = host.shader.kernel()?.variant([])?;
    host.drain()?;
    Ok((host, variant))
}

/// CPU time from call to submit, with reused outputs.
pub(super) fn cached(bench: &Bench) -> Result<[Row; 2]> {
    let (host, variant) = accumulator(bench, 2 * OUTPUTS)?;
    let (shader, buffers) = (host.shader.clone(), host.buffers.clone());
    let (outputs, inputs) = buffers.split_at(OUTPUTS);
    for input in inputs {
        input.write(&[1.0; ELEMENTS], 0)?;
    }

    let host = RefCell::new(host);
    let frame = |call: &dyn Fn(&Buffer, &Buffer) -> Result<()>| {
        bench.time_frame(|| {
            for (src, dst) in inputs.iter().zip(outputs).cycle().take(RUNS) {
                call(src, dst)?;
            }
            host.borrow_mut().submit();
            Ok(())
        })
    };
    let run = |src: &Buffer, dst: &Buffer| {
        let mut args = RunArgs::new(ELEMENTS as u64);
        variant.run(args.input("src", src).output("dst", dst))?;
        Ok(())
    };
    let dispatch = |src: &Buffer, dst: &Buffer| {
        shader.dispatch(&Dispatch::new(1).bind(src).bind(dst))?;
        Ok(())
    };
    let script = |mode: &str| {
        let arguments = [mode.into(), RUNS.to_string()];
        host.borrow()
            .script(include_str!("../../scripts/run.luau"), &arguments)
    };
    let (mut runs, mut dispatches) = (script("run")?, script("dispatch")?);
    let step = |script: &mut Sandbox| host.borrow_mut().time_step(script);
    let frames = bench.medians([
        &mut || frame(&run),
        &mut || frame(&dispatch),
        &mut || step(&mut runs),
        &mut || step(&mut dispatches),
    ])?;
    host.into_inner()
        .check(OUTPUTS, frames.len() * bench.runs() * RUNS / OUTPUTS)?;

    let micros = frames.map(|frame| frame / RUNS as f64);
    Ok([("Rust", 0), ("Luau", 2)].map(|(from, at)| {
        Row::new(format!("cached run from {from}"), micros[at], "us")
            .beside("plain dispatch", micros[at + 1])
            .at_most(1.5)
    }))
}

/// GPU buffers, over frames that each allocate an output, read it and destroy it.
pub(super) fn allocations(bench: &Bench) -> Result<Row> {
    let (mut host, variant) = accumulator(bench, 1)?;
    let src = host.buffers[0].clone();
    let mut frames = |count: u8| -> Result<u64> {
        for frame in 1..=count {
            let values = [f32::from(frame); ELEMENTS];
            src.write(&values, 0)?;
            let run = variant.run(RunArgs::new(ELEMENTS as u64).input("src", &src))?;
            let read = run.output("dst").context("the run has no `dst`")?.read()?;
            run.destroy();
            host.drain()?;
            let found = read.take()?.map(|data| data.to_vec::<f32>());
            ensure!(
                found.as_deref() == Some(&values[..]),
                "expected {frame}, and read {found:?}"
            );
        }
        Ok(host.renderer.stats().buffers_created)
    };
    let warm = frames(4)?;
    let made = frames(50)? - warm;
    let case = "made by 50 frames of run and destroy";
    Ok(Row::new(case, made as f64, "buffers").at_most(0.0))
}
