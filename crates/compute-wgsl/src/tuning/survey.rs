//! What tuning can do for one shader, for its author to read and for candidates to be chosen from.

use std::fmt;

use naga::Span;
use serde::Serialize;

use super::cost::Cost;
use super::facts::{Facts, name_of};
use super::guards::{Guards, guard_loops};
use super::tuner::{Tuner, TuningError};
use super::unroll::unroll;
use crate::text::quote;

/// How many loops or buffers a verdict names.
const MOST_NAMED: usize = 4;

/// What each pass makes of a shader.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Survey {
    /// One for each [`Pass`], in order.
    pub verdicts: Vec<Verdict>,
    pub(super) workgroup_size: [u32; 3],
    pub(super) most_invocations: u32,
    /// The cost of one id.
    pub(super) cost: Cost,
    pub(super) gathers_atomics: bool,
}

/// A rewrite that tuning can make.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Pass {
    /// [`Tuning::unrolls`](crate::Tuning::unrolls).
    Unrolling,
    /// [`Tuning::drops_guards`](crate::Tuning::drops_guards).
    LoopGuards,
    /// [`Tuning::tile`](crate::Tuning::tile).
    Shape,
    /// [`Tuning::interleaves`](crate::Tuning::interleaves).
    LoadsFirst,
    /// [`Tuning::uses_vectors`](crate::Tuning::uses_vectors).
    Vectors,
    /// [`Tuning::gathers`](crate::Tuning::gathers).
    Gathering,
}

/// Whether a pass applies to a shader.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Verdict {
    /// The pass.
    pub pass: Pass,
    /// Whether the pass applies to any part of the shader.
    pub applies: bool,
    /// What the pass does there, and why it leaves the rest.
    pub detail: String,
}

impl Tuner {
    /// Tries the conditions of every pass.
    ///
    /// # Errors
    ///
    /// A pass went wrong.
    pub fn survey(&self) -> Result<Survey, TuningError> {
        self.on_compile_stack(|mut module| {
            let unrolled = unroll(&mut module);
            let facts = Facts::of(&self.setting, &module, &self.validate(&module)?);
            let vectors = Vec::from_iter(facts.vectors.iter().map(|&it| name_of(&module, it)));
            let gathered = facts.gathered(&module);
            let verdicts = vec![
                unrolling(unrolled, self.has_loops()),
                self.loop_guards(&guard_loops(&mut module)),
                of_whole(
                    Pass::Shape,
                    &facts.kernel,
                    "any workgroup size, and several ids an invocation",
                ),
                of_whole(
                    Pass::LoadsFirst,
                    &facts.inlining,
                    "stores wait until an invocation's ids have all loaded",
                ),
                of_buffers(
                    Pass::Vectors,
                    &vectors,
                    &facts.without_vectors,
                    "no buffer is a list of structs",
                ),
                of_buffers(
                    Pass::Gathering,
                    &gathered,
                    &facts.ungathered,
                    "no atomic in a buffer, and no append",
                ),
            ];
            let profile = &self.profile;
            Ok(Survey {
                verdicts,
                workgroup_size: module.entry_points[0].workgroup_size,
                most_invocations: profile
                    .max_workgroup_invocations
                    .min(profile.max_workgroup_size[0]),
                cost: facts.cost,
                gathers_atomics: !facts.totals.is_empty(),
            })
        })
    }

    fn loop_guards(&self, guards: &Guards) -> Verdict {
        let place = |span: &Span| {
            let start = span.to_range().unwrap_or_default().start;
            let (file, position) = self.source.anchor(start).place();
            format!("{}:{}", file.path, position.line)
        };
        let mut parts = Vec::new();
        if guards.dropped > 0 {
            parts.push(format!("dropped from {}", loops(guards.dropped)));
        }
        if !guards.kept.is_empty() {
            let mut places = Vec::from_iter(guards.kept.iter().map(place));
            places.dedup();
            let places = listed(places);
            parts.push(format!(
                "kept at {places}, where no integer counter is sure to reach its bound"
            ));
        }
        Verdict::new(
            Pass::LoopGuards,
            guards.dropped > 0,
            parts,
            "no loop to guard",
        )
    }
}

impl Survey {
    /// Whether a pass applies to any part of the shader.
    pub fn applies(&self, pass: Pass) -> bool {
        self.verdicts.iter().any(|it| it.pass == pass && it.applies)
    }
}

impl Verdict {
    fn new(pass: Pass, applies: bool, parts: Vec<String>, otherwise: &str) -> Self {
        let detail = if parts.is_empty() {
            otherwise.to_owned()
        } else {
            parts.join("; ")
        };
        Self {
            pass,
            applies,
            detail,
        }
    }
}

fn unrolling(unrolled: usize, had_loops: bool) -> Verdict {
    let parts = Vec::from_iter((unrolled > 0).then(|| loops(unrolled)));
    let otherwise = match had_loops {
        true => "no loop is small, with a constant number of rounds and no `break`",
        false => "no loop",
    };
    Verdict::new(Pass::Unrolling, unrolled > 0, parts, otherwise)
}

/// The verdict of a pass that applies to the whole shader or not at all.
fn of_whole<T>(pass: Pass, condition: &Result<T, &str>, effect: &str) -> Verdict {
    let detail = condition.as_ref().err().unwrap_or(&effect);
    Verdict::new(pass, condition.is_ok(), Vec::new(), detail)
}

fn of_buffers(pass: Pass, taken: &[String], left: &[(String, &str)], otherwise: &str) -> Verdict {
    let names = (!taken.is_empty()).then(|| listed(taken.iter().map(|it| quote(it)).collect()));
    let reasons = left
        .iter()
        .take(MOST_NAMED)
        .map(|(name, why)| format!("not {}: {why}", quote(name)));
    Verdict::new(
        pass,
        !taken.is_empty(),
        names.into_iter().chain(reasons).collect(),
        otherwise,
    )
}

fn loops(count: usize) -> String {
    format!("{count} loop{}", if count == 1 { "" } else { "s" })
}

fn listed(mut names: Vec<String>) -> String {
    if names.len() > MOST_NAMED {
        let more = names.split_off(MOST_NAMED).len();
        names.push(format!("and {more} more"));
    }
    names.join(", ")
}

impl fmt::Display for Pass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Unrolling => "unrolling",
            Self::LoopGuards => "loop guards",
            Self::Shape => "shape",
            Self::LoadsFirst => "loads first",
            Self::Vectors => "vectors",
            Self::Gathering => "gathering",
        })
    }
}
