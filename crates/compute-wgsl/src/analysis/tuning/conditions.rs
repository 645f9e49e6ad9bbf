//! The conditions under which tuning is exact: what the author's code cannot tell apart.
//! Every doubt is settled towards "it can".

use naga::proc::Layouter;
use naga::valid::ModuleInfo;
use naga::{
    AddressSpace, Binding, Block, BuiltIn, Expression, GlobalVariable, Handle, Module, Statement,
};

use crate::generate::AUTHORS_INPUT;
use crate::ir::{blocks, statements, summarize_calls};
use crate::parse::Context;

/// A guess at how often a loop repeats, which only sizes workgroup memory.
const LOOP_WEIGHT: u32 = 4;

/// The bound on such guesses.
const MOST_EXPECTED: u32 = 64;

pub(super) struct Conditions {
    /// The code knows an invocation by its global id alone, and keeps nothing once `main` returns.
    pub(super) ignores_workgroup: bool,
    /// The workgroup memory that the code uses.
    pub(super) workgroup_bytes: u32,
    /// The outputs that the code appends to without learning when or where the elements land.
    pub(super) appends: Vec<Appends>,
}

pub(super) struct Appends {
    pub(super) name: String,
    /// Of an element in workgroup memory.
    pub(super) stride: u32,
    /// A guess at the most that one call of `main` makes.
    pub(super) expected: u32,
}

impl Conditions {
    pub(super) fn of(context: &Context<'_>, module: &Module, info: &ModuleInfo) -> Self {
        let entry = &module.entry_points[0];
        let is_used = |handle: Handle<GlobalVariable>| !info.get_entry_point(0)[handle].is_empty();
        let used = |space| {
            let globals = module.global_variables.iter();
            globals.filter(move |&(handle, global)| global.space == space && is_used(handle))
        };
        let workgroup_bytes = used(AddressSpace::WorkGroup)
            .map(|(_, global)| module.types[global.ty].inner.size(module.to_ctx()))
            .map(|bytes| bytes.next_multiple_of(16))
            .sum();
        let takes_only_the_id = entry.function.arguments.iter().all(|input| {
            let name = input.name.as_deref();
            name.is_some_and(|name| !name.starts_with(AUTHORS_INPUT))
                || input.binding == Some(Binding::BuiltIn(BuiltIn::GlobalInvocationId))
        });
        let bindings = context.shader().schema().bindings.iter();
        Self {
            ignores_workgroup: takes_only_the_id
                && entry.workgroup_size[1..] == [1, 1]
                && workgroup_bytes == 0
                && used(AddressSpace::Private).next().is_none()
                && works_alone(module, info),
            workgroup_bytes,
            appends: bindings
                .filter(|binding| binding.appends())
                .filter_map(|binding| blind_appends(context, module, info, &binding.name))
                .collect(),
        }
    }
}

/// The statements that hold no others, each with a guess at how often it runs.
fn leaves(body: &Block) -> Vec<(&Statement, u32)> {
    let (mut found, mut pending) = (Vec::new(), vec![(body, 1)]);
    while let Some((block, times)) = pending.pop() {
        for statement in block {
            let inside = match statement {
                Statement::Loop { .. } => MOST_EXPECTED.min(times * LOOP_WEIGHT),
                _ => times,
            };
            match blocks(statement)[..] {
                [] => found.push((statement, times)),
                ref inner => pending.extend(inner.iter().map(|&block| (block, inside))),
            }
        }
    }
    found
}

/// Whether the code has no barrier, subgroup operation or anything else that takes several
/// invocations.
fn works_alone(module: &Module, info: &ModuleInfo) -> bool {
    summarize_calls(module, info, |function, _, callees: &[bool]| {
        statements(&function.body).all(|(statement, _)| match statement {
            Statement::Call { function, .. } => callees[function.index()],
            Statement::Emit(_)
            | Statement::Break
            | Statement::Continue
            | Statement::Return { .. }
            | Statement::Store { .. }
            | Statement::Atomic { .. } => true,
            _ => !blocks(statement).is_empty(),
        })
    })
}

/// `None` unless the output is appended to, no slot is used, and nothing else reaches its
/// contents or its counter.
fn blind_appends(
    context: &Context<'_>,
    module: &Module,
    info: &ModuleInfo,
    name: &str,
) -> Option<Appends> {
    let (append_name, counter) = (format!("{name}_append"), format!("{name}_count"));
    let (append, signature) = module
        .functions
        .iter()
        .find(|(_, function)| function.name.as_ref() == Some(&append_name))
        .filter(|_| context.syntax.generates(&append_name))?;
    let is_output = |expression: &Expression| match *expression {
        Expression::GlobalVariable(global) => {
            let found = module.global_variables[global].name.as_deref();
            found == Some(name) || found == Some(&counter)
        }
        _ => false,
    };

    let expected = summarize_calls(module, info, |function, info, callees: &[Option<u32>]| {
        let references = |handle: Handle<Expression>| info[handle].ref_count;
        let (mut uses, mut lengths) = (0, 0);
        for (handle, expression) in function.expressions.iter() {
            match *expression {
                Expression::ArrayLength(of) if is_output(&function.expressions[of]) => lengths += 1,
                _ if is_output(expression) => uses += references(handle),
                _ => {}
            }
        }
        let mut expected = (uses == lengths).then_some(0)?;
        for (statement, times) in leaves(&function.body) {
            let each = match *statement {
                Statement::Call {
                    function, result, ..
                } if function == append => (result.map_or(0, references) == 0).then_some(1)?,
                Statement::Call { function, .. } => callees[function.index()]?,
                _ => 0,
            };
            expected = MOST_EXPECTED.min(expected + each * times);
        }
        Some(expected)
    })?;

    let mut layouts = Layouter::default();
    layouts.update(module.to_ctx()).ok()?;
    (expected > 0).then(|| Appends {
        name: name.to_owned(),
        stride: layouts[signature.arguments[0].ty].to_stride(),
        expected,
    })
}
