//! Below each limit, the cost of an input at a usual size and at ten times that.

mod files;
mod work;

use std::time::Duration;

use anyhow::Result;

use crate::Bench;
use crate::report::Row;
use crate::timing::medians;

/// Its name, with `{}` for the size; its usual size; and what that size costs.
type Case = (&'static str, usize, fn(&Bench, usize) -> Result<Duration>);

/// Many of these cases compile, so they take fewer rounds than the others.
const MOST_ROUNDS: u32 = 9;

pub(super) fn measure(bench: &Bench) -> Result<Vec<Row>> {
    let tenfold = |&(name, usual, cost): &Case| {
        let [few, many] = medians(
            bench.rounds.min(MOST_ROUNDS),
            [&mut || cost(bench, usual), &mut || cost(bench, 10 * usual)],
        )?;
        let name = name.replace("{}", &(10 * usual).to_string());
        Ok(Row::new(name, many, "us")
            .beside("at a tenth", few)
            .at_most(11.0))
    };
    files::CASES
        .iter()
        .chain(work::CASES)
        .map(tenfold)
        .collect()
}
