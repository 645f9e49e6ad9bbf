//! What the kernel ABI costs: a run's CPU time and allocations, and its generated code's GPU time.

mod generated;
mod runs;

use anyhow::Result;

use crate::bench::Bench;
use crate::report::Row;

pub(super) fn measure(bench: &Bench) -> Result<Vec<Row>> {
    let mut rows = Vec::from(runs::cached(bench)?);
    rows.extend(generated::measure(bench)?);
    rows.push(runs::allocations(bench)?);
    Ok(rows)
}
