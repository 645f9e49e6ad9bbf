//! Checked mode's pass, which has a shader write prints, failed assertions, indices out of range, races
//! and NaNs to a log.
//!
//! The text gains the log's functions, and a marker for each `zero_assert` and `zero_print`. The
//! calls of those functions are then put into naga's IR, where types and pointers are known.

mod accessors;
mod bounds;
mod demand;
mod entry;
mod instrument;
mod leaves;
mod log;
mod nans;
mod places;
mod races;
mod report;
mod shadow;
mod sites;
mod stamps;
mod texels;
mod values;

pub(crate) use instrument::{Wanted, instrument, log_functions};
pub use log::LogFormat;
pub use report::{Findings, OtherAccess, Report, ReportKind};
pub(crate) use values::Values;

use crate::source::Shader;
use log::{FOLDS, RECEIVED_NAN, SHARED_NAN, SLOTS};

/// Declares the function that marks a call.
pub(crate) const MARKER_TEXT: &str = include_str!("marker.wgsl");

/// The bindings that the checks declare: the log, and the shadow buffer.
pub(crate) const LOG_VARIABLES: [&str; 2] = ["zero_log", "zero_log_far"];

/// The WGSL of all that the wanted checks call.
pub(crate) fn checks_prelude(shader: &Shader, wanted: &Wanted) -> String {
    let cells = |home, is_past, is_outrun| {
        let template = include_str!("race_cell.wgsl").replace("$HOME", home);
        template
            .replace("$IS_PAST", is_past)
            .replace("$IS_OUTRUN", is_outrun)
    };
    let mut text = [MARKER_TEXT, include_str!("log.wgsl")].concat();
    if wanted.checks.race {
        text += include_str!("race.wgsl");
        text += &cells("near", "false", "zero_log_is_outrun(zero_word)");
        let is_past = "zero_cell >= (arrayLength(&zero_log_far) / 2u - zero_start) / zero_pairs";
        text += &cells("far", is_past, "false");
    }
    if wanted.checks.nan {
        text += include_str!("nan.wgsl");
    }
    let numbers = [
        ("$FAILURES", wanted.failures),
        ("$FOLDS", FOLDS as u32),
        ("$RECEIVED_NAN", RECEIVED_NAN as u32),
        ("$SHARED_NAN", SHARED_NAN as u32),
        ("$SIZES", wanted.sizes),
        ("$SLOTS", SLOTS as u32),
        ("$TICKETS", shadow::TICKETS),
    ];
    let filled = numbers.iter().fold(text, |text, (name, number)| {
        text.replace(name, &format!("{number}u"))
    });
    filled + &accessors::checks(shader)
}
