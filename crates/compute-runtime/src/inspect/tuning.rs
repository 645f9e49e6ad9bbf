//! What tuning makes of a shader's programs.

use std::collections::HashMap;
use std::sync::Arc;

use compute_gpu::{ProgramReport, ProgramState, TuningReport};
use compute_wgsl::Verdict;
use parking_lot::Mutex;
use serde::Serialize;

use super::subject::Subject;
use crate::Runtime;

/// How many of a shader's programs are described.
const MOST_PROGRAMS: usize = 8;

/// What tuning makes of one compiled program.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TuningRow {
    /// The variant or the entry point, unless this is the shader's own program.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variant: Option<Arc<str>>,
    /// Whether each pass's condition holds.
    pub passes: Arc<[Verdict]>,
    /// What the program's launches run on. `None` if tuning is off, as on a CPU or in checked mode.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub report: Option<TuningReport>,
}

/// The verdicts of the programs that were asked about last, by their serials. Working one out takes
/// naga a few milliseconds, and a page asks twice a second.
#[derive(Debug, Default)]
pub(super) struct Verdicts(Mutex<HashMap<Serials, Arc<[Verdict]>>>);

type Serials = (u64, u64);

impl Verdicts {
    pub(super) fn rows(&self, runtime: &Runtime, subject: &Subject) -> Vec<TuningRow> {
        let is_ready = |it: &&ProgramReport| matches!(it.state, ProgramState::Ready);
        let mut programs = Vec::from_iter(subject.programs().filter(is_ready));
        programs.sort_by_key(|it| it.serial);
        let mut known = self.0.lock();
        let mut earlier = std::mem::take(&mut *known);
        let row = |program: &ProgramReport| {
            let passes = earlier
                .remove(&program.serial)
                .or_else(|| survey(runtime, program))?;
            known.insert(program.serial, passes.clone());
            Some(TuningRow {
                variant: program.variant.clone(),
                passes,
                report: program.tuning.clone(),
            })
        };
        programs
            .into_iter()
            .take(MOST_PROGRAMS)
            .filter_map(row)
            .collect()
    }
}

fn survey(runtime: &Runtime, program: &ProgramReport) -> Option<Arc<[Verdict]>> {
    let profile = compute_gpu::profile_of(&runtime.client().device());
    let compiled = program
        .shader
        .as_ref()?
        .with_trial_overrides()
        .compile(&profile)
        .ok()?;
    Some(compiled.tuner.survey().ok()?.verdicts.into())
}
