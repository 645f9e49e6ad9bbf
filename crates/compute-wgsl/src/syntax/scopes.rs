//! Resolves each word by WGSL's scope rules.

use std::collections::HashMap;

use super::declarations::{Declaration, DeclarationKind, declared_name};
use super::lexer::{Kind, Token};

/// What a token refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Meaning {
    /// Nothing: the token is no word, or names a member, an attribute or a module-scope
    /// declaration.
    None,
    /// A use of the module-scope declaration of this index.
    Global(usize),
    /// The local or parameter whose name is the token of this index. That token has it too.
    Local(usize),
    /// A word that the text does not declare: a keyword, a built-in, a mistake.
    Free,
}

pub(super) fn resolve(
    tokens: &[Token<'_>],
    declarations: &[Declaration],
    globals: &HashMap<&str, usize>,
) -> Vec<Meaning> {
    let mut meanings = vec![Meaning::None; tokens.len()];
    for declaration in declarations {
        resolve_declaration(tokens, declaration, globals, &mut meanings);
    }
    meanings
}

/// The tokens that declare the locals and parameters which are in scope before the token `end` of
/// a declaration, the latest first.
pub(crate) fn locals_before(
    tokens: &[Token<'_>],
    declaration: &Declaration,
    end: usize,
) -> Vec<usize> {
    let mut start = declaration.clone();
    start.tokens.end = end;
    let mut meanings = vec![Meaning::None; tokens.len()];
    let scopes = resolve_declaration(tokens, &start, &HashMap::new(), &mut meanings);
    let mut locals = Vec::from_iter(scopes.visible.into_values().flatten());
    locals.sort_unstable_by(|a, b| b.cmp(a));
    locals
}

/// Gives the scopes that are still open at the declaration's end.
fn resolve_declaration<'a>(
    tokens: &[Token<'a>],
    declaration: &Declaration,
    globals: &HashMap<&str, usize>,
    meanings: &mut [Meaning],
) -> Scopes<'a> {
    let text_at = |index: usize| tokens.get(index).map_or("", |token| token.text);
    let mut scopes = Scopes::default();
    // Declared but not yet visible: a local until its `;`, a parameter until the body.
    let mut waiting: Vec<usize> = Vec::new();
    let mut in_reserved_arguments = false;
    for index in declaration.tokens.clone() {
        let token = tokens[index];
        let (before, after) = (text_at(index.wrapping_sub(1)), text_at(index + 1));
        match token.text {
            "{" | ";" => {
                if token.text == "{" {
                    scopes.open(false);
                }
                waiting
                    .drain(..)
                    .for_each(|name| scopes.declare(tokens[name].text, name));
            }
            "}" => scopes.close(),
            ")" => in_reserved_arguments = false,
            "for" => scopes.open(true),
            "let" | "var" | "const" if !scopes.open.is_empty() => {
                if let Some(name) = declared_name(tokens, index) {
                    meanings[name] = Meaning::Local(name);
                    waiting.push(name);
                }
            }
            // These attributes take words of their own, which no declaration can shadow.
            "builtin" | "interpolate" | "diagnostic" if before == "@" => {
                in_reserved_arguments = true
            }
            _ if token.kind != Kind::Word
                || in_reserved_arguments
                || matches!(before, "." | "@") => {}
            _ if declaration.name == Some(index) || meanings[index] != Meaning::None => {}
            _ if after == ":" && declaration.kind == DeclarationKind::Struct => {}
            _ if after == ":" && scopes.open.is_empty() => {
                meanings[index] = Meaning::Local(index);
                waiting.push(index);
            }
            word => {
                let global = || globals.get(word).map(|&index| Meaning::Global(index));
                meanings[index] = scopes.find(word).or_else(global).unwrap_or(Meaning::Free);
            }
        }
    }
    scopes
}

#[derive(Default)]
struct Scopes<'a> {
    /// For each name, the tokens that declare it, innermost last.
    visible: HashMap<&'a str, Vec<usize>>,
    open: Vec<Scope<'a>>,
}

struct Scope<'a> {
    names: Vec<&'a str>,
    /// The header of a `for` has no brace of its own and ends with the body.
    is_loop_header: bool,
}

impl<'a> Scopes<'a> {
    fn open(&mut self, is_loop_header: bool) {
        self.open.push(Scope {
            names: Vec::new(),
            is_loop_header,
        });
    }

    fn close(&mut self) {
        let body = self.open.pop();
        let header = self.open.pop_if(|scope| scope.is_loop_header);
        for name in body.into_iter().chain(header).flat_map(|scope| scope.names) {
            self.visible.get_mut(name).and_then(Vec::pop);
        }
    }

    fn declare(&mut self, name: &'a str, token: usize) {
        if let Some(scope) = self.open.last_mut() {
            scope.names.push(name);
            self.visible.entry(name).or_default().push(token);
        }
    }

    fn find(&self, name: &str) -> Option<Meaning> {
        self.visible
            .get(name)?
            .last()
            .map(|&token| Meaning::Local(token))
    }
}
