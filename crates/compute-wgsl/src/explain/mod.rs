//! Turns naga's errors into ones that an author can act on.

mod causes;
mod handles;
mod locate;
mod names;
mod parse;
mod validation;

use std::ops::{Deref, Range};

use compute_schema::Binding;
use compute_schema::text::truncate;
use naga::{Function, Module, Span};

pub(crate) use parse::parse_error;
pub(crate) use validation::{override_error, validation_error};

use crate::syntax::Syntax;
use crate::{Diagnostic, Generated, Limits, Profile};

/// The most characters of one of naga's sentences, which can quote any amount of text.
const LONGEST_SENTENCE: usize = 400;

/// The text being compiled, and what it is compiled for.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub(crate) generated: &'a Generated,
    /// The text that naga's spans refer to: the generated one, or an edit of it.
    pub(crate) syntax: &'a Syntax<'a>,
    pub(crate) profile: &'a Profile,
}

impl Context<'_> {
    pub(crate) fn limits(&self) -> &Limits {
        self.generated.shader.body().limits()
    }

    pub(crate) fn entry_point(&self) -> &str {
        self.generated.entry_point()
    }

    /// Whether the shader declares its own bindings, so that no advice may speak of `bindings.yaml`.
    fn is_complete(&self) -> bool {
        self.generated.shader.is_complete()
    }

    /// An error at a span of naga's, or at the entry point if the span is undefined.
    pub(crate) fn error(&self, span: Span, message: impl Into<String>) -> Diagnostic {
        match (span.to_range(), self.syntax.declaration(self.entry_point())) {
            (Some(range), _) => self.syntax.source.diagnostic(range, message),
            (None, Some(main)) => self.syntax.error_at(main.anchor(), message),
            (None, None) => Diagnostic::whole_file(self.syntax.source.main(), message),
        }
    }

    /// An error at a binding's name, in `bindings.yaml` or in whichever WGSL file declares it.
    pub(crate) fn error_at_binding(
        &self,
        binding: &Binding,
        message: impl Into<String>,
    ) -> Diagnostic {
        match self.syntax.declaration(&binding.name) {
            Some(declaration) if self.is_complete() => {
                self.syntax.error_at(declaration.anchor(), message)
            }
            _ => Diagnostic::new(
                self.generated.shader.schema_file(),
                binding.position,
                message,
            ),
        }
    }

    /// Where a binding is declared.
    pub(crate) fn place_of(&self, binding: &Binding) -> String {
        self.error_at_binding(binding, "").place()
    }

    /// A stretch of the text on one short line.
    fn snippet(&self, span: Range<usize>) -> String {
        let text = self.syntax.source.text().get(span).unwrap_or_default();
        truncate(&text.split_whitespace().collect::<Vec<_>>().join(" "), 48)
    }

    /// `feature` is missing from the profile.
    fn lacks(&self, feature: &str) -> String {
        format!("this needs {feature}, which {} lacks", self.profile.name())
    }
}

/// A module that parsed, with the text it came from.
pub(crate) struct Subject<'a> {
    pub(crate) context: Context<'a>,
    pub(crate) module: &'a Module,
}

impl<'a> Subject<'a> {
    /// Every function, the entry point last.
    pub(crate) fn functions(&self) -> impl Iterator<Item = &'a Function> {
        let entry_points = self.module.entry_points.iter().map(|entry| &entry.function);
        self.module
            .functions
            .iter()
            .map(|(_, function)| function)
            .chain(entry_points)
    }
}

impl<'a> Deref for Subject<'a> {
    type Target = Context<'a>;

    fn deref(&self) -> &Context<'a> {
        &self.context
    }
}

/// One of naga's sentences in the style of ours: short, with no capital and no full stop.
fn restyle(sentence: &str) -> String {
    let mut sentence = truncate(sentence.trim_end_matches('.'), LONGEST_SENTENCE);
    if matches!(sentence.as_bytes(), [b'A'..=b'Z', b'a'..=b'z' | b' ', ..]) {
        sentence[..1].make_ascii_lowercase();
    }
    sentence
}

/// Replaces each of naga's handles, which print as `[12]`.
fn replace_handles(text: &str, mut name: impl FnMut(usize) -> String) -> String {
    let mut parts = text.split('[');
    let mut replaced = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part
            .split_once(']')
            .and_then(|(digits, rest)| Some((digits.parse().ok()?, rest)))
        {
            Some((index, rest)) => replaced.extend([&name(index), rest]),
            None => replaced.extend(["[", part]),
        }
    }
    replaced
}
