//! Finds the symbols at a place in one of the author's files.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use compute_schema::{Position, Schema};

use super::descriptions::INTRINSICS;
use super::members;
use super::names::Names;
use super::symbol::Symbol;
use crate::generate::all_declarations;
use crate::limits::Limits;
use crate::source::{Bindings, Body, IncludeError, IncludeResolver, LibraryModule, Shader};
use crate::syntax::{Kind, Lexer, Syntax};
use crate::text::{MappedText, SourceFile};

/// How many of a file's strings may be left open, and the code after them still be seen.
const MOST_OPEN_STRINGS: usize = 8;

/// The names that `#include <name>` takes.
pub fn library_modules() -> impl Iterator<Item = &'static str> {
    LibraryModule::all().iter().map(|module| module.name)
}

/// Every name that a shader can use: the author's, the generated ones and the library's.
///
/// The text may be half typed. Whatever cannot be read is passed over.
///
/// ```
/// use compute_schema::{Position, Schema};
/// use compute_wgsl::{Limits, NoIncludes, SourceFile, SymbolIndex};
///
/// let yaml = SourceFile::new("bindings.yaml", "bindings: []\nparams: [{ name: gain }]");
/// let schema = Schema::parse(&yaml.text)?;
/// let main = SourceFile::new("shader.wgsl", "fn f() { params.");
/// let index = SymbolIndex::new(main, Some((schema, yaml)), &NoIncludes, &Limits::default());
/// let found = index.completions("shader.wgsl", Position { line: 1, column: 17 });
/// assert_eq!(found[0].declaration, "gain: f32");
/// # Ok::<(), compute_schema::SchemaErrors>(())
/// ```
#[derive(Debug)]
pub struct SymbolIndex {
    shader: Shader,
    source: MappedText,
    library: Vec<(Range<usize>, &'static LibraryModule)>,
    code_start: usize,
}

impl SymbolIndex {
    /// Reads `main` and its includes. `bindings` is a schema with the file that it was parsed
    /// from. Complete WGSL has none.
    pub fn new(
        main: SourceFile,
        bindings: Option<(Schema, SourceFile)>,
        resolver: &dyn IncludeResolver,
        limits: &Limits,
    ) -> Self {
        let is_complete = bindings.is_none();
        let (schema, schema_file) = bindings.unwrap_or_else(|| (Schema::default(), main.clone()));
        let (main, resolver) = (without_open_strings(main), Mending(resolver));
        let (body, _) = Body::expand_past_errors(main, &resolver, limits, Bindings::HandWritten);
        let shader = Shader::new(Arc::new(schema), schema_file, body);

        let code = shader.body().code();
        let mut source = MappedText::new(code.main());
        let mut library = Vec::new();
        for module in LibraryModule::all() {
            let start = source.text().len();
            source.push_glue(module.text);
            library.push((start..source.text().len(), module));
        }
        source.push_glue(INTRINSICS);
        if !is_complete {
            source.append(&all_declarations(&shader));
        }
        let code_start = source.text().len();
        source.append(code);
        Self {
            shader,
            source,
            library,
            code_start,
        }
    }

    /// The main file, then each included file in the order read.
    pub fn files(&self) -> &[SourceFile] {
        self.shader.body().files()
    }

    /// The symbol whose name has the character at `position` of the file at `path`.
    pub fn symbol_at(&self, path: &str, position: Position) -> Option<Symbol> {
        let names = self.names();
        let token = self.token_at(&names.syntax, path, position)?;
        (names.syntax.tokens[token].kind == Kind::Word).then(|| names.used_at(token))?
    }

    /// The module-scope symbol of this name.
    pub fn global(&self, name: &str) -> Option<Symbol> {
        let names = self.names();
        names.declared_at(members::global(&names.syntax, name)?.name?)
    }

    /// Every symbol that module scope can name, the author's first.
    pub fn globals(&self) -> Vec<Symbol> {
        unique(self.names().after(None))
    }

    /// The symbols that may stand for the word that ends at `position`, or that would begin there.
    /// The nearest scope comes first. There are none in a comment, a string or a number.
    pub fn completions(&self, path: &str, position: Position) -> Vec<Symbol> {
        let Some(file) = self.files().iter().find(|file| *file.path == *path) else {
            return Vec::new();
        };
        // With one more letter, the text ends in a word just where a word may stand.
        let typed = format!("{}a", &file.text[..file.offset(position)]);
        let mut tokens = Vec::from_iter(Lexer::new(&typed));
        let word = tokens.pop_if(|last| last.kind == Kind::Word && last.end() == typed.len());
        if word.is_none() {
            return Vec::new();
        }
        let names = self.names();
        let previous = tokens.last().map(|token| file.position(token.start));
        unique(names.after(previous.and_then(|at| self.token_at(&names.syntax, path, at))))
    }

    fn names(&self) -> Names<'_> {
        Names {
            shader: &self.shader,
            syntax: Syntax::new(&self.source),
            library: &self.library,
            code_start: self.code_start,
        }
    }

    fn token_at(&self, syntax: &Syntax<'_>, path: &str, position: Position) -> Option<usize> {
        let offset = self.code_start + self.shader.body().code().offset_of(path, position)?;
        let token = syntax.token_from(offset + 1).checked_sub(1)?;
        (offset < syntax.tokens[token].end()).then_some(token)
    }
}

fn unique(mut symbols: Vec<Symbol>) -> Vec<Symbol> {
    let mut seen = HashSet::new();
    symbols.retain(|symbol| seen.insert(symbol.name.clone()));
    symbols
}

/// Blanks each quote that its line does not close, since it would hide the lines after it.
fn without_open_strings(mut file: SourceFile) -> SourceFile {
    for _ in 0..MOST_OPEN_STRINGS {
        let mut tokens = Lexer::new(&file.text);
        let Some(open) = tokens.find(|it| it.kind == Kind::Quoted && it.text.contains('\n')) else {
            break;
        };
        let (before, after) = (&file.text[..open.start], &file.text[open.start + 1..]);
        file.text = format!("{before} {after}").into();
    }
    file
}

/// Gives includes [`without_open_strings`].
struct Mending<'a>(&'a dyn IncludeResolver);

impl IncludeResolver for Mending<'_> {
    fn resolve(&self, including: &str, path: &str) -> Result<SourceFile, IncludeError> {
        self.0.resolve(including, path).map(without_open_strings)
    }
}
