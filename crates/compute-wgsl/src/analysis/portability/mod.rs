//! Finds what WGSL forbids and naga lets through: a barrier in control flow that is not uniform,
//! and aliased pointer arguments.
//!
//! The module is the one that the author wrote, with its pointer parameters. It is not validated
//! yet, so nothing here relies on types or on the number of a call's arguments.

mod aliasing;
mod notes;
mod roots;
mod uniformity;

use std::collections::HashSet;

use crate::ir;
use crate::parse::Parsed;
use crate::text::{Diagnostic, MAX_REPORTED};
use aliasing::MOST_PARAMETERS;

/// The errors that WebGPU would give for a module.
pub(crate) fn unportable(parsed: &Parsed<'_>) -> Vec<Diagnostic> {
    let mut functions = ir::functions(parsed.module);
    if let Some(wide) = functions.find(|it| it.arguments.len() > MOST_PARAMETERS) {
        let message = format!("a function may have at most {MOST_PARAMETERS} parameters");
        let name = wide.name.as_deref().unwrap_or_default();
        return vec![parsed.syntax.error_at_name(name, message)];
    }
    let mut errors = uniformity::check(parsed);
    errors.extend(aliasing::check(parsed));
    let mut places = HashSet::new();
    errors.retain(|error| places.insert(error.place()));
    errors.truncate(MAX_REPORTED);
    errors
}
