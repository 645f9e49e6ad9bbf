//! A schema and a body together.

use std::sync::{Arc, OnceLock};

use compute_schema::{Choice, ParamType, Schema, Specialization, Specializer};

use super::body::Body;
use super::calls::Calls;
use super::include::NoIncludes;
use super::substitute::substitute;
use crate::layout::TypeLayout;
use crate::limits::Limits;
use crate::syntax::Syntax;
use crate::text::{Diagnostic, Diagnostics, MappedText, SourceFile};

/// The author's entry point, unless complete WGSL is given another.
pub(crate) const ENTRY_POINT: &str = "main";

/// The last param of a shader [for a run](Shader::for_run): an int that holds the bits of `n`.
pub const RUN_COUNT_PARAM: &str = "zero_count";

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
struct Inputs {
    schema: Arc<Schema>,
    specialization: Specialization,
    schema_file: SourceFile,
    body: Body,
    /// Present if the body declares its own bindings.
    selection: Option<Selection>,
    mode: Mode,
}

/// How the same files are turned into a program.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Mode {
    pub(crate) is_for_run: bool,
    pub(crate) follows_live_counts: bool,
    pub(crate) fills_workgroup_memory: bool,
}

/// The part of a complete shader that is compiled.
#[derive(Clone, Debug)]
pub(crate) struct Selection {
    pub(crate) entry_point: String,
    /// The directives, the entry point, the bindings, and all that those use.
    pub(crate) source: MappedText,
}

/// Facts about a shader, each worked out at its first use.
#[derive(Debug, Default)]
pub(crate) struct Cache {
    /// The body's code with source text in place, if the schema has any.
    substituted: OnceLock<Result<Option<MappedText>, Diagnostic>>,
    /// The `zero_assert` and `zero_print` calls, if there are any.
    calls: OnceLock<Result<Option<Calls>, Diagnostic>>,
    entry_place: OnceLock<(Arc<str>, u32)>,
    /// Whether the body names each binding's variable.
    pub(super) used_directly: OnceLock<Vec<bool>>,
    /// The author's structs, in the order of the text.
    pub(crate) structs: OnceLock<Result<Vec<Arc<TypeLayout>>, Diagnostics>>,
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
            selection: None,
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
    fn with(&self, change: impl FnOnce(&mut Inputs)) -> Self {
        let mut inputs = self.0.inputs.clone();
        change(&mut inputs);
        Self::from_inputs(inputs)
    }

    pub(crate) fn with_selection(&self, selection: Selection) -> Self {
        self.with(|inputs| inputs.selection = Some(selection))
    }

    pub(crate) fn mode(&self) -> Mode {
        self.0.inputs.mode
    }

    pub(crate) fn is_for_run(&self) -> bool {
        self.mode().is_for_run
    }

    pub(crate) fn cache(&self) -> &Cache {
        &self.0.cache
    }

    /// A shader without includes, under the default limits, from the text of its
    /// `bindings.yaml` and `shader.wgsl`.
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

    /// The same shader in run mode, where `main` sees one row of workgroups that covers `zero_n()`,
    /// whatever the (x, y, 1) grid. Nothing is compiled here. Complete WGSL stays as it is.
    ///
    /// The schema gains the param [`RUN_COUNT_PARAM`]. After the append counters comes a `u32`
    /// uniform that the caller fills with an upper bound on `zero_n()`. A run always
    /// [follows live counts](Self::following_live_counts).
    #[must_use]
    pub fn for_run(&self) -> Self {
        if self.is_for_run() || self.is_complete() {
            return self.clone();
        }
        self.with(|inputs| {
            Arc::make_mut(&mut inputs.schema).push_hidden_param(RUN_COUNT_PARAM, ParamType::INT);
            inputs.mode.is_for_run = true;
            inputs.mode.follows_live_counts = true;
        })
    }

    /// The same shader, which promises to write its workgroup memory before it reads it. That is
    /// then not zeroed first, so this is not for content that the host does not trust. It also
    /// promises to keep its indices into storage in range, so a robust device adds nothing to them.
    #[must_use]
    pub fn filling_workgroup_memory(&self) -> Self {
        self.with(|inputs| inputs.mode.fills_workgroup_memory = true)
    }

    /// The same shader with one more `u32` uniform for each of the
    /// [`live_bindings`](Self::live_bindings), which is an upper bound on its `NAME_len()`.
    #[must_use]
    pub fn following_live_counts(&self) -> Self {
        self.with(|inputs| inputs.mode.follows_live_counts = true)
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

    /// The body's code, with the text of each source parameter in place.
    pub(crate) fn code_with_calls(&self) -> Result<&MappedText, Diagnostic> {
        let (schema, file) = (self.schema(), self.schema_file());
        let fill = || substitute(self.body(), schema, file, self.specialization());
        match self.cache().substituted.get_or_init(fill) {
            Ok(code) => Ok(code.as_ref().unwrap_or(self.body().code())),
            Err(error) => Err(error.clone()),
        }
    }

    /// The text of `bindings.yaml`, or the main file of complete WGSL.
    pub fn schema_file(&self) -> &SourceFile {
        &self.0.inputs.schema_file
    }

    /// The author's WGSL.
    pub fn body(&self) -> &Body {
        &self.0.inputs.body
    }

    /// The name of the author's function that a dispatch runs. A pipeline starts at
    /// [`Compiled::entry_point`](crate::Compiled::entry_point), which may be a generated one that
    /// calls it.
    pub fn entry_point(&self) -> &str {
        self.selection()
            .map_or(ENTRY_POINT, |selection| &selection.entry_point)
    }

    /// The file and line of the author's entry point.
    pub fn entry_place(&self) -> (Arc<str>, u32) {
        let find = || {
            let code = self.body().code();
            let syntax = Syntax::new(code);
            let entry = syntax.declaration(self.entry_point());
            let offset = entry.map_or(0, |entry| syntax.tokens[entry.anchor()].start);
            let (file, position) = code.anchor(offset).place();
            (file.path, position.line)
        };
        self.cache().entry_place.get_or_init(find).clone()
    }

    /// Whether the shader comes from [`from_complete`](Self::from_complete).
    pub fn is_complete(&self) -> bool {
        self.selection().is_some()
    }

    pub(crate) fn selection(&self) -> Option<&Selection> {
        self.0.inputs.selection.as_ref()
    }
}
