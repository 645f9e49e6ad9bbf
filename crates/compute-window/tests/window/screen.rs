//! Runs the example on an Xvfb of its own, and does what a user and a window manager would.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use x11rb::connection::Connection;
use x11rb::protocol::xproto::{
    ClientMessageEvent, ConfigureWindowAux, ConnectionExt, EventMask, ImageFormat, MapState, Window,
};
use x11rb::rust_connection::RustConnection;

/// X does not say when a frame is on the screen, so the tests look again and again. Only a failing
/// one uses up its looks.
const BETWEEN_LOOKS: Duration = Duration::from_millis(50);
const LOOKS: u32 = 1200;

pub(crate) struct Picture {
    pub(crate) size: [u16; 2],
    bgrx: Vec<u8>,
}

impl Picture {
    pub(crate) fn at(&self, x: f64, y: f64) -> [u8; 3] {
        let start = 4 * (y as usize * usize::from(self.size[0]) + x as usize);
        [2, 1, 0].map(|channel| self.bgrx[start + channel])
    }
}

/// A process that ends with its test.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        // It may have ended by itself.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub(crate) struct Screen {
    example: Process,
    /// All that the example wrote to stderr, once it has ended.
    log: Receiver<String>,
    x: RustConnection,
    _server: Process,
}

impl Screen {
    pub(crate) fn run(args: &[&str]) -> Self {
        // With `-displayfd` it takes a free display, and prints its number once it is listening.
        let server = Command::new("Xvfb")
            .args(["-displayfd", "1", "-screen", "0", "1280x1024x24"])
            .args(["-nolisten", "tcp", "-noreset"])
            .stdout(Stdio::piped())
            // It complains of each display that another test has taken.
            .stderr(Stdio::piped())
            .spawn();
        let mut server = Process(server.expect("this needs Xvfb; run `cargo xtask test`"));
        let mut number = String::new();
        let mut output = BufReader::new(server.0.stdout.as_mut().unwrap());
        output.read_line(&mut number).unwrap();
        if number.trim().is_empty() {
            let log = std::io::read_to_string(server.0.stderr.take().unwrap());
            panic!("Xvfb did not start: {}", log.unwrap());
        }
        let display = format!(":{}", number.trim());
        let (x, _) = RustConnection::connect(Some(&display)).unwrap();

        let example = Command::new(env!("CARGO_BIN_EXE_compute-window"))
            .args(args)
            .env("DISPLAY", display)
            .env("WINIT_X11_SCALE_FACTOR", "1")
            .stderr(Stdio::piped())
            .spawn();
        let mut example = Process(example.unwrap());
        let (mut stderr, (send, log)) = (example.0.stderr.take().unwrap(), channel());
        std::thread::spawn(move || {
            let mut text = String::new();
            stderr.read_to_string(&mut text).unwrap();
            send.send(text)
        });
        Self {
            example,
            log,
            x,
            _server: server,
        }
    }

    /// Waits until the window has this size and shows what `check` accepts.
    #[track_caller]
    pub(crate) fn shows<T>(
        &self,
        size: [u16; 2],
        check: impl Fn(&Picture) -> Result<T, String>,
    ) -> T {
        self.until(|| check(&self.picture(size).ok_or("no window has that size")?))
    }

    pub(crate) fn resize(&self, [width, height]: [u16; 2]) {
        let size = ConfigureWindowAux::new()
            .width(u32::from(width))
            .height(u32::from(height));
        let request = self.x.configure_window(self.window().unwrap(), &size);
        request.unwrap().check().unwrap();
    }

    /// Clicks the window's close button.
    pub(crate) fn close(self) -> (ExitStatus, String) {
        let window = self.until(|| self.window().ok_or("there is no window".into()));
        let [protocols, delete] = ["WM_PROTOCOLS", "WM_DELETE_WINDOW"].map(|name| {
            let request = self.x.intern_atom(false, name.as_bytes());
            request.unwrap().reply().unwrap().atom
        });
        let event = ClientMessageEvent::new(32, window, protocols, [delete, 0, 0, 0, 0]);
        let request = self.x.send_event(false, window, EventMask::NO_EVENT, event);
        request.unwrap().check().unwrap();
        self.end()
    }

    /// Waits for the example to end, and gives its status and what it wrote to stderr.
    pub(crate) fn end(mut self) -> (ExitStatus, String) {
        let log = self.log.recv_timeout(LOOKS * BETWEEN_LOOKS);
        let log = log.expect("the example did not end");
        (self.example.0.wait().unwrap(), log)
    }

    #[track_caller]
    fn until<T>(&self, look: impl Fn() -> Result<T, String>) -> T {
        let mut problem = String::new();
        for _ in 0..LOOKS {
            match look() {
                Ok(found) => return found,
                Err(latest) => problem = latest,
            }
            if let Ok(log) = self.log.recv_timeout(BETWEEN_LOOKS) {
                panic!("{problem}, and the example ended:\n{log}");
            }
        }
        panic!("{problem}");
    }

    fn window(&self) -> Option<Window> {
        let tree = self.x.query_tree(self.x.setup().roots[0].root).unwrap();
        tree.reply().unwrap().children.into_iter().find(|&window| {
            let attributes = self.x.get_window_attributes(window).unwrap().reply();
            attributes.is_ok_and(|it| it.map_state == MapState::VIEWABLE)
        })
    }

    fn picture(&self, size: [u16; 2]) -> Option<Picture> {
        let window = self.window()?;
        let geometry = self.x.get_geometry(window).unwrap().reply().ok()?;
        let [width, height] = [geometry.width, geometry.height];
        let image = (self.x).get_image(ImageFormat::Z_PIXMAP, window, 0, 0, width, height, !0);
        let bgrx = image.unwrap().reply().ok()?.data;
        ([width, height] == size).then_some(Picture { size, bgrx })
    }
}
