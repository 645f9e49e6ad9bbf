//! What tuning has chosen for a program's launches.

use std::sync::Arc;

use parking_lot::Mutex;
use serde::Serialize;

/// The report of one compiled version of a program, which its tuner keeps up to date.
pub(crate) type SharedTuningReport = Arc<Mutex<TuningReport>>;

/// What tuning has done for one program.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TuningReport {
    /// One for each size of large launch that the program has been given.
    pub choices: Vec<TuningChoice>,
    /// Why a tuned program could not be built, the first time that happened.
    pub failure: Option<String>,
}

/// The program that launches of about one size run on.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TuningChoice {
    /// The ids of the first such launch along each axis. `None` for indirect launches.
    pub ids: Option<[u32; 3]>,
    /// The program, in words.
    pub program: String,
    /// Why it is this one.
    pub basis: TuningBasis,
    /// The candidates that were timed, each with its median time over that of the author's workgroups.
    pub times: Vec<(String, f64)>,
}

/// How a [`TuningChoice`] was made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum TuningBasis {
    /// Candidates are still being built or timed.
    Searching,
    /// It was the fastest on this device.
    Timed,
    /// The cache on disk says that it was the fastest.
    Cached,
    /// Nothing was timed: there is no other candidate, the device gives no times, or the host chose.
    Untimed,
}
