//! The indices on the way from a variable to the place that a pointer names.

use compute_schema::text::truncate;
use naga::{ArraySize, Expression, Handle, TypeInner};

use super::sites::Scope;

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
    Computed(Handle<Expression>),
}

pub(super) enum Length {
    Constant(u32),
    /// The length of the array behind this pointer.
    Of(Handle<Expression>),
}

/// The name of a variable or a parameter.
pub(super) fn name_of(scope: Scope<'_>, named: Handle<Expression>) -> Option<String> {
    match scope.function.expressions[named] {
        Expression::GlobalVariable(global) => scope.module.global_variables[global].name.clone(),
        Expression::LocalVariable(local) => scope.function.local_variables[local].name.clone(),
        Expression::FunctionArgument(at) => scope.function.arguments[at as usize].name.clone(),
        _ => None,
    }
}

/// Outermost first. Empty unless `pointer` is one.
pub(super) fn steps(scope: Scope<'_>, pointer: Handle<Expression>) -> Vec<Step> {
    let (module, type_of) = (scope.module, |it| scope.type_of(it));
    let (mut chain, mut at) = (Vec::new(), pointer);
    while type_of(at).pointer_space().is_some() {
        let (base, index) = match scope.function.expressions[at] {
            Expression::AccessIndex { base, index } => (base, Index::Constant(index)),
            Expression::Access { base, index } => (base, Index::Computed(index)),
            _ => break,
        };
        chain.push((at, base, index));
        at = base;
    }

    let mut path = name_of(scope, at).unwrap_or_default();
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
