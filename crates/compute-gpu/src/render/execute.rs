//! Carries out commands whose turn has come. Nothing reaches wgpu unchecked, because one
//! validation error would cost every dispatch of the frame its result.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use compute_schema::Schema;

use super::RenderStats;
use super::compiler::{CompileResult, Compiler};
use super::dispatch::Dispatcher;
use super::ledger::Ledger;
use super::programs::Programs;
use super::recording::Recording;
use super::resources::Resources;
use super::targets::Targets;
use crate::command::{Command, CompileCommand, DispatchCommand, Place};
use crate::published::Board;
use crate::status::Tally;
use crate::{Limits, NoticeKind, ReadbackError};

pub(super) struct Executor {
    device: wgpu::Device,
    device_limits: wgpu::Limits,
    pub(super) programs: Programs,
    resources: Resources,
    targets: Targets,
    pub(super) recording: Recording,
    pub(super) ledger: Ledger,
    executed_calls: u64,
    executed_bytes: u64,
    bind_groups_created: u64,
}

impl Executor {
    pub(super) fn new(device: &wgpu::Device, limits: &Limits) -> Self {
        Self {
            device: device.clone(),
            device_limits: device.limits(),
            programs: Programs::default(),
            resources: Resources::default(),
            targets: Targets::default(),
            recording: Recording::new(device, limits),
            ledger: Ledger::new(limits),
            executed_calls: 0,
            executed_bytes: 0,
            bind_groups_created: 0,
        }
    }

    pub(super) fn begin_frame(&mut self) {
        self.ledger.frame += 1;
        self.recording.begin_frame(self.ledger.frame);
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

    /// Says whether the result ended its program's wait.
    pub(super) fn end_compile(&mut self, result: CompileResult, compiler: &mut Compiler) -> bool {
        let (program, replaces) = (result.program, result.outcome.is_ok());
        let ended = self.programs.end(result, compiler, &mut self.ledger);
        if ended && replaces {
            self.targets
                .reset(self.programs.get_mut(program).targets.values());
        }
        ended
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
            resources,
            recording,
            ledger,
            ..
        } = self;
        // A buffer that the device would not make has posted its notice; transfers on it do nothing.
        match command {
            Command::CreateProgram {
                program,
                identity,
                owner,
            } => self.programs.create(program, identity, owner),
            Command::CreateBuffer(id, spec) => resources.create(&self.device, id, spec, ledger),
            Command::Destroy { id, .. } => {
                let mut users = Vec::from_iter(resources.destroy(id, ledger));
                users.sort_unstable();
                for target in users {
                    self.targets
                        .retire(target, &mut self.programs, resources, ledger);
                }
            }
            Command::Write { to, bytes } => {
                if let Ok(end) = resources.end(to)
                    && let Err(reason) = recording.write(end, &bytes)
                {
                    self.targets
                        .reset(resources.lose(to.buffer, reason, ledger));
                }
            }
            Command::Clear(buffer) => {
                if let Ok(whole) = resources.end(Place { buffer, offset: 0 }) {
                    recording.clear(whole);
                }
            }
            Command::Copy { from, to, size } => match (resources.end(from), resources.end(to)) {
                (Ok(from), Ok(to)) => recording.copy(from, to, size),
                (Err((key, reason)), Ok(_)) => {
                    let reason = format!("it was to be copied from '{key}': {reason}").into();
                    self.targets
                        .reset(resources.lose(to.buffer, reason, ledger));
                }
                (_, Err(_)) => {}
            },
            Command::Read { from, size, reply } => match resources.end(from) {
                Ok(from) => recording.read(from, size, &reply),
                Err((key, reason)) => reply.fail(ReadbackError::Unallocated { key, reason }),
            },
            Command::Compile(_) | Command::Dispatch(_) => {
                unreachable!("these have their own paths")
            }
        }
    }

    #[inline]
    fn dispatch(&mut self, mut command: DispatchCommand, held_under: Option<&Schema>) {
        let program = self.programs.get_mut(command.program);
        let absent_target = command
            .irregular
            .as_mut()
            .and_then(|irregular| irregular.target.take());
        if let Some(name) = absent_target {
            let failure = Arc::new(super::dispatch::explain_absence(&command, program));
            self.ledger
                .notices
                .post(NoticeKind::Dispatch, &program.identity, &failure);
            let mut tally = Tally::default();
            tally.failed(failure);
            return self
                .ledger
                .report(program.identity.clone(), name, tally, true);
        }

        let frame = self.ledger.frame;
        let target = self.targets.touch(
            command.program,
            program,
            &command.resources,
            &mut self.resources,
            frame,
        );
        let mut dispatcher = Dispatcher {
            device: &self.device,
            limits: &self.device_limits,
            resources: &self.resources,
            recording: &mut self.recording,
            bind_groups_created: &mut self.bind_groups_created,
        };
        match dispatcher.launch(&mut command, held_under, program, target) {
            Ok(()) => target.tally.ran(program.error.is_some()),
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

    pub(super) fn publish(&mut self, board: &Board) {
        self.targets.report(&mut self.ledger);
        let mut published = board.latest.lock();
        self.ledger.publish(&mut published);
        published.memory = compute_observe::GpuMemory::new(
            published.inventory.totals().bytes,
            self.recording.arena.gpu_bytes() + self.resources.scratch_bytes,
            self.recording.staging_bytes(),
        );
        self.targets
            .sweep(&mut self.programs, &mut self.resources, &published);
        board
            .executed_bytes
            .store(self.executed_bytes, Ordering::Release);
        board
            .executed_calls
            .store(self.executed_calls, Ordering::Release);
    }

    pub(super) fn stats(&self) -> RenderStats {
        RenderStats {
            buffers_created: self.resources.created + self.recording.buffers_created(),
            bind_groups_created: self.bind_groups_created,
            passes: self.recording.passes,
            cached_targets: self.targets.len(),
            ..RenderStats::default()
        }
    }
}
