//! Bounds the time that naga's front end takes over long functions.
//!
//! To type an operand, it walks every expression before it in the same function, or in all the
//! module's constants. Its time thus grows with the square of their length.

use crate::limits::Limits;
use crate::syntax::{DeclarationKind, Kind, Syntax};
use crate::text::Diagnostic;

#[derive(Default)]
struct Scope {
    tokens: u64,
    operators: u64,
}

pub(super) fn check(syntax: &Syntax<'_>, limits: &Limits) -> Result<(), Diagnostic> {
    let (limit, mut work) = (limits.max_scope_work, 0_u64);
    let mut module = Scope::default();
    for declaration in &syntax.declarations {
        let scope = match declaration.kind {
            DeclarationKind::Function => &mut Scope::default(),
            _ => &mut module,
        };
        let before = scope.tokens * scope.operators;
        for token in &syntax.tokens[declaration.tokens.clone()] {
            scope.tokens += 1;
            scope.operators += u64::from(match token.kind {
                Kind::Symbol | Kind::Open(_) => !matches!(token.text, "," | ";" | "{"),
                _ => false,
            });
        }
        work = work.saturating_add(scope.tokens * scope.operators - before);
        if work > limit {
            let name = declaration.anchor();
            let message = format!(
                "with {}, the shader would take longer to compile than the limit of {limit} steps \
                 (`max_scope_work`)",
                syntax.quote(name)
            );
            let note = "the steps grow with the square of a function's length, and of all the \
                        constants'; split a long function, and keep a large table in a buffer";
            return Err(syntax.error_at(name, message).with_note(note));
        }
    }
    Ok(())
}
