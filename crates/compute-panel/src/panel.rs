//! The layout of the window: the picture with its errors, and the panel beside it.

use compute::assets::images::Image;
use compute::gpu::{Client, Controls, GpuTiming};
use compute::luau::WindowState;
use compute::schema::SampleClass;
use compute::wgpu;
use egui::{Button, Color32, Key, Label, Rect, RichText, ScrollArea, Sense, Slider, Ui, vec2};

use crate::controls;
use crate::display::{Display, Tone};
use crate::input::Input;
use crate::painter::{Painter, begin_pass, pixels_of};
use crate::picture::{Picture, PictureError};

/// The seconds for which the times stand, so that they can be read.
const TIMES_STAND: f64 = 0.25;

/// The most points that the list of times takes.
const TIMES_HEIGHT: f32 = 100.0;

/// The height in points of a picture that has one row.
const ROW_HEIGHT: f32 = 64.0;

/// What the panel shows of the scripts.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Status {
    /// The latest picture.
    pub picture: Option<Picture>,
    /// The errors that stand, which are drawn over the picture.
    pub errors: Vec<String>,
    /// Lines for the panel, such as where a picture was saved.
    pub notes: Vec<String>,
    /// Whether the scripts are paused.
    pub is_paused: bool,
    /// The scripts' frames in a second.
    pub frame_rate: f64,
}

/// What the user asks of the host, by a button or by its key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// Pause the scripts, or let them go on.
    Pause,
    /// Run one frame, and pause.
    Step,
    /// Start the script again, with its persisted values.
    Restart,
    /// Start the script again, without them.
    Reset,
    /// End the script, even in a loop.
    Stop,
    /// Save the [picture](Panel::read).
    Save,
}

const ACTIONS: [(Action, &str, Key, &str); 6] = [
    (Action::Pause, "Pause", Key::F2, "Pause or go on"),
    (Action::Step, "Step", Key::F3, "Run one frame"),
    (
        Action::Stop,
        "Stop",
        Key::F4,
        "End the script, even in a loop",
    ),
    (
        Action::Restart,
        "Restart",
        Key::F5,
        "Start again, with what persists",
    ),
    (
        Action::Reset,
        "Afresh",
        Key::F6,
        "Start again, with nothing kept",
    ),
    (Action::Save, "Save", Key::F7, "Save the picture as a PNG"),
];

/// What a frame of the panel gives its host.
#[non_exhaustive]
pub struct Response {
    /// What the user has asked for.
    pub actions: Vec<Action>,
    /// The mouse and the keys, for the scripts. The mouse's motion is since the panel's last frame.
    pub window: WindowState,
    /// The slice to [take](Picture::take) pictures of.
    pub slice: u32,
    /// The cursor and the clipboard, for the window.
    pub platform: egui::PlatformOutput,
}

/// Draws a picture, with controls for the shaders of one client.
pub struct Panel {
    context: egui::Context,
    client: Client,
    queue: wgpu::Queue,
    format: wgpu::TextureFormat,
    painter: Painter,
    display: Display,
    input: Input,
    sidebar: Sidebar,
}

/// What the widgets keep from frame to frame.
struct Sidebar {
    is_open: bool,
    controls: Controls,
    tone: Tone,
    slice: u32,
    timings: Vec<GpuTiming>,
    frame_rate: f64,
    /// When the times were last read, by egui's clock.
    timed_at: f64,
}

impl Panel {
    /// The width of the panel beside the picture, in points.
    pub const WIDTH: f32 = 360.0;

    /// A panel that draws to textures of `format`, which must not be an sRGB one.
    pub fn new(client: &Client, queue: &wgpu::Queue, format: wgpu::TextureFormat) -> Self {
        let (context, device) = (egui::Context::default(), client.device());
        context.set_theme(egui::Theme::Dark);
        context.global_style_mut(|style| {
            style.spacing.slider_width = 140.0;
            style.spacing.item_spacing.x = 5.0;
        });
        Self {
            context,
            painter: Painter::new(&device, queue, format),
            display: Display::new(&device, queue),
            client: client.clone(),
            queue: queue.clone(),
            format,
            input: Input::default(),
            sidebar: Sidebar {
                is_open: true,
                controls: Controls::new(client),
                tone: Tone::default(),
                slice: 0,
                timings: Vec::new(),
                frame_rate: 0.0,
                timed_at: f64::NEG_INFINITY,
            },
        }
    }

    /// egui's state, for a window's input.
    pub fn context(&self) -> &egui::Context {
        &self.context
    }

    /// Lays a frame out, and submits its drawing into `target`. A moved control takes effect at once.
    pub fn draw(
        &mut self,
        mut input: egui::RawInput,
        status: &Status,
        target: &wgpu::TextureView,
    ) -> Response {
        // Tab would give a button the focus, and with it the script's next Space.
        input
            .events
            .retain(|it| !matches!(it, egui::Event::Key { key: Key::Tab, .. }));
        let (mut actions, mut window, mut place) =
            (Vec::new(), WindowState::default(), Rect::NOTHING);
        let output = self.context.run_ui(input, |ui| {
            self.sidebar.show(ui, status, &mut actions);
            let area =
                ui.allocate_rect(ui.available_rect_before_wrap(), Sense::CLICK | Sense::DRAG);
            let pixels = area.rect.size() * ui.pixels_per_point();
            let size = status.picture.as_ref().map(Picture::size);
            let texels = size.map_or(pixels, |[width, height]| vec2(width as f32, height as f32));
            place = fit(texels, area.rect);
            window = self.input.read(&area, place, texels);
            show_errors(ui, area.rect, &status.errors);
        });
        let scale = output.pixels_per_point;
        let primitives = self.context.tessellate(output.shapes, scale);
        let size = [target.texture().width(), target.texture().height()];

        let mut encoder = self
            .client
            .device()
            .create_command_encoder(&Default::default());
        let mut pass = begin_pass(&mut encoder, target);
        if let Some((picture, place)) = status.picture.as_ref().zip(pixels_of(place, scale, size)) {
            self.display
                .draw(&mut pass, self.format, picture, self.sidebar.tone, place);
        }
        self.painter
            .draw(&mut pass, &primitives, output.textures_delta, size, scale);
        drop(pass);
        self.queue.submit([encoder.finish()]);
        Response {
            actions,
            window,
            slice: self.sidebar.slice,
            platform: output.platform_output,
        }
    }

    /// The picture as the panel draws it, with a pixel for each texel. This waits for the GPU.
    ///
    /// # Errors
    /// If the device has no room for it, or is lost.
    pub fn read(&mut self, picture: &Picture) -> Result<Image, PictureError> {
        self.display.read(&self.client, picture, self.sidebar.tone)
    }
}

impl Sidebar {
    fn show(&mut self, ui: &mut Ui, status: &Status, actions: &mut Vec<Action>) {
        self.is_open ^= is_pressed(ui, Key::F1, false);
        let pressed = ACTIONS
            .iter()
            .filter(|it| is_pressed(ui, it.2, it.0 == Action::Step));
        actions.extend(pressed.map(|it| it.0));
        if !self.is_open {
            return;
        }
        let panel = egui::Panel::right("panel")
            .resizable(false)
            .exact_size(Panel::WIDTH);
        panel.show(ui, |ui| {
            ui.add_space(6.0);
            ui.horizontal(|ui| show_buttons(ui, status, actions));
            let times = egui::Frame::NONE.inner_margin(egui::Margin::symmetric(0, 6));
            egui::Panel::bottom("times")
                .frame(times)
                .show(ui, |ui| self.show_times(ui, status));
            ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
                self.show_picture(ui, status.picture.as_ref());
                controls::show(ui, &self.controls);
            });
        });
    }

    fn show_picture(&mut self, ui: &mut Ui, picture: Option<&Picture>) {
        let Some(picture) = picture else {
            ui.label("Nothing is shown. A script calls view.show(texture).");
            return;
        };
        let ([width, height], format) = (picture.size(), picture.format);
        ui.horizontal(|ui| {
            ui.label(format!("{width} × {height} {format}"));
            let mut srgb = self.tone.srgb.unwrap_or(picture.srgb);
            if matches!(format.class(), SampleClass::Uint | SampleClass::Sint) {
                ui.weak("a colour for each value");
            } else if !format.is_srgb() && ui.checkbox(&mut srgb, "encode as sRGB").changed() {
                self.tone.srgb = Some(srgb);
            }
        });
        if picture.holds_floats() {
            let exposure =
                Slider::new(&mut self.tone.stops, -16.0..=16.0).text("exposure, in stops");
            ui.add(exposure)
                .on_hover_text("A NaN is magenta, and an infinity cyan");
        }
        if picture.slices > 1 {
            ui.add(Slider::new(&mut self.slice, 0..=picture.slices - 1).text("slice"));
        }
    }

    fn show_times(&mut self, ui: &mut Ui, status: &Status) {
        let now = ui.input(|it| it.time);
        if now >= self.timed_at + TIMES_STAND {
            self.timed_at = now;
            self.timings = self.controls.timings();
            self.frame_rate = status.frame_rate;
        }
        let total = self.timings.iter().fold(0.0, |sum, it| sum + it.ms);
        let title = format!(
            "GPU {total:.2} ms, at {:.0} frames a second",
            self.frame_rate
        );
        status.notes.iter().for_each(|note| _ = ui.label(note));
        ui.strong(title);
        let scroll = ScrollArea::vertical().auto_shrink([false, true]);
        scroll
            .min_scrolled_height(TIMES_HEIGHT)
            .max_height(TIMES_HEIGHT)
            .show(ui, |ui| self.list_times(ui));
    }

    fn list_times(&self, ui: &mut Ui) {
        ui.spacing_mut().item_spacing.y = 0.0;
        for timing in &self.timings {
            let name = timing.name.strip_prefix("compute.").unwrap_or(&timing.name);
            let entry = timing.entry.as_deref().filter(|it| *it != "main");
            let (ms, count) = (timing.ms, timing.dispatches);
            let line = format!(
                "{ms:7.3} ms {count:3}× {name} {}",
                entry.unwrap_or_default()
            );
            ui.add(Label::new(RichText::new(line).monospace()).truncate());
        }
    }
}

fn is_pressed(ui: &Ui, wanted: Key, repeats: bool) -> bool {
    let is_it = |event: &egui::Event| matches!(*event, egui::Event::Key { key, pressed: true, repeat, .. } if key == wanted && (repeats || !repeat));
    ui.input(|input| input.events.iter().any(is_it))
}

fn show_buttons(ui: &mut Ui, status: &Status, actions: &mut Vec<Action>) {
    for (action, name, key, help) in ACTIONS {
        let button = Button::new(name).selected(action == Action::Pause && status.is_paused);
        let is_possible = action != Action::Save || status.picture.is_some();
        let button = ui.add_enabled(is_possible, button);
        let explain = |ui: &mut Ui| _ = ui.label(format!("{help} ({})", key.name()));
        actions.extend(button.on_hover_ui(explain).clicked().then_some(action));
    }
}

fn show_errors(ui: &mut Ui, area: Rect, errors: &[String]) {
    if errors.is_empty() {
        return;
    }
    let frame = egui::Frame::NONE
        .fill(Color32::from_rgb(72, 16, 20))
        .inner_margin(8);
    ui.scope_builder(egui::UiBuilder::new().max_rect(area), |ui| {
        frame.show(ui, |ui| {
            let scroll = ScrollArea::vertical().auto_shrink([false, true]);
            scroll.max_height(0.4 * area.height()).show(ui, |ui| {
                ui.label(
                    RichText::new(errors.join("\n\n"))
                        .monospace()
                        .color(Color32::WHITE),
                );
            });
        });
    });
}

/// The largest rectangle in the middle of `area` that has the shape of a picture of `texels`.
fn fit(texels: egui::Vec2, area: Rect) -> Rect {
    let mut size = texels * (area.size() / texels).min_elem();
    if texels.y == 1.0 {
        size.y = size.y.max(ROW_HEIGHT.min(area.height()));
    }
    Rect::from_center_size(area.center(), size)
}

impl std::fmt::Debug for Panel {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Panel").finish_non_exhaustive()
    }
}

impl std::fmt::Debug for Response {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Response")
            .field("actions", &self.actions)
            .finish_non_exhaustive()
    }
}
