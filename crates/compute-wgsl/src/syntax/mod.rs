//! What can be known of WGSL without compiling it: its tokens, its module-scope
//! declarations, and what each name refers to. Nothing here recurses or fails.

mod declarations;
mod lexer;
mod order;
mod scopes;

use std::collections::{HashMap, HashSet};
use std::ops::Range;

pub(crate) use declarations::{Declaration, DeclarationKind};
pub(crate) use lexer::{Kind, Lexer, Token, tokenize};
pub(crate) use order::DependencyOrder;

use compute_schema::text::truncate;

use crate::Diagnostic;
use crate::map::MappedText;

/// What a token refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Meaning {
    /// Nothing: it is no word, or it names a member, an attribute or a module-scope declaration.
    None,
    /// A use of the module-scope declaration of this index.
    Global(usize),
    /// The local or parameter whose name is the token of this index. That token has it too.
    Local(usize),
    /// A word that the text does not declare: a keyword, a built-in, a mistake.
    Free,
}

/// A text, taken apart.
pub(crate) struct Syntax<'a> {
    pub(crate) source: &'a MappedText,
    pub(crate) tokens: Vec<Token<'a>>,
    /// One for each token.
    pub(crate) meanings: Vec<Meaning>,
    /// In the order of the text, directives included.
    pub(crate) declarations: Vec<Declaration>,
    /// The first declaration of each name.
    pub(crate) globals: HashMap<&'a str, usize>,
}

impl<'a> Syntax<'a> {
    pub(crate) fn new(source: &'a MappedText) -> Self {
        let tokens = lexer::tokenize(source.text());
        let declarations = declarations::split(&tokens);
        let mut globals = HashMap::new();
        for (index, declaration) in declarations.iter().enumerate() {
            if let Some(name) = declaration.name {
                globals.entry(tokens[name].text).or_insert(index);
            }
        }
        let meanings = scopes::resolve(&tokens, &declarations, &globals);
        Self {
            source,
            tokens,
            meanings,
            declarations,
            globals,
        }
    }

    /// A token's text, or nothing past either end.
    pub(crate) fn text_at(&self, token: usize) -> &'a str {
        self.tokens.get(token).map_or("", |token| token.text)
    }

    /// The bytes that a run of one or more tokens covers.
    pub(crate) fn span(&self, tokens: Range<usize>) -> Range<usize> {
        self.tokens[tokens.start].start..self.tokens[tokens.end - 1].end()
    }

    /// The index of the first token at or after a byte offset.
    pub(crate) fn token_from(&self, offset: usize) -> usize {
        self.tokens.partition_point(|token| token.start < offset)
    }

    /// The module-scope declaration of this name.
    pub(crate) fn declaration(&self, name: &str) -> Option<&Declaration> {
        self.globals
            .get(name)
            .map(|&index| &self.declarations[index])
    }

    /// The module-scope declaration that holds a token.
    pub(crate) fn declaration_around(&self, token: usize) -> Option<&Declaration> {
        let index = self
            .declarations
            .partition_point(|declaration| declaration.tokens.end <= token);
        self.declarations.get(index)
    }

    /// For each declaration, whether it has one of these names or is used by one that does,
    /// however indirectly.
    pub(crate) fn reached_from<'n>(&self, names: impl IntoIterator<Item = &'n str>) -> Vec<bool> {
        let mut reached = vec![false; self.declarations.len()];
        let mut pending: Vec<usize> = (names.into_iter())
            .filter_map(|name| self.globals.get(name).copied())
            .collect();
        while let Some(index) = pending.pop() {
            if !std::mem::replace(&mut reached[index], true) {
                for meaning in &self.meanings[self.declarations[index].tokens.clone()] {
                    if let Meaning::Global(used) = *meaning {
                        pending.push(used);
                    }
                }
            }
        }
        reached
    }

    /// The words that the text uses and does not declare.
    pub(crate) fn undeclared(&self) -> HashSet<&'a str> {
        std::iter::zip(&self.tokens, &self.meanings)
            .filter(|(_, meaning)| **meaning == Meaning::Free)
            .map(|(token, _)| token.text)
            .collect()
    }

    /// The names of the structs that the author declares, in order.
    pub(crate) fn authors_structs(&self) -> impl Iterator<Item = &'a str> {
        self.declarations
            .iter()
            .filter(|declaration| declaration.kind == DeclarationKind::Struct)
            .filter_map(|declaration| Some(self.tokens[declaration.name?]))
            .filter(|name| self.source.is_copied(name.start))
            .map(|name| name.text)
    }

    /// A token in backticks, for a message.
    pub(crate) fn quote(&self, token: usize) -> String {
        format!("`{}`", truncate(self.text_at(token), 80))
    }

    pub(crate) fn error_at(&self, token: usize, message: impl Into<String>) -> Diagnostic {
        self.source.diagnostic(self.tokens[token].span(), message)
    }
}
