//! The window of `compute play`. This thread has the window, and another runs the script.

mod errors;
mod script;
mod shared;
mod surface;
mod window;

use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use compute::gpu::Headless;
use compute::wgpu;
use compute_panel::Panel;
use winit::application::ApplicationHandler;
use winit::dpi::LogicalSize;
use winit::event::{StartCause, WindowEvent};
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop, EventLoopProxy};
use winit::window::WindowId;

use crate::error::{CommandError, Result, failed};
use crate::live::{Live, Sources};
use crate::session::{Files, Session, SessionArgs};
use script::Player;
use shared::Shared;
use surface::{Surface, no_window};
use window::{Remote, Window};

/// The window's size beside the panel, at first.
const PICTURE: [f32; 2] = [960.0, 540.0];

/// The window is drawn at least this often, also while the script ends no frame.
const SLOWEST_DRAW: Duration = Duration::from_millis(100);

/// What the script's thread wakes the window for.
enum Report {
    Frame,
    End,
}

/// Opens the window, and returns once it is closed or the script has been interrupted.
pub(crate) fn open(args: SessionArgs, files: Files) -> Result<()> {
    let events = EventLoop::with_user_event().build().map_err(no_window)?;
    let mut app = App {
        start: Some((args, files, events.create_proxy())),
        window: None,
        script: None,
        outcome: Ok(()),
    };
    let ran = events.run_app(&mut app).map_err(failed);
    app.outcome.and(ran)
}

fn join(script: JoinHandle<Result<()>>) -> Result<()> {
    // A panic has printed its own message.
    script.join().unwrap_or(Err(CommandError::Reported))
}

struct App {
    start: Option<(SessionArgs, Files, EventLoopProxy<Report>)>,
    window: Option<Window>,
    script: Option<JoinHandle<Result<()>>>,
    outcome: Result<()>,
}

impl App {
    fn start(&mut self, events: &ActiveEventLoop) -> Result<()> {
        let Some((args, files, waker)) = self.start.take() else {
            return Ok(());
        };
        let path = files.script.path.clone();
        let attributes = winit::window::Window::default_attributes()
            .with_title(format!("{} - compute", crate::terminal::printable(&path)))
            .with_inner_size(LogicalSize::new(PICTURE[0] + Panel::WIDTH, PICTURE[1]));
        let window = Arc::new(events.create_window(attributes).map_err(no_window)?);
        let surface = Surface::open(events, &window, args.adapter.options())?;

        let gpu = (surface.device.clone(), surface.queue.clone());
        let (hand_over, remote) = mpsc::channel();
        let (begin, may_begin) = mpsc::channel::<()>();
        let run = move || {
            let waker = Waker(waker);
            let connect = |remote| {
                // Either call fails only if the window has gone.
                let _ = hand_over.send(remote);
                let _ = may_begin.recv();
            };
            run_script(&args, &files, gpu, connect, &waker)
        };
        let thread = thread::Builder::new()
            .name("script".into())
            .stack_size(8 << 20);
        self.script = Some(thread.spawn(run).map_err(failed)?);
        // If the thread has ended instead, its error is the command's.
        if let Ok(remote) = remote.recv() {
            // The first draw tells the script the window's size.
            self.window
                .insert(Window::new(window, surface, remote, &path))
                .draw()?;
        }
        drop(begin);
        Ok(())
    }

    fn exit_on_error(&mut self, events: &ActiveEventLoop, outcome: Result<()>) {
        if outcome.is_err() && self.outcome.is_ok() {
            self.outcome = outcome;
            events.exit();
        }
    }
}

/// Wakes the window. It reports the end when it is dropped, so a panic closes the window too.
struct Waker(EventLoopProxy<Report>);

impl Waker {
    fn wake(&self, report: Report) {
        // This fails only once there is no window to wake.
        let _ = self.0.send_event(report);
    }
}

impl Drop for Waker {
    fn drop(&mut self) {
        self.wake(Report::End);
    }
}

fn run_script(
    args: &SessionArgs,
    files: &Files,
    (device, queue): (wgpu::Device, wgpu::Queue),
    connect: impl FnOnce(Remote),
    waker: &Waker,
) -> Result<()> {
    let (sources, shared) = (Sources::new(files.modules()), Arc::new(Shared::new()));
    let open_gpu = |limits| Ok(Headless::new(&device, &queue, limits));
    let mut session = Session::open(args, files, sources.clone(), open_gpu)?;
    let runner = &mut session.runner;
    let client = runner.host().runtime().client().clone();
    device.set_device_lost_callback(client.loss_listener());
    connect(Remote {
        client,
        interrupter: runner.sandbox().interrupter(),
        sources: sources.clone(),
        shared: shared.clone(),
    });
    let live = Live::new(runner, sources, &files.script.path, &args.arguments)?;
    let ending = Player::new(live, &shared).run(|| waker.wake(Report::Frame));
    let is_closed = shared.lock().is_closed;
    match is_closed {
        true => session.finish_memory_log(),
        false => session.fail(&ending),
    }
}

impl ApplicationHandler<Report> for App {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        let outcome = self.start(events);
        self.exit_on_error(events, outcome);
    }

    fn new_events(&mut self, _: &ActiveEventLoop, cause: StartCause) {
        if let (StartCause::ResumeTimeReached { .. }, Some(window)) = (cause, &self.window) {
            window.request_redraw();
        }
    }

    fn user_event(&mut self, events: &ActiveEventLoop, report: Report) {
        match (report, &self.window) {
            (Report::Frame, Some(window)) => window.request_redraw(),
            _ => events.exit(),
        }
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        if let WindowEvent::CloseRequested | WindowEvent::Destroyed = event {
            return events.exit();
        }
        let outcome = self.window.as_mut().map_or(Ok(()), |it| it.handle(&event));
        self.exit_on_error(events, outcome);
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        events.set_control_flow(ControlFlow::wait_duration(SLOWEST_DRAW));
    }

    /// The script ends first, since the surface goes only from an idle device.
    fn exiting(&mut self, events: &ActiveEventLoop) {
        let window = self.window.take();
        let closed = window.as_ref().map_or(Ok(()), Window::close);
        let outcome = self.script.take().map_or(Ok(()), join);
        self.exit_on_error(events, closed.and(outcome));
    }
}
