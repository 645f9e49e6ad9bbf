//! Refuses what would exhaust the stack or the memory of naga or a driver.
//! Either would abort the process, so these checks come before the work they guard.

mod depth;
mod extent;
pub(crate) mod memory;
pub(crate) mod zero_values;

use crate::syntax::{DependencyOrder, Syntax};
use crate::{Diagnostic, Limits};

/// The checks that need only tokens.
pub(crate) fn check_text(
    syntax: &Syntax<'_>,
    order: &DependencyOrder,
    limits: &Limits,
) -> Result<(), Diagnostic> {
    depth::check(syntax, limits)?;
    check_dependencies(syntax, order, limits)?;
    extent::check(syntax, order, limits)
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
            return Err(syntax.error_at(
                token,
                format!("declaration of {} is cyclic", syntax.quote(token)),
            ));
        }
    } else if let Some(&index) = order
        .sorted
        .iter()
        .find(|&&index| order.depths[index] > limit)
    {
        let name = syntax.declarations[index].anchor();
        let message = format!(
            "{} depends on a chain of declarations longer than the limit of {limit} (`max_dependency_depth`)",
            syntax.quote(name)
        );
        return Err(syntax.error_at(name, message));
    }
    Ok(())
}
