//! What the checks of indirect counts and of appends cost, which only the GPU can answer.
//!
//! They add copies and passes, so a frame is timed until the GPU has finished it.

use std::cell::RefCell;

use anyhow::{Context, Result, ensure};
use compute::abi::{RunArgs, Variant};
use compute::{Buffer, BufferOptions, Dispatch, Usage, Workgroups};

use crate::bench::{Bench, timed};
use crate::host::{Host, add_shader, store};
use crate::report::Row;

const CALLS: usize = 1000;

pub(super) fn measure(bench: &Bench) -> Result<Vec<Row>> {
    let store = store();
    let counter = include_str!("../shaders/count_one.wgsl");
    let bindings = "bindings: [{ name: counts, element: u32 }]";
    add_shader(&store, "count", bindings, counter);
    for (name, overflow) in [("checked", ""), ("dropping", ", overflow: drop")] {
        let yaml = format!(
            "determinism: float_order\n\
             bindings: [{{ name: kept, element: u32, capacity: 1, append: true{overflow} }}]"
        );
        let body = include_str!("../shaders/append_one.wgsl");
        add_shader(&store, name, &yaml, body);
    }
    let rig = Rig(RefCell::new(Host::over(bench, store, "bump", 1)?));
    let mut rows = Vec::from(rig.indirect(bench)?);
    rows.push(rig.appends(bench, false)?);
    rows.push(rig.appends(bench, true)?);
    Ok(rows)
}

struct Rig<'a>(RefCell<Host<'a>>);

impl Rig<'_> {
    /// The time of a frame of calls, from the first of them until its checks are in.
    fn frame(&self, call: impl Fn() -> Result<()>) -> Result<std::time::Duration> {
        timed(|| {
            (0..CALLS).try_for_each(|_| call())?;
            self.0.borrow_mut().drain()
        })
    }

    fn indirect(&self, bench: &Bench) -> Result<[Row; 2]> {
        let host = self.0.borrow();
        let (bump, count) = (host.shader.clone(), host.runtime.resolve("count")?);
        let options = BufferOptions::new("u32", 3).usage(Usage::INDIRECT);
        let counts = count.create_buffer("counts", options)?;
        counts.write_u32(&[1; 3], 0)?;
        let workgroups = Workgroups::Indirect {
            buffer: (&counts).into(),
            offset: 0,
        };
        let [direct, indirect] =
            [1.into(), workgroups].map(|it: Workgroups| Dispatch::new(it).bind(&host.buffers[0]));
        let write = Dispatch::new(1).bind(&counts);
        drop(host);

        let alone = |call| self.frame(|| Ok(bump.dispatch(call)?));
        let after_a_write = |call| {
            self.frame(|| {
                count.dispatch(&write)?;
                Ok(bump.dispatch(call)?)
            })
        };
        let frames = bench.medians([
            &mut || alone(&indirect),
            &mut || alone(&direct),
            &mut || after_a_write(&indirect),
            &mut || after_a_write(&direct),
        ])?;
        let bumps = frames.len() * bench.runs() * CALLS;
        self.0.borrow_mut().check(1, bumps)?;
        let micros = frames.map(|frame| frame / CALLS as f64);
        let cases = [
            ("indirect dispatch, constant counts", 0),
            ("dispatch that writes counts, then indirect", 2),
        ];
        Ok(cases
            .map(|(case, at)| Row::new(case, micros[at], "us").beside("direct", micros[at + 1])))
    }

    /// Runs that each append one word to a reused output, or with `keeps` go on from its count.
    fn appends(&self, bench: &Bench, keeps: bool) -> Result<Row> {
        let capacity = bench.runs() * CALLS;
        let prepare = |name| -> Result<(Variant, RunArgs, Buffer)> {
            let shader = self.0.borrow().runtime.resolve(name)?;
            let options = BufferOptions::new("u32", capacity as u64).readback();
            let (output, mut args) = (shader.create_buffer("kept", options)?, RunArgs::new(1));
            args.output("kept", &output);
            if keeps {
                args.keep("kept");
            }
            Ok((shader.kernel()?.variant([])?, args, output))
        };
        let both = [prepare("checked")?, prepare("dropping")?];
        let frame = |(variant, args, _): &(Variant, RunArgs, Buffer)| {
            self.frame(|| Ok(variant.run(args).map(drop)?))
        };
        let [checked, dropping] = bench
            .medians([&mut || frame(&both[0]), &mut || frame(&both[1])])?
            .map(|frame| frame / CALLS as f64);

        let (mut host, expected) = (self.0.borrow_mut(), if keeps { capacity } else { 1 });
        for (.., output) in &both {
            let counter = output.live_count().context("an output has no count")?;
            let (count, words) = (host.read::<u32>(&counter)?, host.read::<u32>(output)?);
            let sevens = words.iter().take_while(|&&word| word == 7).count();
            ensure!(
                count == [expected as u32] && sevens == expected,
                "of {expected} appends, {count:?} were counted and {sevens} stored"
            );
        }
        let output = if keeps { "kept" } else { "reused" };
        let case = format!("appending run, {output} output");
        Ok(Row::new(case, checked, "us").beside("with overflow: drop", dropping))
    }
}
