//! What checked mode costs a kernel, in time and in memory.

use anyhow::{Result, ensure};
use compute::gpu::{KernelTuning, Limits};

use super::{Kernel, Side, calls_a_frame};
use crate::bench::Bench;
use crate::report::Row;

const MOST_ROUNDS: u32 = 5;

impl Kernel {
    /// Times the kernel with all of its checks, beside a host's defaults. `has_target` holds it to the
    /// limit on time.
    pub(crate) fn cost_of_checks(&self, bench: &Bench, has_target: bool) -> Result<[Row; 2]> {
        let (mut limits, name) = (Limits::default(), self.source.name);
        limits.checked = true;
        let mut checked = Side::with(bench, self, limits)?;
        let mut plain = Side::new(bench, self, KernelTuning::Automatic)?;
        plain.finish_tuning()?;
        let calls = [calls_a_frame(&mut checked)?, calls_a_frame(&mut plain)?];
        plain.raise_clocks(calls[1])?;
        let [with, without] = bench.medians_within(
            MOST_ROUNDS,
            [&mut || checked.frame(calls[0]), &mut || {
                plain.frame(calls[1])
            }],
        )?;
        (self.oracle)(&checked.result()?)?;
        let notices = checked.client().take_notices();
        ensure!(
            notices.is_empty(),
            "{name} is not clean, or not checked in full: {notices:?}"
        );

        let [memory, usual] = [&checked, &plain].map(|it| it.client().gpu_memory());
        let mebibytes = |bytes: u64| bytes as f64 / f64::from(1 << 20);
        let time = Row::new(name, with / f64::from(calls[0]), "us")
            .beside("checks off", without / f64::from(calls[1]));
        let extra = Row::new(
            format!("{name}, memory of the checks"),
            mebibytes(memory.pools.saturating_sub(usual.pools)),
            "MiB",
        );
        Ok([
            time.at_most_if(has_target, 20.0),
            extra
                .beside("bound", mebibytes(memory.compute))
                .at_most_if(!bench.is_on_a_cpu(), 4.0),
        ])
    }
}
