//! The variable or the parameter that each pointer of a function leads into.

use naga::{
    AddressSpace, Expression, Function, GlobalVariable, Handle, LocalVariable, Module, TypeInner,
};

use super::notes::quoted;

/// What WGSL calls a pointer's root identifier.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Root {
    Local(Handle<LocalVariable>),
    Parameter(usize),
    Global(Handle<GlobalVariable>),
}

impl Root {
    /// The root's name in backticks.
    pub(super) fn name(self, module: &Module, function: &Function) -> String {
        quoted(match self {
            Self::Local(local) => function.local_variables[local].name.as_ref(),
            Self::Parameter(index) => function.arguments[index].name.as_ref(),
            Self::Global(global) => module.global_variables[global].name.as_ref(),
        })
    }
}

/// The root of each expression that is a pointer.
pub(super) struct Roots(Vec<Option<Root>>);

impl Roots {
    pub(super) fn new(module: &Module, function: &Function) -> Self {
        let mut roots: Vec<Option<Root>> = Vec::with_capacity(function.expressions.len());
        for (_, expression) in function.expressions.iter() {
            roots.push(match *expression {
                Expression::LocalVariable(local) => Some(Root::Local(local)),
                Expression::GlobalVariable(global) => Some(Root::Global(global)),
                Expression::FunctionArgument(index) => {
                    let index = index as usize;
                    pointer_space(module, function, index).map(|_| Root::Parameter(index))
                }
                Expression::Access { base, .. } | Expression::AccessIndex { base, .. } => {
                    roots[base.index()]
                }
                _ => None,
            });
        }
        Self(roots)
    }

    pub(super) fn of(&self, pointer: Handle<Expression>) -> Option<Root> {
        self.0[pointer.index()]
    }
}

/// The memory that a parameter points into, if there is such a parameter and it is a pointer.
pub(super) fn pointer_space(
    module: &Module,
    function: &Function,
    parameter: usize,
) -> Option<AddressSpace> {
    match module.types[function.arguments.get(parameter)?.ty].inner {
        TypeInner::Pointer { space, .. } => Some(space),
        _ => None,
    }
}
