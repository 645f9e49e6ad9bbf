//! Refuses what would exhaust the stack or the memory of naga or a driver.
//! Either would abort the process, so these checks come before the work they guard.

mod depth;
mod extent;
mod scope;
mod zero_values;

pub(crate) use zero_values::{USE_A_BUFFER, zero_value_error, zero_value_trial};

use crate::limits::Limits;
use crate::syntax::{DependencyOrder, Kind, Syntax};
use crate::text::Diagnostic;

/// The checks that need only tokens.
pub(crate) fn check_text(syntax: &Syntax<'_>, limits: &Limits) -> Result<(), Diagnostic> {
    let order = &DependencyOrder::new(syntax);
    check_counts(syntax, limits)?;
    depth::check(syntax, limits)?;
    check_dependencies(syntax, order, limits)?;
    extent::check(syntax, order, limits)?;
    scope::check(syntax, limits)
}

/// Counting each `var` also bounds pointers to pointers, which take one a level.
fn check_counts(syntax: &Syntax<'_>, limits: &Limits) -> Result<(), Diagnostic> {
    let tokens = syntax.tokens.iter().enumerate();
    let words = tokens.filter(|(_, token)| token.kind == Kind::Word);
    let limit = limits.max_name_bytes;
    if let Some((index, _)) = words.clone().find(|(_, word)| word.text.len() > limit) {
        let message =
            format!("this name is longer than the limit of {limit} bytes (`max_name_bytes`)");
        return Err(syntax.error_at(index, message));
    }
    let limit = limits.max_declarations;
    let mut declarations = words.filter(|(_, word)| matches!(word.text, "fn" | "var"));
    if let Some((index, _)) = declarations.nth(limit) {
        let message = format!(
            "the shader has more functions and variables than the limit of {limit} (`max_declarations`)"
        );
        return Err(syntax.error_at(index, message));
    }
    Ok(())
}

/// naga sorts declarations by recursion.
fn check_dependencies(
    syntax: &Syntax<'_>,
    order: &DependencyOrder,
    limits: &Limits,
) -> Result<(), Diagnostic> {
    let limit = limits.max_dependency_depth;
    if let Some(token) = order.cycle {
        // naga describes a cycle best, but it may pass through every declaration on its way there.
        if syntax.declarations.len() > limit {
            let message = format!("declaration of {} is cyclic", syntax.quote(token));
            return Err(syntax.error_at(token, message));
        }
    } else if let Some(&index) = order.sorted.iter().find(|&&at| order.depths[at] > limit) {
        let name = syntax.declarations[index].anchor();
        let message = format!(
            "{} depends on a chain of declarations longer than the limit of {limit} \
             (`max_dependency_depth`)",
            syntax.quote(name)
        );
        return Err(syntax.error_at(name, message));
    }
    Ok(())
}
