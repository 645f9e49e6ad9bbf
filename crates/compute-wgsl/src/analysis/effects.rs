//! Refuses a side effect in the arguments of `zero_assert` and `zero_print`. Only checked mode
//! evaluates them, so the two modes would give different results.

use naga::valid::ModuleInfo;
use naga::{Block, Expression, Function, Handle, Module, Span, Statement};

use crate::ir::{root, statements, summarize_calls};
use crate::parse::Context;
use crate::source::MARKER;
use crate::text::{Diagnostic, Diagnostics, quote};

/// What a statement does besides giving a value.
#[derive(Clone, Copy)]
enum Effect {
    /// A write to the variable or the argument that this pointer leads into.
    Writes(Handle<Expression>),
    /// An effect that every caller could notice, of the statement or of a callee.
    Lasting(Lasting),
}

#[derive(Clone, Copy)]
enum Lasting {
    Writes(Handle<naga::GlobalVariable>),
    Barrier,
}

/// The effects of a function that outlast its call.
struct Summary {
    lasting: Option<Lasting>,
    /// For each argument, whether the function writes through it.
    writes_through: Vec<bool>,
}

/// `module` comes from the text that has markers.
pub(crate) fn check_effects(
    context: &Context<'_>,
    module: &Module,
    info: &ModuleInfo,
) -> Result<(), Diagnostics> {
    let mut errors = Vec::new();
    summarize_calls(module, info, |function, _, callees| {
        let calls = statements(&function.body).filter_map(|(statement, _)| match statement {
            Statement::Block(block) if has_marker(module, block) => Some(block),
            _ => None,
        });
        for (statement, span) in calls.flat_map(statements) {
            // An argument cannot assign, so a store here fills a variable that we or naga made.
            if !matches!(statement, Statement::Store { .. })
                && let Some(&effect) = effects(statement, callees).first()
            {
                errors.push(refusal(context, module, function, statement, span, effect));
                break;
            }
        }
        summarize(function, callees)
    });
    Diagnostics::check(errors)
}

fn has_marker(module: &Module, block: &Block) -> bool {
    block.iter().any(|statement| {
        matches!(*statement, Statement::Call { function, .. }
            if module.functions[function].name.as_deref() == Some(MARKER))
    })
}

/// The effects of a statement itself, without those of the statements inside it.
fn effects(statement: &Statement, callees: &[Summary]) -> Vec<Effect> {
    match *statement {
        Statement::Store { pointer, .. }
        | Statement::Atomic { pointer, .. }
        | Statement::ImageStore { image: pointer, .. }
        | Statement::ImageAtomic { image: pointer, .. }
        | Statement::RayQuery { query: pointer, .. } => vec![Effect::Writes(pointer)],
        Statement::CooperativeStore { ref data, .. } => vec![Effect::Writes(data.pointer)],
        Statement::ControlBarrier(_)
        | Statement::MemoryBarrier(_)
        | Statement::WorkGroupUniformLoad { .. } => vec![Effect::Lasting(Lasting::Barrier)],
        Statement::Call {
            function,
            ref arguments,
            ..
        } => {
            let callee = &callees[function.index()];
            let written = arguments
                .iter()
                .zip(&callee.writes_through)
                .filter(|(_, is_written)| **is_written)
                .map(|(&pointer, _)| Effect::Writes(pointer));
            written.chain(callee.lasting.map(Effect::Lasting)).collect()
        }
        _ => Vec::new(),
    }
}

fn summarize(function: &Function, callees: &[Summary]) -> Summary {
    let mut lasting = None;
    let mut writes_through = vec![false; function.arguments.len()];
    let all = statements(&function.body).flat_map(|(statement, _)| effects(statement, callees));
    for effect in all {
        match effect {
            Effect::Lasting(found) => lasting = lasting.or(Some(found)),
            Effect::Writes(pointer) => match *root(&function.expressions, pointer) {
                Expression::GlobalVariable(global) => {
                    lasting = lasting.or(Some(Lasting::Writes(global)));
                }
                Expression::FunctionArgument(index) => writes_through[index as usize] = true,
                _ => {}
            },
        }
    }
    Summary {
        lasting,
        writes_through,
    }
}

fn refusal(
    context: &Context<'_>,
    module: &Module,
    function: &Function,
    statement: &Statement,
    span: Span,
    effect: Effect,
) -> Diagnostic {
    let quoted = |name: &Option<String>| name.as_deref().map_or("a variable".into(), quote);
    let culprit = match *statement {
        Statement::Call { function, .. } => quoted(&module.functions[function].name),
        _ => "this".to_owned(),
    };
    let writes = |name| format!("writes {}", quoted(name));
    let deed = match effect {
        Effect::Lasting(Lasting::Barrier) => "waits at a barrier".to_owned(),
        Effect::Lasting(Lasting::Writes(global)) => writes(&module.global_variables[global].name),
        Effect::Writes(pointer) => writes(match *root(&function.expressions, pointer) {
            Expression::GlobalVariable(global) => &module.global_variables[global].name,
            Expression::LocalVariable(local) => &function.local_variables[local].name,
            Expression::FunctionArgument(index) => &function.arguments[index as usize].name,
            _ => &None,
        }),
    };
    let message = format!(
        "{culprit} {deed}, and an argument of `zero_assert` or `zero_print` cannot have a side effect"
    );
    context.error(span, message).with_note(
        "only checked mode evaluates the arguments; keep the value in a `let` before the call",
    )
}
