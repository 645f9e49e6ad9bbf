//! Errors with their positions, and the list of them that a refused file gives.

mod kernel;
mod kind;
mod problem;
mod wording;

use std::fmt;

pub use kernel::{Alternatives, OptionProblem, OutputProblem, SizeProblem};
pub use kind::SchemaErrorKind;
pub use problem::{DefaultProblem, ElementProblem, Hint, NameProblem};
pub(crate) use wording::{excerpt, list};

use crate::Position;

/// Past this many errors the rest are only counted, so that a wrong file cannot flood a log.
const MOST_ERRORS: usize = 1000;

/// One mistake in a `bindings.yaml`. It displays as its message alone.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{kind}")]
#[non_exhaustive]
pub struct SchemaError {
    /// The key or value at fault.
    pub position: Position,
    /// What is wrong at that position.
    pub kind: SchemaErrorKind,
}

impl SchemaErrorKind {
    pub(crate) fn at(self, position: Position) -> SchemaError {
        SchemaError {
            position,
            kind: self,
        }
    }
}

/// All the mistakes in a file, at least one, in order of position.
///
/// It dereferences to a slice, and displays as one `line:column: message` line for each.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SchemaErrors(Vec<SchemaError>);

impl SchemaErrors {
    /// Succeeds if there are none.
    pub(crate) fn check(mut errors: Vec<SchemaError>) -> Result<(), Self> {
        if errors.is_empty() {
            return Ok(());
        }
        errors.sort_by_key(|error| error.position);
        // Aliases make one piece of text be read several times.
        errors.dedup();
        if let Some(position) = errors.get(MOST_ERRORS).map(|error| error.position) {
            let count = errors.len() - MOST_ERRORS;
            errors.truncate(MOST_ERRORS);
            errors.push(SchemaErrorKind::MoreErrors { count }.at(position));
            errors.shrink_to_fit();
        }
        Err(Self(errors))
    }
}

impl From<SchemaError> for SchemaErrors {
    fn from(error: SchemaError) -> Self {
        Self(vec![error])
    }
}

impl std::ops::Deref for SchemaErrors {
    type Target = [SchemaError];

    fn deref(&self) -> &[SchemaError] {
        &self.0
    }
}

impl IntoIterator for SchemaErrors {
    type Item = SchemaError;
    type IntoIter = std::vec::IntoIter<SchemaError>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl<'a> IntoIterator for &'a SchemaErrors {
    type Item = &'a SchemaError;
    type IntoIter = std::slice::Iter<'a, SchemaError>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}

impl fmt::Display for SchemaErrors {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut separator = "";
        for error in self {
            write!(f, "{separator}{}: {error}", error.position)?;
            separator = "\n";
        }
        Ok(())
    }
}

impl std::error::Error for SchemaErrors {}
