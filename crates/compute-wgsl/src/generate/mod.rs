//! Writes the complete WGSL: directives, declarations, accessors, then the author's code.

mod accessors;
mod declarations;
mod parameters;
pub(crate) mod scene;
mod tuned;
mod wrapper;

use compute_schema::{Binding, Position, Slot, Vec3Stride};

use crate::map::{MappedText, Origin};
use crate::syntax::Syntax;
use crate::{Compiled, Diagnostic, Diagnostics, Profile, Shader, SourceFile, Tuning};
pub(crate) use accessors::fill;
pub(crate) use wrapper::{AUTHORS_INPUT, list};

/// A shader's complete WGSL, with the slots it declares and its source map.
#[derive(Clone, Debug)]
pub struct Generated {
    pub(crate) shader: Shader,
    pub(crate) source: MappedText,
    slots: Vec<Slot>,
    /// The generated entry point that calls the author's, if there is one.
    wrapper: Option<&'static str>,
    pub(crate) tuning: Option<Tuning>,
}

impl Generated {
    pub(crate) fn new(
        shader: &Shader,
        slots: Vec<Slot>,
        tuning: Option<&Tuning>,
    ) -> Result<Self, Diagnostic> {
        Ok(Self::write(shader, slots, tuning, shader.code()?, ""))
    }

    /// `code` stands for the author's, and `prelude` goes between it and the accessors.
    pub(crate) fn write(
        shader: &Shader,
        slots: Vec<Slot>,
        tuning: Option<&Tuning>,
        code: &MappedText,
        prelude: &str,
    ) -> Self {
        let mut source = MappedText::new(code.main());
        source.append(shader.body().directives());
        // Most shaders need no pass over their names.
        let asks_for_code = !shader.is_complete()
            && (shader.is_for_run()
                || code.text().contains(wrapper::ZERO_N)
                || code.text().contains(scene::CAMERA_NAME)
                || slots.iter().any(|slot| slot.is_counter));
        let syntax = asks_for_code.then(|| Syntax::new(code));
        let mentioned = syntax.as_ref().map(Syntax::undeclared).unwrap_or_default();
        if !shader.is_complete() {
            let declares_camera = (syntax.as_ref())
                .is_some_and(|syntax| syntax.declaration(scene::CAMERA_NAME).is_some());
            declarations::write(
                &mut source,
                shader,
                &slots,
                &mentioned,
                declares_camera,
                tuning,
            );
        }
        if !prelude.is_empty() {
            source.push(prelude, code.main(), Origin::Generated(declarations::START));
        }
        let wraps = shader.is_for_run() || tuning.is_some() || mentioned.contains(wrapper::ZERO_N);
        let wrapper = match &syntax {
            Some(syntax) if wraps => wrapper::write(&mut source, syntax, shader, tuning),
            _ => {
                source.append(code);
                None
            }
        };
        Self {
            shader: shader.clone(),
            source,
            slots,
            wrapper,
            tuning: tuning.cloned(),
        }
    }

    /// The same shader with the same slots, written as its own [`Compiled::tuning`] says.
    ///
    /// It may fail to validate where this text does not, as when the author has taken a name that
    /// it needs. Such errors are not the author's: run this text instead.
    #[doc(hidden)]
    pub fn tuned(&self, tuning: &Tuning) -> Result<Self, Diagnostics> {
        Ok(Self::new(&self.shader, self.slots.clone(), Some(tuning))?)
    }

    /// The name of the text's entry point: the author's, or the generated one that calls it.
    pub fn entry_point(&self) -> &str {
        self.wrapper.unwrap_or(self.shader.entry_point())
    }

    pub(crate) fn is_wrapped(&self) -> bool {
        self.wrapper.is_some()
    }

    /// The complete WGSL.
    pub fn text(&self) -> &str {
        self.source.text().trim_start()
    }

    /// Where in the [`text`](Self::text) the place of one of the author's errors has ended up.
    #[doc(hidden)]
    pub fn position_of(&self, error: &Diagnostic) -> Option<Position> {
        // An error about a whole file has no place.
        error.excerpt.as_ref()?;
        let (line, column) = (error.line, error.column);
        let offset = (self.source).offset_of(&error.file, Position { line, column })?;
        let trimmed = self.source.text().len() - self.text().len();
        Some(SourceFile::new("", self.text()).position(offset.saturating_sub(trimmed)))
    }

    /// The bindings of group 0, by number.
    pub fn slots(&self) -> &[Slot] {
        &self.slots
    }

    /// Checks the text with naga and against the profile's limits. It is safe to
    /// call from any thread: the work runs on one with a stack of its own.
    pub fn validate(&self, profile: &Profile) -> Result<Compiled, Diagnostics> {
        let compiled = crate::compile::compile(self, profile)?;
        if self.tuning.is_none() {
            crate::checked::check_calls(self, profile)?;
        }
        Ok(compiled)
    }

    /// The entry of `bindings:` with this name.
    pub(crate) fn binding(&self, name: &str) -> Option<&Binding> {
        self.shader
            .specialized_schema()
            .bindings
            .iter()
            .find(|binding| binding.name == name)
    }
}

/// Whether a slot holds vec3 elements as an array of scalars.
pub(crate) fn is_flat(shader: &Shader, slot: &Slot) -> bool {
    !slot.is_counter
        && slot.declared_by.and_then(|index| shader.vec3_stride(index)) == Some(Vec3Stride::Flat)
}
