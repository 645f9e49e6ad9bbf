//! Unrolls small loops whose number of rounds is a constant.
//!
//! That is exact if the test of a [counter](super::counter) comes first in the loop and is its only
//! `break`, and the counter's start, step and bound are constants.

use naga::{Block, Module, Span, Statement};

use super::counter::{Loop, continues};
use super::indices::fold_indices;
use super::loops::{Site, replace_loops};
use crate::ir;

const MOST_ROUNDS: u32 = 32;

/// The most operations that one loop becomes, and that all of a module's do. More would take a
/// driver long to compile.
const MOST_IN_A_LOOP: u32 = 2000;
const MOST_IN_A_MODULE: u32 = 6000;

/// Gives the number of loops that were unrolled.
pub(super) fn unroll(module: &mut Module) -> usize {
    let (mut unrolled, mut room) = (0, MOST_IN_A_MODULE);
    replace_loops(module, |site, statement| {
        let mut block = Block::new();
        let fits = |(_, _, operations): &(_, _, u32)| *operations <= room.min(MOST_IN_A_LOOP);
        match as_rounds(&site, &statement).filter(fits) {
            Some((round, rounds, operations)) => {
                unrolled += 1;
                room -= operations;
                (0..rounds).for_each(|_| block.extend_block(round.clone()));
            }
            None => block.push(statement, site.span),
        }
        block
    });
    if unrolled > 0 {
        fold_indices(module);
    }
    unrolled
}

/// One round without its test, the number of rounds, and the operations of them all.
fn as_rounds(site: &Site<'_>, statement: &Statement) -> Option<(Block, u32, u32)> {
    let Statement::Loop {
        body,
        continuing,
        break_if: None,
    } = statement
    else {
        return None;
    };
    let first = body
        .iter()
        .position(|it| !matches!(it, Statement::Emit(_)))?;
    let Statement::If {
        condition,
        accept,
        reject,
    } = &body[first]
    else {
        return None;
    };
    let is_test = matches!(
        (&accept[..], &reject[..]),
        ([], [Statement::Break]) | ([Statement::Break], [])
    );
    let cost = site.costs.of_blocks([body, continuing]);
    if !is_test || cost.has_loops || body[first + 1..].iter().any(breaks) {
        return None;
    }
    let repeat = Loop::new(site.module, site.function, statement)?;
    let counters = repeat.counters();
    let counter = counters
        .iter()
        .find(|it| it.condition == (*condition, accept.is_empty()))?;
    let rounds = site
        .rounds(&repeat, counter)
        .filter(|&it| it <= MOST_ROUNDS)?;

    let mut round = body.clone();
    round.cull(first..=first);
    let mut round = without_continue(round)?;
    round.extend_block(continuing.clone());
    Some((round, rounds, cost.operations.saturating_mul(rounds)))
}

/// Whether a statement of a loop's body holds a `break` of that loop.
fn breaks(statement: &Statement) -> bool {
    match statement {
        Statement::Break => true,
        Statement::Loop { .. } | Statement::Switch { .. } => false,
        _ => ir::blocks(statement).into_iter().flatten().any(breaks),
    }
}

/// Turns `if a { b; continue; } c` into `if a { b } else { c }`. Any other `continue` gives `None`.
fn without_continue(body: Block) -> Option<Block> {
    /// Each `continue` nests what follows it one level deeper.
    const MOST_CONTINUES: usize = 8;
    if body.iter().filter(|it| continues(it)).count() > MOST_CONTINUES {
        return None;
    }
    let mut done = Block::new();
    let mut rest = body.span_into_iter();
    while let Some((mut statement, span)) = rest.next() {
        if continues(&statement) {
            let Statement::If { accept, reject, .. } = &mut statement else {
                return None;
            };
            let last = accept.len().checked_sub(1)?;
            if !matches!(accept[last], Statement::Continue) || accept[..last].iter().any(continues)
            {
                return None;
            }
            accept.cull(last..);
            let mut otherwise = std::mem::take(reject);
            rest.by_ref()
                .for_each(|(it, span): (_, Span)| otherwise.push(it, span));
            *reject = without_continue(otherwise)?;
        }
        done.push(statement, span);
    }
    Some(done)
}
