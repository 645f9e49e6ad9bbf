//! Cuts a list of tokens into module-scope declarations.

use std::ops::Range;

use super::lexer::{Kind, Token};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DeclarationKind {
    Function,
    Struct,
    Alias,
    Const,
    Override,
    Var,
    /// A directive, a `const_assert`, or something that will not parse.
    Other,
}

impl DeclarationKind {
    pub(crate) fn is_type(self) -> bool {
        matches!(self, Self::Struct | Self::Alias)
    }
}

/// A module-scope declaration, in token indices.
#[derive(Clone, Debug)]
pub(crate) struct Declaration {
    pub(crate) kind: DeclarationKind,
    pub(crate) name: Option<usize>,
    /// The tokens from the first attribute to the closing `;` or `}`. Never empty.
    pub(crate) tokens: Range<usize>,
    /// False if the text ended, or another declaration began, before it was closed.
    pub(crate) closed: bool,
}

impl Declaration {
    /// The token that an error about the whole declaration points at.
    pub(crate) fn anchor(&self) -> usize {
        self.name.unwrap_or(self.tokens.start)
    }
}

pub(super) fn split(tokens: &[Token<'_>]) -> Vec<Declaration> {
    let mut declarations = Vec::new();
    let mut start = 0;
    while start < tokens.len() {
        let declaration = read(tokens, start);
        start = declaration.tokens.end;
        declarations.push(declaration);
    }
    declarations
}

fn read(tokens: &[Token<'_>], start: usize) -> Declaration {
    let mut declaration = Declaration {
        kind: DeclarationKind::Other,
        name: None,
        tokens: start..tokens.len(),
        closed: false,
    };
    let mut braces = 0usize;
    for (index, token) in tokens.iter().enumerate().skip(start) {
        match token.text {
            "{" => braces += 1,
            "}" => braces = braces.saturating_sub(1),
            _ => {}
        }
        if braces == 0 && matches!(token.text, ";" | "}") {
            declaration.tokens.end = index + 1;
            declaration.closed = true;
            break;
        }
        let Some(kind) = kind_of(token.text) else {
            continue;
        };
        if declaration.kind == DeclarationKind::Other {
            declaration.kind = kind;
            declaration.name = declared_name(tokens, index);
        } else if braces == 0 || !matches!(kind, DeclarationKind::Var | DeclarationKind::Const) {
            declaration.tokens.end = index;
            break;
        }
    }
    declaration.name = declaration
        .name
        .filter(|name| declaration.tokens.contains(name));
    declaration
}

fn kind_of(keyword: &str) -> Option<DeclarationKind> {
    Some(match keyword {
        "fn" => DeclarationKind::Function,
        "struct" => DeclarationKind::Struct,
        "alias" => DeclarationKind::Alias,
        "const" => DeclarationKind::Const,
        "override" => DeclarationKind::Override,
        "var" => DeclarationKind::Var,
        _ => return None,
    })
}

/// The name after a declaring keyword, past the `<space, access>` of a `var`.
pub(super) fn declared_name(tokens: &[Token<'_>], keyword: usize) -> Option<usize> {
    const LONGEST_LIST: usize = 6;
    let mut name = keyword + 1;
    if tokens.get(name)?.kind == Kind::Open(b'<') {
        let mut list = tokens[name..].iter().take(LONGEST_LIST);
        name += list.position(|token| token.kind == Kind::Close(b'>'))? + 1;
    }
    (tokens.get(name)?.kind == Kind::Word).then_some(name)
}
