//! What the window's thread and the script's tell each other.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use compute::luau::WindowState;
use compute_panel::Status;

pub(super) struct Shared(Mutex<State>);

pub(super) struct State {
    /// What the script's latest frame left, and whether the window has paused it.
    pub(super) status: Status,
    /// When that frame ended.
    pub(super) reported_at: Instant,
    /// The frames to run although the script is paused.
    pub(super) steps: u32,
    pub(super) slice: u32,
    /// Whether the script must submit nothing, since a surface changes only on an idle device.
    pub(super) is_resizing: bool,
    /// Whether the script has seen that, and waits.
    pub(super) has_made_way: bool,
    pub(super) is_closed: bool,
    /// The mouse and the keys as they are.
    latest: WindowState,
    /// The same, with all that they have done since the script's latest frame.
    unread: Option<WindowState>,
}

impl Shared {
    pub(super) fn new() -> Self {
        Self(Mutex::new(State {
            status: Status::default(),
            reported_at: Instant::now(),
            steps: 0,
            slice: 0,
            is_resizing: false,
            has_made_way: false,
            is_closed: false,
            latest: WindowState::default(),
            unread: None,
        }))
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    /// Notes a frame of the window's. A press that is over before the script's next frame still counts.
    pub(super) fn add_input(&mut self, mut window: WindowState) {
        self.latest = window.clone();
        self.latest.motion = [0.0; 2];
        if let Some(earlier) = self.unread.take() {
            window.motion = [0, 1].map(|axis| window.motion[axis] + earlier.motion[axis]);
            window.is_down |= earlier.is_down;
            window.keys.extend(earlier.keys);
            window.keys.sort();
            window.keys.dedup();
        }
        self.unread = Some(window);
    }

    pub(super) fn take_input(&mut self) -> WindowState {
        self.unread.take().unwrap_or_else(|| self.latest.clone())
    }
}
