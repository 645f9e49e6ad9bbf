//! HLSL has no `num_workgroups`. naga reads it from a uniform wherever an entry point names that
//! member of its input struct, and leaves the workgroup's id in the struct itself. A copy of the
//! struct, such as a helper's argument, would hold that id.
//!
//! So the entry point starts by making a new struct of the members, and uses only that.

use naga::{Binding, BuiltIn, Expression, Handle, Module, Type, TypeInner};

use crate::ir::{self, Builder, Edit};

pub(super) fn copy_by_member(module: &mut Module) {
    let function = &mut module.entry_points[0].function;
    let counts = Some(Binding::BuiltIn(BuiltIn::NumWorkGroups));
    let mut arguments = (0..).zip(&function.arguments);
    let input = arguments.find_map(|(position, argument)| {
        let TypeInner::Struct { members, .. } = &module.types[argument.ty].inner else {
            return None;
        };
        let input = Input {
            position,
            ty: argument.ty,
            members: members.len() as u32,
        };
        members
            .iter()
            .any(|it| it.binding == counts)
            .then_some(input)
    });
    if let Some(mut input) = input {
        ir::rebuild(function, &mut input);
    }
}

/// The entry point's parameter that has `num_workgroups` as a member.
struct Input {
    position: u32,
    ty: Handle<Type>,
    members: u32,
}

impl Edit for Input {
    fn begin(&mut self, builder: &mut Builder<'_>) {
        let argument = Expression::FunctionArgument(self.position);
        let given = builder.add(argument.clone());
        let members = Vec::from_iter((0..self.members).map(|index| builder.part(given, index)));
        let copy = builder.compose(self.ty, members);
        for (old, _) in builder.old().iter().filter(|(_, it)| **it == argument) {
            builder.substitute(old, copy);
        }
    }
}
