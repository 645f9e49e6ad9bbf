//! Writes the complete WGSL: directives, declarations, accessors, then the author's code.

mod accessors;
mod bool_params;
mod declarations;
mod own_names;
mod parameters;
mod scene;
mod spellings;
mod wrapper;

use std::collections::HashSet;

use compute_schema::{Binding, Position, RayBackend, STORAGE_BUDGET, Slot, SlotKind};

pub(crate) use accessors::fill;
pub use scene::{MESH_TREE_DEPTH, OBJECT_TREE_DEPTH};
pub(crate) use spellings::{SUBGROUP_FILTER, SUBGROUP_RULE};
pub(crate) use wrapper::{EXTENT_VARIABLE, FUNCTIONS as EXTENT_FUNCTIONS};

use crate::profile::Profile;
use crate::source::Shader;
use crate::syntax::Syntax;
use crate::text::{Diagnostic, Diagnostics, MappedText, SourceFile};

/// A shader's complete WGSL, with the slots it declares and its source map.
#[derive(Clone, Debug)]
pub struct Generated {
    pub(crate) shader: Shader,
    pub(crate) source: MappedText,
    /// The slots of the pipeline.
    slots: Vec<Slot>,
    /// Every slot in the text. Those that the pipeline lacks are numbered after its own.
    pub(crate) declared_slots: Vec<Slot>,
    /// The generated entry point that calls the author's, if there is one.
    wrapper: Option<&'static str>,
}

impl Shader {
    /// Writes the complete WGSL. Nothing is compiled here.
    ///
    /// # Errors
    ///
    /// The entry point's bindings are past the storage budget, the text of a source parameter is
    /// refused, a name clashes with the library, or a `zero_assert` or `zero_print` is malformed.
    pub fn generate(&self, profile: &Profile) -> Result<Generated, Diagnostics> {
        let generated = Generated::write(self, self.slots(profile.rays), self.code()?, "");
        let budget = self.schema().check_budget(generated.slots(), profile.rays);
        match budget {
            Ok(()) => Ok(generated),
            Err(errors) if self.is_complete() => {
                // The error's position does not say in which file it is.
                let is_storage = |slot: &&Slot| matches!(slot.kind, SlotKind::Storage(_));
                let first_over = generated
                    .slots
                    .iter()
                    .filter(is_storage)
                    .nth(STORAGE_BUDGET);
                let name = first_over.map_or("", |slot| &slot.name);
                let syntax = Syntax::new(&generated.source);
                Err(syntax.error_at_name(name, errors[0].to_string()).into())
            }
            Err(errors) => Err(Diagnostics::from_schema(self.schema_file(), &errors)),
        }
    }
}

/// Every declaration that the shader's schema can bring about, whether or not the body uses it.
pub(crate) fn all_declarations(shader: &Shader) -> MappedText {
    let shader = shader.naming_every_binding();
    let bindings = shader.specialized_schema().bindings.iter();
    let accessors = Vec::from_iter(bindings.flat_map(Binding::accessor_names));
    let names = accessors.iter().map(String::as_str);
    let mentioned = HashSet::from_iter(names.chain([scene::CAMERA_NAME]));
    let slots = shader.slots(RayBackend::Software);
    let mut text = MappedText::new(shader.body().code().main());
    declarations::write(&mut text, &shader, &slots, &mentioned, false, "");
    text
}

impl Generated {
    /// `code` stands for the author's, and `prelude` goes before all other declarations.
    pub(crate) fn write(
        shader: &Shader,
        declared_slots: Vec<Slot>,
        code: &MappedText,
        prelude: &str,
    ) -> Self {
        let converted = bool_params::convert_reads(code, shader.schema());
        let code = converted.as_ref().unwrap_or(code);
        let respelled = spellings::for_naga(code);
        let code = respelled.as_ref().unwrap_or(code);
        let renamed = own_names::rename(code, shader, &declared_slots);
        let code = renamed.as_ref().unwrap_or(code);
        let mut source = MappedText::new(code.main());
        source.append(shader.body().directives());
        let (slots, unbound): (Vec<_>, Vec<_>) = declared_slots
            .iter()
            .cloned()
            .partition(|slot| shader.binds(slot));
        // Most shaders need no pass over their names.
        let mut our_names = wrapper::FUNCTIONS
            .into_iter()
            .chain(wrapper::LINEAR_INDICES)
            .chain([scene::CAMERA_NAME]);
        let asks_for_code = shader.has_extent()
            || our_names.any(|name| code.text().contains(name))
            || declared_slots.iter().any(|slot| slot.is_counter);
        let syntax = asks_for_code.then(|| Syntax::new(code));
        let mentioned = syntax.as_ref().map(Syntax::undeclared).unwrap_or_default();
        let has_camera = shader.is_complete()
            || syntax
                .iter()
                .any(|it| it.globals.contains_key(scene::CAMERA_NAME));
        let mut to_declare = [&slots[..], &unbound[..]].concat();
        to_declare.retain(|slot| !shader.is_complete() || slot.declared_by.is_none());
        declarations::write(
            &mut source,
            shader,
            &to_declare,
            &mentioned,
            has_camera,
            prelude,
        );
        let asks_extent = wrapper::FUNCTIONS.iter().any(|it| mentioned.contains(it));
        let asks_index = syntax
            .as_ref()
            .is_some_and(|it| wrapper::linear_indices(it).next().is_some());
        let wraps = shader.has_extent() || asks_extent || asks_index;
        let wrapper = match &syntax {
            Some(syntax) if wraps => wrapper::write(&mut source, syntax, shader),
            _ => {
                source.append(code);
                None
            }
        };
        Self {
            shader: shader.clone(),
            source,
            slots,
            declared_slots,
            wrapper,
        }
    }

    /// The name of the text's entry point: the author's, or the generated one that calls it.
    pub fn entry_point(&self) -> &str {
        self.wrapper.unwrap_or(self.shader.entry_point())
    }

    /// Whether the text declares slots that the pipeline lacks.
    pub(crate) fn leaves_slots_out(&self) -> bool {
        self.slots.len() < self.declared_slots.len()
    }

    pub(crate) fn is_wrapped(&self) -> bool {
        self.wrapper.is_some()
    }

    /// The complete WGSL.
    pub fn text(&self) -> &str {
        self.source.text().trim_start()
    }

    /// Where in the [`text`](Self::text) the place of one of the author's errors has ended up.
    pub fn position_of(&self, error: &Diagnostic) -> Option<Position> {
        // An error about a whole file has no place.
        error.excerpt.as_ref()?;
        let (line, column) = (error.line, error.column);
        let position = Position { line, column };
        let offset = self.source.offset_of(&error.file, position)?;
        let trimmed = self.source.text().len() - self.text().len();
        Some(SourceFile::new("", self.text()).position(offset.saturating_sub(trimmed)))
    }

    /// The bindings of group 0, by number.
    pub fn slots(&self) -> &[Slot] {
        &self.slots
    }

    /// The entry of `bindings:` with this name.
    pub(crate) fn binding(&self, name: &str) -> Option<&Binding> {
        let bindings = &self.shader.specialized_schema().bindings;
        bindings.iter().find(|binding| binding.name == name)
    }
}
