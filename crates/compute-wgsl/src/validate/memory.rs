//! Bounds what a driver allocates for a module. It inlines every call, and gives
//! each of many thousand invocations its own copy of every variable.

use naga::valid::{FunctionInfo, ModuleInfo};
use naga::{AddressSpace, Block, Function, Handle, Module, Span, Statement, Type, TypeInner};

use crate::ir;
use crate::parse::{Parsed, USE_A_BUFFER};
use crate::text::{Diagnostic, quote};

/// Each variable by itself. It needs no valid module, and comes first because naga
/// cannot say where a type that is too large for it was written.
pub(crate) fn check_variables(parsed: &Parsed<'_>) -> Result<(), Diagnostic> {
    let module = parsed.module;
    let check = |name: &Option<String>, ty: Handle<Type>, span: Span| {
        let name = quote(name.as_deref().unwrap_or_default());
        check_size(parsed, &name, &module.types[ty].inner, span, USE_A_BUFFER)
    };
    for (_, global, span) in ir::spanned(&module.global_variables) {
        if global.space == AddressSpace::Private {
            check(&global.name, global.ty, span)?;
        }
    }
    for (_, constant, span) in ir::spanned(&module.constants) {
        check(&constant.name, constant.ty, span)?;
    }
    for function in ir::functions(module) {
        for (_, local, span) in ir::spanned(&function.local_variables) {
            check(&local.name, local.ty, span)?;
        }
    }
    Ok(())
}

/// Each value, and the whole of an invocation.
pub(crate) fn check_invocation(parsed: &Parsed<'_>, info: &ModuleInfo) -> Result<(), Diagnostic> {
    let module = parsed.module;
    // naga puts each function after those it calls.
    let mut costs = Vec::new();
    for (handle, function) in module.functions.iter() {
        check_values(parsed, function, &info[handle])?;
        costs.push(cost(parsed, function, &costs, Cost::default())?);
    }
    let mut private = Cost::default();
    for (_, global, span) in ir::spanned(&module.global_variables) {
        if global.space == AddressSpace::Private {
            private.add(Cost::of_variable(module, global.ty), parsed, span)?;
        }
    }
    for (index, entry_point) in module.entry_points.iter().enumerate() {
        check_values(parsed, &entry_point.function, info.get_entry_point(index))?;
        cost(parsed, &entry_point.function, &costs, private)?;
    }
    Ok(())
}

fn check_size(
    parsed: &Parsed<'_>,
    what: &str,
    ty: &TypeInner,
    span: Span,
    fix: &str,
) -> Result<(), Diagnostic> {
    let limit = parsed.limits().max_invocation_bytes;
    let size = match ty.try_size(parsed.module.to_ctx()) {
        Some(size) if size <= limit => return Ok(()),
        Some(size) => format!("{size} bytes"),
        None => "more than 2 GiB".to_owned(),
    };
    let message = format!(
        "{what} takes {size} in each invocation, past the limit of {limit} bytes \
         (`max_invocation_bytes`)"
    );
    Err(parsed.error(span, message).with_note(fix))
}

/// Loading a whole buffer makes as large a value as declaring one does.
fn check_values(
    parsed: &Parsed<'_>,
    function: &Function,
    info: &FunctionInfo,
) -> Result<(), Diagnostic> {
    let fix = "read and write it one element at a time";
    for (handle, _, span) in ir::spanned(&function.expressions) {
        let ty = info[handle].ty.inner_with(&parsed.module.types);
        check_size(parsed, "this value", ty, span, fix)?;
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
    fn add(&mut self, more: Self, parsed: &Parsed<'_>, span: Span) -> Result<(), Diagnostic> {
        let limits = parsed.limits();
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
        Err(parsed
            .error(span, message)
            .with_note("drivers inline functions, so each call counts in full"))
    }
}

fn cost(
    parsed: &Parsed<'_>,
    function: &Function,
    callees: &[Cost],
    mut total: Cost,
) -> Result<Cost, Diagnostic> {
    for (_, local, span) in ir::spanned(&function.local_variables) {
        total.add(Cost::of_variable(parsed.module, local.ty), parsed, span)?;
    }
    let mut blocks: Vec<&Block> = vec![&function.body];
    while let Some(block) = blocks.pop() {
        for (statement, &span) in block.span_iter() {
            let mut more = Cost::default();
            match statement {
                Statement::Emit(range) => more.operations = range.clone().count() as u64,
                Statement::Call { function, .. } => more = callees[function.index()],
                _ => blocks.extend(ir::blocks(statement)),
            }
            more.operations += 1;
            total.add(more, parsed, span)?;
        }
    }
    Ok(total)
}
