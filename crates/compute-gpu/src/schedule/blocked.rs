//! Call order across a compile: what waits for one, and what must wait with it.
//!
//! Each blocked command sleeps on one thing in its way, so the end of a compile costs only as much as
//! the work that it sets free.

use std::collections::hash_map::Entry as MapEntry;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use compute_schema::Schema;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::command::Command;
use crate::model::{ProgramId, ResourceId};
use crate::resources::Resources;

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

/// Blocked commands that later ones queue up behind.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Line {
    Resource(ResourceId),
    Launches(ProgramId),
    /// All the later commands of the program wait, compiles too.
    Releases(ProgramId),
}

pub(super) struct BlockedCommand {
    pub(super) command: Command,
    /// For a launch, the schema at the call.
    pub(super) schema: Option<Arc<Schema>>,
    /// The frame in which the command arrived.
    pub(super) frame: u64,
    lines: SmallVec<[Line; 3]>,
    unfreed_bytes: u64,
}

#[derive(Default)]
pub(super) struct BlockedQueue {
    entries: FxHashMap<Turn, Box<BlockedCommand>>,
    lines: FxHashMap<Line, BTreeSet<Turn>>,
    asleep: FxHashMap<Obstacle, SmallVec<[Turn; 2]>>,
    /// The commands to judge again, earliest first.
    woken: BTreeSet<Turn>,
    last_turn: Turn,
    /// How many of the entries arrived in each frame.
    arrivals: BTreeMap<u64, usize>,
    /// How many of the entries are launches of jobs.
    jobs: usize,
    /// The bytes that the blocked destroys will free, less any that count as payload already.
    pub(super) unfreed_bytes: u64,
}

impl BlockedQueue {
    /// An earlier blocked command that this one must follow.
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
        let follows_launches = match command {
            // One that names something absent has no resource to queue behind, and its failure must
            // still come after the earlier outcomes of its target.
            Command::Launch(launch) => launch.incomplete_target().is_some(),
            Command::Release(_) | Command::Retire(..) => true,
            _ => false,
        };
        if let Some(program) = command.program().filter(|_| follows_launches) {
            ahead = ahead.or_else(|| self.last_before(Line::Launches(program), turn));
        }
        command.for_each_resource(|id| {
            let line = Line::Resource(resources.order_of(id));
            ahead = ahead.or_else(|| self.last_before(line, turn));
        });
        ahead.map(Obstacle::Command)
    }

    pub(super) fn blocks(&self, id: ResourceId, resources: &Resources) -> bool {
        let line = Line::Resource(resources.order_of(id));
        self.lines.contains_key(&line)
    }

    pub(super) fn release_ahead_of(&self, command: &Command, turn: Turn) -> Option<Turn> {
        self.last_before(Line::Releases(command.program()?), turn)
    }

    /// Blocks a command, or gives it back to be dropped: a job has at most one launch waiting.
    pub(super) fn push(
        &mut self,
        mut command: Command,
        schema: Option<Arc<Schema>>,
        obstacle: Obstacle,
        resources: &Resources,
        frame: u64,
    ) -> Option<Command> {
        let (mut lines, mut unfreed_bytes) = (SmallVec::new(), 0);
        match &mut command {
            Command::Launch(launch) => {
                match &launch.options.job {
                    None => {}
                    Some(job) if !job.is_blocked.swap(true, Ordering::Relaxed) => self.jobs += 1,
                    // Its caller has yet to hear that the job is blocked.
                    Some(job) if job.is_rebuilt => launch.options.job = None,
                    Some(_) => return Some(command),
                }
                lines.push(Line::Launches(launch.program));
            }
            Command::Release(program) => lines.push(Line::Releases(*program)),
            Command::Destroy {
                id,
                short_lived_bytes: 0,
            } => unfreed_bytes = resources.find(*id).map_or(0, |entry| entry.desc.bytes),
            _ => {}
        }
        command.for_each_resource(|id| lines.push(Line::Resource(resources.order_of(id))));
        self.last_turn += 1;
        for &line in &lines {
            self.lines.entry(line).or_default().insert(self.last_turn);
        }
        self.unfreed_bytes += unfreed_bytes;
        *self.arrivals.entry(frame).or_default() += 1;
        let entry = BlockedCommand {
            command,
            schema,
            frame,
            lines,
            unfreed_bytes,
        };
        self.put_back(self.last_turn, Box::new(entry), obstacle);
        None
    }

    /// Has what waited for `obstacle` judged again.
    pub(super) fn wake(&mut self, obstacle: Obstacle) {
        let sleepers = self.asleep.remove(&obstacle);
        self.woken.extend(sleepers.into_iter().flatten());
    }

    #[inline]
    pub(super) fn next_woken(&mut self) -> Option<Turn> {
        self.woken.pop_first()
    }

    pub(super) fn has_woken(&self) -> bool {
        !self.woken.is_empty()
    }

    pub(super) fn entry(&self, turn: Turn) -> &BlockedCommand {
        &self.entries[&turn]
    }

    /// Has a woken command wait again. `schema` counts if the command had none.
    pub(super) fn sleep(&mut self, turn: Turn, schema: Option<Arc<Schema>>, obstacle: Obstacle) {
        if let Some(mut entry) = self.entries.remove(&turn) {
            entry.schema = entry.schema.take().or(schema);
            self.put_back(turn, entry, obstacle);
        }
    }

    /// Takes out a woken command that nothing blocks, and wakes the commands behind that one.
    pub(super) fn take(&mut self, turn: Turn) -> BlockedCommand {
        let entry = self.entries.remove(&turn);
        let entry = entry.expect("only blocked commands are woken");
        for &line in &entry.lines {
            if let MapEntry::Occupied(mut turns) = self.lines.entry(line) {
                turns.get_mut().remove(&turn);
                if turns.get().is_empty() {
                    turns.remove();
                }
            }
        }
        if let Command::Launch(launch) = &entry.command
            && let Some(job) = &launch.options.job
        {
            job.is_blocked.store(false, Ordering::Relaxed);
            self.jobs -= 1;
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

    /// The frame in which the oldest blocked command arrived.
    pub(super) fn oldest_frame(&self) -> Option<u64> {
        self.arrivals.keys().next().copied()
    }

    pub(super) fn has_jobs(&self) -> bool {
        self.jobs > 0
    }

    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    fn put_back(&mut self, turn: Turn, entry: Box<BlockedCommand>, obstacle: Obstacle) {
        self.entries.insert(turn, entry);
        self.asleep.entry(obstacle).or_default().push(turn);
    }

    fn last_before(&self, line: Line, turn: Turn) -> Option<Turn> {
        self.lines.get(&line)?.range(..turn).next_back().copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::command::{Binding, JobState, Launch};

    /// The queue, the programs that are compiling, and the commands that have run.
    #[derive(Default)]
    struct Order {
        queue: BlockedQueue,
        resources: Resources,
        compiling: Vec<ProgramId>,
        ran: Vec<String>,
    }

    fn launch(program: u64, resources: &[u64], job: Option<&Arc<JobState>>) -> Command {
        let mut launch = Launch::new(ProgramId(program), 0);
        launch
            .bindings
            .extend(resources.iter().map(|&id| Binding::new(ResourceId(id))));
        launch.options.job = job.cloned();
        Command::Launch(launch)
    }

    impl Order {
        fn new(compiling: &[u64], commands: impl IntoIterator<Item = Command>) -> Self {
            let mut order = Self {
                compiling: compiling.iter().map(|&id| ProgramId(id)).collect(),
                ..Self::default()
            };
            for command in commands {
                match order.obstacle(&command, NEWEST) {
                    Some(obstacle) => {
                        let resources = &order.resources;
                        order.queue.push(command, None, obstacle, resources, 1);
                    }
                    None => order.run(&command),
                }
            }
            order
        }

        fn obstacle(&self, command: &Command, turn: Turn) -> Option<Obstacle> {
            let compile = match command {
                Command::Launch(it) if self.compiling.contains(&it.program) => {
                    Some(Obstacle::Compile(it.program))
                }
                _ => None,
            };
            self.queue
                .ahead_of(command, turn, &self.resources)
                .or(compile)
        }

        fn run(&mut self, command: &Command) {
            self.ran.push(match command {
                Command::Launch(launch) => format!("launch {}", launch.program.0),
                Command::Release(program) => format!("release {}", program.0),
                Command::Clear(id) => format!("clear {}", id.number()),
                _ => unreachable!(),
            });
        }

        /// Ends a compile, and gives what has run since the last call.
        fn finish(&mut self, program: u64) -> String {
            self.compiling.retain(|id| id.0 != program);
            self.queue.wake(Obstacle::Compile(ProgramId(program)));
            while let Some(turn) = self.queue.next_woken() {
                match self.obstacle(&self.queue.entry(turn).command, turn) {
                    Some(obstacle) => self.queue.sleep(turn, None, obstacle),
                    None => {
                        let entry = self.queue.take(turn);
                        self.run(&entry.command);
                    }
                }
            }
            std::mem::take(&mut self.ran).join(", ")
        }
    }

    #[test]
    fn only_what_shares_a_resource_waits_behind_a_compile() {
        let clear = |id| Command::Clear(ResourceId(id));
        let commands = [
            launch(1, &[10], None),
            launch(2, &[10, 11], None),
            clear(11),
            clear(12),
        ];
        let mut order = Order::new(&[1], commands);
        assert_eq!(order.finish(0), "clear 12");
        assert_eq!(order.finish(1), "launch 1, launch 2, clear 11");
        assert!(order.queue.is_empty());
    }

    #[test]
    fn call_order_holds_whichever_compile_ends_first() {
        let commands = || {
            [
                launch(1, &[10], None),
                launch(2, &[10], None),
                launch(2, &[11], None),
            ]
        };
        let mut order = Order::new(&[1, 2], commands());
        assert_eq!(
            [2, 1].map(|id| order.finish(id)),
            ["launch 2", "launch 1, launch 2"]
        );
        let mut order = Order::new(&[1, 2], commands());
        assert_eq!(
            [1, 2].map(|id| order.finish(id)),
            ["launch 1", "launch 2, launch 2"]
        );
    }

    #[test]
    fn both_sides_of_a_history_pair_keep_one_order() {
        let pair = ResourceId::history(10);
        let commands = [
            launch(1, &[pair.0], None),
            Command::Clear(pair.other_side()),
        ];
        assert_eq!(Order::new(&[1], commands).finish(1), "launch 1, clear 10");
    }

    #[test]
    fn a_release_waits_for_its_programs_launches_and_blocks_its_later_ones() {
        let release = Command::Release(ProgramId(2));
        let commands = [
            launch(1, &[10], None),
            launch(2, &[10], None),
            release,
            launch(2, &[11], None),
        ];
        let mut order = Order::new(&[1], commands);
        assert_eq!(order.finish(0), "");
        assert_eq!(order.finish(1), "launch 1, launch 2, release 2, launch 2");
    }

    #[test]
    fn a_job_has_at_most_one_launch_waiting() {
        let job = Arc::default();
        let mut order = Order::new(&[1], [(); 3].map(|()| launch(1, &[10], Some(&job))));
        assert!(job.is_blocked.load(Ordering::Relaxed));
        assert_eq!(order.finish(1), "launch 1");
        assert!(!job.is_blocked.load(Ordering::Relaxed) && !order.queue.has_jobs());
    }
}
