//! HLSL lacks some built-in inputs, and naga makes up for them properly only in plain parameters.
//!
//! In a struct, `num_workgroups` is right only where the entry point names that member: a copy, such
//! as a helper's argument, holds the workgroup's id. A subgroup's built-ins give HLSL that DXC refuses.
//!
//! So each member becomes a parameter, and the entry point starts by making the struct of them.

use std::mem::take;
use std::ops::Range;

use naga::{Expression, FunctionArgument, Handle, Module, Type, TypeInner};

use crate::ir::{self, Builder, Edit};

pub(super) fn take_apart(module: &mut Module) {
    let function = &mut module.entry_points[0].function;
    if function.arguments.iter().all(|it| it.binding.is_some()) {
        return;
    }
    let mut inputs = Inputs(Vec::new());
    for argument in take(&mut function.arguments) {
        let first = function.arguments.len() as u32;
        let TypeInner::Struct { members, .. } = &module.types[argument.ty].inner else {
            function.arguments.push(argument);
            inputs.0.push(Input::Plain(first));
            continue;
        };
        let parameters = members.iter().map(|member| FunctionArgument {
            name: member.name.clone(),
            ty: member.ty,
            binding: member.binding.clone(),
        });
        function.arguments.extend(parameters);
        let positions = first..function.arguments.len() as u32;
        inputs.0.push(Input::Struct(argument.ty, positions));
    }
    ir::rebuild(function, &mut inputs);
}

/// The positions of the new parameters that stand for an old one.
enum Input {
    Plain(u32),
    Struct(Handle<Type>, Range<u32>),
}

/// The entry point's old parameters, in order.
struct Inputs(Vec<Input>);

impl Edit for Inputs {
    fn begin(&mut self, builder: &mut Builder<'_>) {
        for (old, expression) in builder.old().iter() {
            let &Expression::FunctionArgument(position) = expression else {
                continue;
            };
            let mut parameter = |position| builder.add(Expression::FunctionArgument(position));
            let new = match &self.0[position as usize] {
                &Input::Plain(position) => parameter(position),
                Input::Struct(ty, positions) => {
                    let members = Vec::from_iter(positions.clone().map(parameter));
                    builder.compose(*ty, members)
                }
            };
            builder.substitute(old, new);
        }
    }
}
