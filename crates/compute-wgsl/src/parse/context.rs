//! What every stage from the parse on is given: the text, its shader and the profile.

use std::ops::{Deref, Range};

use compute_schema::Binding;
use compute_schema::text::truncate;
use naga::{Module, Span};

use crate::generate::Generated;
use crate::limits::Limits;
use crate::profile::Profile;
use crate::source::Shader;
use crate::syntax::Syntax;
use crate::text::{Diagnostic, MappedText};

/// The text being compiled, and what it is compiled for.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub(crate) generated: &'a Generated,
    /// The text that naga's spans refer to: the generated one, or an edit of it.
    pub(crate) syntax: &'a Syntax<'a>,
    pub(crate) profile: &'a Profile,
}

impl<'a> Context<'a> {
    pub(crate) fn new(
        generated: &'a Generated,
        syntax: &'a Syntax<'a>,
        profile: &'a Profile,
    ) -> Self {
        Self {
            generated,
            syntax,
            profile,
        }
    }

    /// The context with the module that its text parsed to.
    pub(crate) fn parsed(self, module: &'a Module) -> Parsed<'a> {
        Parsed {
            context: self,
            module,
        }
    }

    /// Runs `work` on an edit of the text.
    pub(crate) fn in_text<T>(self, text: &MappedText, work: impl FnOnce(Context<'_>) -> T) -> T {
        work(Context::new(
            self.generated,
            &Syntax::new(text),
            self.profile,
        ))
    }

    pub(crate) fn shader(&self) -> &'a Shader {
        &self.generated.shader
    }

    pub(crate) fn limits(&self) -> &Limits {
        self.generated.shader.body().limits()
    }

    pub(crate) fn entry_point(&self) -> &str {
        self.generated.entry_point()
    }

    /// Whether the shader declares its own bindings, so that no advice may speak of
    /// `bindings.yaml`.
    pub(crate) fn is_complete(&self) -> bool {
        self.generated.shader.is_complete()
    }

    /// An error at a span of naga's, or at the entry point if the span is undefined.
    pub(crate) fn error(&self, span: Span, message: impl Into<String>) -> Diagnostic {
        match span.to_range() {
            Some(range) => self.syntax.source.diagnostic(range, message),
            None => self.syntax.error_at_name(self.entry_point(), message),
        }
    }

    /// An error at a binding's name, in `bindings.yaml` or in whichever WGSL file declares it.
    pub(crate) fn error_at_binding(
        &self,
        binding: &Binding,
        message: impl Into<String>,
    ) -> Diagnostic {
        if self.is_complete() {
            self.syntax.error_at_name(&binding.name, message)
        } else {
            Diagnostic::new(self.shader().schema_file(), binding.position, message)
        }
    }

    /// Where a binding is declared.
    pub(crate) fn place_of(&self, binding: &Binding) -> String {
        self.error_at_binding(binding, "").place()
    }

    /// A stretch of the text on one short line.
    pub(crate) fn snippet(&self, span: Range<usize>) -> String {
        let text = self.syntax.source.text().get(span).unwrap_or_default();
        truncate(&text.split_whitespace().collect::<Vec<_>>().join(" "), 48)
    }

    /// `feature` is missing from the profile.
    pub(crate) fn lacks(&self, feature: &str) -> String {
        format!("this needs {feature}, which {} lacks", self.profile.name())
    }
}

/// A module that parsed, with the text it came from.
pub(crate) struct Parsed<'a> {
    context: Context<'a>,
    pub(crate) module: &'a Module,
}

impl<'a> Deref for Parsed<'a> {
    type Target = Context<'a>;

    fn deref(&self) -> &Context<'a> {
        &self.context
    }
}
