//! `shader.wgsl` with its includes expanded and its directives set aside.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use compute_schema::text::truncate;

use super::calls::PRINT;
use super::format::{FormatError, is_closed};
use super::include::{IncludeError, IncludeResolver};
use super::library::{Imports, UnknownModule};
use crate::limits::Limits;
use crate::syntax::{Kind, Lexer, Token};
use crate::text::{Diagnostic, Diagnostics, MAX_REPORTED, MappedText, SourceFile, one_line};

/// All the WGSL that the author wrote for one shader. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Body(Arc<Parts>);

#[derive(Debug)]
struct Parts {
    files: Vec<SourceFile>,
    directives: MappedText,
    extensions: HashSet<String>,
    code: MappedText,
    imports: Imports,
    limits: Limits,
}

/// The language extensions that naga refuses in a `requires`. The directive changes no meaning, so
/// it is dropped: each of these either works, or is refused where it is used.
const UNKNOWN_TO_NAGA: &[&str] = &[
    "buffer_view",
    "fragment_depth",
    "linear_indexing",
    "subgroup_id",
    "subgroup_uniformity",
    "swizzle_assignment",
    "texture_formats_tier1",
    "uniform_buffer_standard_layout",
    "unrestricted_pointer_parameters",
];

/// Who writes the `@group` and `@binding` lines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Bindings {
    Generated,
    HandWritten,
}

impl Body {
    /// Reads `main` and everything it includes, in one lexical pass. The
    /// `limits` stay with the body and apply to each compile of it.
    ///
    /// # Errors
    ///
    /// An include fails, a directive is malformed, or the text has a `@group` or is too long.
    pub fn expand(
        main: SourceFile,
        resolver: &dyn IncludeResolver,
        limits: &Limits,
    ) -> Result<Self, Diagnostics> {
        Self::expand_with(main, resolver, limits, Bindings::Generated)
    }

    pub(crate) fn expand_with(
        main: SourceFile,
        resolver: &dyn IncludeResolver,
        limits: &Limits,
        bindings: Bindings,
    ) -> Result<Self, Diagnostics> {
        check_length(main.text.len(), limits)
            .map_err(|error| Diagnostic::whole_file(&main, error.to_string()))?;
        let (body, errors) = Self::expand_past_errors(main, resolver, limits, bindings);
        Diagnostics::check(errors)?;
        Ok(body)
    }

    /// As much of the body as can be read, and what is wrong with the rest.
    pub(crate) fn expand_past_errors(
        main: SourceFile,
        resolver: &dyn IncludeResolver,
        limits: &Limits,
        bindings: Bindings,
    ) -> (Self, Vec<Diagnostic>) {
        let mut expander = Expander {
            resolver,
            bindings,
            parts: Parts {
                files: vec![main.clone()],
                directives: MappedText::new(&main),
                extensions: HashSet::new(),
                code: MappedText::new(&main),
                imports: Imports::default(),
                limits: limits.clone(),
            },
            seen: HashSet::from([main.path.clone()]),
            chain: Vec::new(),
            bytes: main.text.len(),
            braces: 0,
            between_declarations: true,
            heading: None,
            errors: Vec::new(),
        };
        expander.expand(&main);
        (Self(Arc::new(expander.parts)), expander.errors)
    }

    /// The main file, then each included file in the order read. The library's modules are no files.
    pub fn files(&self) -> &[SourceFile] {
        &self.0.files
    }

    /// The limits that the body was expanded under.
    pub fn limits(&self) -> &Limits {
        &self.0.limits
    }

    /// The `enable`, `requires` and `diagnostic` directives of every file.
    pub(crate) fn directives(&self) -> &MappedText {
        &self.0.directives
    }

    pub(crate) fn enables(&self, extension: &str) -> bool {
        self.0.extensions.contains(extension)
    }

    /// The library's modules that any of the files includes.
    pub(crate) fn imports(&self) -> &Imports {
        &self.0.imports
    }

    /// Everything but the directives and the library.
    pub(crate) fn code(&self) -> &MappedText {
        &self.0.code
    }
}

/// A shader has more text than [`Limits::max_bytes`].
#[derive(Debug, thiserror::Error)]
#[error("the shader has {0} bytes of WGSL, past the limit of {1} (`max_bytes`)")]
pub(super) struct TooLong(usize, usize);

pub(super) fn check_length(bytes: usize, limits: &Limits) -> Result<(), TooLong> {
    if bytes > limits.max_bytes {
        return Err(TooLong(bytes, limits.max_bytes));
    }
    Ok(())
}

/// Why a file cannot be included.
#[derive(Debug, thiserror::Error)]
enum Refusal {
    #[error(transparent)]
    Resolve(#[from] IncludeError),
    #[error("the includes form a cycle: {}", .0.join(" -> "))]
    Cycle(Vec<Arc<str>>),
    #[error("includes nest deeper than the limit of {0} (`max_include_depth`)")]
    TooDeep(usize),
    #[error("with it {0}")]
    TooLong(#[from] TooLong),
}

struct Expander<'a> {
    resolver: &'a dyn IncludeResolver,
    bindings: Bindings,
    parts: Parts,
    seen: HashSet<Arc<str>>,
    /// The files being read, outermost first.
    chain: Vec<Arc<str>>,
    bytes: usize,
    braces: usize,
    between_declarations: bool,
    /// The file that the last comment in the code announced.
    heading: Option<Arc<str>>,
    errors: Vec<Diagnostic>,
}

impl Expander<'_> {
    fn expand(&mut self, file: &SourceFile) {
        self.chain.push(file.path.clone());
        let mut lexer = Lexer::new(&file.text);
        let mut requested = HashSet::new();
        let mut copied_to = 0;
        let mut previous: Option<Token<'_>> = None;
        let mut binding_refused = false;
        while let Some(token) = lexer.next() {
            if self.errors.len() >= MAX_REPORTED {
                break;
            }
            match token.text {
                "#" => match include_line(file, previous, token, &mut lexer) {
                    Ok(target) => {
                        self.copy(file, copied_to..token.start);
                        copied_to = target.end();
                        if requested.insert(target.text) {
                            match target.kind {
                                Kind::Quoted => self.include(file, target),
                                _ => self.import(file, target),
                            }
                        }
                        previous = Some(target);
                        continue;
                    }
                    Err(error) => self.errors.push(error),
                },
                "enable" | "requires" | "diagnostic" if self.between_declarations => {
                    self.copy(file, copied_to..token.start);
                    match self.directive(file, token, &mut lexer) {
                        Some(semicolon) => {
                            copied_to = semicolon.end();
                            previous = Some(semicolon);
                        }
                        None => {
                            copied_to = token.start;
                            self.errors.push(malformed_directive(file, token));
                        }
                    }
                    continue;
                }
                "group" | "binding" if self.bindings == Bindings::Generated && !binding_refused => {
                    if let Some(at) = previous.filter(|previous| previous.text == "@") {
                        let span = at.start..token.end();
                        let error = |message: &str| Diagnostic::spanning(file, span, message);
                        self.errors.push(hand_written_binding(token.text, error));
                        binding_refused = true;
                    }
                }
                // What follows an open string would be read inside out, and its errors would
                // mislead.
                PRINT => {
                    let string = lexer.clone().nth(1).filter(|it| it.kind == Kind::Quoted);
                    if let Some(open) = string.filter(|it| !is_closed(it)) {
                        let quote = open.start..open.start + 1;
                        let message = FormatError::Unclosed.to_string();
                        self.errors.push(Diagnostic::spanning(file, quote, message));
                        break;
                    }
                }
                ";" => binding_refused = false,
                "{" => self.braces += 1,
                "}" => self.braces = self.braces.saturating_sub(1),
                _ if token.kind == Kind::OpenComment => {
                    let opener = token.start..token.start + 2;
                    let error = |message: &str| Diagnostic::spanning(file, opener, message);
                    self.errors.push(unclosed_comment(error));
                }
                _ => {}
            }
            self.between_declarations = self.braces == 0 && matches!(token.text, ";" | "}");
            previous = Some(token);
        }
        self.copy(file, copied_to..file.text.len());
        self.chain.pop();
    }

    /// Adds a stretch of a file to the code, less the blank lines around it.
    fn copy(&mut self, file: &SourceFile, span: Range<usize>) {
        let text = file.text[span.clone()].trim_ascii_end();
        if text.is_empty() {
            return;
        }
        let blank = &text[..text.len() - text.trim_ascii_start().len()];
        let skipped = blank.rfind('\n').map_or(blank.len(), |at| at + 1);
        let code = &mut self.parts.code;
        if self.heading.as_ref() != Some(&file.path) {
            code.push_glue(&format!("\n// ---- {} ----\n", one_line(&file.path)));
            self.heading = Some(file.path.clone());
        }
        code.push_glue("\n");
        code.push_copy(file, span.start + skipped..span.start + text.len());
        code.push_glue("\n");
    }

    fn include(&mut self, file: &SourceFile, quoted: Token<'_>) {
        let path = &quoted.text[1..quoted.text.len() - 1];
        match self.admit(file, path) {
            Ok(Some(included)) => self.expand(&included),
            Ok(None) => {}
            Err(reason) => {
                let message = format!("cannot include \"{}\": {reason}", truncate(path, 200));
                self.errors
                    .push(Diagnostic::spanning(file, quoted.span(), message));
            }
        }
    }

    fn import(&mut self, file: &SourceFile, angled: Token<'_>) {
        let name = &angled.text[1..angled.text.len() - 1];
        if let Err(reason) = self.parts.imports.add(name, file, angled.start + 1) {
            let message = format!("cannot include <{}>: {reason}", truncate(name, 200));
            let error = Diagnostic::spanning(file, angled.span(), message);
            self.errors.push(error.with_note(UnknownModule::note()));
        }
    }

    /// The file to expand, or nothing if it is in the shader already.
    fn admit(&mut self, file: &SourceFile, path: &str) -> Result<Option<SourceFile>, Refusal> {
        let included = self.resolver.resolve(&file.path, path)?;
        if self.chain.contains(&included.path) {
            return Err(Refusal::Cycle([&self.chain[..], &[included.path]].concat()));
        }
        if self.seen.contains(&included.path) {
            return Ok(None);
        }
        let limits = &self.parts.limits;
        if self.chain.len() > limits.max_include_depth {
            return Err(Refusal::TooDeep(limits.max_include_depth));
        }
        let bytes = self.bytes + included.text.len();
        check_length(bytes, limits)?;
        self.bytes = bytes;
        self.seen.insert(included.path.clone());
        self.parts.files.push(included.clone());
        Ok(Some(included))
    }

    /// Sets a directive aside and returns its `;`, or nothing if it is malformed.
    fn directive<'t>(
        &mut self,
        file: &SourceFile,
        keyword: Token<'t>,
        lexer: &mut Lexer<'t>,
    ) -> Option<Token<'t>> {
        let directives = &mut self.parts.directives;
        if keyword.text == "diagnostic" {
            lexer.next_if(|token| token.text == "(")?;
            while lexer
                .next_if(|token| token.kind == Kind::Word || matches!(token.text, "," | "."))
                .is_some()
            {}
            lexer.next_if(|token| token.text == ")")?;
            let semicolon = lexer.next_if(|token| token.text == ";")?;
            directives.push_copy(file, keyword.start..semicolon.end());
            directives.push_glue("\n");
            return Some(semicolon);
        }
        loop {
            let name = lexer.next_if(|token| token.kind == Kind::Word)?;
            // WGSL asks for `enable subgroups;`. naga has the operations and refuses the directive.
            let needed = match keyword.text {
                "requires" => !UNKNOWN_TO_NAGA.contains(&name.text),
                _ => name.text != "subgroups" && self.parts.extensions.insert(name.text.to_owned()),
            };
            if needed {
                directives.push_copy(file, keyword.span());
                directives.push_glue(" ");
                directives.push_copy(file, name.span());
                directives.push_glue(";\n");
            }
            let comma = lexer.next_if(|token| token.text == ",");
            let semicolon = lexer.next_if(|token| token.text == ";");
            if semicolon.is_some() || comma.is_none() {
                return semicolon;
            }
        }
    }
}

/// Reads the rest of an `#include` line and returns its `"path"` or `<name>`.
fn include_line<'t>(
    file: &SourceFile,
    previous: Option<Token<'t>>,
    hash: Token<'t>,
    lexer: &mut Lexer<'t>,
) -> Result<Token<'t>, Diagnostic> {
    let same_line = |from: usize, to: usize| !file.text[from..to].contains('\n');
    let Some(word) =
        lexer.next_if(|token| token.text == "include" && same_line(hash.start, token.start))
    else {
        let message = "`#include` is the only directive that starts with `#`";
        let error = Diagnostic::spanning(file, hash.span(), message);
        return Err(error.with_note("WGSL has no macros: use `const`, `alias` or `fn`"));
    };
    let error = |message| Diagnostic::spanning(file, hash.start..word.end(), message);
    let is_path = |token: &Token<'_>| {
        token.kind == Kind::Quoted
            && token.text.len() > 2
            && token.text.ends_with('"')
            && same_line(word.start, token.end())
    };
    let target = lexer.next_if(is_path).or_else(|| lexer.next_angled());
    let target = target.ok_or_else(|| {
        error("`#include` takes a path in double quotes, or a module of the library: #include \"common.wgsl\", #include <random>")
    })?;
    let shares_line = previous.is_some_and(|previous| same_line(previous.end(), hash.start))
        || lexer
            .peek()
            .is_some_and(|next| same_line(target.end(), next.start));
    if shares_line {
        return Err(error(
            "`#include` must stand on a line of its own, with no `;`",
        ));
    }
    Ok(target)
}

fn malformed_directive(file: &SourceFile, keyword: Token<'_>) -> Diagnostic {
    let form = match keyword.text {
        "diagnostic" => "diagnostic(SEVERITY, RULE);".to_owned(),
        other => format!("{other} NAME;"),
    };
    let message = format!("this directive must have the form `{form}`");
    Diagnostic::spanning(file, keyword.span(), message)
}

pub(crate) fn unclosed_comment(error: impl FnOnce(&str) -> Diagnostic) -> Diagnostic {
    error("this comment is never closed")
        .with_note("block comments nest: each `/*` needs its own `*/`")
}

pub(crate) fn hand_written_binding(
    attribute: &str,
    error: impl FnOnce(&str) -> Diagnostic,
) -> Diagnostic {
    let message = format!(
        "`@{attribute}` cannot be written by hand: bindings are generated from bindings.yaml"
    );
    error(&message).with_note(
        "delete this declaration and list the variable under `bindings:` in bindings.yaml",
    )
}
