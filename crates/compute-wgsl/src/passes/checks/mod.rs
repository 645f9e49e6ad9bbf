//! Checked mode's pass, which has a shader write prints, failed assertions and out-of-range
//! indices to a log.
//!
//! The text gains the log's functions, and a marker for each `zero_assert` and `zero_print`. The
//! calls of those functions are then put into naga's IR, where types and pointers are known.

mod accessors;
mod instrument;
mod log;
mod places;
mod values;

pub(crate) use instrument::{LOG_FUNCTIONS, instrument};
pub use log::{LogFormat, Report, ReportKind};
pub(crate) use values::Values;

use crate::source::Shader;
use log::FAILURE_WORDS;

/// Declares the function that marks a call.
pub(crate) const MARKER_TEXT: &str = include_str!("marker.wgsl");

/// The variable that `log.wgsl` declares for the log.
pub(crate) const LOG_VARIABLE: &str = "zero_log";

/// The WGSL of all that the checks call, for a log with room for this many failures.
pub(crate) fn checks_prelude(shader: &Shader, failures: u32) -> String {
    [
        MARKER_TEXT,
        include_str!("log.wgsl"),
        &accessors::checks(shader),
    ]
    .concat()
    .replace("$FAILURES", &format!("{failures}u"))
    .replace("$FAILURE_WORDS", &format!("{FAILURE_WORDS}u"))
}
