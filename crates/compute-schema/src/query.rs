//! Questions that the other layers ask of a parsed schema.

use crate::{Binding, BindingKind, BufferAccess, BufferBinding, Element, Schema};

impl Schema {
    /// The bytes of the params uniform: four for each param, rounded up to 16. 0 without params.
    pub fn params_size(&self) -> u32 {
        u32::try_from(self.params.len().div_ceil(4) * 16).unwrap_or(u32::MAX)
    }

    /// The place of a param in the list, which is also its word in the uniform.
    pub fn param_index(&self, name: &str) -> Option<usize> {
        self.params.iter().position(|param| param.name == name)
    }

    /// Whether both declare the same bindings in the same order, so that a dispatch written for
    /// one fits the other. Params, comments and layout of the text do not count.
    pub fn same_bindings(&self, other: &Self) -> bool {
        self.bindings.len() == other.bindings.len()
            && std::iter::zip(&self.bindings, &other.bindings)
                .all(|(ours, theirs)| ours.name == theirs.name && ours.kind == theirs.kind)
    }
}

impl BufferBinding {
    /// Whether it is an array of scalars or vectors, which is what gets accessors.
    pub fn has_accessors(&self) -> bool {
        self.array && matches!(self.element, Element::Scalar(_) | Element::Vector(..))
    }
}

impl Binding {
    /// The functions generated for it: `NAME_get`, `NAME_len` and, when writable, `NAME_set`.
    pub fn accessor_names(&self) -> Vec<String> {
        let suffixes: &[&str] = match &self.kind {
            BindingKind::Buffer(buffer) if buffer.has_accessors() => match buffer.access {
                BufferAccess::Read => &["get", "len"],
                BufferAccess::ReadWrite => &["get", "len", "set"],
            },
            _ => &[],
        };
        suffixes
            .iter()
            .map(|suffix| format!("{}_{suffix}", self.name))
            .collect()
    }
}
