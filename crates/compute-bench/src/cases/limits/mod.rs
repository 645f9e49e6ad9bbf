//! Below each limit, the cost of an input at a usual size and at ten times that.

mod files;
mod work;

use std::time::Duration;

use anyhow::Result;

use crate::bench::Bench;
use crate::report::Row;

/// A case's name, with `{}` for the size; its usual size; and what a size costs.
type Case = (&'static str, usize, fn(&Bench, usize) -> Result<Duration>);

/// Many of these cases compile, so they take fewer rounds than the others.
const MOST_ROUNDS: u32 = 9;

pub(super) fn measure(bench: &Bench) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for &(name, usual, cost) in files::CASES.iter().chain(work::CASES) {
        let (mut few, mut many) = (|| cost(bench, usual), || cost(bench, 10 * usual));
        let micros = bench.medians_within(MOST_ROUNDS, [&mut few, &mut many])?;
        let name = name.replace("{}", &(10 * usual).to_string());
        rows.push(Row::tenfold(name, micros));
    }
    Ok(rows)
}
