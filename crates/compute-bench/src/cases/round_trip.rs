//! Wall time from a dispatch until its 256 bytes are numbers in the caller's hands.

use std::cell::Cell;
use std::rc::Rc;

use anyhow::{Result, ensure};
use compute::HeadlessRuntime;
use compute::gpu::Headless;
use compute::luau::Runner;
use compute::luau::sandbox::Options;

use crate::bench::{Bench, timed};
use crate::by_hand::ByHand;
use crate::host::{no_modules, store};
use crate::report::Row;

const TRIPS: usize = 200;

pub(super) fn measure(bench: &Bench) -> Result<Vec<Row>> {
    let by_hand = ByHand::new(bench, 1);
    let mut done = 0.0;
    let mut trips_by_hand = || {
        for _ in 0..TRIPS {
            done += 1.0;
            ensure!(
                by_hand.dispatch_and_read(1)?[63] == done,
                "the baseline read a wrong result"
            );
        }
        Ok(())
    };

    // The same frames as `compute run` has. The script prints when it has finished a batch.
    let gpu = Headless::new(&bench.device, &bench.queue, Default::default());
    let printed = Rc::new(Cell::new(false));
    let flag = printed.clone();
    let host = HeadlessRuntime::new(gpu, store(), Default::default());
    let options = Options::default().print(move |_| flag.set(true));
    let mut runner = Runner::new(host, no_modules(), options)?;
    let source = include_str!("../scripts/round_trip.luau");
    runner.start("bench.luau", source, &[TRIPS.to_string()])?;
    let mut trips_from_luau = || {
        while !printed.take() {
            runner.frame()?;
        }
        Ok(())
    };

    let mut baseline = || timed(&mut trips_by_hand);
    let batches = bench.medians([&mut baseline, &mut || timed(&mut trips_from_luau)])?;
    let [baseline, from_luau] = batches.map(|batch| batch / TRIPS as f64);
    let row = || Row::new("dispatch, then read 256 bytes, from Luau", from_luau, "us");
    let mut rows = vec![row().beside("by hand", baseline).at_most(1.3)];
    if let Some(torch) = bench.peers.micros("torch", "round_trip") {
        rows.push(row().beside("PyTorch", torch));
    }
    Ok(rows)
}
