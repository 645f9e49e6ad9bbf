//! The device that calls are for, and what a change of device means for the call side.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Weak};

use super::{Client, Shared};
use crate::spec::{Form, Listing};
use crate::staging::Pool;

pub(super) struct Attached {
    device: wgpu::Device,
    pub(super) limits: wgpu::Limits,
}

impl Attached {
    pub(super) fn new(device: &wgpu::Device) -> Self {
        Self {
            device: device.clone(),
            limits: device.limits(),
        }
    }
}

impl Client {
    /// The device that it runs on at present.
    pub fn device(&self) -> wgpu::Device {
        self.shared.attached.read().device.clone()
    }

    /// The limits of that device.
    pub fn device_limits(&self) -> wgpu::Limits {
        self.shared.attached.read().limits.clone()
    }

    /// How many devices have been [attached](crate::Renderer::attach) after the first. Whoever keeps
    /// wgpu objects of their own makes them again when it moves.
    pub fn device_generation(&self) -> u64 {
        self.shared.board.device_generation.load(Ordering::Acquire)
    }

    /// How many frames' work the device has refused as a whole. What was built in one is not there.
    #[doc(hidden)]
    pub fn refused_frames(&self) -> u64 {
        self.shared.board.refused_frames.load(Ordering::Acquire)
    }

    /// Why there is no device, from the frame that finds it lost until another is attached.
    pub fn device_loss(&self) -> Option<Arc<str>> {
        self.shared.board.latest.lock().device_loss.clone()
    }

    /// A function to call from the device's lost callback, so that failures can quote the cause. The
    /// loss itself is noticed without it.
    pub fn loss_listener(&self) -> impl Fn(wgpu::DeviceLostReason, String) + Send + Sync + use<> {
        let board = Arc::downgrade(&self.shared.board);
        move |_, cause| {
            if let Some(board) = board.upgrade().filter(|_| !cause.is_empty()) {
                *board.loss_cause.lock() = Some(cause);
            }
        }
    }

    pub(crate) fn downgrade(&self) -> Weak<Shared> {
        Arc::downgrade(&self.shared)
    }
}

impl Shared {
    /// Gives up every resource that has contents, and has the others made again on `device`.
    ///
    /// `switch` must carry out all that has been flushed on the old device, and then change over and
    /// give the new pool. No call is taken meanwhile, so none can fall between the two devices, and
    /// it must neither run nor drop a host's closure. The generation moves last of all.
    pub(crate) fn attach(&self, device: &wgpu::Device, switch: impl FnOnce() -> Weak<Pool>) {
        let mut recorder = self.recorder.lock();
        let mut handles = Vec::from_iter(recorder.names.live().cloned());
        handles.sort_unstable_by_key(|handle| handle.id.number());
        let (kept, lost): (Vec<_>, Vec<_>) = handles.into_iter().partition(|handle| {
            matches!(handle.spec.form, Form::Sampler(_))
                || matches!(handle.spec.listing, Listing::ConstantRow(_))
        });
        lost.iter().for_each(|handle| handle.lose(&mut recorder));
        recorder.names.lost = lost.iter().map(|it| it.spec.key.clone()).collect();
        kept.iter()
            .for_each(|handle| recorder.destroy(handle.id, 0));
        // The render side is here, so nothing is left unsent.
        drop(recorder.flush());

        *self.attached.write() = Attached::new(device);
        recorder.uploads = switch();
        for handle in kept {
            recorder.create_as(handle.id, handle.spec.clone(), None);
        }
        (self.board.device_generation).fetch_add(1, Ordering::Release);
    }
}
