//! A text with its tokens, declarations and meanings, and the questions that those answer.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::declarations::{Declaration, DeclarationKind};
use super::lexer::{Kind, Token, tokenize};
use super::scopes::Meaning;
use super::{declarations, scopes};
use crate::text::{Diagnostic, MappedText, quote};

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
        let tokens = tokenize(source.text());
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

    /// The module-scope declarations of one kind, in the order of the text.
    pub(crate) fn of_kind(&self, kind: DeclarationKind) -> impl Iterator<Item = &Declaration> {
        self.declarations.iter().filter(move |it| it.kind == kind)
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
        let mut pending: Vec<usize> = names
            .into_iter()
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
        self.of_kind(DeclarationKind::Struct)
            .filter_map(|declaration| Some(self.tokens[declaration.name?]))
            .filter(|name| self.source.is_copied(name.start))
            .map(|name| name.text)
    }

    /// A token in backticks, for a message.
    pub(crate) fn quote(&self, token: usize) -> String {
        quote(self.text_at(token))
    }

    /// A token's `file:line:column`, for a message.
    pub(crate) fn place(&self, token: usize) -> String {
        self.error_at(token, "").place()
    }

    /// Whether a token is part of generated code.
    pub(crate) fn is_generated(&self, token: usize) -> bool {
        self.source.is_generated(self.tokens[token].start)
    }

    /// Whether generated code has the module-scope declaration of this name.
    pub(crate) fn generates(&self, name: &str) -> bool {
        let declaration = self.declaration(name);
        declaration.is_some_and(|found| self.is_generated(found.anchor()))
    }

    /// The kind of the module-scope declaration that a token uses.
    pub(crate) fn kind_used(&self, token: usize) -> Option<DeclarationKind> {
        match self.meanings[token] {
            Meaning::Global(used) => Some(self.declarations[used].kind),
            _ => None,
        }
    }

    /// The text of the declarations that `keep` accepts, each given with its index.
    pub(crate) fn filtered(&self, keep: impl Fn(usize, &Declaration) -> bool) -> MappedText {
        let mut text = MappedText::new(self.source.main());
        for (index, declaration) in self.declarations.iter().enumerate() {
            if keep(index, declaration) {
                text.push_slice(self.source, self.span(declaration.tokens.clone()));
                text.push_glue("\n");
            }
        }
        text
    }

    /// The items of the list that opens at this token, and the token after its end.
    pub(crate) fn list(&self, open: usize, bracket: &str) -> Option<(Vec<Range<usize>>, usize)> {
        if self.text_at(open) != bracket {
            return None;
        }
        let (mut items, mut start, mut depth) = (Vec::new(), open + 1, 0usize);
        for (index, token) in self.tokens.iter().enumerate().skip(open + 1) {
            match token.kind {
                Kind::Open(_) => depth += 1,
                Kind::Close(_) if depth > 0 => depth -= 1,
                Kind::Close(_) => {
                    items.extend((start < index).then_some(start..index));
                    return Some((items, index + 1));
                }
                _ if depth == 0 && token.text == "," => {
                    items.push((start < index).then_some(start..index)?);
                    start = index + 1;
                }
                _ => {}
            }
        }
        None
    }

    /// An error at the module-scope declaration of this name, or else about the whole file.
    pub(crate) fn error_at_name(&self, name: &str, message: impl Into<String>) -> Diagnostic {
        match self.declaration(name) {
            Some(declaration) => self.error_at(declaration.anchor(), message),
            None => self.source.file_error(message),
        }
    }

    pub(crate) fn error_at(&self, token: usize, message: impl Into<String>) -> Diagnostic {
        self.error_over(token..token + 1, message)
    }

    pub(crate) fn error_over(
        &self,
        tokens: Range<usize>,
        message: impl Into<String>,
    ) -> Diagnostic {
        self.source.diagnostic(self.span(tokens), message)
    }
}
