//! Runs a program on an Xvfb of its own, and does what a user and a window manager would.

use std::cell::RefCell;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;

use x11rb::connection::Connection;
use x11rb::protocol::xproto::{
    self, AtomEnum, ClientMessageEvent, ConfigureWindowAux, ConnectionExt, EventMask, ImageFormat,
    InputFocus, MapState, Window,
};
use x11rb::protocol::xtest::ConnectionExt as _;
use x11rb::rust_connection::RustConnection;

/// X does not say when a frame is on the screen, so the tests look again and again. Only a failing
/// one uses up its looks.
const BETWEEN_LOOKS: Duration = Duration::from_millis(50);
const LOOKS: u32 = 1200;

/// What a window shows.
#[derive(Debug)]
pub struct Picture {
    /// The width and the height.
    pub size: [u16; 2],
    bgrx: Vec<u8>,
}

impl Picture {
    /// The pixel's red, green and blue.
    pub fn at(&self, x: f64, y: f64) -> [u8; 3] {
        let start = 4 * (y as usize * usize::from(self.size[0]) + x as usize);
        [2, 1, 0].map(|channel| self.bgrx[start + channel])
    }
}

/// A process that ends with its test.
#[derive(Debug)]
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        // It may have ended by itself.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// A program in its window. Each call panics if what it waits for does not come.
#[derive(Debug)]
pub struct Screen {
    program: Process,
    /// The lines of its stdout and stderr.
    lines: Receiver<String>,
    /// The lines that have been received, and how many of them `says` has passed.
    log: RefCell<(Vec<String>, usize)>,
    x: RustConnection,
    _server: Process,
}

impl Screen {
    /// Starts the server, and then the program.
    pub fn run(program: &mut Command) -> Self {
        // With `-displayfd` it takes a free display, and prints its number once it is listening.
        let server = Command::new("Xvfb")
            .args(["-displayfd", "1", "-screen", "0", "1400x1024x24"])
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

        let ((pipe, writer), (send, lines)) = (std::io::pipe().unwrap(), channel());
        program
            .env("DISPLAY", display)
            .env("WINIT_X11_SCALE_FACTOR", "1");
        let child = program
            .stdout(writer.try_clone().unwrap())
            .stderr(writer)
            .spawn();
        // Or the command would keep the pipe open.
        program.stdout(Stdio::null()).stderr(Stdio::null());
        std::thread::spawn(move || {
            BufReader::new(pipe)
                .lines()
                .try_for_each(|it| send.send(it.unwrap()))
        });
        Self {
            program: Process(child.unwrap()),
            lines,
            log: RefCell::default(),
            x,
            _server: server,
        }
    }

    /// Waits for the program's next line that holds `part`.
    #[track_caller]
    pub fn says(&self, part: &str) -> String {
        self.until(|| {
            let (lines, passed) = &mut *self.log.borrow_mut();
            let at = lines[*passed..].iter().position(|line| line.contains(part));
            *passed += 1 + at.ok_or(format!("no line has {part:?}"))?;
            Ok(lines[*passed - 1].clone())
        })
    }

    /// Waits until the window has this size and shows what `check` accepts.
    #[track_caller]
    pub fn shows<T>(&self, size: [u16; 2], check: impl Fn(&Picture) -> Result<T, String>) -> T {
        self.until(|| check(&self.picture(size).ok_or("no window has that size")?))
    }

    /// Gives the window another size.
    pub fn resize(&self, [width, height]: [u16; 2]) {
        let size = ConfigureWindowAux::new()
            .width(u32::from(width))
            .height(u32::from(height));
        let request = self.x.configure_window(self.window().unwrap(), &size);
        request.unwrap().check().unwrap();
    }

    /// Takes the window off the screen, and brings it back.
    pub fn minimize_and_restore(&self) {
        let window = self.window().unwrap();
        self.x.unmap_window(window).unwrap().check().unwrap();
        self.x.map_window(window).unwrap().check().unwrap();
    }

    /// Moves the pointer. With no window manager, the window is in the screen's corner.
    pub fn move_to(&self, place: [i16; 2]) {
        self.input(xproto::MOTION_NOTIFY_EVENT, 0, place);
    }

    /// Presses or releases the main button.
    pub fn button(&self, is_down: bool) {
        let kinds = [xproto::BUTTON_RELEASE_EVENT, xproto::BUTTON_PRESS_EVENT];
        self.input(kinds[usize::from(is_down)], 1, [0; 2]);
    }

    /// Clicks the main button at `place`.
    pub fn click(&self, place: [i16; 2]) {
        self.move_to(place);
        self.button(true);
        self.button(false);
    }

    /// Presses or releases the key with this keysym.
    pub fn key(&self, symbol: u32, is_down: bool) {
        let focus = self.x.set_input_focus(
            InputFocus::PARENT,
            self.window().unwrap(),
            x11rb::CURRENT_TIME,
        );
        focus.unwrap().check().unwrap();
        let (first, last) = (self.x.setup().min_keycode, self.x.setup().max_keycode);
        let map = self
            .x
            .get_keyboard_mapping(first, last - first + 1)
            .unwrap()
            .reply()
            .unwrap();
        let mut keys = map.keysyms.chunks(map.keysyms_per_keycode.into());
        let code = first + keys.position(|it| it[0] == symbol).unwrap() as u8;
        let kinds = [xproto::KEY_RELEASE_EVENT, xproto::KEY_PRESS_EVENT];
        self.input(kinds[usize::from(is_down)], code, [0; 2]);
    }

    /// Presses and releases a key.
    pub fn tap(&self, symbol: u32) {
        self.key(symbol, true);
        self.key(symbol, false);
    }

    /// Waits until the clipboard has text.
    pub fn clipboard(&self) -> String {
        let [clipboard, text] = ["CLIPBOARD", "UTF8_STRING"].map(|it| self.atom(it));
        let root = self.x.setup().roots[0].root;
        self.until(|| {
            self.x
                .convert_selection(root, clipboard, text, clipboard, x11rb::CURRENT_TIME)
                .unwrap();
            let property = self
                .x
                .get_property(false, root, clipboard, AtomEnum::ANY, 0, 1 << 16);
            let bytes = property.unwrap().reply().unwrap().value;
            Some(String::from_utf8(bytes).unwrap())
                .filter(|it| !it.is_empty())
                .ok_or("the clipboard is empty".into())
        })
    }

    /// Clicks the window's close button.
    pub fn close(self) -> (ExitStatus, String) {
        let window = self.until(|| self.window().ok_or("there is no window".into()));
        let [protocols, delete] = ["WM_PROTOCOLS", "WM_DELETE_WINDOW"].map(|it| self.atom(it));
        let event = ClientMessageEvent::new(32, window, protocols, [delete, 0, 0, 0, 0]);
        let request = self.x.send_event(false, window, EventMask::NO_EVENT, event);
        request.unwrap().check().unwrap();
        self.end()
    }

    /// Waits for the program to end, and gives its status and all that it wrote.
    pub fn end(mut self) -> (ExitStatus, String) {
        assert!(
            (0..LOOKS).any(|_| !self.listen()),
            "the program did not end: {}",
            self.written()
        );
        (self.program.0.wait().unwrap(), self.written())
    }

    #[track_caller]
    fn until<T>(&self, look: impl Fn() -> Result<T, String>) -> T {
        let (mut looks, mut runs) = (0, true);
        loop {
            match look() {
                Ok(found) => return found,
                Err(problem) => assert!(runs && looks < LOOKS, "{problem}:\n{}", self.written()),
            }
            looks += 1;
            runs = self.listen();
        }
    }

    /// Waits between two looks, takes in the program's lines, and says whether it can write more.
    fn listen(&self) -> bool {
        std::thread::sleep(BETWEEN_LOOKS);
        loop {
            match self.lines.recv_timeout(Duration::ZERO) {
                Ok(line) => self.log.borrow_mut().0.push(line),
                Err(error) => return error == RecvTimeoutError::Timeout,
            }
        }
    }

    fn written(&self) -> String {
        self.log.borrow().0.join("\n")
    }

    fn input(&self, kind: u8, detail: u8, [x, y]: [i16; 2]) {
        let request =
            self.x
                .xtest_fake_input(kind, detail, x11rb::CURRENT_TIME, x11rb::NONE, x, y, 0);
        request.unwrap().check().unwrap();
    }

    fn atom(&self, name: &str) -> u32 {
        let request = self.x.intern_atom(false, name.as_bytes());
        request.unwrap().reply().unwrap().atom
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
