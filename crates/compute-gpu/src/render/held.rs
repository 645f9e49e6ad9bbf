//! Call order across a compile: what waits for one, and what must wait with it.
//!
//! Each held command sleeps on one thing in its way, so the end of a compile costs only as much as
//! the work that it sets free.

use std::collections::hash_map::Entry as MapEntry;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use compute_schema::Schema;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::resources::Resources;
use crate::command::{Command, ProgramId, ResourceId};

/// A command's place in call order.
pub(super) type Turn = u64;

/// The turn of a command that has just arrived.
pub(super) const NEWEST: Turn = Turn::MAX;

/// What a command waits for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Obstacle {
    Command(Turn),
    Compile(ProgramId),
}

/// Held commands that later ones queue up behind.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Line {
    Resource(ResourceId),
    Dispatches(ProgramId),
    /// All the later commands of the program wait, compiles too.
    Releases(ProgramId),
}

pub(super) struct Entry {
    pub(super) command: Command,
    /// For a dispatch, the schema it was called under.
    pub(super) schema: Option<Arc<Schema>>,
    /// The frame in which it arrived.
    pub(super) frame: u64,
    lines: SmallVec<[Line; 3]>,
    unfreed_bytes: u64,
}

#[derive(Default)]
pub(super) struct Held {
    entries: FxHashMap<Turn, Box<Entry>>,
    lines: FxHashMap<Line, BTreeSet<Turn>>,
    asleep: FxHashMap<Obstacle, SmallVec<[Turn; 2]>>,
    /// To be judged again, earliest first.
    woken: BTreeSet<Turn>,
    last_turn: Turn,
    /// How many of the entries arrived in each frame.
    arrivals: BTreeMap<u64, usize>,
    /// The jobs that have a dispatch among them.
    pub(super) jobs: FxHashSet<u32>,
    /// What the destroys among them will free, except those that count as payload already.
    pub(super) unfreed_bytes: u64,
}

impl Held {
    /// An earlier held command that this one must follow.
    #[inline]
    pub(super) fn ahead_of(
        &self,
        command: &Command,
        turn: Turn,
        resources: &Resources,
    ) -> Option<Obstacle> {
        if self.entries.is_empty() {
            return None;
        }
        // A release goes first, so that all that is behind it wakes together and in order.
        let mut ahead = self.release_ahead_of(command, turn);
        let follows_dispatches = match command {
            // One that names something absent has no resource to queue behind, and its failure must
            // still come after the earlier outcomes of its target.
            Command::Dispatch(dispatch) => {
                (dispatch.irregular.as_ref()).is_some_and(|it| it.target.is_some())
            }
            Command::Release(_) | Command::Retire(..) => true,
            _ => false,
        };
        if let Some(program) = command.program().filter(|_| follows_dispatches) {
            ahead = ahead.or_else(|| self.last_before(Line::Dispatches(program), turn));
        }
        command.for_each_resource(|id| {
            let line = Line::Resource(resources.order_of(id));
            ahead = ahead.or_else(|| self.last_before(line, turn));
        });
        ahead.map(Obstacle::Command)
    }

    pub(super) fn holds(&self, id: ResourceId, resources: &Resources) -> bool {
        (self.lines).contains_key(&Line::Resource(resources.order_of(id)))
    }

    pub(super) fn release_ahead_of(&self, command: &Command, turn: Turn) -> Option<Turn> {
        self.last_before(Line::Releases(command.program()?), turn)
    }

    /// Says whether the command was kept: a job has at most one dispatch waiting.
    pub(super) fn push(
        &mut self,
        command: Command,
        schema: Option<Arc<Schema>>,
        obstacle: Obstacle,
        resources: &Resources,
        frame: u64,
    ) -> bool {
        let (mut lines, mut unfreed_bytes) = (SmallVec::new(), 0);
        match &command {
            Command::Dispatch(dispatch) => {
                if dispatch.job.is_some_and(|job| !self.jobs.insert(job)) {
                    return false;
                }
                lines.push(Line::Dispatches(dispatch.program));
            }
            Command::Release(program) => lines.push(Line::Releases(*program)),
            Command::Destroy {
                id,
                short_lived_bytes: 0,
            } => unfreed_bytes = resources.find(*id).map_or(0, |entry| entry.spec.bytes),
            _ => {}
        }
        command.for_each_resource(|id| lines.push(Line::Resource(resources.order_of(id))));
        self.last_turn += 1;
        for &line in &lines {
            self.lines.entry(line).or_default().insert(self.last_turn);
        }
        self.unfreed_bytes += unfreed_bytes;
        *self.arrivals.entry(frame).or_default() += 1;
        let entry = Entry {
            command,
            schema,
            frame,
            lines,
            unfreed_bytes,
        };
        self.put_back(self.last_turn, Box::new(entry), obstacle);
        true
    }

    /// Has what waited for `obstacle` judged again.
    pub(super) fn wake(&mut self, obstacle: Obstacle) {
        let sleepers = self.asleep.remove(&obstacle);
        self.woken.extend(sleepers.into_iter().flatten());
    }

    pub(super) fn wake_all(&mut self) {
        self.woken
            .extend(self.asleep.drain().flat_map(|(_, it)| it));
    }

    pub(super) fn next_woken(&mut self) -> Option<Turn> {
        self.woken.pop_first()
    }

    pub(super) fn entry(&self, turn: Turn) -> &Entry {
        &self.entries[&turn]
    }

    /// Has a woken command wait again. `schema` counts if it had none.
    pub(super) fn sleep(&mut self, turn: Turn, schema: Option<Arc<Schema>>, obstacle: Obstacle) {
        if let Some(mut entry) = self.entries.remove(&turn) {
            entry.schema = entry.schema.take().or(schema);
            self.put_back(turn, entry, obstacle);
        }
    }

    /// Takes out a woken command that has nothing in its way, and wakes those that waited for it.
    pub(super) fn take(&mut self, turn: Turn) -> Entry {
        let entry = (self.entries.remove(&turn)).expect("only held commands are woken");
        for &line in &entry.lines {
            if let MapEntry::Occupied(mut turns) = self.lines.entry(line) {
                turns.get_mut().remove(&turn);
                if turns.get().is_empty() {
                    turns.remove();
                }
            }
        }
        if let Command::Dispatch(dispatch) = &entry.command
            && let Some(job) = dispatch.job
        {
            self.jobs.remove(&job);
        }
        self.unfreed_bytes -= entry.unfreed_bytes;
        match self.arrivals.get_mut(&entry.frame) {
            Some(count) if *count > 1 => *count -= 1,
            _ => drop(self.arrivals.remove(&entry.frame)),
        }
        self.wake(Obstacle::Command(turn));
        if self.entries.is_empty() {
            // Gives back the tables of a long queue.
            *self = Self::default();
        }
        *entry
    }

    /// The frame in which the oldest held command arrived.
    pub(super) fn oldest_frame(&self) -> Option<u64> {
        self.arrivals.keys().next().copied()
    }

    pub(super) fn has_jobs(&self) -> bool {
        !self.jobs.is_empty()
    }

    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    fn put_back(&mut self, turn: Turn, entry: Box<Entry>, obstacle: Obstacle) {
        self.entries.insert(turn, entry);
        self.asleep.entry(obstacle).or_default().push(turn);
    }

    fn last_before(&self, line: Line, turn: Turn) -> Option<Turn> {
        self.lines.get(&line)?.range(..turn).next_back().copied()
    }
}
