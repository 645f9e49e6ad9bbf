//! Writes the complete WGSL: directives, declarations, accessors, then the author's code.

mod accessors;
mod declarations;

use compute_schema::{Binding, Slot, Vec3Stride};

use crate::map::MappedText;
use crate::{Compiled, Diagnostics, Profile, Shader};

/// A shader's complete WGSL, with the slots it declares and its source map.
#[derive(Clone, Debug)]
pub struct Generated {
    pub(crate) shader: Shader,
    pub(crate) source: MappedText,
    slots: Vec<Slot>,
}

impl Generated {
    pub(crate) fn new(shader: &Shader, slots: Vec<Slot>) -> Self {
        let body = shader.body();
        let mut source = MappedText::new(body.code().main());
        source.append(body.directives());
        if !shader.is_complete() {
            declarations::write(&mut source, shader, &slots);
        }
        source.append(body.code());
        Self {
            shader: shader.clone(),
            source,
            slots,
        }
    }

    /// The complete WGSL.
    pub fn text(&self) -> &str {
        self.source.text().trim_start()
    }

    /// The bindings of group 0, by number.
    pub fn slots(&self) -> &[Slot] {
        &self.slots
    }

    /// Checks the text with naga and against the profile's limits. It is safe to
    /// call from any thread: the work runs on one with a stack of its own.
    pub fn validate(&self, profile: &Profile) -> Result<Compiled, Diagnostics> {
        crate::compile::compile(self, profile)
    }

    /// The entry of `bindings:` with this name.
    pub(crate) fn binding(&self, name: &str) -> Option<&Binding> {
        self.shader
            .schema()
            .bindings
            .iter()
            .find(|binding| binding.name == name)
    }
}

/// Whether a slot holds vec3 elements as an array of scalars.
pub(crate) fn is_flat(shader: &Shader, slot: &Slot) -> bool {
    slot.declared_by.and_then(|index| shader.vec3_stride(index)) == Some(Vec3Stride::Flat)
}
