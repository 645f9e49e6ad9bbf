//! Carries out commands whose turn has come. Nothing reaches wgpu unchecked, because one
//! validation error would cost every dispatch of the frame its result.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use compute_schema::Schema;
use rustc_hash::FxHashSet;

use super::checked::Checker;
use super::compiler::{CompileResult, Compiler};
use super::dispatch::Dispatcher;
use super::histories::Histories;
use super::ledger::Ledger;
use super::programs::Programs;
use super::recording::Recording;
use super::resources::{Resources, Unallocated};
use super::runs::Spoiled;
use super::shadows::Shadows;
use super::targets::Targets;
use super::transfer::Transfer;
use super::{RenderStats, activity};
use crate::command::{Command, CompileCommand, DispatchCommand, Grid, Place, ResourceId};
use crate::probe::PeekRequest;
use crate::published::{Board, Published};
use crate::spec::Form;
use crate::status::Tally;
use crate::{Limits, NoticeKind, ReadbackError};

pub(super) struct Executor {
    pub(super) device: wgpu::Device,
    device_limits: wgpu::Limits,
    pub(super) programs: Programs,
    pub(super) resources: Resources,
    pub(super) histories: Histories,
    spoiled: Spoiled,
    shadows: Shadows,
    targets: Targets,
    filters_float32: bool,
    pub(super) recording: Recording,
    pub(super) ledger: Ledger,
    /// Present in checked mode.
    pub(super) checker: Option<Box<Checker>>,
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
            spoiled: Spoiled::default(),
            shadows: Shadows::default(),
            filters_float32: device
                .features()
                .contains(wgpu::Features::FLOAT32_FILTERABLE),
            recording: Recording::new(device, queue, limits),
            ledger: Ledger::new(limits),
            checker: (limits.checked).then(|| Box::new(Checker::new(device, limits))),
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
        if let Some(checker) = &mut self.checker {
            checker.downloads.abandon(error);
        }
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
        if let Some(checker) = &self.checker {
            checker.downloads.pool.begin_frame(self.ledger.frame);
        }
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
            result.outcome.is_ok() && result.unfiltered.is_empty(),
        );
        let ended = self.programs.end(result, compiler, &mut self.ledger);
        if ended && replaces {
            self.targets
                .reset(self.programs.get_mut(program).targets.values());
        }
        ended
    }

    /// Says whether a dispatch has the pipeline that its textures call for, and asks for it if not.
    #[inline]
    pub(super) fn is_ready_for(&mut self, command: &Command, compiler: &mut Compiler) -> bool {
        match command {
            Command::Dispatch(dispatch)
                if !self.filters_float32 || self.resources.has_seen_unfilterable =>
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
            Command::Swap {
                pair,
                only_if_written,
            } => self.histories.swap(pair, only_if_written),
            Command::Encode(host) => {
                activity::note_host_work(&host.resources, resources, ledger.frame);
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
                self.spoiled.set(id, None);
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

    /// Fails with the resource that did not get what was meant for it.
    fn transfer(&mut self, command: Command) -> Result<(), (ResourceId, Arc<str>)> {
        match &command {
            Command::Clear(buffer) => self.spoiled.set(*buffer, None),
            Command::Write { to, bytes } => {
                self.spoiled
                    .overwrite(to.buffer, bytes.size(), &self.resources)
            }
            Command::Copy { from, to, size, .. } => match self.spoiled.reason(from.buffer).cloned()
            {
                Some(reason) => self.spoiled.set(to.buffer, Some(reason)),
                None => self.spoiled.overwrite(to.buffer, *size, &self.resources),
            },
            Command::Read { reply, .. } | Command::ReadTexture { reply, .. }
                if let Some(reason) = &self.resources.device_loss =>
            {
                reply.fail(ReadbackError::DeviceLost(reason.clone()));
                return Ok(());
            }
            Command::Read { from, reply, .. }
                if let Some(failure) = self.spoiled.reason(from.buffer) =>
            {
                reply.fail(ReadbackError::Spoiled(failure.to_string().into()));
                return Ok(());
            }
            _ => {}
        }
        let Self {
            resources,
            recording,
            ..
        } = self;
        let missing = |lost| {
            move |(key, reason): Unallocated| {
                (lost, format!("'{key}' has no memory: {reason}").into())
            }
        };
        let unreadable = |(key, reason)| ReadbackError::Unallocated { key, reason };
        let whole = |buffer| resources.end(Place { buffer, offset: 0 });
        match command {
            Command::Write { to, bytes } => {
                recording
                    .write(resources.end(to).map_err(missing(to.buffer))?, bytes)
                    .map_err(|reason| (to.buffer, reason))?;
            }
            Command::WriteTexture { to, bytes } => {
                recording
                    .write_texture(resources.texture_end(to).map_err(missing(to))?, &bytes)
                    .map_err(|reason| (to, reason))?;
            }
            Command::Clear(id) if matches!(resources.get(id).spec.form, Form::Texture(_)) => {
                recording
                    .clear_texture(resources.texture_end(id).map_err(missing(id))?)
                    .map_err(|reason| (id, reason))?;
            }
            Command::Clear(id) => recording.clear(
                whole(id).map_err(missing(id))?,
                resources.get(id).spec.bytes,
            ),
            Command::Copy { from, to, size, .. } => {
                let [from, to] =
                    [from, to].map(|end| resources.end(end).map_err(missing(to.buffer)));
                recording.copy(from?, to?, size);
            }
            Command::CopyToTexture {
                from,
                row_stride,
                to,
            } => {
                let from = whole(from).map_err(missing(to))?;
                recording.copy_to_texture(
                    from,
                    row_stride,
                    resources.texture_end(to).map_err(missing(to))?,
                );
            }
            Command::Read { from, size, reply } => match resources.end(from) {
                Ok(from) => recording.read(from, size, &reply),
                Err(unallocated) => reply.fail(unreadable(unallocated)),
            },
            Command::ReadTexture { from, reply, .. } => {
                match resources.texture_end(self.histories.latest(from)) {
                    Ok(from) => recording.read_texture(from, &reply),
                    Err(unallocated) => reply.fail(unreadable(unallocated)),
                }
            }
            _ => unreachable!("the other commands have their own paths"),
        }
        Ok(())
    }

    #[inline]
    fn dispatch(&mut self, mut command: DispatchCommand, held_under: Option<&Schema>) {
        let program = self.programs.get_mut(command.program);
        let placing = command.placing().cloned();
        if command.irregular.is_some()
            && let Err((name, failure)) =
                super::dispatch::settle(&mut command, program, &self.resources)
        {
            self.ledger
                .notices
                .post(NoticeKind::Dispatch, &program.identity, &failure);
            let mut tally = Tally::default();
            tally.failed(failure);
            return self
                .ledger
                .report(program.identity.clone(), name, tally, true);
        }

        let sides = command.resources.iter().any(|id| id.is_history()).then(|| {
            let textures = command
                .resources
                .iter()
                .map(|&side| self.histories.resolve(side))
                .collect();
            std::mem::replace(&mut command.resources, textures)
        });
        let frame = self.ledger.frame;
        let target = self.targets.touch(
            command.program,
            program,
            (
                &command.resources,
                placing.as_ref().and_then(|it| it.target.as_ref()),
            ),
            &mut self.resources,
            frame,
        );
        let outputs = if let Grid::Run {
            outputs, continued, ..
        } = command.grid
        {
            Some((outputs, continued))
        } else {
            None
        };
        let inputs = outputs.map_or(Ok(()), |(outputs, continued)| {
            self.spoiled
                .check_inputs(&command.resources, outputs & !continued, &self.resources)
        });
        let mut dispatcher = Dispatcher {
            device: &self.device,
            limits: &self.device_limits,
            resources: &mut self.resources,
            shadows: &mut self.shadows,
            ledger: &mut self.ledger,
            recording: &mut self.recording,
            bind_groups_created: &mut self.bind_groups_created,
            tuned_dispatches: &mut self.tuned_dispatches,
        };
        let outcome = inputs.and_then(|()| {
            dispatcher.launch(&mut command, sides.as_deref(), held_under, program, target)
        });
        if let Some((outputs, _)) = outputs {
            self.spoiled
                .note_outcome(&command.resources, outputs, outcome.as_ref().err());
        }
        match outcome {
            Ok(()) => {
                target.tally.ran(program.error.is_some());
                if let Some(checker) = &mut self.checker {
                    checker.watch(
                        program,
                        target,
                        &command.grid,
                        &self.resources,
                        &mut self.recording,
                    );
                }
                if target.last_noted != (frame, command.after) {
                    target.last_noted = (frame, command.after);
                    activity::note_dispatch(&command, program, &mut self.resources, frame);
                }
                if let (Some(sides), Some(resident)) = (&sides, &program.resident) {
                    self.histories.note_writes(sides, &resident.built.slots);
                }
                if let (Some(placing), Some(resident)) = (&placing, &program.resident) {
                    super::placing::note_writes(placing, &resident.built.slots);
                }
            }
            Err(failure) => {
                if !target.tally.repeats(&failure) {
                    self.ledger
                        .notices
                        .post(NoticeKind::Dispatch, &program.identity, &failure);
                }
                target.tally.failed(failure);
            }
        }
    }

    pub(super) fn publish(&mut self, board: &Board, waiting_jobs: &FxHashSet<u32>) {
        self.targets.report(&mut self.ledger);
        let mut published = board.latest.lock();
        self.ledger.publish(&mut published);
        published.waiting_jobs.clone_from(waiting_jobs);
        published
            .device_loss
            .clone_from(&self.resources.device_loss);
        let (logs, log_staging) = self.checker.as_ref().map_or((0, 0), |it| it.bytes());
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
            buffers_created: self.resources.created + self.recording.buffers_created(),
            bind_groups_created: self.bind_groups_created,
            tuned_dispatches: self.tuned_dispatches,
            passes: self.recording.passes,
            cached_targets: self.targets.len(),
            variants: self.programs.iter().flat_map(|it| &it.target).count(),
            ..RenderStats::default()
        }
    }
}
