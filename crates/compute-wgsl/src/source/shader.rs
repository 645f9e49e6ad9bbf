//! A schema and a body together.

use std::sync::{Arc, OnceLock};

use compute_schema::{Choice, Schema, Specialization, Specializer};

use super::body::Body;
use super::calls::Calls;
use super::choices::Choices;
use super::include::NoIncludes;
use super::mode::Mode;
use super::substitute::substitute;
use crate::layout::TypeLayout;
use crate::limits::Limits;
use crate::syntax::Syntax;
use crate::text::{Diagnostic, Diagnostics, MappedText, SourceFile};

/// One version of a shader's files, not yet compiled for any device. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Shader(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    inputs: Inputs,
    /// The schema with its type parameters replaced.
    specialized: Arc<Schema>,
    cache: Cache,
}

/// All that decides the text which is generated for a shader.
#[derive(Clone, Debug)]
pub(crate) struct Inputs {
    pub(crate) schema: Arc<Schema>,
    specialization: Specialization,
    schema_file: SourceFile,
    body: Body,
    /// What the body offers to choose from, worked out at its first use.
    choices: Arc<OnceLock<Choices>>,
    /// Whether the body declares its own bindings.
    pub(crate) is_complete: bool,
    pub(crate) entry: Option<String>,
    /// Each `override` that was given a value, with the text that is to follow its name.
    pub(crate) overrides: Vec<(String, String)>,
    pub(crate) mode: Mode,
}

/// Facts about a shader, each worked out at its first use.
#[derive(Debug, Default)]
pub(crate) struct Cache {
    /// The body's code with source text, overrides and the library in place, if it has any.
    completed: OnceLock<Result<Option<MappedText>, Diagnostic>>,
    /// The `zero_assert` and `zero_print` calls, if there are any.
    calls: OnceLock<Result<Option<Calls>, Diagnostic>>,
    pub(super) entry_place: OnceLock<(Arc<str>, u32)>,
    /// By binding, what the entry point reaches.
    pub(super) reach: OnceLock<Vec<Reach>>,
    /// Whether the body names each binding's variable.
    pub(super) used_directly: OnceLock<Vec<bool>>,
    /// Whether the body calls each binding's `NAME_len`, and does not declare that.
    pub(super) asks_length: OnceLock<Vec<bool>>,
    /// The author's structs, in the order of the text.
    pub(crate) structs: OnceLock<Result<Vec<Arc<TypeLayout>>, Diagnostics>>,
}

/// What an entry point reaches of one binding, in live code or not.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reach {
    pub(super) binding: bool,
    pub(super) counter: bool,
}

/// Parses a `bindings.yaml`.
///
/// # Errors
///
/// Every mistake in the file, as a diagnostic in that file.
pub fn parse_schema(
    file: &SourceFile,
    limits: &compute_schema::Limits,
) -> Result<Schema, Diagnostics> {
    Schema::parse_with(&file.text, limits).map_err(|errors| Diagnostics::from_schema(file, &errors))
}

impl Shader {
    /// Joins a schema and a body. `schema_file` is what `schema` was parsed from.
    pub fn new(schema: Arc<Schema>, schema_file: SourceFile, body: Body) -> Self {
        Self::from_inputs(Inputs {
            specialization: schema.default_specialization(),
            schema,
            schema_file,
            body,
            choices: Arc::default(),
            is_complete: false,
            entry: None,
            overrides: Vec::new(),
            mode: Mode::default(),
        })
    }

    fn from_inputs(inputs: Inputs) -> Self {
        let specialized = if inputs.specialization.is_empty() {
            inputs.schema.clone()
        } else {
            Arc::new(inputs.schema.specialized(&inputs.specialization))
        };
        Self(Arc::new(Inner {
            inputs,
            specialized,
            cache: Cache::default(),
        }))
    }

    /// A copy with changed inputs, and so with an empty cache.
    pub(crate) fn with(&self, change: impl FnOnce(&mut Inputs)) -> Self {
        let mut inputs = self.0.inputs.clone();
        change(&mut inputs);
        Self::from_inputs(inputs)
    }

    pub(crate) fn mode(&self) -> &Mode {
        &self.0.inputs.mode
    }

    pub(crate) fn chosen_entry(&self) -> Option<&str> {
        self.0.inputs.entry.as_deref()
    }

    pub(super) fn overrides_given(&self, name: &str) -> bool {
        self.0
            .inputs
            .overrides
            .iter()
            .any(|(given, _)| given == name)
    }

    pub(super) fn callers_choices(&self) -> &Choices {
        let find = || Choices::of(self.body().code());
        self.0.inputs.choices.get_or_init(find)
    }

    pub(crate) fn cache(&self) -> &Cache {
        &self.0.cache
    }

    /// A shader under the default limits, from the text of its `bindings.yaml` and `shader.wgsl`.
    /// It can include the library, as in `#include <random>`, but no file.
    ///
    /// # Errors
    ///
    /// The mistakes of both files together.
    pub fn from_text(bindings_yaml: &str, wgsl: &str) -> Result<Self, Diagnostics> {
        let schema_file = SourceFile::new("bindings.yaml", bindings_yaml);
        let schema = parse_schema(&schema_file, &compute_schema::Limits::default());
        let main = SourceFile::new("shader.wgsl", wgsl);
        let body = Body::expand(main, &NoIncludes, &Limits::default());
        match (schema, body) {
            (Ok(schema), body) => Ok(Self::new(Arc::new(schema), schema_file, body?)),
            (Err(mut errors), body) => {
                errors.extend(body.err().into_iter().flatten());
                Err(errors)
            }
        }
    }

    /// The parsed `bindings.yaml`, or the bindings that complete WGSL declares.
    pub fn schema(&self) -> &Arc<Schema> {
        &self.0.inputs.schema
    }

    /// The same files under other choices, which come from this shader's [`schema`](Self::schema).
    /// Nothing is read or compiled here. Until this is called, each parameter has its default.
    #[must_use]
    pub fn specialize(&self, specialization: &Specialization) -> Self {
        if specialization == self.specialization() || self.schema().specialize.is_empty() {
            return self.clone();
        }
        self.with(|inputs| inputs.specialization = specialization.clone())
    }

    /// The value of each `specialize` parameter.
    pub fn specialization(&self) -> &Specialization {
        &self.0.inputs.specialization
    }

    /// The [`schema`](Self::schema) with the chosen type in each `element` that is a type
    /// parameter.
    pub fn specialized_schema(&self) -> &Arc<Schema> {
        &self.0.specialized
    }

    /// Each parameter that has a value, with that value.
    pub(crate) fn choices(&self) -> impl Iterator<Item = (&Specializer, &Choice)> {
        let chosen = |parameter: &Specializer| self.specialization().get(&parameter.name);
        self.schema()
            .specialize
            .iter()
            .filter_map(move |parameter| Some((parameter, chosen(parameter)?)))
    }

    /// The code that is compiled: [`code_with_calls`](Self::code_with_calls), less the calls.
    pub(crate) fn code(&self) -> Result<&MappedText, Diagnostic> {
        self.calls()?
            .map_or_else(|| self.code_with_calls(), |calls| Ok(&calls.erased))
    }

    pub(crate) fn calls(&self) -> Result<Option<&Calls>, Diagnostic> {
        let find = || Calls::find(self.code_with_calls()?);
        let calls = self.cache().calls.get_or_init(find);
        calls.as_ref().map(Option::as_ref).map_err(Clone::clone)
    }

    /// The body's code, with the text of each source parameter and each given override in place,
    /// after the library's functions that it reaches.
    pub(crate) fn code_with_calls(&self) -> Result<&MappedText, Diagnostic> {
        let (schema, file) = (self.schema(), self.schema_file());
        let fill = || {
            let substituted = substitute(self.body(), schema, file, self.specialization())?;
            let code = substituted.as_ref().unwrap_or(self.body().code());
            let substituted = self.override_in(code).or(substituted);
            let code = substituted.as_ref().unwrap_or(self.body().code());
            let linked = self.body().imports().link(code, schema, file)?;
            Ok(linked.or(substituted))
        };
        match self.cache().completed.get_or_init(fill) {
            Ok(code) => Ok(code.as_ref().unwrap_or(self.body().code())),
            Err(error) => Err(error.clone()),
        }
    }

    /// `code` with the given values as the defaults of its overrides, if any are given.
    fn override_in(&self, code: &MappedText) -> Option<MappedText> {
        let overrides = &self.0.inputs.overrides;
        let syntax = overrides.first().map(|_| Syntax::new(code))?;
        let edit = |(name, tail): &(String, String)| {
            let declaration = syntax.declaration(name)?;
            let tokens = declaration.name?..declaration.tokens.end;
            Some((syntax.span(tokens), format!("{name}{tail}")))
        };
        code.replaced(overrides.iter().filter_map(edit).collect())
    }

    /// The text of `bindings.yaml`, or the main file of complete WGSL.
    pub fn schema_file(&self) -> &SourceFile {
        &self.0.inputs.schema_file
    }

    /// The author's WGSL.
    pub fn body(&self) -> &Body {
        &self.0.inputs.body
    }

    /// Whether the shader comes from [`from_complete`](Self::from_complete).
    pub fn is_complete(&self) -> bool {
        self.0.inputs.is_complete
    }

    /// Whether both are clones of one shader.
    pub fn is_clone_of(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}
