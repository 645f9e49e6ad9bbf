//! The thread that runs the script's frames, so that the window answers whatever the script does.

use std::time::{Duration, Instant};

use compute::gpu::Controls;
use compute::luau::Runner;
use compute::luau::sandbox::{ScriptError, Wake};
use compute_panel::Picture;

use super::errors::ShaderErrors;
use super::shared::Shared;
use crate::live::{Live, Pace, Restart};
use crate::terminal;

/// The longest `view.delta`, so that a simulation survives a hitch.
const LONGEST_DELTA: Duration = Duration::from_millis(100);

pub(super) struct Player<'a> {
    live: Live<'a>,
    shared: &'a Shared,
    controls: Controls,
    errors: ShaderErrors,
    picture: Option<Picture>,
    /// The counts of reloads and of control changes that the script has started with.
    started_with: (u64, u64),
    /// The same counts at the latest frame.
    edits: (u64, u64),
    /// The mean length of a frame, in seconds.
    frame_time: f64,
}

impl<'a> Player<'a> {
    pub(super) fn new(live: Live<'a>, shared: &'a Shared) -> Self {
        let runtime = live.runner.host().runtime();
        Self {
            controls: Controls::new(runtime.client()),
            errors: ShaderErrors::new(runtime),
            live,
            shared,
            picture: None,
            started_with: (0, 0),
            edits: (0, 0),
            frame_time: Pace::FRAME.as_secs_f64(),
        }
    }

    /// Runs frames until an error that no save can mend, and calls `report` after each.
    pub(super) fn run(mut self, report: impl Fn()) -> ScriptError {
        let (mut pace, mut last) = (Pace::new(), Instant::now());
        loop {
            pace.wait();
            let mut state = self.shared.lock();
            state.has_made_way = state.is_resizing && !state.is_closed;
            if state.has_made_way {
                continue;
            }
            drop(state);
            let now = Instant::now();
            let elapsed = now - std::mem::replace(&mut last, now);
            self.frame_time += 0.1 * (elapsed.as_secs_f64() - self.frame_time);
            if let Err(error) = self.frame(elapsed.min(LONGEST_DELTA)) {
                return error;
            }
            self.publish();
            report();
        }
    }

    fn frame(&mut self, delta: Duration) -> Result<(), ScriptError> {
        let mut state = self.shared.lock();
        let mut window = state.take_input();
        let is_step = state.steps > 0;
        state.steps = state.steps.saturating_sub(1);
        let runs = is_step || !state.status.is_paused;
        drop(state);
        window.delta = if is_step { Pace::FRAME } else { delta }.as_secs_f64();
        window.control_changes = self.controls.revision();
        let runtime = self.live.runner.host().runtime().clone();
        let edits = (runtime.shader_reloads(), window.control_changes);
        self.live.runner.view().set_window(window);
        if std::mem::replace(&mut self.edits, edits) != edits {
            self.errors.forget();
        }

        // A script with nothing left to run can show an edit only by starting again.
        let has_ended =
            self.live.runner.sandbox().wake() == Wake::Never && !runtime.has_repeated_calls();
        if runs && has_ended && edits != self.started_with {
            self.live.sources.request(Restart::Keeping);
        }
        let (errors, controls, started_with) =
            (&mut self.errors, &self.controls, &mut self.started_with);
        let before_start = || {
            errors.forget();
            controls.restart();
            *started_with = (runtime.shader_reloads(), edits.1);
        };
        let frame = if runs {
            Runner::frame
        } else {
            Runner::paused_frame
        };
        self.live.run(frame, before_start)?;
        // Only a later edit can mend an error, or undo a stop.
        if self.live.failure.is_some() {
            self.started_with = edits;
        }
        Ok(())
    }

    fn publish(&mut self) {
        if self.live.failure.is_none() {
            self.controls.forget_earlier_launches();
        }
        let mut notes = Vec::new();
        // A script that has failed may have shown a texture that it never came to fill.
        let shown = self.live.runner.view().shown();
        if let Some(shown) = shown.filter(|_| self.live.failure.is_none() || self.picture.is_none())
        {
            let (gpu, slice) = (self.live.runner.host().gpu(), self.shared.lock().slice);
            match Picture::take(gpu, &shown.texture, slice, self.picture.as_ref()) {
                Ok(picture) => self.picture = Some(picture.srgb(shown.srgb)),
                Err(error) => notes.push(format!("The picture stays as it was, since {error}.")),
            }
        }
        let shaders = self.errors.current(self.live.failing());
        // A script's error quotes the shader's that caused it.
        let script = self.live.failure.iter();
        let is_quoted = |error: &&String| script.clone().any(|it| it.contains(error.as_str()));
        let errors = script
            .clone()
            .chain(shaders.iter().filter(|it| !is_quoted(it)));
        let errors = errors
            .map(|it| terminal::printable(it).into_owned())
            .collect();

        let mut state = self.shared.lock();
        state.status.picture.clone_from(&self.picture);
        state.status.errors = errors;
        state.status.notes = notes;
        state.status.frame_rate = 1.0 / self.frame_time;
        state.reported_at = Instant::now();
    }
}
