//! The files an author writes.

use std::sync::Arc;

use compute_schema::Position;

/// One of the author's files, or any other text that errors should point into.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SourceFile {
    /// What diagnostics print. Two files with one path are the same file.
    pub path: Arc<str>,
    /// The contents.
    pub text: Arc<str>,
}

impl SourceFile {
    /// Drops a byte order mark and turns CRLF and CR into LF, so that the way a
    /// file was saved changes neither the program nor a position.
    pub fn new(path: impl Into<Arc<str>>, text: impl AsRef<str>) -> Self {
        let text = text.as_ref().trim_start_matches('\u{feff}');
        let text = if text.contains('\r') {
            text.replace("\r\n", "\n").replace('\r', "\n").into()
        } else {
            text.into()
        };
        Self {
            path: path.into(),
            text,
        }
    }

    /// The line and column of a byte offset.
    pub(crate) fn position(&self, offset: usize) -> Position {
        let before = &self.text[..self.text.floor_char_boundary(offset)];
        let line_start = before.rfind('\n').map_or(0, |at| at + 1);
        Position {
            line: before.bytes().filter(|&byte| byte == b'\n').count() as u32 + 1,
            column: before[line_start..].chars().count() as u32 + 1,
        }
    }

    /// The byte offset of a line and column, or the end of the file.
    pub(crate) fn offset(&self, position: Position) -> usize {
        let lines = self.text.split_inclusive('\n');
        let skipped = lines.take(position.line.saturating_sub(1) as usize);
        let start: usize = skipped.map(str::len).sum();
        let columns = self.text[start..].chars();
        let skipped = columns.take(position.column.saturating_sub(1) as usize);
        start + skipped.map(char::len_utf8).sum::<usize>()
    }

    /// A line, counted from 1. Empty past the end of the file.
    pub(crate) fn line(&self, line: u32) -> &str {
        let skipped = line.saturating_sub(1) as usize;
        self.text.split('\n').nth(skipped).unwrap_or_default()
    }
}

/// The word after the first `// @domain:` that begins a line of `text`. A `.shader` file of
/// complete WGSL is marked `// @domain: compute`.
pub fn domain_of(text: &str) -> Option<&str> {
    let mut lines = text.trim_start_matches('\u{feff}').split(['\n', '\r']);
    lines.find_map(|line| {
        let (key, value) = line.trim_start().strip_prefix("//")?.split_once(':')?;
        let domain = value.split_whitespace().next()?;
        key.trim().eq_ignore_ascii_case("@domain").then_some(domain)
    })
}
