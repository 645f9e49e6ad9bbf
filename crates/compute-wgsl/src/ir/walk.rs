//! Ways through a valid module's calls, statements and pointers.

use naga::valid::{FunctionInfo, ModuleInfo};
use naga::{Block, Expression, Function, Handle, Module, Span, Statement};

/// Summarizes each function, and gives the summary of the module's one entry point. `summarize` is
/// given the summaries of all that a function may call, by the index of their handles.
pub(crate) fn summarize_calls<T>(
    module: &Module,
    info: &ModuleInfo,
    mut summarize: impl FnMut(&Function, &FunctionInfo, &[T]) -> T,
) -> T {
    let mut summaries = Vec::new();
    // In a valid module a function comes after all that it calls.
    for (handle, function) in module.functions.iter() {
        summaries.push(summarize(function, &info[handle], &summaries));
    }
    let entry = &module.entry_points[0].function;
    summarize(entry, info.get_entry_point(0), &summaries)
}

/// Every statement of a block at any depth, in the order of the text.
pub(crate) fn statements(block: &Block) -> impl Iterator<Item = (&Statement, Span)> {
    let mut open = vec![block.span_iter()];
    std::iter::from_fn(move || {
        loop {
            let Some((statement, &span)) = open.last_mut()?.next() else {
                open.pop();
                continue;
            };
            match statement {
                Statement::Block(block) => open.push(block.span_iter()),
                Statement::If { accept, reject, .. } => {
                    open.extend([reject, accept].map(Block::span_iter));
                }
                Statement::Switch { cases, .. } => {
                    open.extend(cases.iter().rev().map(|case| case.body.span_iter()));
                }
                Statement::Loop {
                    body, continuing, ..
                } => open.extend([continuing, body].map(Block::span_iter)),
                _ => {}
            }
            return Some((statement, span));
        }
    })
}

/// The variable or the argument that a pointer leads into.
pub(crate) fn root(function: &Function, mut pointer: Handle<Expression>) -> &Expression {
    while let Expression::Access { base, .. } | Expression::AccessIndex { base, .. } =
        function.expressions[pointer]
    {
        pointer = base;
    }
    &function.expressions[pointer]
}
