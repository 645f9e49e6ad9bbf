//! A schema and a body together.

use std::sync::{Arc, OnceLock};

use compute_schema::text::truncate;
use compute_schema::{
    BindingKind, Choice, Element, Param, ParamValue, Schema, Specialization, Specializer,
    Vec3Stride, nearest,
};

use crate::body::Bindings;
use crate::checked::calls::Calls;
use crate::complete::{self, Selection};
use crate::diagnostic::one_line;
use crate::interface::ENTRY_POINT;
use crate::map::MappedText;
use crate::reflect::{self, Structs};
use crate::substitute::substitute;
use crate::syntax::Syntax;
use crate::{
    Body, Compiled, Diagnostic, Diagnostics, Generated, IncludeResolver, Limits, NoIncludes,
    Profile, RUN_COUNT_PARAM, SourceFile, TypeLayout, parse_schema,
};

/// One version of a shader's files, not yet compiled for any device. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Shader(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    schema: Arc<Schema>,
    specialization: Specialization,
    /// The schema with its type parameters replaced.
    specialized: Arc<Schema>,
    schema_file: SourceFile,
    body: Body,
    /// Present if the body declares its own bindings.
    selection: Option<Selection>,
    mode: Mode,
    /// The body's code with source text in place, if the schema has any.
    substituted: OnceLock<Result<Option<MappedText>, Diagnostic>>,
    /// Its `zero_assert` and `zero_print` calls, if it has any.
    calls: OnceLock<Result<Option<Calls>, Diagnostic>>,
    /// Whether the body names each binding's variable.
    used_directly: OnceLock<Vec<bool>>,
    structs: OnceLock<Result<Structs, Diagnostics>>,
    entry_place: OnceLock<(Arc<str>, u32)>,
}

/// How the same files are turned into a program.
#[derive(Clone, Copy, Debug, Default)]
struct Mode {
    is_for_run: bool,
    follows_live_counts: bool,
    fills_workgroup_memory: bool,
}

/// Why [`Shader::struct_layout`] has no answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum StructError {
    /// The shader declares no struct of that name.
    #[error(
        "the shader has no struct `{}`; {}",
        one_line(&truncate(name, 80)),
        alternatives(nearest, known)
    )]
    #[non_exhaustive]
    Unknown {
        /// The name that was asked for.
        name: String,
        /// The known name most like it.
        nearest: Option<String>,
        /// Every struct that the body declares, in order.
        known: Vec<String>,
    },
    /// The shader's types do not parse.
    #[error(transparent)]
    Parse(Diagnostics),
}

fn alternatives(nearest: &Option<String>, known: &[String]) -> String {
    match nearest {
        Some(nearest) => format!("did you mean `{nearest}`?"),
        None if known.is_empty() => "it declares none".to_owned(),
        None => format!("it declares `{}`", truncate(&known.join("`, `"), 400)),
    }
}

impl Shader {
    /// Joins the parts. `schema_file` is what `schema` was parsed from.
    pub fn new(schema: Arc<Schema>, schema_file: SourceFile, body: Body) -> Self {
        Self::join(schema, schema_file, body, None)
    }

    /// A shader from complete WGSL, with its own `@group` and `@binding` lines. It is parsed here,
    /// and its resources become the schema's bindings, ordered by group and binding number.
    ///
    /// The entry point is the named one, else `main`, else the only compute entry point.
    pub fn from_complete(
        main: SourceFile,
        entry_point: Option<&str>,
        resolver: &dyn IncludeResolver,
        limits: &Limits,
    ) -> Result<Self, Diagnostics> {
        let body = Body::expand_with(main.clone(), resolver, limits, Bindings::HandWritten)?;
        let nothing = Selection {
            entry_point: entry_point.unwrap_or(ENTRY_POINT).to_owned(),
            source: MappedText::new(&main),
        };
        let unreflected = Self::join(Arc::default(), main.clone(), body.clone(), Some(nothing));
        let (schema, selection) = complete::reflect(&unreflected, entry_point)?;
        Ok(Self::join(Arc::new(schema), main, body, Some(selection)))
    }

    fn join(
        schema: Arc<Schema>,
        schema_file: SourceFile,
        body: Body,
        selection: Option<Selection>,
    ) -> Self {
        let defaults = schema.default_specialization();
        Self::with(
            schema,
            defaults,
            schema_file,
            body,
            selection,
            Mode::default(),
        )
    }

    fn with(
        schema: Arc<Schema>,
        specialization: Specialization,
        schema_file: SourceFile,
        body: Body,
        selection: Option<Selection>,
        mode: Mode,
    ) -> Self {
        let specialized = if specialization.is_empty() {
            schema.clone()
        } else {
            Arc::new(schema.specialized(&specialization))
        };
        Self(Arc::new(Inner {
            schema,
            specialization,
            specialized,
            substituted: OnceLock::new(),
            calls: OnceLock::new(),
            schema_file,
            body,
            selection,
            mode,
            used_directly: OnceLock::new(),
            structs: OnceLock::new(),
            entry_place: OnceLock::new(),
        }))
    }

    /// A shader without includes, under the default limits, from the text of its
    /// `bindings.yaml` and `shader.wgsl`. The errors of both come together.
    pub fn from_text(bindings_yaml: &str, wgsl: &str) -> Result<Self, Diagnostics> {
        let schema_file = SourceFile::new("bindings.yaml", bindings_yaml);
        let schema = parse_schema(&schema_file, &compute_schema::Limits::default());
        let body = Body::expand(
            SourceFile::new("shader.wgsl", wgsl),
            &NoIncludes,
            &Limits::default(),
        );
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
        &self.0.schema
    }

    /// The same files under other choices, which come from this shader's [`schema`](Self::schema).
    /// Nothing is read or compiled here. Until this is called, each parameter has its default.
    #[must_use]
    pub fn specialize(&self, specialization: &Specialization) -> Self {
        if specialization == self.specialization() || self.schema().specialize.is_empty() {
            return self.clone();
        }
        let (schema, file) = (self.schema().clone(), self.schema_file().clone());
        Self::with(
            schema,
            specialization.clone(),
            file,
            self.body().clone(),
            None,
            self.0.mode,
        )
    }

    /// The same shader in run mode, where `main` sees one row of workgroups that covers `zero_n()`,
    /// whatever the (x, y, 1) grid. Nothing is compiled here. Complete WGSL stays as it is.
    ///
    /// The schema gains the param [`RUN_COUNT_PARAM`]. After the append counters comes a `u32`
    /// uniform that the caller fills with an upper bound on `zero_n()`. A run always
    /// [follows live counts](Self::following_live_counts).
    #[must_use]
    #[doc(hidden)]
    pub fn for_run(&self) -> Self {
        if self.is_for_run() || self.is_complete() {
            return self.clone();
        }
        let mut schema = Schema::clone(self.schema());
        let count = Param::generated(RUN_COUNT_PARAM, ParamValue::Int(0));
        schema.params.push(count);
        Self::with(
            Arc::new(schema),
            self.specialization().clone(),
            self.schema_file().clone(),
            self.body().clone(),
            None,
            Mode {
                is_for_run: true,
                follows_live_counts: true,
                ..self.0.mode
            },
        )
    }

    pub(crate) fn is_for_run(&self) -> bool {
        self.0.mode.is_for_run
    }

    /// The same shader, which promises to write its workgroup memory before it reads it. That is
    /// then not zeroed first, so this is not for content that the host does not trust. It also
    /// promises to keep its indices into storage in range, so a robust device adds nothing to them.
    #[must_use]
    #[doc(hidden)]
    pub fn filling_workgroup_memory(&self) -> Self {
        self.in_mode(Mode {
            fills_workgroup_memory: true,
            ..self.0.mode
        })
    }

    /// The same shader with one more `u32` uniform for each of the
    /// [`live_bindings`](Self::live_bindings), which is an upper bound on its `NAME_len()`.
    #[must_use]
    #[doc(hidden)]
    pub fn following_live_counts(&self) -> Self {
        self.in_mode(Mode {
            follows_live_counts: true,
            ..self.0.mode
        })
    }

    pub(crate) fn follows_live_counts(&self) -> bool {
        self.0.mode.follows_live_counts
    }

    fn in_mode(&self, mode: Mode) -> Self {
        Self::with(
            self.schema().clone(),
            self.specialization().clone(),
            self.schema_file().clone(),
            self.body().clone(),
            self.selection().cloned(),
            mode,
        )
    }

    pub(crate) fn fills_workgroup_memory(&self) -> bool {
        self.0.mode.fills_workgroup_memory
    }

    /// The value of each `specialize` parameter.
    pub fn specialization(&self) -> &Specialization {
        &self.0.specialization
    }

    /// The [`schema`](Self::schema) with the chosen type in each `element` that is a type parameter.
    pub fn specialized_schema(&self) -> &Arc<Schema> {
        &self.0.specialized
    }

    /// Each parameter that has a value, with that value.
    pub(crate) fn choices(&self) -> impl Iterator<Item = (&Specializer, &Choice)> {
        let chosen = |parameter: &Specializer| self.specialization().get(&parameter.name);
        (self.schema().specialize.iter())
            .filter_map(move |parameter| Some((parameter, chosen(parameter)?)))
    }

    /// The code that is compiled: [`code_with_calls`](Self::code_with_calls), less the calls.
    pub(crate) fn code(&self) -> Result<&MappedText, Diagnostic> {
        (self.calls()?).map_or_else(|| self.code_with_calls(), |calls| Ok(&calls.erased))
    }

    pub(crate) fn calls(&self) -> Result<Option<&Calls>, Diagnostic> {
        let calls = (self.0.calls).get_or_init(|| Calls::find(self.code_with_calls()?));
        calls.as_ref().map(Option::as_ref).map_err(Clone::clone)
    }

    /// The body's code, with the text of each source parameter in place.
    pub(crate) fn code_with_calls(&self) -> Result<&MappedText, Diagnostic> {
        match self.0.substituted.get_or_init(|| substitute(self)) {
            Ok(code) => Ok(code.as_ref().unwrap_or(self.body().code())),
            Err(error) => Err(error.clone()),
        }
    }

    /// The text of `bindings.yaml`, or the main file of complete WGSL.
    pub fn schema_file(&self) -> &SourceFile {
        &self.0.schema_file
    }

    /// The author's WGSL.
    pub fn body(&self) -> &Body {
        &self.0.body
    }

    /// The name of the author's function that a dispatch runs. A pipeline starts at
    /// [`Compiled::entry_point`], which may be a generated one that calls it.
    pub fn entry_point(&self) -> &str {
        self.selection()
            .map_or(ENTRY_POINT, |selection| &selection.entry_point)
    }

    /// The file and line of the author's entry point.
    #[doc(hidden)]
    pub fn entry_place(&self) -> (Arc<str>, u32) {
        let find = || {
            let code = self.body().code();
            let syntax = Syntax::new(code);
            let entry = syntax.declaration(self.entry_point());
            let offset = entry.map_or(0, |entry| syntax.tokens[entry.anchor()].start);
            let (file, position) = code.anchor(offset).place();
            (file.path, position.line)
        };
        self.0.entry_place.get_or_init(find).clone()
    }

    /// Whether it comes from [`from_complete`](Self::from_complete).
    pub fn is_complete(&self) -> bool {
        self.selection().is_some()
    }

    pub(crate) fn selection(&self) -> Option<&Selection> {
        self.0.selection.as_ref()
    }

    /// The stride of the binding at this place in `bindings:`, if it is an array of vec3.
    ///
    /// The binding's own `stride` decides. Without one it is padded if the body names the
    /// variable itself (`pos[i]`, `&pos`), and flat if it only calls the accessors or the element
    /// is a type parameter. Complete WGSL has no accessors, so there it is always padded.
    pub fn vec3_stride(&self, binding_index: usize) -> Option<Vec3Stride> {
        let BindingKind::Buffer(buffer) =
            &self.specialized_schema().bindings.get(binding_index)?.kind
        else {
            return None;
        };
        if !buffer.array || !matches!(buffer.element, Element::Vector(3, _)) {
            return None;
        }
        if self.is_complete() {
            return Some(Vec3Stride::Padded);
        }
        let of_parameter = buffer.is_specialized.then_some(Vec3Stride::Flat);
        buffer.stride.or(of_parameter).or_else(|| {
            let used_directly = self.0.used_directly.get_or_init(|| self.find_direct_uses());
            Some(if used_directly[binding_index] {
                Vec3Stride::Padded
            } else {
                Vec3Stride::Flat
            })
        })
    }

    fn find_direct_uses(&self) -> Vec<bool> {
        let syntax = Syntax::new(self.code().unwrap_or(self.body().code()));
        let undeclared = syntax.undeclared();
        self.schema()
            .bindings
            .iter()
            .map(|binding| undeclared.contains(&*binding.name))
            .collect()
    }

    /// The layout of a struct that the body or an include declares.
    ///
    /// The first call parses the shader's types and constants. Its functions are
    /// left out, so a mistake in one does not stand in the way.
    pub fn struct_layout(&self, name: &str) -> Result<Arc<TypeLayout>, StructError> {
        let structs = self.0.structs.get_or_init(|| reflect::structs(self));
        let structs = structs
            .as_ref()
            .map_err(|errors| StructError::Parse(errors.clone()))?;
        let names = || structs.iter().map(|layout| layout.name.as_str());
        structs
            .iter()
            .find(|layout| layout.name == name)
            .cloned()
            .ok_or_else(|| StructError::Unknown {
                name: name.to_owned(),
                nearest: nearest(name, names()).map(str::to_owned),
                known: names().map(str::to_owned).collect(),
            })
    }

    /// Writes the complete WGSL. It fails only if the bindings do not fit the profile's ray
    /// backend, the text of a source parameter is refused, or a `zero_assert` or `zero_print` is
    /// malformed.
    pub fn generate(&self, profile: &Profile) -> Result<Generated, Diagnostics> {
        let slots = self.specialized_schema().lower(profile.rays);
        let mut slots =
            slots.map_err(|errors| Diagnostics::from_schema(self.schema_file(), &errors))?;
        if self.is_for_run() {
            self.add_run_slots(&mut slots);
        }
        if self.follows_live_counts() {
            self.add_live_slots(&mut slots);
        }
        Ok(Generated::new(self, slots, None)?)
    }

    /// [`generate`](Self::generate), then [`Generated::validate`].
    pub fn compile(&self, profile: &Profile) -> Result<Compiled, Diagnostics> {
        self.generate(profile)?.validate(profile)
    }
}
