//! Shares the free workgroup memory out among the [atomics](super::atomics) and the
//! [appends](super::appends) that are gathered, and sets the barriers around them.

use naga::Module;

use super::appends::{self, Appends, Staging};
use super::atomics::{self, Partials, Totals};
use super::workgroup::Workgroup;
use crate::ir::{self, Builder};

/// With more, fewer workgroups run at a time, which costs more than it saves.
const MOST_BYTES: u32 = 16 << 10;

/// What one copy or staging needs besides its array, with the rounding of that.
const BOOKKEEPING_BYTES: u32 = 48;

/// A smaller share of the memory is not worth its barriers.
pub(super) const LEAST_BYTES: u32 = 256 + BOOKKEEPING_BYTES;

#[derive(Default)]
pub(super) struct Gathering {
    partials: Vec<Partials>,
    stagings: Vec<Staging>,
}

impl Gathering {
    /// Declares the memory, for workgroups that run `ids` ids between two flushes. Each of `totals`
    /// and `appends` must have [`LEAST_BYTES`] of `free_bytes`.
    pub(super) fn declare(
        module: &mut Module,
        totals: &[Totals],
        appends: &[Appends],
        free_bytes: u32,
        ids: u32,
    ) -> Self {
        let single = totals
            .iter()
            .filter(|it| it.array(module).is_none())
            .count() as u32;
        let shares = (totals.len() + appends.len()) as u32 - single;
        let room = free_bytes - single * BOOKKEEPING_BYTES;
        let share = (room.min(MOST_BYTES) / shares.max(1)).max(LEAST_BYTES) - BOOKKEEPING_BYTES;
        let mut gathering = Self::default();
        for totals in totals {
            gathering
                .partials
                .push(totals.clone().declare(module, share / 4));
        }
        for appends in appends.iter().filter(|it| it.stride <= share) {
            let capacity = (share / appends.stride).min(ids * appends.expected.unwrap_or(1));
            gathering
                .stagings
                .push(appends.clone().declare(module, capacity));
        }
        gathering
    }

    pub(super) fn is_empty(&self) -> bool {
        self.partials.is_empty() && self.stagings.is_empty()
    }

    /// Sends the operations of the module's functions to workgroup memory. The entry point is left.
    pub(super) fn redirect(&self, module: &mut Module) {
        for (_, function) in module.functions.iter_mut().filter(|_| !self.is_empty()) {
            ir::rebuild(function, &mut atomics::Redirect(&self.partials));
            ir::rebuild(function, &mut appends::Redirect(&self.stagings));
        }
    }

    /// Adds what a workgroup does first.
    pub(super) fn begin(&self, builder: &mut Builder<'_>, workgroup: Workgroup) {
        if !self.is_empty() {
            self.partials
                .iter()
                .for_each(|it| it.begin(builder, workgroup));
            workgroup.once(builder, |builder| {
                self.stagings.iter().for_each(|it| it.empty(builder))
            });
            builder.workgroup_barrier();
        }
    }

    /// Adds what a workgroup does after each tile of ids. `is_last` if no other tile can follow.
    pub(super) fn end_tile(&self, builder: &mut Builder<'_>, workgroup: Workgroup, is_last: bool) {
        if !self.stagings.is_empty() {
            builder.workgroup_barrier();
            workgroup.once(builder, |builder| {
                self.stagings.iter().for_each(|it| it.reserve(builder))
            });
            builder.workgroup_barrier();
            self.stagings
                .iter()
                .for_each(|it| it.flush(builder, workgroup));
            if !is_last {
                builder.workgroup_barrier();
            }
        }
    }

    /// Adds what a workgroup does last.
    pub(super) fn end(&self, builder: &mut Builder<'_>, workgroup: Workgroup) {
        if !self.partials.is_empty() {
            builder.workgroup_barrier();
            self.partials
                .iter()
                .for_each(|it| it.end(builder, workgroup));
        }
    }
}
