//! Passes frames from the script thread to the render thread, one at a time.
//!
//! The scripts prepare a frame while the one before it is drawn, and get no further ahead. They end
//! it only once that one is recorded, so each `record()` takes exactly one frame's calls.

use std::sync::mpsc::{Receiver, Sender, channel};

/// The script thread's end.
pub(crate) struct Producer<Frame, Input> {
    frames: Sender<Frame>,
    turns: Receiver<Input>,
}

/// The render thread's end. Dropping it releases a waiting producer.
pub(crate) struct Consumer<Frame, Input> {
    frames: Receiver<Frame>,
    turns: Sender<Input>,
}

pub(crate) fn pair<Frame, Input>(first: Input) -> (Producer<Frame, Input>, Consumer<Frame, Input>) {
    let (send_frame, frames) = channel();
    let (send_turn, turns) = channel();
    let producer = Producer {
        frames: send_frame,
        turns,
    };
    let consumer = Consumer {
        frames,
        turns: send_turn,
    };
    consumer.release(first);
    (producer, consumer)
}

impl<Frame, Input> Producer<Frame, Input> {
    /// Waits until the last frame is released, and hands over the one that `end_frame` gives.
    /// Returns the input for the next, or `None` if the consumer is gone.
    pub(crate) fn hand_over(&self, end_frame: impl FnOnce() -> Frame) -> Option<Input> {
        let input = self.turns.recv().ok()?;
        self.frames.send(end_frame()).ok()?;
        Some(input)
    }
}

impl<Frame, Input> Consumer<Frame, Input> {
    /// The next frame, if it is ready. It never waits, so a slow script cannot freeze the window.
    pub(crate) fn take(&self) -> Option<Frame> {
        self.frames.try_recv().ok()
    }

    /// Says that the frame taken last is recorded.
    pub(crate) fn release(&self, input: Input) {
        // The producer may have ended.
        let _ = self.turns.send(input);
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU32, Ordering};
    use std::thread;

    #[test]
    fn no_frame_ends_until_the_one_before_is_released() {
        let (producer, consumer) = super::pair(0);
        let ended = &AtomicU32::new(0);
        let inputs = thread::scope(|scope| {
            let end_frame = || ended.fetch_add(1, Ordering::SeqCst);
            let scripts = scope.spawn(move || {
                Vec::from_iter(std::iter::from_fn(|| producer.hand_over(end_frame)))
            });
            for frame in 0..200 {
                let taken = loop {
                    match consumer.take() {
                        Some(taken) => break taken,
                        None => thread::yield_now(),
                    }
                };
                assert_eq!((taken, ended.load(Ordering::SeqCst)), (frame, frame + 1));
                if frame < 199 {
                    consumer.release(frame + 1);
                }
            }
            drop(consumer);
            scripts.join().unwrap()
        });
        assert_eq!(inputs, Vec::from_iter(0..200));
    }
}
