//! The marks that each resource has, and how one command changes them.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::binding::{Access, Coverage, Flow};
use crate::model::{Damage, Failure, Mark, ResourceId};
use crate::staging::ReadbackSender;

/// The marks that one resource keeps. Each unseen one costs its reader an error.
const MAX_MARKS: usize = 8;

#[derive(Default)]
pub(super) struct Table(FxHashMap<ResourceId, Marked>);

struct Marked {
    marks: SmallVec<[Mark; 1]>,
    /// Each level and layer that is still to be written anew, if the resource is a texture of several.
    cells: Option<FxHashSet<[u32; 2]>>,
}

impl Table {
    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn get(&self, id: ResourceId) -> &[Mark] {
        self.0.get(&id).map_or(&[], |marked| &marked.marks)
    }

    pub(super) fn remove(&mut self, id: ResourceId) {
        self.0.remove(&id);
    }

    pub(super) fn unfilled(&self, id: ResourceId) -> Option<&Mark> {
        let mut marks = self.get(id).iter();
        marks.rfind(|mark| mark.damage == Damage::Unfilled)
    }

    pub(super) fn tell(&self, id: ResourceId, key: &Arc<str>, reply: &ReadbackSender) {
        if let Some(marked) = self.0.get(&id) {
            reply.mark(key, &marked.marks);
        }
    }

    pub(super) fn pass(&mut self, flow: &Flow) {
        if self.is_empty() {
            return;
        }
        let incoming = SmallVec::<[Mark; 4]>::from_iter(
            flow.reads.iter().flat_map(|&id| self.passed_on(id, flow)),
        );
        let worst = if flow.is_copy {
            Damage::Unfilled
        } else {
            Damage::Stale
        };
        for &(id, coverage) in &flow.writes {
            if self
                .0
                .get_mut(&id)
                .is_some_and(|it| it.is_mended(id, coverage, flow))
            {
                self.remove(id);
            }
        }
        for &(id, _) in &flow.writes {
            for Mark { failure, damage } in &incoming {
                self.add(id, failure, worst.min(*damage), flow);
            }
        }
    }

    /// The marks that a command gets by reading a resource. Once a failure is seen, it is no longer
    /// taken from the levels and layers that it has not reached.
    fn passed_on(&self, id: ResourceId, flow: &Flow) -> impl Iterator<Item = Mark> {
        let is_spared = self
            .0
            .get(&id)
            .and_then(|it| it.cells.as_ref())
            .is_some_and(|cells| {
                let mut read = flow.cells(id, |access| access == Access::Read).peekable();
                read.peek().is_some() && read.all(|cell| !cells.contains(&cell))
            });
        let is_passed = move |mark: &&Mark| mark.counts() && !(is_spared && mark.failure.is_seen());
        self.get(id).iter().filter(is_passed).cloned()
    }

    /// Marks a resource that `flow` writes.
    pub(super) fn add(
        &mut self,
        id: ResourceId,
        failure: &Arc<Failure>,
        damage: Damage,
        flow: &Flow,
    ) {
        let cells = FxHashSet::from_iter(flow.cells(id, |access| access != Access::Read));
        let failure = failure.clone();
        self.reach(id, (!cells.is_empty()).then_some(cells))
            .add(Mark { failure, damage });
    }

    /// Adds the marks that `other` has on the resources to `keep`.
    pub(super) fn absorb(&mut self, other: Self, keep: impl Fn(ResourceId) -> bool) {
        for (id, Marked { marks, cells }) in other.0.into_iter().filter(|(id, _)| keep(*id)) {
            let marked = self.reach(id, cells);
            marks.into_iter().for_each(|mark| marked.add(mark));
        }
    }

    /// Notes that a failure has reached these levels and layers of a resource, or else all of it.
    fn reach(&mut self, id: ResourceId, cells: Option<FxHashSet<[u32; 2]>>) -> &mut Marked {
        let marked = self.0.entry(id).or_insert_with(|| Marked {
            marks: SmallVec::new(),
            cells: Some(FxHashSet::default()),
        });
        match (&mut marked.cells, cells) {
            (Some(known), Some(cells)) => known.extend(cells),
            _ => marked.cells = None,
        }
        marked
    }
}

impl Marked {
    /// Follows a write of the resource, and says whether no mark is left.
    fn is_mended(&mut self, id: ResourceId, coverage: Coverage, flow: &Flow) -> bool {
        let is_rewritten = self.cells.as_mut().is_some_and(|cells| {
            flow.cells(id, |access| access == Access::Fill)
                .for_each(|cell| _ = cells.remove(&cell));
            cells.is_empty()
        });
        if coverage == Coverage::Unknown || is_rewritten {
            let stale = self
                .marks
                .iter_mut()
                .filter(|it| it.damage == Damage::Stale);
            stale.for_each(|mark| mark.damage = Damage::Overwritten);
            self.marks.retain(|mark| mark.counts());
        }
        coverage == Coverage::Whole || self.marks.is_empty()
    }

    fn add(&mut self, new: Mark) {
        let marks = &mut self.marks;
        if let Some(known) = marks
            .iter_mut()
            .find(|it| Arc::ptr_eq(&it.failure, &new.failure))
        {
            known.damage = known.damage.max(new.damage);
            return;
        }
        marks.push(new);
        if marks.len() > MAX_MARKS {
            // The newest unseen failure goes only if all the others are unseen too.
            let worth = |mark: &Mark| (!mark.failure.is_seen(), mark.damage);
            let least = (0..marks.len()).rev().min_by_key(|&at| worth(&marks[at]));
            let gone = marks.remove(least.unwrap_or(MAX_MARKS));
            // What is refused, seen or not, stays refused.
            marks[0].damage = marks[0].damage.max(gone.damage);
        }
    }
}
