//! The indices on the way from a storage binding to the place that a pointer names.

use compute_schema::text::truncate;
use naga::valid::FunctionInfo;
use naga::{AddressSpace, Arena, ArraySize, Expression, Handle, Module, ScalarKind, TypeInner};

/// One `[...]` that could be out of range.
pub(super) struct Step {
    /// The indexing expression, for its span.
    pub(super) access: Handle<Expression>,
    /// What is indexed, as in `data[_].items`.
    pub(super) path: String,
    pub(super) index: Index,
    pub(super) length: Length,
}

pub(super) enum Index {
    Constant(u32),
    Unsigned(Handle<Expression>),
    Signed(Handle<Expression>),
}

pub(super) enum Length {
    Constant(u32),
    /// The length of the array behind this pointer.
    Of(Handle<Expression>),
}

/// Outermost first. Empty unless the pointer leads into storage.
pub(super) fn steps(
    module: &Module,
    expressions: &Arena<Expression>,
    info: &FunctionInfo,
    pointer: Handle<Expression>,
) -> Vec<Step> {
    let type_of = |expression: Handle<Expression>| info[expression].ty.inner_with(&module.types);
    let (mut chain, mut at) = (Vec::new(), pointer);
    // No function of a valid module takes a pointer into storage, so each such chain starts at the binding.
    let global = loop {
        let (base, index) = match expressions[at] {
            Expression::AccessIndex { base, index } => (base, Index::Constant(index)),
            Expression::Access { base, index } => match type_of(index).scalar_kind() {
                Some(ScalarKind::Sint) => (base, Index::Signed(index)),
                _ => (base, Index::Unsigned(index)),
            },
            Expression::GlobalVariable(global) => break &module.global_variables[global],
            _ => return Vec::new(),
        };
        chain.push((at, base, index));
        at = base;
    };
    if !matches!(global.space, AddressSpace::Storage { .. }) {
        return Vec::new();
    }

    let mut path = global.name.clone().unwrap_or_default();
    let mut steps = Vec::new();
    for (access, base, index) in chain.into_iter().rev() {
        let indexed = match type_of(base) {
            TypeInner::Pointer { base, .. } => &module.types[*base].inner,
            other => other,
        };
        let length = match (indexed, &index) {
            (TypeInner::Struct { members, .. }, &Index::Constant(member)) => {
                path.extend([".", members[member as usize].name.as_deref().unwrap_or("_")]);
                continue;
            }
            (TypeInner::Array { size, .. }, index) => match (size, index) {
                (ArraySize::Dynamic, _) => Some(Length::Of(base)),
                // naga has compared a constant with a fixed length.
                (_, Index::Constant(_)) | (ArraySize::Pending(_), _) => None,
                (ArraySize::Constant(count), _) => Some(Length::Constant(count.get())),
            },
            (_, Index::Constant(_)) => None,
            (&(TypeInner::Vector { size, .. } | TypeInner::Matrix { columns: size, .. }), _) => {
                Some(Length::Constant(size as u32))
            }
            (TypeInner::ValuePointer { size, .. }, _) => size.map(|it| Length::Constant(it as u32)),
            _ => None,
        };
        steps.extend(length.map(|length| Step {
            access,
            path: truncate(&path, 200),
            index,
            length,
        }));
        path.push_str("[_]");
    }
    steps
}
