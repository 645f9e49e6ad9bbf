//! What each request starts from.

use compute_wgsl::SourceFile;

use crate::document::{Document, Role};
use crate::text::Cursor;
use crate::workspace::Scope;
use crate::yaml;

/// A cursor in a document, with the names that are in reach there.
pub(crate) struct Query<'a> {
    pub(crate) document: &'a Document,
    pub(crate) cursor: Cursor<'a>,
    pub(crate) scope: Scope,
    /// Whether a typed character made the request, and not the user's own command.
    pub(crate) is_triggered: bool,
}

impl Query<'_> {
    pub(super) fn is_in_yaml(&self) -> bool {
        self.document.role == Role::Bindings
    }

    pub(super) fn place_in_yaml(&self) -> Option<yaml::Place> {
        let file = SourceFile::new("", &self.document.text.raw);
        yaml::place_of(&file.text, &self.cursor)
    }
}

/// What follows the `#include` of a line.
pub(super) fn after_include(line: &str) -> Option<&str> {
    let directive = line.trim_start().strip_prefix('#')?.trim_start();
    Some(directive.strip_prefix("include")?.trim_start())
}
