//! What an open inspector costs a frame, and how soon it answers.

mod frames;
mod routes;

use anyhow::Result;

use crate::bench::Bench;
use crate::report::Row;

const MANY_RESOURCES: usize = 10_000;

pub(super) fn measure(bench: &Bench) -> Result<Vec<Row>> {
    let mut rows = frames::measure(bench)?;
    rows.extend(routes::measure(bench)?);
    Ok(rows)
}
