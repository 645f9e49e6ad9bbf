//! Follows an expression such as `particles[i].velocity` to its type, by declarations alone.
//!
//! A name stands for the token that declares it, and a type for its first token.

use crate::syntax::{Declaration, DeclarationKind, Kind, Meaning, Syntax};

/// Declarations can refer to each other in a ring, so a search takes at most this many steps.
const MOST_STEPS: u32 = 200;

/// The last module-scope declaration of a name. The author's code comes last, and so wins.
pub(super) fn global<'s>(syntax: &'s Syntax<'_>, name: &str) -> Option<&'s Declaration> {
    let is_named = |it: &&Declaration| it.name.is_some_and(|at| syntax.text_at(at) == name);
    syntax.declarations.iter().rfind(is_named)
}

/// The token that declares the word at `token`.
pub(super) fn declaration_of(syntax: &Syntax<'_>, token: usize) -> Option<usize> {
    Search::new(syntax).declaration_of(token)
}

/// The type of the expression that ends with the token `last`, through aliases and pointers.
pub(super) fn type_of(syntax: &Syntax<'_>, last: usize) -> Option<usize> {
    Search::new(syntax).type_of(last)
}

/// The names of the members of a type, if it is a struct.
pub(super) fn members_of(syntax: &Syntax<'_>, ty: usize) -> Vec<usize> {
    let found = global(syntax, syntax.text_at(ty)).filter(|it| it.kind == DeclarationKind::Struct);
    let tokens = found.into_iter().flat_map(|it| it.tokens.clone());
    Vec::from_iter(tokens.filter(|&at| syntax.text_at(at + 1) == ":"))
}

struct Search<'s> {
    syntax: &'s Syntax<'s>,
    steps_left: u32,
}

impl<'s> Search<'s> {
    fn new(syntax: &'s Syntax<'s>) -> Self {
        Self {
            syntax,
            steps_left: MOST_STEPS,
        }
    }

    fn declaration_of(&mut self, token: usize) -> Option<usize> {
        let (syntax, name) = (self.syntax, self.syntax.text_at(token));
        let is_member = || {
            let around = syntax.declaration_around(token);
            syntax.text_at(token + 1) == ":"
                && around.is_some_and(|it| it.kind == DeclarationKind::Struct)
        };
        match (
            syntax.text_at(token.wrapping_sub(1)),
            syntax.meanings[token],
        ) {
            (".", _) => {
                let members = members_of(syntax, self.type_of(token.checked_sub(2)?)?);
                members.into_iter().find(|&at| syntax.text_at(at) == name)
            }
            ("@", _) => None,
            (_, Meaning::Local(declared)) => Some(declared),
            _ if is_member() => Some(token),
            _ => global(syntax, name)?.name,
        }
    }

    fn type_of(&mut self, last: usize) -> Option<usize> {
        self.steps_left = self.steps_left.checked_sub(1)?;
        let ty = match self.syntax.tokens[last].kind {
            Kind::Word => {
                let name = self.declaration_of(last)?;
                self.declared_type(name)?
            }
            Kind::Close(b']') => {
                let array = self.type_of(self.opener(last)?.checked_sub(1)?)?;
                (self.syntax.text_at(array) == "array").then_some(array + 2)?
            }
            Kind::Close(b')') => self.result_of(last)?,
            _ => return None,
        };
        self.resolved(ty)
    }

    /// The type after a name's `:`, or else that of the last operand of its initializer.
    fn declared_type(&mut self, name: usize) -> Option<usize> {
        let syntax = self.syntax;
        match syntax.text_at(name + 1) {
            ":" => Some(name + 2),
            "=" => {
                let end = (name..syntax.tokens.len()).find(|&at| syntax.text_at(at) == ";")?;
                self.type_of(end - 1)
            }
            _ => None,
        }
    }

    /// The type of the call, or of the expression in brackets, that ends at `close`.
    fn result_of(&mut self, close: usize) -> Option<usize> {
        let syntax = self.syntax;
        let callee = self.opener(close)?.checked_sub(1)?;
        match (syntax.tokens[callee].kind, syntax.text_at(callee)) {
            (Kind::Close(b'>'), _) => self.opener(callee)?.checked_sub(1),
            (Kind::Word, name) if !matches!(name, "return" | "if" | "while") => {
                let Some(function) =
                    global(syntax, name).filter(|it| it.kind == DeclarationKind::Function)
                else {
                    return Some(callee);
                };
                let (_, after) = syntax.list(function.name? + 1, "(")?;
                (syntax.text_at(after) == "->").then_some(after + 1)
            }
            _ => self.type_of(close - 1),
        }
    }

    fn resolved(&mut self, mut ty: usize) -> Option<usize> {
        let syntax = self.syntax;
        loop {
            self.steps_left = self.steps_left.checked_sub(1)?;
            ty = match global(syntax, syntax.text_at(ty)) {
                Some(alias) if alias.kind == DeclarationKind::Alias => alias.name? + 2,
                _ if syntax.text_at(ty) == "ptr" => syntax.list(ty + 1, "<")?.0.get(1)?.start,
                _ => return Some(ty),
            };
        }
    }

    fn opener(&self, close: usize) -> Option<usize> {
        let mut depth = 0;
        (0..=close).rev().find(|&at| {
            match self.syntax.tokens[at].kind {
                Kind::Close(_) => depth += 1,
                Kind::Open(_) => depth -= 1,
                _ => {}
            }
            depth == 0
        })
    }
}
