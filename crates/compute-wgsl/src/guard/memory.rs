//! Bounds what a driver allocates for a module. It inlines every call, and gives
//! each of many thousand invocations its own copy of every variable.

use compute_schema::text::truncate;
use naga::valid::{FunctionInfo, ModuleInfo};
use naga::{AddressSpace, Block, Function, Handle, Module, Span, Statement, Type, TypeInner};

use crate::explain::Subject;
use crate::{Diagnostic, Limits};

pub(super) const FIX: &str = "keep data of this size in a buffer";

/// Each variable by itself. It needs no valid module, and comes first because naga
/// cannot say where a type that is too large for it was written.
pub(crate) fn check_variables(subject: &Subject<'_>) -> Result<(), Diagnostic> {
    let (module, limits) = (subject.module, subject.limits());
    let check = |name: &Option<String>, ty: Handle<Type>, span: Span| {
        let name = format!("`{}`", truncate(name.as_deref().unwrap_or_default(), 80));
        let problem = oversized(&name, &module.types[ty].inner, module, limits);
        problem.map_or(Ok(()), |message| {
            Err(subject.error(span, message).with_note(FIX))
        })
    };
    for (handle, global) in module.global_variables.iter() {
        if global.space == AddressSpace::Private {
            check(
                &global.name,
                global.ty,
                module.global_variables.get_span(handle),
            )?;
        }
    }
    for (handle, constant) in module.constants.iter() {
        check(
            &constant.name,
            constant.ty,
            module.constants.get_span(handle),
        )?;
    }
    for function in subject.functions() {
        for (handle, local) in function.local_variables.iter() {
            check(
                &local.name,
                local.ty,
                function.local_variables.get_span(handle),
            )?;
        }
    }
    Ok(())
}

/// Each value, and the whole of an invocation.
pub(crate) fn check_invocation(subject: &Subject<'_>, info: &ModuleInfo) -> Result<(), Diagnostic> {
    let module = subject.module;
    // naga puts each function after those it calls.
    let mut costs = Vec::new();
    for (handle, function) in module.functions.iter() {
        check_values(subject, function, &info[handle])?;
        costs.push(cost(subject, function, &costs, Cost::default())?);
    }
    let mut private = Cost::default();
    for (handle, global) in module.global_variables.iter() {
        if global.space == AddressSpace::Private {
            let span = module.global_variables.get_span(handle);
            private.add(Cost::of_variable(module, global.ty), subject, span)?;
        }
    }
    for (index, entry_point) in module.entry_points.iter().enumerate() {
        check_values(subject, &entry_point.function, info.get_entry_point(index))?;
        cost(subject, &entry_point.function, &costs, private)?;
    }
    Ok(())
}

fn oversized(what: &str, ty: &TypeInner, module: &Module, limits: &Limits) -> Option<String> {
    let limit = limits.max_invocation_bytes;
    let size = match ty.try_size(module.to_ctx()) {
        Some(size) if size <= limit => return None,
        Some(size) => format!("{size} bytes"),
        None => "more than 2 GiB".to_owned(),
    };
    Some(format!(
        "{what} takes {size} in each invocation, past the limit of {limit} bytes \
         (`max_invocation_bytes`)"
    ))
}

/// Loading a whole buffer makes as large a value as declaring one does.
fn check_values(
    subject: &Subject<'_>,
    function: &Function,
    info: &FunctionInfo,
) -> Result<(), Diagnostic> {
    let module = subject.module;
    for (handle, _) in function.expressions.iter() {
        let ty = info[handle].ty.inner_with(&module.types);
        if let Some(message) = oversized("this value", ty, module, subject.limits()) {
            let error = subject.error(function.expressions.get_span(handle), message);
            return Err(error.with_note("read and write it one element at a time"));
        }
    }
    Ok(())
}

/// What a function amounts to with its calls inlined.
#[derive(Clone, Copy, Default)]
struct Cost {
    bytes: u64,
    operations: u64,
}

impl Cost {
    fn of_variable(module: &Module, ty: Handle<Type>) -> Self {
        let size = module.types[ty].inner.try_size(module.to_ctx());
        Self {
            bytes: size.unwrap_or(u32::MAX).into(),
            operations: 0,
        }
    }

    /// Adds what stands at `span`, and refuses it there if that passes a limit.
    fn add(&mut self, more: Self, subject: &Subject<'_>, span: Span) -> Result<(), Diagnostic> {
        let limits = subject.limits();
        self.bytes = self.bytes.saturating_add(more.bytes);
        self.operations = self.operations.saturating_add(more.operations);
        let message = if self.bytes > limits.max_invocation_bytes.into() {
            format!(
                "with this, the variables of an invocation take {} bytes, past the limit of {} \
                 (`max_invocation_bytes`)",
                self.bytes, limits.max_invocation_bytes
            )
        } else if self.operations > limits.max_inlined_operations {
            format!(
                "with this, the function grows to {} operations, past the limit of {} \
                 (`max_inlined_operations`)",
                self.operations, limits.max_inlined_operations
            )
        } else {
            return Ok(());
        };
        Err(subject
            .error(span, message)
            .with_note("drivers inline functions, so each call counts in full"))
    }
}

fn cost(
    subject: &Subject<'_>,
    function: &Function,
    callees: &[Cost],
    mut total: Cost,
) -> Result<Cost, Diagnostic> {
    for (handle, local) in function.local_variables.iter() {
        let span = function.local_variables.get_span(handle);
        total.add(Cost::of_variable(subject.module, local.ty), subject, span)?;
    }
    let mut blocks: Vec<&Block> = vec![&function.body];
    while let Some(block) = blocks.pop() {
        for (statement, &span) in block.span_iter() {
            let mut more = Cost::default();
            match statement {
                Statement::Emit(range) => more.operations = range.clone().count() as u64,
                Statement::Call { function, .. } => more = callees[function.index()],
                Statement::Block(inner) => blocks.push(inner),
                Statement::If { accept, reject, .. } => blocks.extend([accept, reject]),
                Statement::Loop {
                    body, continuing, ..
                } => blocks.extend([body, continuing]),
                Statement::Switch { cases, .. } => {
                    blocks.extend(cases.iter().map(|case| &case.body))
                }
                _ => {}
            }
            more.operations += 1;
            total.add(more, subject, span)?;
        }
    }
    Ok(total)
}
