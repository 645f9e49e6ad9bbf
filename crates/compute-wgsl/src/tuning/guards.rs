//! Leaves a guard only on the loops that may not end.
//!
//! A driver may assume that every loop ends, so wgpu has each one count to 2^64 and stop there. The
//! count is slow, and it keeps drivers from unrolling. wgpu can leave it out only for a whole
//! module. After this pass every loop either provably ends or has the same count of its own, so
//! wgpu's can go.

use naga::{
    BinaryOperator as Op, Block, Expression, Handle, Literal, Module, Range, Scalar, Span,
    Statement, Type, TypeInner,
};

use super::counter::{Loop, Proviso};
use super::loops::{Site, replace_loops};
use crate::ir::{self, Builder, Value};

/// The largest loop that is written twice, with and without a guard. In a larger one, the guard
/// hardly counts.
const MOST_TO_DUPLICATE: u32 = 300;

/// What became of a module's loops.
#[derive(Default)]
pub(super) struct Guards {
    /// How many run without a guard, always or whenever their bounds allow it.
    pub(super) dropped: usize,
    twins: usize,
    pub(super) kept: Vec<Span>,
}

impl Guards {
    /// Whether any loop may not end.
    pub(super) fn has_doubts(&self) -> bool {
        self.twins > 0 || !self.kept.is_empty()
    }
}

pub(super) fn guard_loops(module: &mut Module) -> Guards {
    let word = ir::intern(&mut module.types, TypeInner::Scalar(Scalar::U32));
    let mut guards = Guards::default();
    replace_loops(module, |site, statement| {
        let ending = ending(&site, &statement);
        match ending {
            Ending::Unknown => guards.kept.push(site.span),
            _ => guards.dropped += 1,
        }
        guards.twins += usize::from(matches!(ending, Ending::Provided(_)));
        ir::extend(site.function, |builder| {
            builder.set_span(site.span);
            match ending {
                Ending::Certain => builder.push(statement),
                Ending::Provided(proviso) => {
                    let (holds, twin) = (ask(builder, &proviso), statement.clone());
                    builder.either(holds, |it| it.push(twin), |it| guard(it, statement, word));
                }
                Ending::Unknown => guard(builder, statement, word),
            }
        })
    });
    guards
}

enum Ending {
    Certain,
    Provided(Proviso),
    Unknown,
}

fn ending(site: &Site<'_>, statement: &Statement) -> Ending {
    let Some(repeat) = Loop::new(site.module, site.function, statement) else {
        return Ending::Unknown;
    };
    let counters = repeat.counters();
    // A test that follows the step never sees the start, so a start that fails it proves nothing.
    let ends = |counter| repeat.always_ends(counter) || site.rounds(&repeat, counter) > Some(0);
    if counters.iter().any(ends) {
        return Ending::Certain;
    }
    let cost = site.costs.of_blocks(ir::blocks(statement));
    let is_small = !cost.has_loops && cost.operations <= MOST_TO_DUPLICATE;
    // Invocations that took different twins would not meet in one.
    let proviso = counters.iter().find_map(|it| repeat.proviso(it));
    match proviso.filter(|_| is_small && !cost.cooperates) {
        Some(proviso) => Ending::Provided(proviso),
        None => Ending::Unknown,
    }
}

/// Whether the proviso holds.
fn ask(builder: &mut Builder<'_>, proviso: &Proviso) -> Value {
    for &value in &proviso.invariants {
        builder.push(Statement::Emit(Range::new_from_bounds(value, value)));
    }
    let (zero, least, most) = match proviso.scalar {
        Scalar::I32 => [0, i32::MIN, i32::MAX].map(Literal::I32).into(),
        _ => [0, u32::MIN, u32::MAX].map(Literal::U32).into(),
    };
    let (end, back, within) = match proviso.counts_up {
        true => (most, Op::Subtract, Op::LessEqual),
        false => (least, Op::Add, Op::GreaterEqual),
    };
    let [zero, end] = [zero, end].map(|it| builder.add(Expression::Literal(it)));
    let moves = builder.binary(proviso.step, Op::Greater, zero);
    let farthest = builder.binary(end, back, proviso.step);
    let cannot_wrap = builder.binary(proviso.bound, within, farthest);
    builder.binary(moves, Op::LogicalAnd, cannot_wrap)
}

/// Adds the loop, with a count of its rounds in two words.
fn guard(builder: &mut Builder<'_>, mut statement: Statement, word: Handle<Type>) {
    let (low, high) = (builder.variable(word), builder.variable(word));
    if let Statement::Loop { body, .. } = &mut statement {
        let mut counted: Block = builder.block(|builder| {
            let increment = |builder: &mut Builder<'_>, word| {
                let before = builder.load(word);
                let after = builder.with_number(before, Op::Add, 1);
                builder.store(word, after);
                after
            };
            let rounds = increment(builder, low);
            let has_wrapped = builder.with_number(rounds, Op::Equal, 0);
            builder.when(has_wrapped, |builder| {
                let wraps = increment(builder, high);
                let goes_on = builder.with_number(wraps, Op::NotEqual, u32::MAX);
                builder.break_unless(goes_on);
            });
        });
        counted.append(body);
        *body = counted;
    }
    builder.push(statement);
}
