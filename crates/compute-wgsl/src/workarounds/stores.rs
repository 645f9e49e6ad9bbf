//! FXC refuses two kinds of store at a computed index, unless it can unroll its way to a constant,
//! and naga writes both as they are.
//!
//! | a store into | becomes |
//! |---|---|
//! | A vector's lane or a matrix's column, outside a storage buffer | A branch for each index. An index past the end takes the last, as in naga's own HLSL |
//! | An array in a struct, in function or private memory | A copy of the array to a variable, the store there, and a copy back |

use std::collections::HashMap;

use naga::front::Typifier;
use naga::proc::ResolveContext;
use naga::{
    AddressSpace, Arena, BinaryOperator, Expression, Function, Handle, Module, Scalar, Statement,
    Type, TypeInner,
};

use crate::ir::{self, Builder, Edit, Value};

pub(super) fn make_addressable(module: &mut Module) {
    let all = Vec::from_iter(ir::functions(module).map(|it| Detours::find(module, it)));
    for (function, mut detours) in ir::functions_mut(module).zip(all) {
        if !detours.0.is_empty() {
            ir::rebuild(function, &mut detours);
        }
    }
}

/// How a store gets past one computed index.
#[derive(Clone, Copy)]
enum Detour {
    Branches { count: u32 },
    Copy { array: Handle<Type> },
}

/// Each computed index that FXC would refuse on the way to a store.
struct Detours(HashMap<Value, Detour>);

impl Detours {
    fn find(module: &Module, function: &Function) -> Self {
        let expressions = &function.expressions;
        let context =
            ResolveContext::with_locals(module, &function.local_variables, &function.arguments);
        let mut types = Typifier::new();
        let mut detours = HashMap::new();
        for (statement, _) in ir::statements(&function.body) {
            let &Statement::Store { pointer, .. } = statement else {
                continue;
            };
            if types.grow(pointer, expressions, &context).is_err() {
                continue;
            }
            let (mut base, steps) = way_to(expressions, pointer);
            let mut is_in_struct = false;
            for step in steps {
                let whole = types.get(base, &module.types);
                if let Expression::Access { .. } = expressions[step]
                    && let Some(detour) = detour_into(module, whole, is_in_struct)
                {
                    detours.insert(step, detour);
                }
                is_in_struct |= whole.pointer_base_type().is_some_and(|it| {
                    matches!(it.inner_with(&module.types), TypeInner::Struct { .. })
                });
                base = step;
            }
        }
        Self(detours)
    }

    /// Stores `value` where the old `steps` lead from the new pointer `from`.
    fn store(&self, builder: &mut Builder<'_>, from: Value, steps: &[Value], value: Value) {
        let Some((&step, rest)) = steps.split_first() else {
            return builder.store(from, value);
        };
        let index = match builder.old()[step] {
            Expression::Access { index, .. } => builder.new_handle(index),
            Expression::AccessIndex { index, .. } => {
                let part = builder.part(from, index);
                return self.store(builder, part, rest, value);
            }
            _ => unreachable!("`way_to` gives only accesses"),
        };
        match self.0.get(&step) {
            None => {
                let element = builder.element(from, index);
                self.store(builder, element, rest, value);
            }
            Some(&Detour::Branches { count }) => {
                let index = builder.convert(index, Scalar::U32);
                for choice in 0..count {
                    let op = match choice + 1 < count {
                        true => BinaryOperator::Equal,
                        false => BinaryOperator::GreaterEqual,
                    };
                    let is_chosen = builder.with_number(index, op, choice);
                    builder.when(is_chosen, |builder| {
                        let part = builder.part(from, choice);
                        self.store(builder, part, rest, value);
                    });
                }
            }
            Some(&Detour::Copy { array }) => {
                let copy = builder.variable(array);
                let before = builder.load(from);
                builder.store(copy, before);
                let element = builder.element(copy, index);
                self.store(builder, element, rest, value);
                let after = builder.load(copy);
                builder.store(from, after);
            }
        }
    }
}

/// The variable or parameter that `pointer` leads into, and the accesses from there in order.
fn way_to(expressions: &Arena<Expression>, mut pointer: Value) -> (Value, Vec<Value>) {
    let mut steps = Vec::new();
    while let Expression::Access { base, .. } | Expression::AccessIndex { base, .. } =
        expressions[pointer]
    {
        steps.push(pointer);
        pointer = base;
    }
    steps.reverse();
    (pointer, steps)
}

/// The detour for a computed index into what a pointer of this type leads to, if one is needed.
fn detour_into(module: &Module, pointer: &TypeInner, is_in_struct: bool) -> Option<Detour> {
    let (space, whole) = (pointer.pointer_space()?, pointer.pointer_base_type()?);
    match (whole.inner_with(&module.types), space) {
        // naga stores there by byte offset.
        (_, AddressSpace::Storage { .. }) => None,
        (&TypeInner::Vector { size, .. } | &TypeInner::Matrix { columns: size, .. }, _) => {
            Some(Detour::Branches { count: size as u32 })
        }
        (TypeInner::Array { .. }, AddressSpace::Function | AddressSpace::Private)
            if is_in_struct =>
        {
            whole.handle().map(|array| Detour::Copy { array })
        }
        _ => None,
    }
}

impl Edit for Detours {
    fn statement(&mut self, builder: &mut Builder<'_>, mut statement: Statement) {
        if let Statement::Store { pointer, value } = statement {
            let (root, steps) = way_to(builder.old(), pointer);
            if steps.iter().any(|step| self.0.contains_key(step)) {
                let (root, value) = (builder.new_handle(root), builder.new_handle(value));
                return self.store(builder, root, &steps, value);
            }
        }
        builder.translate(&mut statement);
        builder.push(statement);
    }
}
