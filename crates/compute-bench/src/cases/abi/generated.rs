//! GPU time of accessors and columns, beside WGSL of the same shape that indexes plain arrays.

use std::cell::RefCell;
use std::time::Duration;

use anyhow::{Result, ensure};
use compute::abi::{Column, RunArgs, Table};
use compute::gpu::{KernelTuning, Limits, Profiling};
use compute::{Buffer, BufferOptions, Builder, Dispatch};

use crate::bench::Bench;
use crate::host::{Host, store_of};
use crate::report::Row;

/// The shaders' workgroup size.
const WORKGROUP: u32 = 256;
/// More elements than a GPU caches, yet their table fits the 128 MiB that any device can bind.
const ELEMENTS: u32 = 8_000_000;
const ELEMENTS_ON_A_CPU: u32 = 50_000;
const CALLS_PER_FRAME: u32 = 8;

const SRC: &str = "{ name: src, access: read }";
const SRC_VEC3: &str = "{ name: src, access: read, element: vec3f }";
const WEIGHTS: &str = "{ name: weights, access: read }";
const DST: &str = "{ name: dst, count: n }";
const DST_VEC3: &str = "{ name: dst, element: vec3f, count: n }";
const WEIGH: &str = include_str!("../../shaders/abi/weigh.wgsl");

const SHADERS: &[(&str, &[&str], &str)] = &[
    ("weigh_f32", &[SRC, WEIGHTS, DST], WEIGH),
    ("weigh_vec3", &[SRC_VEC3, WEIGHTS, DST_VEC3], WEIGH),
    (
        "weigh_columns",
        &["{ name: cols, kind: columns, access: read }", DST_VEC3],
        include_str!("../../shaders/abi/weigh_columns.wgsl"),
    ),
    (
        "shift_columns",
        &["{ name: cols, kind: columns, access: read_write }"],
        include_str!("../../shaders/abi/shift_columns.wgsl"),
    ),
    (
        "weigh_f32_by_hand",
        &[SRC, WEIGHTS, "{ name: dst }"],
        include_str!("../../shaders/abi/weigh_f32_by_hand.wgsl"),
    ),
    (
        "weigh_vec3_by_hand",
        &[SRC, WEIGHTS, "{ name: dst }"],
        include_str!("../../shaders/abi/weigh_vec3_by_hand.wgsl"),
    ),
    (
        "shift_by_hand",
        &["{ name: points }", WEIGHTS],
        include_str!("../../shaders/abi/shift_by_hand.wgsl"),
    ),
];

pub(super) fn measure(bench: &Bench) -> Result<Vec<Row>> {
    if !bench.can_time_the_gpu() {
        return Ok(Vec::new());
    }
    let rig = Rig::new(bench)?;
    let weights = rig.buffer("f32", (0..rig.elements).map(weight))?;
    let scalars = rig.buffer("f32", (0..rig.elements).map(source))?;
    let points = rig.buffer("vec3", (0..3 * rig.elements).map(source))?;
    let columns = [&points, &weights].map(|buffer| Column::Buffer(buffer.clone()));
    let table = Table::new(rig.host.borrow().runtime.client(), &columns)?;
    let cols = [("cols", table.buffer())];

    let of_scalars = [("src", &scalars), ("weights", &weights)];
    let of_points = [("src", &points), ("weights", &weights)];
    let mut rows = Vec::new();
    for (case, shader, inputs, by_hand, arrays) in [
        (
            "f32 accessors",
            "weigh_f32",
            &of_scalars[..],
            "weigh_f32_by_hand",
            &of_scalars,
        ),
        (
            "vec3 accessors",
            "weigh_vec3",
            &of_points,
            "weigh_vec3_by_hand",
            &of_points,
        ),
        (
            "reading columns",
            "weigh_columns",
            &cols,
            "weigh_vec3_by_hand",
            &of_points,
        ),
    ] {
        let element = arrays[0].1.element();
        let lanes = element.numbers();
        let dst = rig.buffer(element.name(), (0..lanes * rig.elements).map(|_| 0.0))?;
        let calls = rig.calls((shader, inputs), (by_hand, arrays), Some(&dst))?;
        rows.extend(rig.compare(case, &calls)?);
        // They share an output, so that its place in memory favours none. Each is checked alone.
        for call in &calls {
            dst.clear()?;
            rig.time(call)?;
            rig.check(case, &dst, |at| source(at) * weight(at / lanes))?;
        }
        dst.destroy();
    }

    let case = "writing columns";
    let calls = rig.calls(
        ("shift_columns", &cols),
        ("shift_by_hand", &of_points),
        None,
    )?;
    rows.extend(rig.compare(case, &calls)?);
    let shifts = bench.runs() as f32 * CALLS_PER_FRAME as f32;
    for (buffer, shifts) in [(&points, shifts), (&table.column(0)?, 2.0 * shifts)] {
        rig.check(case, buffer, |at| source(at) + shifts * weight(at / 3))?;
    }
    Ok(rows)
}

/// The inputs are small whole numbers, so that every result is exact.
fn source(at: u32) -> f32 {
    (at % 1021) as f32
}

fn weight(at: u32) -> f32 {
    (1 + at % 7) as f32
}

/// A shader's name, and its inputs in the order of its bindings.
type Bound<'a> = (&'static str, &'a [(&'a str, &'a Buffer)]);

/// One way to do a case's work.
struct Call {
    shader: &'static str,
    queue: Box<dyn Fn() -> Result<()>>,
}

struct Rig<'a> {
    host: RefCell<Host<'a>>,
    bench: &'a Bench,
    elements: u32,
}

impl<'a> Rig<'a> {
    fn new(bench: &'a Bench) -> Result<Self> {
        // Tuning would give each side a shape of its own, and hide what the accessors cost.
        let mut limits = Limits::default();
        limits.kernel_tuning = KernelTuning::Off;
        let builder = Builder::new().store(store_of(SHADERS)).gpu_limits(limits);
        let host = Host::built_by(bench, builder, "weigh_vec3", 0)?;
        host.runtime.client().set_profiling(Profiling::EveryFrame);
        Ok(Self {
            host: RefCell::new(host),
            bench,
            elements: bench.size(ELEMENTS, ELEMENTS_ON_A_CPU),
        })
    }

    fn buffer(&self, element: &str, numbers: impl Iterator<Item = f32>) -> Result<Buffer> {
        let mut host = self.host.borrow_mut();
        let options = BufferOptions::new(element, self.elements.into()).readback();
        let buffer = host.shader.create_buffer("data", options)?;
        buffer.write_bytes(bytemuck::cast_slice(&Vec::from_iter(numbers)), 0)?;
        host.drain()?;
        Ok(buffer)
    }

    /// A plain dispatch of the kernel, one of the hand-written shader, and a run of the kernel.
    fn calls(
        &self,
        kernel: Bound<'_>,
        by_hand: Bound<'_>,
        dst: Option<&Buffer>,
    ) -> Result<[Call; 3]> {
        let mut host = self.host.borrow_mut();
        let dispatch = |(name, inputs): Bound<'_>| -> Result<Call> {
            let shader = host.runtime.resolve(name)?;
            shader.compile();
            let buffers = inputs.iter().map(|&(_, buffer)| buffer).chain(dst);
            let workgroups = Dispatch::new(self.elements.div_ceil(WORKGROUP));
            let dispatch = buffers.fold(workgroups, Dispatch::bind);
            Ok(Call {
                shader: name,
                queue: Box::new(move || Ok(shader.dispatch(&dispatch)?)),
            })
        };

        let (shader, inputs) = kernel;
        let variant = host.runtime.resolve(shader)?.kernel()?.variant([])?;
        let mut args = RunArgs::new(self.elements.into());
        for (name, buffer) in inputs {
            args.input(name, buffer);
        }
        if let Some(dst) = dst {
            args.output("dst", dst);
        }
        let queue = Box::new(move || Ok(variant.run(&args).map(drop)?));
        let calls = [
            dispatch(kernel)?,
            dispatch(by_hand)?,
            Call { shader, queue },
        ];
        host.drain()?;
        Ok(calls)
    }

    fn compare(&self, case: &str, [dispatch, by_hand, run]: &[Call; 3]) -> Result<[Row; 2]> {
        let [dispatch, by_hand, run] = self.bench.medians([
            &mut || self.time(dispatch),
            &mut || self.time(by_hand),
            &mut || self.time(run),
        ])?;
        Ok([("dispatch", dispatch), ("run", run)].map(|(way, micros)| {
            Row::new(format!("GPU time of {case}, by {way}"), micros, "us")
                .beside("by hand", by_hand)
                .at_most(1.05)
        }))
    }

    /// The GPU time of one call, averaged over a frame of them.
    fn time(&self, call: &Call) -> Result<Duration> {
        let mut host = self.host.borrow_mut();
        (0..CALLS_PER_FRAME).try_for_each(|_| (call.queue)())?;
        host.gpu_time(call.shader, CALLS_PER_FRAME)
    }

    fn check(&self, case: &str, buffer: &Buffer, expected: impl Fn(u32) -> f32) -> Result<()> {
        let found = self.host.borrow_mut().read::<f32>(buffer)?;
        let numbers = self.elements * buffer.element().numbers();
        ensure!(
            found.into_iter().eq((0..numbers).map(expected)),
            "{case} computed a wrong result"
        );
        Ok(())
    }
}
