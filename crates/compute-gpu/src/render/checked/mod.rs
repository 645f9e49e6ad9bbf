//! Late checks: those that only the GPU can answer. Indirect counts and the counters of append
//! outputs are copied out, and in checked mode each dispatch also writes to a log of its own. All
//! of that comes back with the frame, and decides the dispatch's status.

mod logs;
mod program;
mod verdict;

use std::collections::VecDeque;
use std::sync::Arc;

use compute_wgsl::Shader;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::compiler::Built;
use super::failure_marks::FailureMarks;
use super::ledger::Ledger;
use super::programs::ProgramEntry;
use super::recording::Recording;
use super::resources::Resources;
use super::staging::{Rows, Staging};
use super::targets::Target;
use crate::client::Contents;
use crate::command::{DispatchCommand, Grid, Place, ResourceId};
use crate::published::Board;
use crate::spec::Listing;
use crate::{Limits, Readback, ReadbackState};
use logs::{Logs, Region};
pub(super) use program::{CheckedProgram, Instrumenter};

/// Once a frame's logs take this much, its further dispatches have room for failures only.
const FRAME_PRINT_BYTES: u64 = 16 << 20;

/// Three workgroup counts.
const COUNTS_BYTES: u64 = 12;

pub(super) struct Checker {
    /// Present in checked mode.
    logs: Option<Logs>,
    /// Apart from the readbacks', so that the checks can be taken in first.
    pub(super) downloads: Staging,
    /// The dispatches of the commands being recorded, and the words that are copied out for them.
    watched: Vec<Watched>,
    samples: Vec<Readback>,
    /// Which sample has the words at a buffer's offset, and the stage for which that holds.
    sampled: FxHashMap<(ResourceId, u64, u64), (usize, u64)>,
    in_flight: VecDeque<Batch>,
    prints_per_dispatch: u32,
    max_messages: usize,
    max_workgroups: u32,
}

/// A dispatch whose outcome the GPU has yet to tell.
struct Watched {
    identity: Arc<str>,
    shader: Shader,
    target: Arc<str>,
    /// Its place among its program's dispatches, and in the log of failure marks.
    number: u64,
    logged_at: u64,
    checked: Option<Arc<CheckedProgram>>,
    log: Option<Region>,
    /// The sample of its indirect counts.
    counts: Option<usize>,
    appends: SmallVec<[Append; 1]>,
    /// For a run, the invocations across one row of its grid, and the height of a workgroup.
    row: Option<[u32; 2]>,
}

/// An append output that must not overflow.
struct Append {
    binding: usize,
    capacity: u64,
    /// The sample of its counter.
    wanted: usize,
}

/// The dispatches of one command buffer.
struct Batch {
    frame: u64,
    round: u64,
    watched: Vec<Watched>,
    samples: Vec<Readback>,
    /// One for each block of logs.
    blocks: Vec<Readback>,
}

/// What has come back for a batch.
struct Answers {
    samples: Vec<Vec<u32>>,
    blocks: Vec<Vec<u32>>,
}

impl Checker {
    pub(super) fn new(device: &wgpu::Device, limits: &Limits) -> Self {
        Self {
            logs: limits.checked.then(|| Logs::new(device)),
            downloads: Staging::new(device, wgpu::MapMode::Read, limits.staging_pool_bytes),
            watched: Vec::new(),
            samples: Vec::new(),
            sampled: FxHashMap::default(),
            in_flight: VecDeque::new(),
            prints_per_dispatch: limits.prints_per_dispatch,
            max_messages: limits.messages,
            max_workgroups: device.limits().max_compute_workgroups_per_dimension,
        }
    }

    /// Gives the dispatch that was just recorded its checks, which its record and the readers of
    /// its results then wait for. Says whether it has any.
    pub(super) fn watch(
        &mut self,
        (command, program, target): (&DispatchCommand, &ProgramEntry, &mut Target),
        resources: &Resources,
        recording: &mut Recording,
        (marks, ledger): (&mut FailureMarks, &mut Ledger),
    ) -> bool {
        let Some(built) = program.resident.as_ref().map(|resident| &resident.built) else {
            return false;
        };
        if let Some(Err(reason)) = built.checked.as_ref().map(|checked| &checked.log) {
            (ledger.unchecked.entry(program.identity.clone())).or_insert_with(|| reason.clone());
        }
        if let Grid::Run { n: 0, .. } = command.grid {
            return false;
        }
        let mut watched = Watched {
            identity: program.identity.clone(),
            shader: built.shader.clone(),
            target: target.name.clone(),
            number: program.dispatches,
            logged_at: 0,
            checked: built.checked.clone(),
            log: None,
            counts: None,
            appends: SmallVec::new(),
            row: None,
        };
        if let Err(reason) = self.add_checks(&mut watched, (command, built), resources, recording) {
            recording.spoiled = Some(reason);
        }
        if watched.log.is_none() && watched.counts.is_none() && watched.appends.is_empty() {
            return false;
        }
        let flow = target.flow(command, program, resources);
        watched.logged_at = marks.pass_checked(flow.unwrap_or_default());
        target.tally.await_checks();
        self.watched.push(watched);
        true
    }

    fn add_checks(
        &mut self,
        watched: &mut Watched,
        (command, built): (&DispatchCommand, &Built),
        resources: &Resources,
        recording: &mut Recording,
    ) -> Result<(), Arc<str>> {
        let mut appends = &built.appends[..];
        match command.grid {
            Grid::Direct(_) => {}
            Grid::Run {
                n, may_overflow, ..
            } => {
                let [width, height, _] = built.workgroup_size;
                let [across, ..] = super::runs::grid(n, width, self.max_workgroups);
                watched.row = Some([across * width, height]);
                if !may_overflow {
                    appends = &[];
                }
            }
            Grid::Indirect(place) => {
                watched.counts = Some(self.sample(place, COUNTS_BYTES, resources, recording)?);
            }
        }
        for &(binding, counter) in appends {
            let spec = &resources.get(command.resources[binding]).spec;
            let capacity = match (&built.buffers[binding], spec.listing) {
                // A constant stands in for an empty buffer, which a GPU cannot bind.
                (None, _) | (_, Listing::ConstantRow(_)) => 0,
                (Some(layout), _) => spec.bytes / u64::from(layout.stride),
            };
            let counter = Place {
                buffer: command.resources[counter],
                offset: 0,
            };
            watched.appends.push(Append {
                binding,
                capacity,
                wanted: self.sample(counter, 4, resources, recording)?,
            });
        }
        if let (Some(logs), Some(Ok(Some(format)))) =
            (&mut self.logs, built.checked.as_ref().map(|it| &it.log))
        {
            let has_room = logs.used() < FRAME_PRINT_BYTES;
            let prints = if has_room {
                self.prints_per_dispatch
            } else {
                0
            };
            let region = logs.reserve(format.bytes(prints))?;
            recording.log_last_launch(logs.bind_group(region)?, region.offset as u32);
            watched.log = Some(region);
        }
        Ok(())
    }

    /// Has `size` bytes copied out as the latest dispatch leaves them, and gives that sample's place.
    fn sample(
        &mut self,
        place: Place,
        size: u64,
        resources: &Resources,
        recording: &mut Recording,
    ) -> Result<usize, Arc<str>> {
        let (key, stage) = ((place.buffer, place.offset, size), recording.stage());
        if let Some(&(sample, _)) = self.sampled.get(&key).filter(|(_, at)| *at == stage) {
            return Ok(sample);
        }
        let from = resources.end(place).map_err(|(_, reason)| reason)?;
        let (readback, reply) = Readback::new(Contents::Words, size, Arc::default());
        let to = self.downloads.download(Rows::one(size), &reply, 0)?;
        recording.sample(from, to, size);
        self.sampled.insert(key, (self.samples.len(), stage));
        self.samples.push(readback);
        Ok(self.samples.len() - 1)
    }

    /// Ends the recording with the copies that bring its logs back.
    pub(super) fn finish(
        &mut self,
        recording: &mut Recording,
        ledger: &Ledger,
    ) -> Result<Option<wgpu::CommandBuffer>, Arc<str>> {
        let blocks =
            (self.logs.as_mut()).map(|it| it.read_and_clear(&mut self.downloads, recording));
        let commands = recording.finish(&mut self.downloads);
        let watched = std::mem::take(&mut self.watched);
        let samples = std::mem::take(&mut self.samples);
        self.sampled.clear();
        let (blocks, commands) = (blocks.transpose()?, commands?);
        if !watched.is_empty() {
            self.in_flight.push_back(Batch {
                frame: ledger.frame,
                round: ledger.round,
                watched,
                samples,
                blocks: blocks.unwrap_or_default(),
            });
        }
        Ok(commands)
    }

    /// Publishes the messages and outcomes of the checks that have arrived.
    pub(super) fn collect(
        &mut self,
        marks: &mut FailureMarks,
        resources: &Resources,
        ledger: &mut Ledger,
        board: &Board,
    ) {
        self.downloads.collect();
        while let Some(batch) = self.in_flight.pop_front_if(|batch| batch.has_ended()) {
            // Otherwise the work never ran, or the device is lost, and that has been reported.
            let Some(answers) = batch.answers() else {
                continue;
            };
            let judge = |watched: &Watched| watched.verdict(&answers, self.max_workgroups);
            let verdicts = Vec::from_iter(batch.watched.iter().map(judge));
            let failures = (batch.watched.iter().zip(&verdicts))
                .filter_map(|(watched, verdict)| watched.failed(verdict, batch.frame));
            marks.fail_late(failures.collect(), resources);
            ledger.publish_failures(&mut board.latest.lock(), marks);
            for (watched, verdict) in batch.watched.iter().zip(verdicts) {
                watched.publish(verdict, batch.round, self.max_messages, ledger, board);
            }
        }
        if marks.is_logging() {
            let batches = self.in_flight.iter().flat_map(|batch| &batch.watched);
            marks.trim_log(batches.chain(&self.watched).next().map(|it| it.logged_at));
        }
    }

    /// What its logs take, and its staging.
    pub(super) fn bytes(&self) -> (u64, u64) {
        let logs = self.logs.as_ref().map_or(0, Logs::gpu_bytes);
        (logs, self.downloads.pool.bytes())
    }
}

impl Batch {
    fn has_ended(&self) -> bool {
        (self.samples.iter().chain(&self.blocks)).all(|it| it.state() != ReadbackState::Pending)
    }

    fn answers(&self) -> Option<Answers> {
        let words = |reads: &[Readback]| -> Option<_> {
            (reads.iter().map(|read| Some(read.take().ok()??.to_vec()))).collect()
        };
        Some(Answers {
            samples: words(&self.samples)?,
            blocks: words(&self.blocks)?,
        })
    }
}
