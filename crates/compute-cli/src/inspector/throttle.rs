//! Keeps what a route costs the run the same for any number of clients.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

/// The longest rest between two answers.
pub(super) const LONGEST_REST: Duration = Duration::from_millis(250);

/// Makes one answer at a time, and then rests for as long as that took. Clients that ask the same
/// question meanwhile share the next answer, so none gets one that is older than its request.
pub(super) struct Throttle<T> {
    shortest_rest: Duration,
    last: Mutex<Option<Made<T>>>,
}

struct Made<T> {
    question: String,
    answer: T,
    begun: Instant,
    rested: Instant,
}

impl<T: Clone> Throttle<T> {
    pub(super) fn new(shortest_rest: Duration) -> Self {
        Self {
            shortest_rest,
            last: Mutex::new(None),
        }
    }

    /// The answer to a question that arrived at `asked`. `None` if it would take a new answer, and
    /// `gives_up` by the time that its turn comes.
    pub(super) fn answer(
        &self,
        question: &str,
        asked: Instant,
        gives_up: impl FnOnce() -> bool,
        make: impl FnOnce() -> T,
    ) -> Option<T> {
        let mut last = self.last.lock().unwrap_or_else(PoisonError::into_inner);
        match &*last {
            Some(last) if last.question == question && last.begun > asked => {
                return Some(last.answer.clone());
            }
            _ if gives_up() => return None,
            Some(last) => std::thread::sleep(last.rested.saturating_duration_since(Instant::now())),
            None => {}
        }
        let begun = Instant::now();
        let answer = make();
        let rest = begun.elapsed().clamp(self.shortest_rest, LONGEST_REST);
        *last = Some(Made {
            question: question.into(),
            answer: answer.clone(),
            begun,
            rested: Instant::now() + rest,
        });
        Some(answer)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU32, Ordering};

    use super::*;

    #[test]
    fn waiting_clients_share_an_answer_that_is_newer_than_their_requests() {
        let (throttle, made) = (Throttle::new(Duration::ZERO), AtomicU32::new(0));
        let make = || made.fetch_add(1, Ordering::Relaxed) + 1;
        let ask = |question, asked| throttle.answer(question, asked, || false, make);
        let earlier = Instant::now() - Duration::from_millis(1);
        std::thread::scope(|scope| {
            for _ in 0..150 {
                scope.spawn(|| assert_eq!(ask("a", earlier), Some(1)));
            }
        });
        assert_eq!(ask("a", Instant::now()), Some(2));
        assert_eq!(ask("b", earlier), Some(3));

        assert_eq!(throttle.answer("b", earlier, || true, make), Some(3));
        assert_eq!(throttle.answer("a", earlier, || true, make), None);
    }
}
