//! The open window: it draws the panel, and hands the user's wishes to the script's thread.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use compute::assets::images::{self, ImageFormat};
use compute::gpu::{Client, TRACE_TARGET};
use compute::luau::sandbox::Interrupter;
use compute_panel::{Action, Panel, Picture, Status, egui};
use winit::event::WindowEvent;

use super::shared::Shared;
use super::surface::Surface;
use crate::error::{Result, failed};
use crate::live::{Restart, Sources};
use crate::terminal;
use crate::watchdog::Watchdog;

/// After so long without a frame of the script's, the panel says so.
const LONG_FRAME: Duration = Duration::from_secs(2);

/// How long the GPU has to finish, once the window is closed.
const CLOSING: Duration = Duration::from_secs(8);

/// The window's ways to reach the running script.
pub(super) struct Remote {
    pub(super) client: Client,
    pub(super) interrupter: Interrupter,
    pub(super) sources: Sources,
    pub(super) shared: Arc<Shared>,
}

pub(super) struct Window {
    panel: Panel,
    input: egui_winit::State,
    surface: Surface,
    window: Arc<winit::window::Window>,
    remote: Remote,
    /// The start of a saved picture's name.
    name: String,
    /// What became of the latest save.
    saved: Option<String>,
}

impl Window {
    pub(super) fn new(
        window: Arc<winit::window::Window>,
        surface: Surface,
        remote: Remote,
        script: &str,
    ) -> Self {
        let panel = Panel::new(&remote.client, &surface.queue, surface.format());
        let side = surface.device.limits().max_texture_dimension_2d as usize;
        let (context, scale) = (panel.context().clone(), window.scale_factor() as f32);
        let input = egui_winit::State::new(
            context,
            egui::ViewportId::ROOT,
            &window,
            Some(scale),
            None,
            Some(side),
        );
        Self {
            panel,
            input,
            surface,
            window,
            remote,
            name: Path::new(script)
                .file_stem()
                .unwrap_or_default()
                .to_string_lossy()
                .into(),
            saved: None,
        }
    }

    pub(super) fn request_redraw(&self) {
        self.window.request_redraw();
    }

    pub(super) fn handle(&mut self, event: &WindowEvent) -> Result<()> {
        if *event == WindowEvent::RedrawRequested {
            return self.draw();
        }
        if self.input.on_window_event(&self.window, event).repaint {
            self.request_redraw();
        }
        Ok(())
    }

    /// Ends the script, and the process too if the GPU holds that up.
    pub(super) fn close(&self) -> Result<()> {
        const REASON: &str = "the window was closed";
        self.remote.shared.lock().is_closed = true;
        self.remote.interrupter.interrupt(REASON);
        Watchdog::with_reason(CLOSING, REASON.into(), self.remote.interrupter.clone()).map(drop)
    }

    pub(super) fn draw(&mut self) -> Result<()> {
        let Remote { client, shared, .. } = &self.remote;
        if self.surface.is_outdated() {
            let mut state = shared.lock();
            state.is_resizing = true;
            let is_alone = state.has_made_way;
            drop(state);
            // Until the script has made way, a failure is tried again at the next draw.
            if let Err(error) = self.surface.configure(client) {
                return if is_alone { Err(error) } else { Ok(()) };
            }
        }
        let mut state = shared.lock();
        state.is_resizing = false;
        state.has_made_way = false;
        drop(state);
        let Some(target) = self.surface.acquire(client)? else {
            return Ok(());
        };
        let span = tracing::trace_span!(target: TRACE_TARGET, "panel").entered();
        let (status, input) = (self.status(), self.input.take_egui_input(&self.window));
        let view = target.texture.create_view(&Default::default());
        let response = self.panel.draw(input, &status, &view);
        drop(span);
        self.window.pre_present_notify();
        self.surface.queue.present(target);

        self.input
            .handle_platform_output(&self.window, response.platform);
        let mut state = self.remote.shared.lock();
        state.add_input(response.window);
        state.slice = response.slice;
        drop(state);
        response
            .actions
            .into_iter()
            .for_each(|it| self.carry_out(it, &status));
        Ok(())
    }

    fn status(&self) -> Status {
        let state = self.remote.shared.lock();
        let (mut status, silence) = (state.status.clone(), state.reported_at.elapsed());
        if silence > LONG_FRAME {
            let seconds = silence.as_secs();
            status.errors.push(format!(
                "This frame has taken {seconds} s. Stop ends a script that never waits."
            ));
        }
        status.notes.extend(self.saved.clone());
        status
    }

    fn carry_out(&mut self, action: Action, status: &Status) {
        let remote = &self.remote;
        match action {
            Action::Pause => remote.shared.lock().status.is_paused ^= true,
            Action::Step => {
                let mut state = remote.shared.lock();
                state.status.is_paused = true;
                state.steps += 1;
            }
            Action::Restart => remote.sources.request(Restart::Keeping),
            Action::Reset => remote.sources.request(Restart::Afresh),
            Action::Stop => remote.interrupter.stop("stopped from the window"),
            Action::Save => {
                let line = match status.picture.as_ref().map(|it| self.save(it)) {
                    Some(Ok(path)) => format!("saved {path}"),
                    Some(Err(error)) => format!("error: the picture was not saved: {error}"),
                    None => "error: there is no picture to save".into(),
                };
                terminal::tell(&line);
                self.saved = Some(line);
            }
        }
    }

    /// Writes the picture into the working folder, under the first name that is free.
    fn save(&mut self, picture: &Picture) -> Result<String> {
        let image = self.panel.read(picture).map_err(failed)?;
        let png = images::encode(&image, ImageFormat::Png).map_err(failed)?;
        let mut number = 0;
        loop {
            number += 1;
            let path = format!("{}-{number}.png", self.name);
            match File::create_new(&path).and_then(|mut file| file.write_all(&png)) {
                Ok(()) => return Ok(path),
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                Err(error) => return Err(failed(format_args!("{path}: {error}"))),
            }
        }
    }
}
