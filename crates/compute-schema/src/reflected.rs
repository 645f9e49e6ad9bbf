//! Schemas that come from a shader's own declarations instead of a `bindings.yaml`.

use crate::{Binding, BindingKind, BufferAccess, BufferBinding, Element, Position, Schema};

impl Schema {
    /// A schema without params, from each binding's name, kind and place. The rules of
    /// `bindings.yaml` are not applied, except that [`lower`](Self::lower) checks the budget.
    #[doc(hidden)]
    pub fn reflected(bindings: impl IntoIterator<Item = (String, BindingKind, Position)>) -> Self {
        let bindings = bindings.into_iter().map(|(name, kind, position)| Binding {
            name,
            kind,
            position,
            element_position: None,
            output: None,
        });
        Self {
            bindings: bindings.collect(),
            ..Self::default()
        }
    }
}

impl BufferBinding {
    /// A binding with no `stride` of its own.
    #[doc(hidden)]
    pub fn new(access: BufferAccess, element: Element, array: bool) -> Self {
        Self {
            access,
            element,
            array,
            stride: None,
            is_specialized: false,
        }
    }
}
