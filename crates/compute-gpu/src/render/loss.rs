//! Losing the device, and going on with another.

use std::sync::Arc;

use super::Renderer;
use super::compiler::Compiler;
use crate::NoticeKind;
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
        let mut switch = || {
            // Nothing runs, so there is nothing to submit.
            drop(self.encode());
            self.executor.attach(device, queue, &self.limits);
            (self.device, self.pulse) = (device.clone(), Pulse::of(device));
            self.upload_pool()
        };
        match calls {
            Some(calls) => calls.attach(device, switch),
            None => drop(switch()),
        }
        *self.board.loss_cause.lock() = None;
        let old_compiler =
            std::mem::replace(&mut self.compiler, Compiler::new(device, &self.limits));
        let executor = &mut self.executor;
        (executor.programs).rebuild_all(&mut self.compiler, &mut executor.ledger);
        self.publish();
        drop(old_compiler);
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
