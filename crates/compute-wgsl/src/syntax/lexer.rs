//! Splits WGSL into tokens. The guards are only sound if comments, strings and
//! template lists begin and end exactly where naga's lexer has them.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// An identifier or a keyword.
    Word,
    Number,
    /// Text in double quotes.
    Quoted,
    /// `(`, `[`, `{`, or the `<` of a template list.
    Open(u8),
    /// `)`, `]`, `}`, or the `>` of a template list.
    Close(u8),
    /// An operator, a separator, or a character that WGSL has no use for.
    Symbol,
    /// A `/*` that is never closed, and all that follows it.
    OpenComment,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token<'a> {
    pub(crate) kind: Kind,
    pub(crate) text: &'a str,
    pub(crate) start: usize,
}

impl Token<'_> {
    pub(crate) fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub(crate) fn span(&self) -> Range<usize> {
        self.start..self.end()
    }
}

/// The tokens of a text, without its comments. Angle brackets all come as symbols.
#[derive(Clone)]
pub(crate) struct Lexer<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Lexer<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        Self { text, at: 0 }
    }

    pub(crate) fn peek(&self) -> Option<Token<'a>> {
        self.clone().next()
    }

    /// Takes the next token if it passes the test.
    pub(crate) fn next_if(&mut self, test: impl FnOnce(&Token<'a>) -> bool) -> Option<Token<'a>> {
        let token = self.peek().filter(test)?;
        self.at = token.end();
        Some(token)
    }

    /// Takes the `<name>` of an `#include` as one symbol, if it is next on this line.
    pub(crate) fn next_angled(&mut self) -> Option<Token<'a>> {
        let rest = self.text[self.at..].trim_start_matches([' ', '\t']);
        let name = rest.strip_prefix('<')?;
        let length = name.find(|c| matches!(c, '<' | '>') || is_line_break(c))?;
        let token = name[length..].starts_with('>').then(|| Token {
            kind: Kind::Symbol,
            text: &rest[..length + 2],
            start: self.text.len() - rest.len(),
        })?;
        self.at = token.end();
        Some(token)
    }

    fn advance(&mut self, in_template: bool) -> Option<Token<'a>> {
        loop {
            let rest = self.text[self.at..].trim_start_matches(is_blank);
            self.at = self.text.len() - rest.len();
            let (kind, length) = match *rest.as_bytes() {
                [] => return None,
                [b'/', b'/', ..] => {
                    self.at += rest.find(is_line_break).unwrap_or(rest.len());
                    continue;
                }
                [b'/', b'*', ..] => match block_comment_length(rest.as_bytes()) {
                    Some(length) => {
                        self.at += length;
                        continue;
                    }
                    None => (Kind::OpenComment, rest.len()),
                },
                [b'>', ..] if in_template => (Kind::Close(b'>'), 1),
                [c @ (b'(' | b'[' | b'{'), ..] => (Kind::Open(c), 1),
                [c @ (b')' | b']' | b'}'), ..] => (Kind::Close(c), 1),
                [b'"', ..] => (Kind::Quoted, quoted_length(rest.as_bytes())),
                [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
                    (Kind::Number, number_length(rest.as_bytes()))
                }
                [b'<', b'<', b'=', ..] | [b'>', b'>', b'=', ..] => (Kind::Symbol, 3),
                [a @ (b'<' | b'>' | b'&' | b'|' | b'+' | b'-'), b, ..] if a == b => {
                    (Kind::Symbol, 2)
                }
                [a, b'=', ..] if b"<>=!+-*/%&|^".contains(&a) => (Kind::Symbol, 2),
                [b'-', b'>', ..] => (Kind::Symbol, 2),
                _ => word_or_symbol(rest),
            };
            let token = Token {
                kind,
                text: &rest[..length],
                start: self.at,
            };
            self.at += length;
            return Some(token);
        }
    }
}

impl<'a> Iterator for Lexer<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        self.advance(false)
    }
}

/// All tokens, with the brackets of template lists told from comparisons by WGSL's rule.
pub(crate) fn tokenize(text: &str) -> Vec<Token<'_>> {
    let mut lexer = Lexer::new(text);
    let mut tokens: Vec<Token<'_>> = Vec::new();
    // Each `<` that may open a list: its index, and the bracket depth it stands at.
    let mut candidates: Vec<(usize, usize)> = Vec::new();
    let mut depth = 0;
    while let Some(token) = lexer.advance(candidates.last().is_some_and(|&(_, at)| at == depth)) {
        match (token.kind, token.text) {
            (Kind::Close(b'>'), _) => {
                if let Some((index, _)) = candidates.pop() {
                    tokens[index].kind = Kind::Open(b'<');
                }
            }
            (_, "<") if tokens.last().is_some_and(|last| last.kind == Kind::Word) => {
                candidates.push((tokens.len(), depth));
            }
            (_, "(" | "[") => depth += 1,
            (_, ")" | "]" | "&&" | "||") => {
                while candidates.pop_if(|(_, at)| *at >= depth).is_some() {}
                if token.kind != Kind::Symbol {
                    depth = depth.saturating_sub(1);
                }
            }
            (_, "=" | ":" | ";" | "{") => {
                candidates.clear();
                depth = 0;
            }
            _ => {}
        }
        tokens.push(token);
    }
    tokens
}

/// Where the text of each `//` comment is.
pub(crate) fn line_comments(text: &str) -> Vec<Range<usize>> {
    let (mut comments, mut at) = (Vec::new(), 0);
    let tokens = Lexer::new(text).map(|it| it.span());
    for token in tokens.chain(std::iter::once(text.len()..text.len())) {
        while let Some(start) = text[at..token.start].find('/').map(|it| at + it) {
            let rest = &text[start..token.start];
            if rest.starts_with("//") {
                at = start + rest.find(is_line_break).unwrap_or(rest.len());
                comments.push(start + 2..at);
            } else {
                at = start + block_comment_length(rest.as_bytes()).unwrap_or(rest.len());
            }
        }
        at = token.end;
    }
    comments
}

fn is_line_break(c: char) -> bool {
    matches!(c, '\n'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

fn is_blank(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\u{200e}' | '\u{200f}') || is_line_break(c)
}

fn word_or_symbol(rest: &str) -> (Kind, usize) {
    if rest.starts_with(|c| c == '_' || unicode_ident::is_xid_start(c)) {
        let end = rest.find(|c| !unicode_ident::is_xid_continue(c));
        (Kind::Word, end.unwrap_or(rest.len()))
    } else {
        (Kind::Symbol, rest.ceil_char_boundary(1))
    }
}

fn block_comment_length(bytes: &[u8]) -> Option<usize> {
    let (mut at, mut depth) = (2, 1);
    while depth > 0 {
        match bytes.get(at..at + 2)? {
            b"/*" => (at, depth) = (at + 2, depth + 1),
            b"*/" => (at, depth) = (at + 2, depth - 1),
            _ => at += 1,
        }
    }
    Some(at)
}

/// A quote that is never closed takes the rest of the text, since naga stops at it.
fn quoted_length(bytes: &[u8]) -> usize {
    let mut at = 1;
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'"' => return at + 1,
            b'\\' => at += 2,
            _ => at += 1,
        }
    }
    bytes.len()
}

/// Digits and letters, with at most one point and one signed exponent.
fn number_length(bytes: &[u8]) -> usize {
    let exponent = if matches!(bytes, [b'0', b'x' | b'X', ..]) {
        b'p'
    } else {
        b'e'
    };
    let (mut point_allowed, mut sign_allowed) = (true, true);
    for (at, &byte) in bytes.iter().enumerate() {
        match byte {
            b'.' if point_allowed => point_allowed = false,
            b'+' | b'-' if sign_allowed && bytes[at - 1].to_ascii_lowercase() == exponent => {
                sign_allowed = false;
            }
            _ if byte.is_ascii_alphanumeric() => {}
            _ => return at,
        }
    }
    bytes.len()
}
