//! Losing the device, and going on with another.

use std::sync::Arc;

use super::renderer::Renderer;
use crate::command::Command;
use crate::model::GpuError;
use crate::observe::NoticeKind;
use crate::programs::{Compiler, Event};
use crate::staging::ReadbackError;

impl Renderer {
    /// Moves to a new device, whether or not the old one was lost.
    ///
    /// Every program is compiled again, and keeps its params and its status. Samplers stay. Every
    /// other resource is gone, since its contents are: its handle is no longer alive, and work that
    /// names it fails and says so. Work that was still queued fails too.
    ///
    /// The call waits for any compile that is under way on the old device.
    pub fn attach(&mut self, device: &wgpu::Device, queue: &wgpu::Queue) {
        self.collect();
        self.lose_device("the device was replaced");
        let calls = self.calls.upgrade();
        // Both go once calls are taken again: a host's work may call as it is dropped, and a compiler waits.
        let (mut unrun, mut old_compiler) = (Vec::new(), None);
        let mut switch = || {
            unrun = self.fail_queued_work();
            old_compiler = Some(self.start_on(device, queue));
            self.publish();
            Arc::downgrade(&self.engine.encoder.uploads.pool)
        };
        match calls {
            Some(calls) => calls.attach(device, switch),
            None => drop(switch()),
        }
    }

    /// Carries out all that is flushed, with no device to run it. Gives the host's own work.
    fn fail_queued_work(&mut self) -> Vec<Command> {
        let mut unrun = Vec::new();
        self.backlog.extend(self.link.receive.try_iter().flatten());
        while let Some(command) = self.backlog.pop_front() {
            if matches!(command, Command::Encode(_)) {
                self.count_as_executed(&command);
                unrun.push(command);
            } else {
                self.admit(command);
            }
        }
        unrun
    }

    /// Compiles every program for the new device, and gives the old device's compiler.
    fn start_on(&mut self, device: &wgpu::Device, queue: &wgpu::Queue) -> Compiler {
        self.engine.attach(device, queue, &self.limits);
        *self.engine.feedback.loss_cause.lock() = None;
        let compiler = Compiler::new(device, &self.limits);
        let old = std::mem::replace(&mut self.programs.compiler, compiler);
        for program in self.programs.ids() {
            self.advance(program, Event::DeviceAttached);
        }
        old
    }

    /// Gives up the device. Later commands are carried out as ever, and find nothing to run on.
    #[cold]
    pub(super) fn lose_device(&mut self, what_happened: &str) {
        let engine = &mut self.engine;
        if engine.gpu.loss.is_some() {
            return;
        }
        let loss = GpuError::Lost(match engine.feedback.loss_cause.lock().take() {
            Some(cause) => format!("{what_happened}: {cause}").into(),
            None => what_happened.into(),
        });
        engine.gpu.loss = Some(loss.clone());
        // Before any readback fails, so that whoever sees one can find out more.
        engine.feedback.latest.lock().device_loss = Some(loss.clone());
        let (notices, subject) = (&mut engine.outcomes.notices, Arc::from("the device"));
        notices.forget(&subject);
        notices.post(NoticeKind::DeviceLost, &subject, &loss);
        engine.abandon_transfers(&ReadbackError::DeviceLost(loss.clone()));
        engine.resources.lose_all(&loss, &mut engine.outcomes);
        engine.kept_bind_groups = Default::default();
        for program in self.programs.ids() {
            self.advance(program, Event::DeviceLost(loss.clone()));
        }
        self.retry_woken();
    }
}
