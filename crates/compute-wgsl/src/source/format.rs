//! The string of a `zero_print`.

use crate::syntax::Token;

/// Bounds the text of one message.
const MAX_BYTES: usize = 1024;

/// Whether a quoted token ends with a quote of its own, on the line where it starts.
pub(crate) fn is_closed(quoted: &Token<'_>) -> bool {
    let inner = quoted.text[1..].strip_suffix('"');
    inner.is_some_and(|inner| {
        let backslashes = inner.len() - inner.trim_end_matches('\\').len();
        !inner.contains('\n') && backslashes % 2 == 0
    })
}

/// Why a string is refused.
#[derive(Debug, thiserror::Error)]
pub(super) enum FormatError {
    #[error("this string is not closed on its line")]
    Unclosed,
    #[error("this string is longer than the limit of {MAX_BYTES} bytes")]
    TooLong,
    #[error(r#"the only escapes are `\"`, `\\`, `\n` and `\t`"#)]
    Escape,
    #[error("a value's place is a bare `{{}}`; write `{{{{` or `}}}}` for a brace")]
    Brace,
}

/// The text around each `{}`, so one piece more than there are values.
pub(super) fn pieces(quoted: &Token<'_>) -> Result<Vec<String>, FormatError> {
    if !is_closed(quoted) {
        return Err(FormatError::Unclosed);
    }
    let text = &quoted.text[1..quoted.text.len() - 1];
    if text.len() > MAX_BYTES {
        return Err(FormatError::TooLong);
    }
    let (mut pieces, mut piece) = (Vec::new(), String::new());
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        if !matches!(c, '{' | '}' | '\\') {
            piece.push(c);
            continue;
        }
        match (c, chars.next()) {
            ('{', Some('}')) => pieces.push(std::mem::take(&mut piece)),
            ('{', Some('{')) | ('}', Some('}')) => piece.push(c),
            ('\\', Some(same @ ('"' | '\\'))) => piece.push(same),
            ('\\', Some('n')) => piece.push('\n'),
            ('\\', Some('t')) => piece.push('\t'),
            ('\\', _) => return Err(FormatError::Escape),
            _ => return Err(FormatError::Brace),
        }
    }
    pieces.push(piece);
    Ok(pieces)
}
