//! A shader's entry points, and the one that a program is made of.

use std::collections::HashSet;

use compute_schema::nearest;

use super::shader::Shader;
use crate::syntax::{Declaration, DeclarationKind, Meaning, Syntax};
use crate::text::{Diagnostic, MappedText, one_line, quote, quote_all};

/// The entry point that runs unless a call names another.
const DEFAULT_ENTRY: &str = "main";

/// Why a call's entry point cannot be found. The names are quoted.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant")]
pub enum EntryError {
    #[error("the shader has no entry point {name}; {known}")]
    #[non_exhaustive]
    Unknown { name: String, known: String },
    #[error(
        "the shader has several entry points and none is `main`, so `entry` must name one of {known}"
    )]
    #[non_exhaustive]
    Needed { known: String },
}

/// The names that a caller can choose from, in the order of the text.
#[derive(Debug, Default)]
pub(crate) struct Choices {
    entry_points: Vec<String>,
    overrides: Vec<String>,
    overrides_without_default: Vec<String>,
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

impl Shader {
    /// The names of the `@compute` functions, in the order of the text.
    pub fn entry_points(&self) -> &[String] {
        &self.callers_choices().entry_points
    }

    /// The names of the `override` declarations, in the order of the text.
    pub fn overrides(&self) -> &[String] {
        &self.callers_choices().overrides
    }

    /// The overrides that the entry point needs a value for, since they have no default and have
    /// not been [given](Self::with_overrides) one.
    pub fn unset_overrides(&self) -> Vec<&str> {
        let names = self.callers_choices().overrides_without_default.iter();
        let mut unset = Vec::from_iter(
            names
                .map(String::as_str)
                .filter(|name| !self.overrides_given(name)),
        );
        if !unset.is_empty() {
            let reached = self.names_reached(self.code_with_calls());
            unset.retain(|name| reached.contains(name));
        }
        unset
    }

    /// The name of the author's function that a dispatch runs: the [chosen](Self::with_entry) one,
    /// else `main`, else the first. A pipeline starts at
    /// [`Compiled::entry_point`](crate::Compiled::entry_point), which may be a generated one that
    /// calls it.
    pub fn entry_point(&self) -> &str {
        let all = self.entry_points();
        let first = all
            .first()
            .filter(|_| all.iter().all(|it| it != DEFAULT_ENTRY));
        let default = first.map_or(DEFAULT_ENTRY, String::as_str);
        self.chosen_entry().unwrap_or(default)
    }

    /// The entry point that a call runs if it asks for `wanted`.
    ///
    /// # Errors
    ///
    /// No `@compute` function has that name. Or nothing is asked for, and the shader has several
    /// of which none is `main`.
    pub fn find_entry(&self, wanted: Option<&str>) -> Result<&str, EntryError> {
        let all = self.entry_points();
        let Some(wanted) = wanted else {
            let default = self.entry_point();
            if all.len() > 1 && default != DEFAULT_ENTRY && self.chosen_entry().is_none() {
                let known = quote_all(all);
                return Err(EntryError::Needed { known });
            }
            return Ok(default);
        };
        let unknown = || EntryError::Unknown {
            name: one_line(&quote(wanted)),
            known: match nearest(wanted, all.iter().map(String::as_str)) {
                Some(near) => format!("did you mean `{near}`?"),
                None if all.is_empty() => "it has none".into(),
                None => format!("it has {}", quote_all(all)),
            },
        };
        let found = all.iter().find(|name| *name == wanted);
        found.map(String::as_str).ok_or_else(unknown)
    }

    /// The file and line of the author's entry point.
    pub fn entry_place(&self) -> (std::sync::Arc<str>, u32) {
        let find = || {
            let code = self.body().code();
            let syntax = Syntax::new(code);
            let entry = syntax.declaration(self.entry_point());
            let offset = entry.map_or(0, |entry| syntax.tokens[entry.anchor()].start);
            let (file, position) = code.anchor(offset).place();
            (file.path, position.line)
        };
        self.cache().entry_place.get_or_init(find).clone()
    }

    /// The names that the entry point reaches in `code`, through any chain of declarations. Local
    /// names and members are left out.
    pub(crate) fn names_reached<'a>(
        &self,
        code: Result<&'a MappedText, Diagnostic>,
    ) -> HashSet<&'a str> {
        let Ok(syntax) = code.map(Syntax::new) else {
            return HashSet::new();
        };
        let reached = syntax.reached_from([self.entry_point()]);
        let declarations = std::iter::zip(&syntax.declarations, reached);
        declarations
            .filter(|(_, is_reached)| *is_reached)
            .flat_map(|(declaration, _)| declaration.tokens.clone())
            .filter(|&token| matches!(syntax.meanings[token], Meaning::Free | Meaning::Global(_)))
            .map(|token| syntax.text_at(token))
            .collect()
    }
}
