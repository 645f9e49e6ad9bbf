//! Makes text from an author or a file fit to show in a message.

use std::borrow::Cow;

/// How [`escape`] treats line breaks, and spells what it escapes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Escape {
    /// Gives one line, with escapes such as `\n` and `\u{1b}`.
    Line,
    /// Keeps newlines and tabs, with escapes such as `\u{1b}`.
    Lines,
    /// Keeps newlines and tabs, with escapes such as `\u001b`, so JSON text keeps its meaning.
    Json,
}

/// Spells out each character that a terminal would obey or hide: control codes, zero-width
/// spaces, and the marks that reorder text.
///
/// ```
/// use compute_schema::text::{Escape, escape};
///
/// assert_eq!(escape("é\n\u{1b}", Escape::Line), r"é\n\u{1b}");
/// assert_eq!(escape("é\n\u{202e}", Escape::Json), "é\n\\u202e");
/// ```
pub fn escape(text: &str, style: Escape) -> Cow<'_, str> {
    let needs_escape = |c: char| match c {
        '\n' | '\t' => style == Escape::Line,
        '\u{ad}' | '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{feff}' => true,
        '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{206f}' => true,
        _ => c.is_control(),
    };
    if !text.contains(needs_escape) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        match style {
            _ if !needs_escape(c) => shown.push(c),
            Escape::Json => shown += &format!("\\u{:04x}", u32::from(c)),
            Escape::Line | Escape::Lines => shown.extend(c.escape_default()),
        }
    }
    shown.into()
}

/// The first `max_chars` characters of `text`, and then `…` if it has more.
///
/// ```
/// use compute_schema::text::truncate;
///
/// assert_eq!([truncate("héllo", 2), truncate("hé", 2)], ["hé…", "hé"]);
/// ```
pub fn truncate(text: &str, max_chars: usize) -> String {
    match text.char_indices().nth(max_chars) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
