//! Ways through a valid module's calls, statements, pointers and types.

use naga::valid::{FunctionInfo, ModuleInfo};
use naga::{
    Arena, Block, Expression, Function, Handle, Module, RayQueryFunction, Span, Statement, Type,
    TypeInner,
};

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
            open.extend(blocks(statement).into_iter().rev().map(Block::span_iter));
            return Some((statement, span));
        }
    })
}

/// The blocks that a statement holds, in the order of the text.
pub(crate) fn blocks(statement: &Statement) -> Vec<&Block> {
    match statement {
        Statement::Block(block) => vec![block],
        Statement::If { accept, reject, .. } => vec![accept, reject],
        Statement::Loop {
            body, continuing, ..
        } => vec![body, continuing],
        Statement::Switch { cases, .. } => cases.iter().map(|case| &case.body).collect(),
        _ => Vec::new(),
    }
}

/// [`blocks`], to be changed.
pub(crate) fn blocks_mut<'a>(statement: &'a mut Statement, mut visit: impl FnMut(&'a mut Block)) {
    match statement {
        Statement::Block(block) => visit(block),
        Statement::If { accept, reject, .. } => [accept, reject].into_iter().for_each(visit),
        Statement::Loop {
            body, continuing, ..
        } => [body, continuing].into_iter().for_each(visit),
        Statement::Switch { cases, .. } => cases.iter_mut().for_each(|case| visit(&mut case.body)),
        _ => {}
    }
}

/// Visits the statements of a block at any depth.
pub(crate) fn for_each_statement(block: &mut Block, visit: &mut impl FnMut(&mut Statement)) {
    for statement in block.iter_mut() {
        visit(statement);
        blocks_mut(statement, |inner| for_each_statement(inner, visit));
    }
}

/// A module's functions, and then those of its entry points.
pub(crate) fn functions(module: &Module) -> impl Iterator<Item = &Function> {
    let functions = module.functions.iter().map(|(_, function)| function);
    functions.chain(module.entry_points.iter().map(|entry| &entry.function))
}

/// [`functions`], to be changed.
pub(crate) fn functions_mut(module: &mut Module) -> impl Iterator<Item = &mut Function> {
    let functions = module.functions.iter_mut().map(|(_, function)| function);
    let entry_points = module.entry_points.iter_mut();
    functions.chain(entry_points.map(|entry| &mut entry.function))
}

/// Each item of an arena, with its handle and its span.
pub(crate) fn spanned<T>(arena: &Arena<T>) -> impl Iterator<Item = (Handle<T>, &T, Span)> {
    arena
        .iter()
        .map(|(at, item)| (at, item, arena.get_span(at)))
}

/// The value that a statement gives, if it gives one.
pub(crate) fn result_of(statement: &Statement) -> Option<Handle<Expression>> {
    match *statement {
        Statement::Call { result, .. } | Statement::Atomic { result, .. } => result,
        Statement::WorkGroupUniformLoad { result, .. }
        | Statement::SubgroupBallot { result, .. }
        | Statement::SubgroupBallotFindBit { result, .. }
        | Statement::SubgroupGather { result, .. }
        | Statement::SubgroupCollectiveOperation { result, .. }
        | Statement::RayQuery {
            fun: RayQueryFunction::Proceed { result },
            ..
        } => Some(result),
        _ => None,
    }
}

/// The variable or the argument that a pointer leads into.
pub(crate) fn root(
    expressions: &Arena<Expression>,
    mut pointer: Handle<Expression>,
) -> &Expression {
    while let Expression::Access { base, .. } | Expression::AccessIndex { base, .. } =
        expressions[pointer]
    {
        pointer = base;
    }
    &expressions[pointer]
}

/// Whether a type, or one that it is made of, passes the test.
pub(crate) fn type_contains(
    module: &Module,
    ty: Handle<Type>,
    test: &dyn Fn(Handle<Type>) -> bool,
) -> bool {
    test(ty)
        || match &module.types[ty].inner {
            TypeInner::Array { base, .. } | TypeInner::Pointer { base, .. } => {
                type_contains(module, *base, test)
            }
            TypeInner::Struct { members, .. } => members
                .iter()
                .any(|member| type_contains(module, member.ty, test)),
            _ => false,
        }
}
