//! What a body lets its caller choose.

use crate::syntax::{Declaration, DeclarationKind, Syntax};
use crate::text::MappedText;

/// The names that a caller can choose from, in the order of the text.
#[derive(Debug, Default)]
pub(crate) struct Choices {
    pub(super) entry_points: Vec<String>,
    pub(super) overrides: Vec<String>,
    pub(super) overrides_without_default: Vec<String>,
}

impl Choices {
    pub(super) fn of(code: &MappedText) -> Self {
        let syntax = Syntax::new(code);
        let name = |declaration: &Declaration| Some(syntax.text_at(declaration.name?).to_owned());
        let is_compute = |function: &&Declaration| {
            let mut attributes = function.tokens.start..function.anchor();
            attributes.any(|at| syntax.text_at(at) == "@" && syntax.text_at(at + 1) == "compute")
        };
        let functions = syntax.of_kind(DeclarationKind::Function);
        let overrides = || syntax.of_kind(DeclarationKind::Override);
        let has_no_default =
            |it: &&Declaration| it.tokens.clone().all(|at| syntax.text_at(at) != "=");
        Self {
            entry_points: functions.filter(is_compute).filter_map(name).collect(),
            overrides: overrides().filter_map(name).collect(),
            overrides_without_default: overrides()
                .filter(has_no_default)
                .filter_map(name)
                .collect(),
        }
    }
}
