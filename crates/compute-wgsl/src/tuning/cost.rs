//! How much code a driver gets, which inlines every call.

use naga::{Block, Function, Handle, Module, Statement};

use crate::analysis::takes_several_invocations;
use crate::ir;

/// What some statements amount to with their calls inlined.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Cost {
    /// Expressions and statements.
    pub(super) operations: u32,
    pub(super) has_loops: bool,
    /// Whether there is a barrier or a subgroup operation.
    pub(super) cooperates: bool,
}

/// The cost of each function that has been added, which a module's later functions may call.
#[derive(Default)]
pub(super) struct Costs(Vec<Cost>);

impl Costs {
    pub(super) fn of_module(module: &Module) -> Self {
        let mut costs = Self::default();
        for (_, function) in module.functions.iter() {
            costs.add(function);
        }
        costs
    }

    /// Adds the module's next function.
    pub(super) fn add(&mut self, function: &Function) {
        self.0.push(self.of_blocks([&function.body]));
    }

    pub(super) fn of_function(&self, function: Handle<Function>) -> Cost {
        self.0[function.index()]
    }

    pub(super) fn of_blocks<'a>(&self, blocks: impl IntoIterator<Item = &'a Block>) -> Cost {
        let mut total = Cost::default();
        for (statement, _) in blocks.into_iter().flat_map(ir::statements) {
            let more = match statement {
                Statement::Emit(range) => Cost {
                    operations: range.clone().count() as u32,
                    ..Cost::default()
                },
                Statement::Call { function, .. } => self.of_function(*function),
                other => Cost {
                    operations: 1,
                    has_loops: matches!(other, Statement::Loop { .. }),
                    cooperates: takes_several_invocations(other),
                },
            };
            total.operations = total.operations.saturating_add(more.operations);
            total.has_loops |= more.has_loops;
            total.cooperates |= more.cooperates;
        }
        total
    }
}
