//! The memory and the values that a function's expressions depend on.

use naga::valid::{FunctionInfo, GlobalUse};
use naga::{
    AddressSpace, Expression, Function, Handle, ImageClass, LocalVariable, Module, TypeInner,
};

use crate::ir::{root, visit_operands};

/// What a caller needs to know of a function.
pub(super) struct Summary {
    pub(super) may_wait: bool,
    pub(super) reads_shared: bool,
    /// What the function does with `var<private>` variables.
    pub(super) private: GlobalUse,
}

/// Something that a value, or the way that control takes, can depend on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Node {
    Value(Handle<Expression>),
    Local(Handle<LocalVariable>),
    /// All of the invocation's own memory outside this function.
    Outer,
    Shared,
    /// Whether some statements run, or what a call does.
    Step(usize),
}

/// One function, and what is known around it.
pub(super) struct Scope<'a> {
    pub(super) module: &'a Module,
    pub(super) entry: &'a FunctionInfo,
    pub(super) function: &'a Function,
    pub(super) info: &'a FunctionInfo,
    pub(super) callees: &'a [Summary],
}

impl Scope<'_> {
    /// The memory behind a pointer or a texture, unless it never changes.
    pub(super) fn memory(&self, pointer: Handle<Expression>) -> Option<Node> {
        let is_own = |space| matches!(space, AddressSpace::Function | AddressSpace::Private);
        match *root(&self.function.expressions, pointer) {
            Expression::LocalVariable(local) => Some(Node::Local(local)),
            Expression::GlobalVariable(global) => {
                if is_own(self.module.global_variables[global].space) {
                    return Some(Node::Outer);
                }
                let is_written =
                    self.entry[global].intersects(GlobalUse::WRITE | GlobalUse::ATOMIC);
                is_written.then_some(Node::Shared)
            }
            _ => match *self.type_of(pointer) {
                TypeInner::Image { class, .. } => {
                    matches!(class, ImageClass::Storage { .. }).then_some(Node::Shared)
                }
                ref other if other.pointer_space().is_some_and(is_own) => Some(Node::Outer),
                _ => Some(Node::Shared),
            },
        }
    }

    /// The memory that a call can reach through this argument.
    pub(super) fn lent(&self, argument: Handle<Expression>) -> Option<Node> {
        self.type_of(argument).pointer_space()?;
        self.memory(argument)
    }

    fn type_of(&self, value: Handle<Expression>) -> &TypeInner {
        self.info[value].ty.inner_with(&self.module.types)
    }

    /// What an emitted expression is computed from. One of an unknown kind counts as shared.
    pub(super) fn inputs(&self, expression: &Expression) -> Vec<Node> {
        use Expression as E;
        let mut inputs = Vec::from_iter(match *expression {
            E::Load { pointer } | E::ImageLoad { image: pointer, .. } => self.memory(pointer),
            E::ImageSample { .. } | E::ImageQuery { .. } | E::ArrayLength(_) => None,
            E::Compose { .. } | E::Splat { .. } | E::Swizzle { .. } => None,
            E::Access { .. } | E::AccessIndex { .. } | E::As { .. } | E::Bitcast { .. } => None,
            E::Unary { .. } | E::Binary { .. } | E::Relational { .. } => None,
            E::Select { .. } | E::Math { .. } => None,
            _ => Some(Node::Shared),
        });
        visit_operands(&mut expression.clone(), |it| inputs.push(Node::Value(*it)));
        inputs
    }
}
