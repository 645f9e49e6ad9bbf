//! SPIR-V passes only whole variables by pointer, and naga panics on `helper(&pair[1])`.
//!
//! So the part is copied to a variable of its own, and copied back after the call if the callee
//! may write it. WGSL forbids a callee to reach a variable by two names if it writes by either, so
//! no valid shader can tell.

use std::collections::HashMap;

use naga::{
    AddressSpace, Arena, Expression, Function, GlobalVariable, Handle, MemoryDecorations, Module,
    Statement, Type, TypeInner, UniqueArena,
};

use crate::ir::{self, Builder, Edit};

/// A function's parameter that is a pointer.
#[derive(Clone, Copy)]
struct Parameter {
    pointee: Handle<Type>,
    space: AddressSpace,
    is_written: bool,
}

/// What an edit has done to a module's variables, which count against the limits.
#[derive(PartialEq, Eq)]
pub(crate) enum Variables {
    Unchanged,
    Added,
}

pub(super) fn pass_whole_variables(module: &mut Module) -> Variables {
    let mut outcome = Variables::Unchanged;
    // For each function, its parameters. naga puts a function after those that it calls.
    let mut signatures: Vec<Vec<Option<Parameter>>> = Vec::new();
    let functions = module.functions.iter_mut().map(|(_, function)| function);
    for function in functions.chain([&mut module.entry_points[0].function]) {
        let (signature, passes_a_part) = inspect(function, &module.types, &signatures);
        if passes_a_part {
            outcome = Variables::Added;
            let mut copies = Copies {
                signatures: &signatures,
                globals: &mut module.global_variables,
                variables: HashMap::new(),
            };
            ir::rebuild(function, &mut copies);
        }
        signatures.push(signature);
    }
    outcome
}

/// The function's parameters, and whether it passes a pointer to a part of a variable.
fn inspect(
    function: &Function,
    types: &UniqueArena<Type>,
    signatures: &[Vec<Option<Parameter>>],
) -> (Vec<Option<Parameter>>, bool) {
    let mut signature: Vec<_> = function
        .arguments
        .iter()
        .map(|argument| match types[argument.ty].inner {
            TypeInner::Pointer { base, space } => Some(Parameter {
                pointee: base,
                space,
                is_written: false,
            }),
            _ => None,
        })
        .collect();
    let expressions = &function.expressions;
    let mut note_write = |pointer| {
        if let Expression::FunctionArgument(position) = *ir::root(expressions, pointer)
            && let Some(parameter) = &mut signature[position as usize]
        {
            parameter.is_written = true;
        }
    };
    let mut passes_a_part = false;
    for (statement, _) in ir::statements(&function.body) {
        match statement {
            Statement::Store { pointer, .. } => note_write(*pointer),
            Statement::Call {
                function,
                arguments,
                ..
            } => {
                for (&argument, parameter) in arguments.iter().zip(&signatures[function.index()]) {
                    let Some(parameter) = parameter else { continue };
                    passes_a_part |= is_part(&expressions[argument]);
                    if parameter.is_written {
                        note_write(argument);
                    }
                }
            }
            _ => {}
        }
    }
    (signature, passes_a_part)
}

fn is_part(pointer: &Expression) -> bool {
    matches!(
        pointer,
        Expression::Access { .. } | Expression::AccessIndex { .. }
    )
}

struct Copies<'a> {
    signatures: &'a [Vec<Option<Parameter>>],
    globals: &'a mut Arena<GlobalVariable>,
    /// The pointer to each copy, by the argument's position and type. A function's calls share
    /// them.
    variables: HashMap<(usize, Handle<Type>, AddressSpace), Handle<Expression>>,
}

impl Copies<'_> {
    fn variable(
        &mut self,
        builder: &mut Builder<'_>,
        position: usize,
        parameter: Parameter,
    ) -> Handle<Expression> {
        let (ty, space) = (parameter.pointee, parameter.space);
        let declare = || {
            if space == AddressSpace::Function {
                return builder.variable(ty);
            }
            let global = GlobalVariable {
                name: None,
                space,
                binding: None,
                ty,
                init: None,
                memory_decorations: MemoryDecorations::empty(),
            };
            let global = self.globals.append(global, builder.span());
            builder.add(Expression::GlobalVariable(global))
        };
        let variable = self.variables.entry((position, ty, space));
        *variable.or_insert_with(declare)
    }
}

impl Edit for Copies<'_> {
    fn statement(&mut self, builder: &mut Builder<'_>, mut statement: Statement) {
        builder.translate(&mut statement);
        let mut written = Vec::new();
        if let Statement::Call {
            function,
            arguments,
            ..
        } = &mut statement
        {
            let parameters = &self.signatures[function.index()];
            for (position, argument) in arguments.iter_mut().enumerate() {
                let part = *argument;
                if let Some(parameter) = parameters[position]
                    && is_part(builder.expression(part))
                {
                    *argument = self.variable(builder, position, parameter);
                    copy(builder, part, *argument);
                    written.extend(parameter.is_written.then_some((*argument, part)));
                }
            }
        }
        builder.push(statement);
        for (variable, part) in written {
            copy(builder, variable, part);
        }
    }
}

fn copy(builder: &mut Builder<'_>, from: Handle<Expression>, to: Handle<Expression>) {
    let value = builder.add(Expression::Load { pointer: from });
    builder.push(Statement::Store { pointer: to, value });
}
