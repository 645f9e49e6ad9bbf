//! What a launch by name costs beside a dispatch of the same kernel.

use std::cell::RefCell;

use anyhow::Result;
use compute::luau::sandbox::Sandbox;
use compute::{Buffer, Dispatch, LaunchArgs, ShaderRef};

use crate::bench::Bench;
use crate::host::{Host, add_shader, store};
use crate::report::Row;

const CALLS: usize = 10_000;
const TARGETS: usize = 100;
const SCRIPT: &str = include_str!("../scripts/launch.luau");

type Call = fn(&ShaderRef, &Buffer, &Buffer) -> Result<()>;

/// A shader that adds 1 to each element of a target, with its launch and its dispatch from Rust.
struct Kernel {
    shader: &'static str,
    arguments: &'static str,
    launch: Call,
    dispatch: Call,
}

const KERNELS: [Kernel; 3] = [
    Kernel {
        shader: "bump",
        arguments: "one buffer",
        launch: |shader, _, data| {
            Ok(shader
                .launch(LaunchArgs::new().arg("data", data))
                .map(drop)?)
        },
        dispatch: |shader, _, data| Ok(shader.dispatch(&Dispatch::new(1).bind(data))?),
    },
    Kernel {
        shader: "bump_by",
        arguments: "a buffer and a param",
        launch: |shader, _, data| {
            shader.launch(LaunchArgs::new().arg("data", data).arg("amount", 1.0))?;
            Ok(())
        },
        dispatch: |shader, _, data| {
            Ok(shader.dispatch(&Dispatch::new(1).bind(data).param("amount", 1.0))?)
        },
    },
    Kernel {
        shader: "accumulate",
        arguments: "an input and a reused output",
        launch: |shader, src, dst| {
            shader.launch(LaunchArgs::new().arg("src", src).arg("dst", dst))?;
            Ok(())
        },
        dispatch: |shader, src, dst| Ok(shader.dispatch(&Dispatch::new(1).bind(src).bind(dst))?),
    },
];

pub(super) fn measure(bench: &Bench) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for kernel in &KERNELS {
        rows.extend(cached(bench, kernel)?);
    }
    rows.extend(allocations(bench)?);
    Ok(rows)
}

/// A host whose first buffers are targets, and whose others hold ones.
fn host<'a>(bench: &'a Bench, shader: &str) -> Result<Host<'a>> {
    let (store, body) = (store(), include_str!("../shaders/abi/accumulate.wgsl"));
    let yaml = "bindings: [{ name: src, access: read }, { name: dst, count: len(src) }]";
    add_shader(&store, "accumulate", yaml, body);
    let host = Host::over(bench, store, shader, 2 * TARGETS)?;
    for input in &host.buffers[TARGETS..] {
        input.write(&[1.0; 64], 0)?;
    }
    Ok(host)
}

/// CPU time from call to submit.
fn cached(bench: &Bench, kernel: &Kernel) -> Result<[Row; 2]> {
    let mut host = host(bench, kernel.shader)?;
    let (shader, buffers) = (host.shader.clone(), host.buffers.clone());
    let (targets, inputs) = buffers.split_at(TARGETS);
    // This compiles the launch's program, and adds to no target.
    (kernel.launch)(&shader, &inputs[0], &host.upload(&[0f32; 64])?)?;
    host.drain()?;

    let host = RefCell::new(host);
    let frame = |call: Call| {
        bench.time_frame(|| {
            for (src, dst) in inputs.iter().zip(targets).cycle().take(CALLS) {
                call(&shader, src, dst)?;
            }
            host.borrow_mut().submit();
            Ok(())
        })
    };
    let script = |mode: &str| {
        let arguments = [kernel.shader.into(), mode.into(), CALLS.to_string()];
        host.borrow().script(SCRIPT, &arguments)
    };
    let (mut launches, mut dispatches) = (script("launch")?, script("dispatch")?);
    let step = |script: &mut Sandbox| host.borrow_mut().time_step(script);
    let frames = bench.medians([
        &mut || frame(kernel.launch),
        &mut || frame(kernel.dispatch),
        &mut || step(&mut launches),
        &mut || step(&mut dispatches),
    ])?;
    host.into_inner()
        .check(TARGETS, frames.len() * bench.runs() * CALLS / TARGETS)?;

    let micros = frames.map(|frame| frame / CALLS as f64);
    Ok([("Rust", 0), ("Luau", 2)].map(|(from, at)| {
        Row::new(
            format!("from {from}, {}", kernel.arguments),
            micros[at],
            "us",
        )
        .beside("dispatch", micros[at + 1])
        .at_most(1.25)
    }))
}

/// Buffers and bind groups, over frames that each allocate two outputs in a chain and drop them.
fn allocations(bench: &Bench) -> Result<[Row; 2]> {
    let mut host = host(bench, "accumulate")?;
    let (shader, src) = (host.shader.clone(), host.buffers[TARGETS].clone());
    let mut script = host.script(
        SCRIPT,
        &["accumulate".into(), "allocate".into(), "1".into()],
    )?;
    let mut made = |from: &str, frame: &mut dyn FnMut() -> Result<()>| -> Result<Row> {
        let mut objects = [0; 2];
        for count in &mut objects {
            for _ in 0..500 {
                frame()?;
                host.drain()?;
            }
            let stats = host.renderer.stats();
            *count = stats.buffers_created + stats.bind_groups_created;
        }
        let case = format!("made by 500 warm frames that allocate, from {from}");
        Ok(Row::new(case, (objects[1] - objects[0]) as f64, "GPU objects").at_most(0.0))
    };
    let from_rust = made("Rust", &mut || {
        let first = shader.launch(LaunchArgs::new().arg("src", &src))?;
        shader.launch(LaunchArgs::new().arg("src", &first["dst"]))?;
        Ok(())
    })?;
    Ok([
        from_rust,
        made("Luau", &mut || Ok(script.step().map(drop)?))?,
    ])
}
