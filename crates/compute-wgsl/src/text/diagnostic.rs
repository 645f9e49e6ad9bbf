//! Errors that point into the author's files, and how they print.

use std::{borrow::Borrow, fmt, ops::Range, sync::Arc};

use compute_schema::text::{Escape, escape, truncate};
use compute_schema::{Position, SchemaErrors};
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use super::file::SourceFile;

/// The most characters of a line that a diagnostic keeps.
const WINDOW: usize = 120;

/// A pass stops collecting at this many errors.
pub(crate) const MAX_REPORTED: usize = 50;

/// One error, at a place in one of the author's files.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Diagnostic {
    /// The file's path.
    pub file: Arc<str>,
    /// The line, from 1.
    pub line: u32,
    /// The column, in characters from 1.
    pub column: u32,
    /// How many characters of the line are at fault.
    pub length: u32,
    /// What is wrong.
    pub message: String,
    /// Causes, related places and fixes.
    pub notes: Vec<String>,
    /// The author's line. An error about a whole file has none.
    pub excerpt: Option<Box<Excerpt>>,
}

/// A line of the author's file, or the part of a long one around the error.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Excerpt {
    /// The characters, unescaped.
    pub text: String,
    /// The column at which `text` starts.
    pub column: u32,
    /// Whether the line goes on after `text`.
    pub truncated: bool,
}

impl Diagnostic {
    /// An error at the word that starts at `position`.
    pub fn new(file: &SourceFile, position: Position, message: impl Into<String>) -> Self {
        let word = file
            .line(position.line)
            .chars()
            .skip(position.column.saturating_sub(1) as usize)
            .take_while(|&c| unicode_ident::is_xid_continue(c));
        Self::with_length(file, position, word.count(), message.into())
    }

    /// An error about a file as a whole, reported at line 1, column 1.
    pub fn whole_file(file: &SourceFile, message: impl Into<String>) -> Self {
        Self {
            file: file.path.clone(),
            line: 1,
            column: 1,
            length: 1,
            message: message.into(),
            notes: Vec::new(),
            excerpt: None,
        }
    }

    /// Adds a line of explanation.
    #[must_use]
    pub fn with_note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    /// An error over a range of bytes, of which the first line is shown.
    pub(crate) fn spanning(
        file: &SourceFile,
        span: Range<usize>,
        message: impl Into<String>,
    ) -> Self {
        let text = file.text.get(span.clone()).unwrap_or_default();
        let length = text.chars().take_while(|&c| c != '\n').count();
        Self::with_length(file, file.position(span.start), length, message.into())
    }

    fn with_length(file: &SourceFile, position: Position, length: usize, message: String) -> Self {
        let line = file.line(position.line);
        let width = line.chars().count();
        let first = (position.column as usize)
            .saturating_sub(WINDOW / 2)
            .min(width.saturating_sub(WINDOW));
        let excerpt = Excerpt {
            text: line.chars().skip(first).take(WINDOW).collect(),
            column: first as u32 + 1,
            truncated: first + WINDOW < width,
        };
        Self {
            line: position.line,
            column: position.column,
            length: length.max(1) as u32,
            excerpt: Some(Box::new(excerpt)),
            ..Self::whole_file(file, message)
        }
    }

    /// `file:line:column`.
    pub(crate) fn place(&self) -> String {
        format!("{}:{}:{}", self.file, self.line, self.column)
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}: error: {}",
            one_line(&self.place()),
            one_line(&self.message)
        )?;
        let gutter = " ".repeat(self.line.to_string().len());
        if let Some(excerpt) = &self.excerpt {
            let open = if excerpt.column > 1 { "..." } else { "" };
            let close = if excerpt.truncated { "..." } else { "" };
            let mut chars = excerpt.text.chars();
            let mut take =
                |count: u32| one_line(&String::from_iter(chars.by_ref().take(count as usize)));
            let before = take(self.column.saturating_sub(excerpt.column));
            let (marked, after) = (take(self.length), take(u32::MAX));
            let line = format!(" {} | {open}{before}{marked}{after}{close}", self.line);
            let indent = " ".repeat(open.len() + before.width());
            let carets = "^".repeat(marked.width().max(1));
            write!(f, "\n{}\n {gutter} | {indent}{carets}", line.trim_end())?;
        }
        self.notes
            .iter()
            .try_for_each(|note| write!(f, "\n {gutter} = {}", one_line(note)))
    }
}

impl std::error::Error for Diagnostic {}

/// A name in backticks, cut short if it would swamp a message.
pub(crate) fn quote(name: &str) -> String {
    format!("`{}`", truncate(name, 80))
}

/// Names in backticks with commas between, cut short like [`quote`].
pub(crate) fn quote_all(names: &[impl Borrow<str>]) -> String {
    format!("`{}`", truncate(&names.join("`, `"), 400))
}

/// Text for one line of a message. A tab becomes spaces, so that carets line up under it.
pub(crate) fn one_line(text: &str) -> String {
    escape(&text.replace('\t', "    "), Escape::Line).into_owned()
}

/// One or more errors. It dereferences to a slice of them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(transparent)]
pub struct Diagnostics(Vec<Diagnostic>);

impl Diagnostics {
    /// `Ok` for an empty list, else the list as an error.
    pub(crate) fn check(list: Vec<Diagnostic>) -> Result<(), Self> {
        if list.is_empty() {
            Ok(())
        } else {
            Err(Self(list))
        }
    }

    /// The first error. There always is one.
    pub fn first(&self) -> &Diagnostic {
        &self.0[0]
    }

    pub(crate) fn from_schema(file: &SourceFile, errors: &SchemaErrors) -> Self {
        let list = errors
            .iter()
            .map(|error| Diagnostic::new(file, error.position, error.kind.to_string()));
        Self(list.collect())
    }
}

impl From<Diagnostic> for Diagnostics {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(vec![diagnostic])
    }
}

impl std::ops::Deref for Diagnostics {
    type Target = [Diagnostic];

    fn deref(&self) -> &[Diagnostic] {
        &self.0
    }
}

impl Extend<Diagnostic> for Diagnostics {
    fn extend<I: IntoIterator<Item = Diagnostic>>(&mut self, more: I) {
        self.0.extend(more);
    }
}

impl IntoIterator for Diagnostics {
    type Item = Diagnostic;
    type IntoIter = std::vec::IntoIter<Diagnostic>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl<'a> IntoIterator for &'a Diagnostics {
    type Item = &'a Diagnostic;
    type IntoIter = std::slice::Iter<'a, Diagnostic>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.first())?;
        self.0[1..]
            .iter()
            .try_for_each(|diagnostic| write!(f, "\n{diagnostic}"))
    }
}

impl std::error::Error for Diagnostics {}
