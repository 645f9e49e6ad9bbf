//! The library's modules, each cut into its functions once.

use std::sync::LazyLock;

use crate::syntax::{Meaning, Syntax};
use crate::text::{MappedText, SourceFile};

/// The start of the name of each function that is only for the library's own use.
const PRIVATE_PREFIX: &str = "zero_";

static MODULES: LazyLock<[Module; 3]> = LazyLock::new(|| {
    [
        Module::new("random", &[], include_str!("random.wgsl")),
        Module::new("noise", &["random"], include_str!("noise.wgsl")),
        Module::new("color", &[], include_str!("color.wgsl")),
    ]
});

/// What one `#include <name>` gives.
#[derive(Debug)]
pub(crate) struct Module {
    pub(crate) name: &'static str,
    /// The names of all the modules that come with this one.
    includes: &'static [&'static str],
    /// The module's whole WGSL.
    pub(crate) text: &'static str,
    pub(super) functions: Vec<Function>,
}

#[derive(Debug)]
pub(super) struct Function {
    pub(super) name: &'static str,
    /// The declaration, with the comment above it.
    pub(super) text: &'static str,
    /// The words that the function takes from outside: other functions, built-ins and keywords.
    pub(super) uses: Vec<&'static str>,
}

impl Module {
    fn new(name: &'static str, includes: &'static [&'static str], text: &'static str) -> Self {
        let mut source = MappedText::new(&SourceFile::new(name, ""));
        source.push_glue(text);
        let syntax = Syntax::new(&source);
        let word = |token: usize| &text[syntax.tokens[token].span()];
        let is_from_outside =
            |&token: &usize| matches!(syntax.meanings[token], Meaning::Free | Meaning::Global(_));
        let mut functions = Vec::new();
        let mut start = 0;
        for declaration in &syntax.declarations {
            let tokens = declaration.tokens.clone();
            let end = syntax.span(tokens.clone()).end;
            functions.push(Function {
                name: word(declaration.anchor()),
                text: text[start..end].trim_start(),
                uses: tokens.filter(is_from_outside).map(word).collect(),
            });
            start = end;
        }
        Self {
            name,
            includes,
            text,
            functions,
        }
    }

    pub(crate) fn all() -> &'static [Self] {
        &*MODULES
    }

    /// This module and the ones that come with it.
    pub(super) fn with_includes(&self) -> impl Iterator<Item = &'static Self> {
        let comes = |other: &&Self| other.name == self.name || self.includes.contains(&other.name);
        Self::all().iter().filter(comes)
    }

    /// The names of the functions that are for authors.
    pub(crate) fn public_names(&self) -> impl Iterator<Item = &'static str> {
        let names = self.functions.iter().map(|function| function.name);
        names.filter(|name| !name.starts_with(PRIVATE_PREFIX))
    }
}
