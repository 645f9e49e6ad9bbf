//! Checked mode's pass, which has a shader write prints, failed assertions, indices out of range, races
//! and NaNs to a log.
//!
//! The text gains the log's functions, and a marker for each `zero_assert` and `zero_print`. The
//! calls of those functions are then put into naga's IR, where types and pointers are known.

mod accessors;
mod bounds;
mod instrument;
mod leaves;
mod log;
mod nans;
mod places;
mod races;
mod report;
mod shadow;
mod sites;
mod texels;
mod values;

use compute_schema::Checks;

pub(crate) use instrument::{Wanted, instrument, log_functions};
pub use log::LogFormat;
pub use report::{Findings, OtherAccess, Report, ReportKind};
pub(crate) use values::Values;

use crate::source::Shader;
use log::{FAILURE_WORDS, FOLDS, RACE};

/// Declares the function that marks a call.
pub(crate) const MARKER_TEXT: &str = include_str!("marker.wgsl");

/// The bindings that the checks declare: the log, and the shadow buffer.
pub(crate) const LOG_VARIABLES: [&str; 2] = ["zero_log", "zero_log_far"];

/// The WGSL of all that these checks call, for a log with room for this many failures.
pub(crate) fn checks_prelude(shader: &Shader, checks: Checks, failures: u32) -> String {
    let cells = |home, is_past| {
        let template = include_str!("race_cell.wgsl");
        template.replace("$HOME", home).replace("$IS_PAST", is_past)
    };
    let mut text = [MARKER_TEXT, include_str!("log.wgsl")].concat();
    if checks.race {
        text += include_str!("race.wgsl");
        text += &cells("near", "false");
        text += &cells(
            "far",
            "zero_cell >= (arrayLength(&zero_log_far) / 2u - zero_start) / zero_pairs",
        );
    }
    if checks.nan {
        text += include_str!("nan.wgsl");
    }
    let numbers = [
        ("$FAILURES", failures),
        ("$FAILURE_WORDS", FAILURE_WORDS),
        ("$FOLDS", FOLDS),
        ("$RACE", RACE),
    ];
    let filled = numbers.iter().fold(text, |text, (name, number)| {
        text.replace(name, &format!("{number}u"))
    });
    filled + &accessors::checks(shader)
}
