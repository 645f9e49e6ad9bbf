//! Converts between the protocol's positions and those of the compiler.
//!
//! The compiler counts lines and characters from 1, and sees no byte order mark. The protocol counts
//! lines and code units from 0, in the text as the editor sent it.

use std::sync::Arc;

use compute_schema::Position;
use gen_lsp_types as lsp;

const BYTE_ORDER_MARK: char = '\u{feff}';

/// What the `character` of the protocol's positions counts.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) enum Encoding {
    Utf8,
    #[default]
    Utf16,
}

impl Encoding {
    fn units(self, character: char) -> usize {
        match self {
            Self::Utf8 => character.len_utf8(),
            Self::Utf16 => character.len_utf16(),
        }
    }
}

/// A file's text, with any line endings. A position past the end of a line or of the text stands for
/// that end.
#[derive(Clone, Debug)]
pub(crate) struct Text {
    pub(crate) raw: Arc<str>,
    pub(crate) encoding: Encoding,
}

impl Text {
    /// The offset and the text of a line, counted from 0.
    fn line(&self, number: u32) -> (usize, &str) {
        let end_from = |start: usize| self.raw[start..].find(['\n', '\r']).map(|at| start + at);
        let mut start = 0;
        for _ in 0..number {
            let Some(end) = end_from(start) else {
                return (self.raw.len(), "");
            };
            start = end
                + if self.raw[end..].starts_with("\r\n") {
                    2
                } else {
                    1
                };
        }
        (
            start,
            &self.raw[start..end_from(start).unwrap_or(self.raw.len())],
        )
    }

    /// The byte offset of one of the protocol's positions.
    pub(crate) fn offset(&self, position: lsp::Position) -> usize {
        let (start, line) = self.line(position.line);
        let mut units = 0;
        let past = line.char_indices().find(|&(_, character)| {
            units += self.encoding.units(character);
            units > position.character as usize
        });
        start + past.map_or(line.len(), |(at, _)| at)
    }

    /// The cursor that stands at one of the protocol's positions.
    pub(crate) fn cursor(&self, position: lsp::Position) -> Cursor<'_> {
        let (start, line) = self.line(position.line);
        let (before, after) = line.split_at(self.offset(position) - start);
        Cursor {
            line: position.line.saturating_add(1),
            before: &before[self.marks_in(position.line, before)..],
            after,
        }
    }

    /// The protocol's range for `length` characters from `start`, cut at the end of the line.
    pub(crate) fn range(&self, start: Position, length: usize) -> lsp::Range {
        let number = start.line.saturating_sub(1);
        let (_, line) = self.line(number);
        let marks = self.marks_in(number, line) / BYTE_ORDER_MARK.len_utf8();
        let first = marks + start.column.saturating_sub(1) as usize;
        let after = |characters: usize| {
            let units = line
                .chars()
                .take(characters)
                .map(|it| self.encoding.units(it));
            lsp::Position::new(number, units.sum::<usize>() as u32)
        };
        lsp::Range::new(after(first), after(first + length))
    }

    /// The bytes of byte order marks that begin a line.
    fn marks_in(&self, number: u32, line: &str) -> usize {
        match number {
            0 => line.len() - line.trim_start_matches(BYTE_ORDER_MARK).len(),
            _ => 0,
        }
    }
}

/// A place in a line.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cursor<'a> {
    /// The line, from 1.
    pub(crate) line: u32,
    pub(crate) before: &'a str,
    pub(crate) after: &'a str,
}

impl<'a> Cursor<'a> {
    pub(crate) fn position(&self) -> Position {
        self.start_of("")
    }

    /// Where `typed` starts, which is the end of the text before the cursor.
    pub(crate) fn start_of(&self, typed: &str) -> Position {
        let before = &self.before[..self.before.len() - typed.len()];
        Position {
            line: self.line,
            column: before.chars().count() as u32 + 1,
        }
    }

    /// The part of the word at the cursor that comes before it.
    pub(crate) fn typed_word(&self) -> &'a str {
        &self.before[self.before.trim_end_matches(is_in_word).len()..]
    }

    /// The whole word at the cursor, and where it starts.
    pub(crate) fn word(&self) -> (String, Position) {
        let rest = self.after.split(|it| !is_in_word(it)).next();
        let typed = self.typed_word();
        (
            [typed, rest.unwrap_or_default()].concat(),
            self.start_of(typed),
        )
    }
}

pub(crate) fn is_in_word(character: char) -> bool {
    character == '_' || character.is_alphanumeric()
}
