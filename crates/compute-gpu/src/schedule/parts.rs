//! Submits the early parts of a long frame, so that the GPU works while the rest is recorded.
//!
//! Most of a dispatch's CPU time goes in wgpu's `finish`. So workers finish several parts at once,
//! and each submits its part once the part before has been submitted.

use crossbeam_channel::Receiver;

use crate::device::catch_errors;
use crate::model::GpuError;
use crate::programs::Workers;

/// Fewer dispatches than this do not pay for a submit.
const MIN_DISPATCHES: usize = 256;

/// A part is at least this fraction of what came before it, since each may take a chunk of staging.
const GROWTH_DIVISOR: usize = 16;

/// One thread records about as fast as this many finish.
const THREADS: usize = 4;

const STACK_BYTES: usize = 8 << 20;

pub(super) struct PartSubmitter {
    /// First, so that the threads have ended before the device is dropped.
    workers: Workers,
    device: wgpu::Device,
    queue: wgpu::Queue,
    /// Says whether the latest part, and each before it, was submitted.
    latest: Option<Receiver<Result<(), GpuError>>>,
    /// The dispatches in the parts since the last [`wait`](Self::wait).
    dispatches: usize,
}

impl PartSubmitter {
    pub(super) fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        Self {
            workers: Workers::new("compute-submit"),
            device: device.clone(),
            queue: queue.clone(),
            latest: None,
            dispatches: 0,
        }
    }

    /// Whether this many dispatches make a part, with `commands_left` still to be recorded.
    #[inline]
    pub(super) fn wants(&self, dispatches: usize, commands_left: usize) -> bool {
        dispatches.min(commands_left) >= MIN_DISPATCHES
            && dispatches >= self.dispatches / GROWTH_DIVISOR
    }

    /// Has a part of this many dispatches finished and submitted, unless an earlier part is refused.
    pub(super) fn send(&mut self, part: wgpu::CommandEncoder, dispatches: usize) {
        self.dispatches += dispatches;
        let (report, outcome) = crossbeam_channel::bounded(1);
        let earlier = self.latest.replace(outcome);
        let (device, queue) = (self.device.clone(), self.queue.clone());
        let task = move || {
            let finished = catch_errors(&device, || part.finish());
            let submit = |commands| catch_errors(&device, || queue.submit([commands]));
            let outcome = outcome_of(earlier).and(finished).and_then(submit);
            // Cannot fail: the next part, or the frame, waits for this.
            let _ = report.send(outcome.map(drop));
        };
        match self.workers.queue(STACK_BYTES, THREADS) {
            Ok(tasks) => drop(tasks.send(Box::new(task))),
            // The system has no thread to give.
            Err(_) => task(),
        }
    }

    /// Waits until every part has been submitted, or gives the reason why one was not.
    pub(super) fn wait(&mut self) -> Result<(), GpuError> {
        self.dispatches = 0;
        outcome_of(self.latest.take())
    }
}

fn outcome_of(part: Option<Receiver<Result<(), GpuError>>>) -> Result<(), GpuError> {
    let crashed = |_| Err(GpuError::refused("a submit crashed"));
    part.map_or(Ok(()), |part| part.recv().unwrap_or_else(crashed))
}

#[cfg(test)]
mod tests {
    use wgpu::BufferUsages;

    use super::*;
    use crate::device::{DeviceOptions, open_device};
    use crate::encode::{new_buffer, new_encoder};

    #[test]
    fn parts_run_in_order_and_none_follows_a_refused_one() {
        compute_testing::claim_device();
        let (device, queue) = open_device(DeviceOptions::default()).unwrap();
        let buffer = |usage| new_buffer(&device, "word", 4, usage | BufferUsages::COPY_DST);
        let words = Vec::from_iter((0..=40).map(|_| buffer(BufferUsages::COPY_SRC)));
        queue.write_buffer(&words[0], 0, &[7; 4]);
        let copy = |from: &wgpu::Buffer, to: &wgpu::Buffer, size| {
            let mut part = new_encoder(&device, "part");
            part.copy_buffer_to_buffer(from, 0, to, 0, size);
            part
        };
        let mut parts = PartSubmitter::new(&device, &queue);
        for pair in words.windows(2) {
            parts.send(copy(&pair[0], &pair[1], 4), 1);
        }
        let [before, after, next_frame] = [(); 3].map(|()| buffer(BufferUsages::MAP_READ));
        parts.send(copy(&words[40], &before, 4), 1);
        parts.send(copy(&words[0], &words[1], 8), 1);
        parts.send(copy(&words[40], &after, 4), 1);
        assert!(parts.wait().is_err());
        parts.send(copy(&words[40], &next_frame, 4), 1);
        assert_eq!(parts.wait(), Ok(()));

        let read = |buffer: wgpu::Buffer| {
            buffer.map_async(wgpu::MapMode::Read, .., Result::unwrap);
            device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
            buffer.get_mapped_range(..).unwrap()[0]
        };
        assert_eq!([before, after, next_frame].map(read), [7, 0, 7]);
    }
}
