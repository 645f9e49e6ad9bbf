//! Carries out commands whose turn has come. Nothing reaches wgpu unchecked, because one
//! validation error would cost every dispatch of the frame its result.

mod dispatches;
mod transfers;

use std::sync::Arc;
use std::sync::atomic::Ordering;

use compute_schema::Schema;
use rustc_hash::FxHashSet;

use super::checked::Checker;
use super::compiler::{CompileResult, Compiler};
use super::failure_marks::FailureMarks;
use super::flow::Flow;
use super::histories::Histories;
use super::ledger::Ledger;
use super::programs::Programs;
use super::recording::Recording;
use super::resources::Resources;
use super::shadows::Shadows;
use super::targets::Targets;
use super::transfer::Transfer;
use super::{RenderStats, activity};
use crate::command::{Command, CompileCommand};
use crate::probe::PeekRequest;
use crate::published::{Board, Published};
use crate::{Limits, ReadbackError};

pub(super) struct Executor {
    pub(super) device: wgpu::Device,
    device_limits: wgpu::Limits,
    pub(super) programs: Programs,
    pub(super) resources: Resources,
    pub(super) histories: Histories,
    pub(super) marks: FailureMarks,
    shadows: Shadows,
    targets: Targets,
    filters_float32: bool,
    pub(super) recording: Recording,
    pub(super) ledger: Ledger,
    pub(super) checker: Checker,
    pub(super) has_met_the_host: bool,
    executed_calls: u64,
    executed_bytes: u64,
    bind_groups_created: u64,
    tuned_dispatches: u64,
}

impl Executor {
    pub(super) fn new(device: &wgpu::Device, queue: &wgpu::Queue, limits: &Limits) -> Self {
        Self {
            device: device.clone(),
            device_limits: device.limits(),
            programs: Programs::default(),
            resources: Resources::default(),
            targets: Targets::default(),
            histories: Histories::default(),
            marks: FailureMarks::new(limits.logged_failures_are_seen),
            shadows: Shadows::default(),
            filters_float32: device
                .features()
                .contains(wgpu::Features::FLOAT32_FILTERABLE),
            recording: Recording::new(device, queue, limits),
            ledger: Ledger::new(limits),
            checker: Checker::new(device, limits),
            has_met_the_host: false,
            executed_calls: 0,
            executed_bytes: 0,
            bind_groups_created: 0,
            tuned_dispatches: 0,
        }
    }

    /// Fails the reads that the GPU has.
    pub(super) fn abandon_transfers(&mut self, error: &ReadbackError) {
        self.recording.uploads.abandon(error);
        self.recording.downloads.abandon(error);
        self.checker.downloads.abandon(error);
    }

    /// From here on commands are carried out as ever, and find nothing to run on.
    pub(super) fn lose_device(&mut self, reason: &Arc<str>) {
        self.abandon_transfers(&ReadbackError::DeviceLost(reason.clone()));
        self.resources.lose_all(reason, &mut self.ledger);
        self.programs.lose_all(reason, &mut self.ledger);
        self.targets.reset_all();
    }

    /// Moves to a new device, once every resource of the old has been destroyed.
    pub(super) fn attach(&mut self, device: &wgpu::Device, queue: &wgpu::Queue, limits: &Limits) {
        let fresh = Self::new(device, queue, limits);
        (self.device, self.device_limits) = (fresh.device, fresh.device_limits);
        (self.recording, self.checker) = (fresh.recording, fresh.checker);
        self.filters_float32 = fresh.filters_float32;
        self.resources.device_loss = None;
    }

    pub(super) fn begin_frame(&mut self) {
        self.ledger.frame += 1;
        self.recording.begin_frame(self.ledger.frame);
        self.checker.downloads.pool.begin_frame(self.ledger.frame);
        self.resources.begin_frame(self.ledger.frame);
    }

    /// Starts a compile, and says whether it has already ended.
    pub(super) fn begin_compile(
        &mut self,
        request: CompileCommand,
        compiler: &mut Compiler,
    ) -> bool {
        self.executed_calls += 1;
        self.programs.begin(request, compiler, &mut self.ledger)
    }

    /// Says whether the result ended a wait.
    pub(super) fn end_compile(&mut self, result: CompileResult, compiler: &mut Compiler) -> bool {
        let (program, replaces) = (
            result.program,
            result.outcome.is_ok() && result.key.is_default(),
        );
        let ended = self.programs.end(result, compiler, &mut self.ledger);
        if ended && replaces {
            self.targets
                .reset(self.programs.get_mut(program).targets.values());
        }
        ended
    }

    /// Says whether a dispatch has the pipeline that its resources call for, and asks for it if not.
    #[inline]
    pub(super) fn is_ready_for(&mut self, command: &Command, compiler: &mut Compiler) -> bool {
        match command {
            Command::Dispatch(dispatch)
                if !self.filters_float32
                    || self.resources.has_seen_unfilterable
                    || !dispatch.views().is_empty() =>
            {
                self.programs
                    .has_pipeline_for(dispatch, &self.resources, compiler)
            }
            _ => true,
        }
    }

    /// Counts a dispatch that was dropped without an outcome.
    pub(super) fn skip(&mut self) {
        self.executed_calls += 1;
    }

    /// `held_under` is the schema at the call, for a dispatch that had to wait.
    #[inline]
    pub(super) fn execute(&mut self, command: Command, held_under: Option<&Schema>) {
        self.executed_calls += 1;
        match command {
            Command::Dispatch(dispatch) => self.dispatch(dispatch, held_under),
            other => self.execute_other(other),
        }
    }

    fn execute_other(&mut self, command: Command) {
        self.executed_bytes += command.payload_bytes();
        let Self {
            resources, ledger, ..
        } = self;
        match command {
            Command::CreateProgram {
                program,
                identity,
                params_key,
                target,
            } => self.programs.create(program, identity, params_key, target),
            Command::Census(census) => {
                // Its parts were one call.
                self.executed_calls -= u64::from(census.is_part);
                self.take_census(*census);
            }
            Command::SetLeftoverParams(program, values) => {
                self.programs.get_mut(program).leftover_params = values
            }
            Command::SetNumbers(id, numbers) => resources.set_numbers(id, numbers),
            Command::Swap(pair) => self.histories.swap(pair),
            Command::Encode(host) => {
                self.has_met_the_host = true;
                activity::note_host_work(&host.resources, resources, ledger.frame);
                (self.marks).pass(|| Flow::host_work(&host.resources, resources).into());
                let entries = || {
                    host.resources
                        .iter()
                        .map(|&id| resources.get(self.histories.resolve(id)))
                };
                if let Ok(objects) = entries().map(|entry| entry.object().cloned()).collect() {
                    let marks = Vec::from_iter(entries().map(|entry| entry.marks()));
                    self.recording
                        .transfer(&marks, Transfer::Host(host.work, objects));
                }
            }
            Command::Retire(program, name) => {
                self.targets
                    .retire_named(program, name, &mut self.programs, resources, ledger)
            }
            Command::Release(program) => {
                self.programs.release(program, ledger);
                self.targets
                    .reset(self.programs.get_mut(program).targets.values());
            }
            Command::Forget(program) => {
                let entry = self.programs.get_mut(program);
                for target in Vec::from_iter(entry.targets.values().copied()) {
                    self.targets
                        .retire(target, &mut self.programs, resources, ledger);
                }
                self.programs.forget(program, ledger);
            }
            Command::Create(id, spec, imported) => {
                self.has_met_the_host |= imported.is_some();
                if resources.create(&self.device, id, spec, imported.map(|it| *it), ledger) {
                    // A buffer that is there can always be cleared.
                    let _ = self.transfer(Command::Clear(id));
                }
            }
            Command::Destroy { id, .. } => {
                let mut users = Vec::from_iter(resources.destroy(id, ledger));
                users.sort_unstable();
                for target in users {
                    self.targets
                        .retire(target, &mut self.programs, resources, ledger);
                }
                self.shadows.forget(id, resources, ledger);
                self.histories.forget(id);
                self.marks.forget(id);
            }
            transfer => {
                activity::note_transfer(&transfer, resources, ledger.frame);
                if let Err((lost, reason)) = self.transfer(transfer) {
                    self.targets
                        .reset(self.resources.lose(lost, reason, &mut self.ledger));
                }
            }
        }
    }

    pub(super) fn publish(&mut self, board: &Board, waiting_jobs: &FxHashSet<u32>) {
        self.targets.report(&mut self.ledger);
        let mut published = board.latest.lock();
        self.ledger.publish(&mut published, &mut self.marks);
        published.waiting_jobs.clone_from(waiting_jobs);
        published
            .device_loss
            .clone_from(&self.resources.device_loss);
        let (logs, log_staging) = self.checker.bytes();
        published.memory = compute_observe::GpuMemory::new(
            published.inventory.totals().bytes,
            self.recording.pool_bytes()
                + self.resources.pool_bytes
                + self.resources.spares.bytes
                + logs,
            self.recording.staging_bytes() + log_staging,
        );
        let Published {
            journal,
            frame,
            memory,
            ..
        } = &mut *published;
        journal.end_frame(*frame, *memory);
        self.targets
            .sweep(&mut self.programs, &mut self.resources, &published);
        board
            .executed_bytes
            .store(self.executed_bytes, Ordering::Release);
        board
            .executed_calls
            .store(self.executed_calls, Ordering::Release);
    }

    pub(super) fn peek(&self, request: PeekRequest) -> Option<wgpu::CommandBuffer> {
        let (device, frame) = (&self.device, self.ledger.frame);
        super::peeks::record(device, &self.resources, &self.histories, frame, request)
    }

    pub(super) fn stats(&self) -> RenderStats {
        RenderStats {
            buffers_created: self.resources.created
                + self.recording.buffers_created()
                + self.checker.downloads.pool.created(),
            bind_groups_created: self.bind_groups_created,
            tuned_dispatches: self.tuned_dispatches,
            passes: self.recording.passes,
            cached_targets: self.targets.len(),
            variants: self.programs.iter().flat_map(|it| &it.target).count(),
            ..RenderStats::default()
        }
    }
}
