//! Checked mode on the render side. Each dispatch writes to a log of its own, which comes back
//! with the frame and decides that dispatch's status.

mod logs;
mod program;
mod verdict;

use std::collections::VecDeque;
use std::sync::Arc;

use super::compiler::Built;
use super::ledger::Ledger;
use super::programs::ProgramEntry;
use super::recording::Recording;
use super::resources::Resources;
use super::staging::Staging;
use super::targets::Target;
use super::transfer::Transfer;
use crate::command::Grid;
use crate::published::Board;
use crate::{Limits, Readback, ReadbackState};
use logs::{Logs, Region};
pub(super) use program::{CheckedProgram, Instrumenter};

/// Once a frame's logs take this much, its further dispatches have room for failures only.
const FRAME_PRINT_BYTES: u64 = 16 << 20;

/// Three workgroup counts.
const COUNTS_BYTES: u64 = 12;

pub(super) struct Checker {
    logs: Logs,
    /// Apart from the readbacks', so that the logs can be taken in first.
    pub(super) downloads: Staging,
    /// Those of the commands being recorded.
    watched: Vec<Watched>,
    in_flight: VecDeque<Batch>,
    prints_per_dispatch: u32,
    max_messages: usize,
    max_workgroups: u32,
}

/// A dispatch whose outcome the GPU has yet to tell.
struct Watched {
    program: Arc<CheckedProgram>,
    target: Arc<str>,
    log: Option<Region>,
    /// A copy of its indirect counts.
    counts: Option<Region>,
    /// For a run, the invocations across one row of its grid, and the height of a workgroup.
    row: Option<[u32; 2]>,
}

/// The dispatches of one command buffer.
struct Batch {
    round: u64,
    watched: Vec<Watched>,
    /// One for each block of logs.
    blocks: Vec<Readback>,
}

impl Checker {
    pub(super) fn new(device: &wgpu::Device, limits: &Limits) -> Self {
        Self {
            logs: Logs::new(device),
            downloads: Staging::new(device, wgpu::MapMode::Read, limits.staging_pool_bytes),
            watched: Vec::new(),
            in_flight: VecDeque::new(),
            prints_per_dispatch: limits.prints_per_dispatch,
            max_messages: limits.messages,
            max_workgroups: device.limits().max_compute_workgroups_per_dimension,
        }
    }

    /// Gives the dispatch that was just recorded its log, which its record then waits for.
    #[cold]
    pub(super) fn watch(
        &mut self,
        program: &ProgramEntry,
        target: &mut Target,
        grid: &Grid,
        resources: &Resources,
        recording: &mut Recording,
    ) {
        let Some(resident) = &program.resident else {
            return;
        };
        match self.add((&resident.built, &target.name), grid, resources, recording) {
            Ok(true) => target.tally.await_checks(),
            Ok(false) => {}
            Err(reason) => recording.spoiled = Some(reason),
        }
    }

    /// Says whether there is anything to wait for.
    fn add(
        &mut self,
        (built, target): (&Built, &Arc<str>),
        grid: &Grid,
        resources: &Resources,
        recording: &mut Recording,
    ) -> Result<bool, Arc<str>> {
        let Some(program) = &built.checked else {
            return Ok(false);
        };
        let mut watched = Watched {
            program: program.clone(),
            target: target.clone(),
            log: None,
            counts: None,
            row: None,
        };
        match *grid {
            Grid::Direct(_) => {}
            Grid::Run { n: 0, .. } => return Ok(false),
            Grid::Run { n, .. } => {
                let [width, height, _] = built.workgroup_size;
                let [across, ..] = super::runs::grid(n, width, self.max_workgroups);
                watched.row = Some([across * width, height]);
            }
            Grid::Indirect(place) => {
                let from = resources.end(place).map_err(|(_, reason)| reason)?;
                let region = self.logs.reserve(COUNTS_BYTES)?;
                let copy = Transfer::Copy {
                    from: (from.buffer.clone(), from.offset),
                    to: self.logs.place(region),
                    size: COUNTS_BYTES,
                };
                recording.transfer(&[from.marks], copy);
                watched.counts = Some(region);
            }
        }
        if let Ok(Some(format)) = &program.log {
            let has_room = self.logs.used() < FRAME_PRINT_BYTES;
            let prints = if has_room {
                self.prints_per_dispatch
            } else {
                0
            };
            let region = self.logs.reserve(format.bytes(prints))?;
            recording.log_last_launch(self.logs.bind_group(region)?, region.offset as u32);
            watched.log = Some(region);
        }
        let waits = watched.log.is_some() || watched.counts.is_some();
        self.watched.extend(waits.then_some(watched));
        Ok(waits)
    }

    /// Ends the recording with the copies that bring its logs back.
    pub(super) fn finish(
        &mut self,
        recording: &mut Recording,
        round: u64,
    ) -> Result<Option<wgpu::CommandBuffer>, Arc<str>> {
        let blocks = self.logs.read_and_clear(&mut self.downloads, recording);
        let commands = recording.finish(Some(&mut self.downloads));
        let watched = std::mem::take(&mut self.watched);
        let (blocks, commands) = (blocks?, commands?);
        if !watched.is_empty() {
            self.in_flight.push_back(Batch {
                round,
                watched,
                blocks,
            });
        }
        Ok(commands)
    }

    /// Publishes the messages and outcomes of the logs that have arrived.
    pub(super) fn collect(&mut self, ledger: &mut Ledger, board: &Board) {
        self.downloads.collect();
        let has_ended = |block: &Readback| block.state() != ReadbackState::Pending;
        while let Some(batch) = self
            .in_flight
            .pop_front_if(|it| it.blocks.iter().all(has_ended))
        {
            let words = |block: &Readback| Some(block.take().ok()??.to_vec());
            // Otherwise the work never ran, or the device is lost, and that has been reported.
            let Some(blocks) = batch.blocks.iter().map(words).collect::<Option<Vec<_>>>() else {
                continue;
            };
            for watched in &batch.watched {
                let verdict = watched.verdict(&blocks, self.max_workgroups);
                watched.publish(verdict, batch.round, self.max_messages, ledger, board);
            }
        }
    }

    pub(super) fn is_idle(&self) -> bool {
        self.in_flight.is_empty()
    }

    /// What its logs take, and their staging.
    pub(super) fn bytes(&self) -> (u64, u64) {
        (self.logs.gpu_bytes(), self.downloads.pool.bytes())
    }
}
