//! Finds the lines of an entry of a list, by their indentation.

use std::ops::Range;

use compute_schema::Schema;

/// How many entries [`salvage`] leaves out before it gives up.
const MOST_LEFT_OUT: usize = 16;

/// How many lines before a reported mistake are suspected too.
const SUSPECTS: usize = 4;

/// The schema of the entries that have no mistake. Each keeps its position.
pub(crate) fn salvage(text: &str) -> Schema {
    let parse = |lines: &[&str]| Schema::parse(&lines.join("\n"));
    let mut lines = Vec::from_iter(text.split('\n'));
    for _ in 0..MOST_LEFT_OUT {
        let errors = match parse(&lines) {
            Ok(schema) => return schema,
            Err(errors) => errors,
        };
        // A bracket or a quote that is left open is noticed on a later line than its own.
        let reported = (errors[0].position.line as usize).min(lines.len());
        let suspects = (0..reported).rev().filter(|&at| !is_empty(lines[at]));
        let tries = Vec::from_iter(suspects.take(SUSPECTS).map(|at| without_entry(&lines, at)));
        match tries.iter().find(|it| parse(it).is_ok()).or(tries.first()) {
            Some(fewer) => lines.clone_from(fewer),
            None => break,
        }
    }
    Schema::default()
}

fn without_entry<'a>(lines: &[&'a str], line: usize) -> Vec<&'a str> {
    let mut fewer = lines.to_vec();
    fewer[entry_around(lines, line)].fill("");
    // That list may not be missing, and may not be blank.
    if let Some(at) = lines
        .iter()
        .position(|it| top_level_key(it) == Some("bindings"))
    {
        let next = fewer[at + 1..].iter().find(|it| !is_empty(it));
        let is_bare = !fewer[at].contains('[');
        if is_bare && next.is_none_or(|it| top_level_key(it).is_some()) {
            fewer[at] = "bindings: []";
        }
    }
    fewer
}

/// The entry that holds a line, counted from 1, with the comments above it and no indentation.
pub(crate) fn entry_text(text: &str, line: u32) -> String {
    let lines = Vec::from_iter(text.split('\n'));
    let entry = entry_around(&lines, (line as usize).clamp(1, lines.len()) - 1);
    let margin = indent(lines[entry.start]);
    let above = lines[..entry.start].iter().rev();
    let comments = above
        .take_while(|it| it.trim_start().starts_with('#'))
        .count();
    let shown = lines[entry.start - comments..entry.end].iter();
    Vec::from_iter(shown.map(|line| &line[indent(line).min(margin)..])).join("\n")
}

/// The lines of the entry of a top-level list that holds `line`, or else just that line.
pub(super) fn entry_around(lines: &[&str], line: usize) -> Range<usize> {
    let is_item = |at: &usize| lines[*at].trim_start().starts_with('-');
    let section = (0..=line)
        .rev()
        .take_while(|&at| top_level_key(lines[at]).is_none());
    // Of the least indented items, the nearest.
    let Some(start) = section.filter(is_item).min_by_key(|&at| indent(lines[at])) else {
        return line..line + 1;
    };
    let written = (line + 1..lines.len()).filter(|&at| !is_empty(lines[at]));
    let inside = written.take_while(|&at| indent(lines[at]) > indent(lines[start]));
    start..inside.last().unwrap_or(line) + 1
}

/// The word that a line starts with, if it is not indented.
pub(super) fn top_level_key(line: &str) -> Option<&str> {
    let key = line.split(':').next()?.trim_end().trim_matches(['"', '\'']);
    key.starts_with(char::is_alphabetic).then_some(key)
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}

fn is_empty(line: &str) -> bool {
    line.trim_start()
        .chars()
        .next()
        .is_none_or(|first| first == '#')
}
