//! The frames of which a browser has yet to say whether it took them.

use std::collections::VecDeque;
use std::task::{Context, Poll, Waker};

use super::error_scopes::{LateError, catch_errors_later};
use super::platform::IS_BROWSER;
use crate::model::GpuError;

/// The answers that are awaited, each with its frame, the oldest first. Natively there are none.
#[derive(Default)]
pub(crate) struct LateErrors(VecDeque<(u64, LateError)>);

impl LateErrors {
    /// Runs the encoding of a frame, and gives the answer to [`expect`](Self::expect).
    #[inline]
    pub(crate) fn around<T>(
        device: &wgpu::Device,
        encode: impl FnOnce() -> T,
    ) -> (T, Option<LateError>) {
        if !IS_BROWSER {
            return (encode(), None);
        }
        let (value, answer) = catch_errors_later(device, encode);
        (value, Some(answer))
    }

    pub(crate) fn expect(&mut self, frame: u64, answer: LateError) {
        self.0.push_back((frame, answer));
    }

    /// The oldest frame that may yet turn out to be refused.
    #[inline]
    pub(crate) fn oldest_frame(&self) -> Option<u64> {
        self.0.front().map(|(frame, _)| *frame)
    }

    /// Takes in the answers that have come, up to the first refusal, and gives that with its frame.
    #[inline]
    pub(crate) fn next_refusal(&mut self) -> Option<(u64, GpuError)> {
        let mut context = Context::from_waker(Waker::noop());
        while let Some((frame, answer)) = self.0.front_mut()
            && let Poll::Ready(error) = answer.as_mut().poll(&mut context)
        {
            let frame = *frame;
            self.0.pop_front();
            if let Some(error) = error {
                return Some((frame, error));
            }
        }
        None
    }
}
