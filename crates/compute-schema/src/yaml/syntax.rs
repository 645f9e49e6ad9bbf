//! The YAML library's errors and positions, in an author's terms.

use std::ops::Range;

use saphyr_parser::{Marker, Parser, ScanError};

use super::MAX_DEPTH;
use crate::error::excerpt;
use crate::{Position, SchemaError, SchemaErrorKind};

/// The common slips, by a part of the library's wording. The first match counts.
const SLIPS: &[(&str, &str)] = &[
    ("indentation in quoted scalar", "this quote is not closed"),
    (
        "quoted scalar, found unexpected",
        "this quote is not closed",
    ),
    (
        "invalid indentation",
        "indent this line further, or close the `{` or `[` before it",
    ),
    (
        "while parsing a block",
        "this does not line up with the entries above it; check the indentation, and for a stray `,`",
    ),
    (
        "mapping values are not allowed",
        "a second `:` in one value; give each key a line of its own, lined up with the others",
    ),
    (
        "unknown anchor",
        "no `&` anchor before this alias has its name",
    ),
];

/// The library's ways to say that a line is indented with a tab.
const TAB_ERRORS: &[&str] = &["tabs disallowed", "found a tab", "tab cannot be used"];

/// Text pasted from a web page has spaces that YAML takes for letters. The errors that follow
/// from one describe a line that looks right, so it is refused first. Comments may have them.
pub(super) fn refuse_false_spaces(text: &str) -> Result<(), SchemaError> {
    for line in lines(text) {
        let mut previous = ' ';
        for (offset, c) in text[line.clone()].char_indices() {
            let name = match c {
                '#' if matches!(previous, ' ' | '\t') => break,
                '\u{a0}' | '\u{2007}' | '\u{202f}' => "a no-break space",
                '\u{1680}' | '\u{2000}'..='\u{200a}' | '\u{205f}' | '\u{3000}' => {
                    "a typographic space"
                }
                _ => {
                    previous = c;
                    continue;
                }
            };
            let code = u32::from(c);
            let reason = format!("this is {name} (U+{code:04X}); replace each with a plain space");
            return Err(invalid(&reason).at(end_of(&text[..line.start + offset])));
        }
    }
    Ok(())
}

pub(super) fn invalid(reason: &str) -> SchemaErrorKind {
    SchemaErrorKind::Yaml(reason.into())
}

/// `read_so_far` is the end of the last event, and `opened` the start of the innermost open list
/// or mapping.
pub(super) fn explain(
    error: &ScanError,
    text: &str,
    read_so_far: &Marker,
    opened: Position,
) -> (SchemaErrorKind, Position) {
    let info = error.info();
    let at = within_line(text, error.marker());
    let reason = if info == "recursion limit exceeded" {
        // The scanner reads ahead, so it can meet its own, higher limit before we see any nesting.
        return (SchemaErrorKind::TooDeep(MAX_DEPTH), at);
    } else if TAB_ERRORS.iter().any(|theirs| info.contains(theirs)) {
        let tab = indenting_tab(text, at).unwrap_or(at);
        return (invalid("indent with spaces, not tabs"), tab);
    } else if lacks_colon(error) {
        let key = key_without_colon(text, read_so_far).unwrap_or(at);
        return (
            invalid("expected `key: value`, with a space after the colon"),
            key,
        );
    } else if info.starts_with("while parsing a flow mapping") {
        format!("expected a `,`, or a `}}` to close the `{{` at {opened}")
    } else if info.starts_with("while parsing a flow sequence") {
        format!("expected a `,`, or a `]` to close the `[` at {opened}")
    } else if let Some((_, ours)) = SLIPS.iter().find(|(theirs, _)| info.contains(theirs)) {
        (*ours).into()
    } else {
        // Some reasons quote a character of the file.
        info.split(' ').map(excerpt).collect::<Vec<_>>().join(" ")
    };
    (SchemaErrorKind::Yaml(reason), at)
}

/// The library stops past the tab, or at the start of the value that runs on into its line.
fn indenting_tab(text: &str, stopped: Position) -> Option<Position> {
    let tab = lines(text)
        .skip((stopped.line as usize).saturating_sub(1))
        .find_map(|line| {
            let content = text[line.clone()].trim_start_matches([' ', '-']);
            let is_indent = content.starts_with('\t') && !content.trim_ascii().is_empty();
            is_indent.then(|| line.end - content.len())
        })?;
    Some(end_of(&text[..tab]))
}

/// Where the key without a colon starts.
///
/// The scanner only gives up on the colon at the next token, often lines later. The key is at most
/// a token or two past the last event, on the first line where the text, cut there, fails too.
fn key_without_colon(text: &str, read_so_far: &Marker) -> Option<Position> {
    const LINES_TRIED: usize = 4;
    let fails = |text| {
        Parser::new_from_str(text)
            .find_map(Result::err)
            .is_some_and(|error| lacks_colon(&error))
    };
    lines(text)
        .skip(read_so_far.line().saturating_sub(1))
        .map(|line| (line.end, text[line].trim_ascii_start()))
        .filter(|(_, content)| !content.is_empty() && !content.starts_with('#'))
        .take(LINES_TRIED)
        .find(|&(end, _)| fails(&text[..end]))
        .map(|(end, content)| end_of(&text[..end - content.len()]))
}

fn lacks_colon(error: &ScanError) -> bool {
    error.info().starts_with("simple key")
}

/// The bytes of each line, without its ending. As in YAML, LF, CRLF and a lone CR each end one.
fn lines(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut next = Some(0);
    std::iter::from_fn(move || {
        let start = next?;
        let ending = text[start..]
            .find(['\n', '\r'])
            .map(|length| start + length);
        next = ending.map(|end| end + 1 + usize::from(text[end..].starts_with("\r\n")));
        Some(start..ending.unwrap_or(text.len()))
    })
}

/// In a `%` directive the library counts bytes, so its column can lie past the end of the line.
fn within_line(text: &str, marker: &Marker) -> Position {
    let line = lines(text).nth(marker.line().saturating_sub(1));
    let length = line.map_or(0, |line| text[line].chars().count());
    saturating_position(marker.line(), marker.col().min(length) + 1)
}

pub(super) fn position(marker: &Marker) -> Position {
    saturating_position(marker.line(), marker.col() + 1)
}

/// The position just past `text`.
pub(super) fn end_of(text: &str) -> Position {
    let (index, line) = lines(text).enumerate().last().unwrap_or_default();
    saturating_position(index + 1, text[line].chars().count() + 1)
}

fn saturating_position(line: usize, column: usize) -> Position {
    Position {
        line: line.try_into().unwrap_or(u32::MAX),
        column: column.try_into().unwrap_or(u32::MAX),
    }
}
