//! The walk that the loop passes share: inner loops first, each with what comes before it.

use std::mem::take;

use naga::{Block, Function, Module, Span, Statement};

use super::cost::Costs;
use super::counter::{Counter, Loop, integer, written};
use crate::ir::{self, Verbatim};

/// A loop that a pass may replace, and what is around it.
pub(super) struct Site<'a> {
    /// The module, which lacks the function meanwhile.
    pub(super) module: &'a Module,
    /// The function, which lacks its body meanwhile.
    pub(super) function: &'a mut Function,
    pub(super) costs: &'a Costs,
    pub(super) span: Span,
    /// What runs before the loop: the start of its own block, and of each around that, as far out
    /// as the nearest loop.
    before: &'a [Block],
    is_in_a_loop: bool,
}

impl Site<'_> {
    /// How many rounds pass the counter's test, if the code alone tells and they are few.
    pub(super) fn rounds(&self, repeat: &Loop<'_>, counter: &Counter) -> Option<u32> {
        let (function, variable) = (&*self.function, counter.variable);
        let mut earlier = self.before.iter().flatten().rev();
        let start = || match earlier.find(|it| written(function, it).contains(&variable)) {
            Some(write) => integer(self.module, function, repeat.stored(write)?.1),
            None if self.is_in_a_loop => None,
            None => {
                let init = function.local_variables[variable].init;
                init.map_or(Some(0), |it| integer(self.module, function, it))
            }
        };
        repeat.rounds(counter, start)
    }
}

/// Puts what `replace` gives in the place of each loop. It may repeat the loop's statements.
pub(super) fn replace_loops(
    module: &mut Module,
    mut replace: impl FnMut(Site<'_>, Statement) -> Block,
) {
    let handles = Vec::from_iter(module.functions.iter().map(|(handle, _)| Some(handle)));
    let mut costs = Costs::default();
    for handle in handles.into_iter().chain([None]) {
        let mut function = take(function_at(module, handle));
        let is_loop = |(it, _): (&Statement, _)| matches!(it, Statement::Loop { .. });
        if ir::statements(&function.body).any(is_loop) {
            let body = take(&mut function.body);
            let mut walk = Walk {
                module,
                function: &mut function,
                costs: &costs,
                replace: &mut replace,
                open: Vec::new(),
                outermost: 0,
            };
            function.body = walk.block(body);
            ir::rebuild(&mut function, &mut Verbatim);
        }
        costs.add(&function);
        *function_at(module, handle) = function;
    }
}

/// A function, or else the entry point's.
fn function_at(module: &mut Module, handle: Option<naga::Handle<Function>>) -> &mut Function {
    match handle {
        Some(handle) => &mut module.functions[handle],
        None => &mut module.entry_points[0].function,
    }
}

struct Walk<'a, F> {
    module: &'a Module,
    function: &'a mut Function,
    costs: &'a Costs,
    replace: F,
    /// The finished part of each block that the walk is in.
    open: Vec<Block>,
    /// The first of those that lies in the nearest loop. It is 0 outside all loops.
    outermost: usize,
}

impl<F: FnMut(Site<'_>, Statement) -> Block> Walk<'_, F> {
    fn block(&mut self, block: Block) -> Block {
        self.open.push(Block::new());
        self.splice(block);
        self.open.pop().unwrap_or_default()
    }

    /// Adds statements to the innermost open block. A plain block among them is dissolved.
    fn splice(&mut self, block: Block) {
        for (mut statement, span) in block.span_into_iter() {
            let mut finished = Block::new();
            match statement {
                Statement::Block(inner) => self.splice(inner),
                Statement::Loop { .. } => finished = self.repeat(statement, span),
                // A case may be entered from the one before it, so what precedes it is unknown.
                Statement::Switch { .. } => {
                    self.cut_off(&mut statement);
                    finished.push(statement, span);
                }
                _ => {
                    ir::blocks_mut(&mut statement, |inner| *inner = self.block(take(inner)));
                    finished.push(statement, span);
                }
            }
            if let Some(open) = self.open.last_mut() {
                open.extend_block(finished);
            }
        }
    }

    /// Walks a statement's blocks, whose loops learn nothing from the statements before it.
    fn cut_off(&mut self, statement: &mut Statement) {
        let outer = std::mem::replace(&mut self.outermost, self.open.len());
        ir::blocks_mut(statement, |inner| *inner = self.block(take(inner)));
        self.outermost = outer;
    }

    fn repeat(&mut self, mut statement: Statement, span: Span) -> Block {
        self.cut_off(&mut statement);
        let site = Site {
            module: self.module,
            function: self.function,
            costs: self.costs,
            span,
            before: &self.open[self.outermost..],
            is_in_a_loop: self.outermost > 0,
        };
        (self.replace)(site, statement)
    }
}
