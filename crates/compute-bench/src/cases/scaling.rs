//! How a frame's CPU time grows with ten times the dispatches, or the live buffers.

use anyhow::Result;
use compute::wgpu::BufferUsages;

use crate::bench::{Bench, timed};
use crate::by_hand;
use crate::host::Host;
use crate::report::Row;

const FEW: usize = 1_000;
const MANY: usize = 10 * FEW;
const HOT_BUFFERS: usize = 100;
const IDLE_FRAMES: usize = 1_000;

pub(super) fn measure(bench: &Bench) -> Result<Vec<Row>> {
    let case = "frame of 100,000 dispatches";
    let mut rows = vec![Row::tenfold(case, dispatches(bench)?)];

    let mut hosts = [
        Host::new(bench, "bump", FEW)?,
        Host::new(bench, "bump", MANY)?,
    ];
    let over_all = compare(bench, &mut hosts, |host| {
        host.dispatch_frame(host.buffers.len(), host.buffers.len())
    })?;
    for host in &mut hosts {
        host.check(host.buffers.len(), bench.runs())?;
    }
    rows.push(Row::tenfold("frame over each of 10,000 buffers", over_all));

    let among = compare(bench, &mut hosts, |host| {
        host.dispatch_frame(FEW, HOT_BUFFERS)
    })?;
    for host in &mut hosts {
        host.check(HOT_BUFFERS, bench.runs() * (1 + FEW / HOT_BUFFERS))?;
    }
    let case = "frame of 1,000 dispatches among 10,000 buffers";
    rows.push(Row::tenfold(case, among));

    let idle = compare(bench, &mut hosts, |host| {
        (0..IDLE_FRAMES).for_each(|_| host.submit());
        Ok(())
    })?;
    let [few, many] = idle.map(|micros| micros * 1e3 / IDLE_FRAMES as f64);
    // The two should be equal; a tenth more allows for noise.
    let row = Row::new("idle frame among 10,000 buffers", many, "ns");
    rows.push(row.beside("at a tenth", few).at_most(1.1));
    drop(hosts);

    // The driver's own cost of freeing buffers can grow faster than their number, so wgpu is the peer.
    let mut by_hand = || {
        timed(|| {
            let buffers = (0..MANY).map(|_| by_hand::buffer(bench, BufferUsages::STORAGE));
            drop(Vec::from_iter(buffers));
            Ok(())
        })
    };
    let [ours, baseline] =
        bench.medians_within(9, [&mut || lifetime(bench, MANY), &mut by_hand])?;
    let row = Row::new("making and destroying 10,000 buffers", ours, "us");
    rows.push(row.beside("by hand", baseline));
    Ok(rows)
}

fn dispatches(bench: &Bench) -> Result<[f64; 2]> {
    let mut few = Host::new(bench, "bump", HOT_BUFFERS)?;
    let mut many = Host::new(bench, "bump", HOT_BUFFERS)?;
    let times = bench.medians([
        &mut || bench.time_frame(|| few.dispatch_frame(MANY, HOT_BUFFERS)),
        &mut || bench.time_frame(|| many.dispatch_frame(10 * MANY, HOT_BUFFERS)),
    ])?;
    few.check(HOT_BUFFERS, bench.runs() * MANY / HOT_BUFFERS)?;
    many.check(HOT_BUFFERS, bench.runs() * 10 * MANY / HOT_BUFFERS)?;
    Ok(times)
}

fn compare(
    bench: &Bench,
    [few, many]: &mut [Host<'_>; 2],
    frame: fn(&mut Host<'_>) -> Result<()>,
) -> Result<[f64; 2]> {
    let mut few = || bench.time_frame(|| frame(few));
    bench.medians([&mut few, &mut || bench.time_frame(|| frame(many))])
}

fn lifetime(bench: &Bench, buffers: usize) -> Result<std::time::Duration> {
    let mut host = Host::new(bench, "bump", 0)?;
    timed(|| {
        host.add_buffers(buffers)?;
        host.submit();
        host.buffers.drain(..).for_each(|buffer| buffer.destroy());
        host.submit();
        Ok(())
    })
}
