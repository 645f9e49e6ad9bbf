//! Losing the device, and going on with another.

use std::sync::Arc;

use super::Renderer;
use super::compiler::Compiler;
use crate::NoticeKind;
use crate::command::{Command, HostWork};
use crate::device_core::Pulse;

impl Renderer {
    /// Moves to a new device, whether or not the old one was lost.
    ///
    /// Every program is compiled again, and keeps its params and its status. Samplers stay. Every
    /// other resource is gone, since its contents are: its handle is no longer alive, and work that
    /// names it fails and says so. Work that was still queued fails too.
    ///
    /// It waits for any compile that is under way on the old device.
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
            self.upload_pool()
        };
        match calls {
            Some(calls) => calls.attach(device, switch),
            None => drop(switch()),
        }
    }

    /// Carries out all that is flushed, with no device to run it. Gives the host's own work.
    fn fail_queued_work(&mut self) -> Vec<HostWork> {
        let mut unrun = Vec::new();
        while let Ok(batch) = self.link.receive.try_recv() {
            for command in batch {
                if let Command::Encode(work) = command {
                    self.executor.skip();
                    unrun.push(*work);
                } else {
                    self.admit(command);
                }
            }
        }
        unrun
    }

    /// Gives the old device's compiler.
    fn start_on(&mut self, device: &wgpu::Device, queue: &wgpu::Queue) -> Compiler {
        let (earlier, executor) = (&mut self.on_earlier_devices, &mut self.executor);
        earlier.buffers_created +=
            executor.recording.buffers_created() + executor.checker.downloads.pool.created();
        earlier.passes += executor.recording.passes;
        earlier.compiles += self.compiler.started();

        executor.attach(device, queue, &self.limits);
        (self.device, self.pulse) = (device.clone(), Pulse::of(device));
        *self.board.loss_cause.lock() = None;
        let old = std::mem::replace(&mut self.compiler, Compiler::new(device, &self.limits));
        (executor.programs).rebuild_all(&mut self.compiler, &mut executor.ledger);
        old
    }

    fn has_lost_its_device(&self) -> bool {
        self.executor.resources.device_loss.is_some()
    }

    #[cold]
    pub(super) fn lose_device(&mut self, what_happened: &str) {
        if self.has_lost_its_device() {
            return;
        }
        let reason: Arc<str> = match self.board.loss_cause.lock().take() {
            Some(cause) => format!("{what_happened}: {cause}").into(),
            None => what_happened.into(),
        };
        // Before any readback fails, so that whoever sees one can find out more.
        self.board.latest.lock().device_loss = Some(reason.clone());
        let (notices, subject) = (&mut self.executor.ledger.notices, Arc::from("the device"));
        notices.forget(&subject);
        notices.post(NoticeKind::DeviceLost, &subject, &reason);
        self.executor.lose_device(&reason);
        self.held.wake_all();
        self.retry_woken();
    }
}
