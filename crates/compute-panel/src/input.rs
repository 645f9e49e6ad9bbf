//! From egui's input to what scripts get as `input`.

use compute::luau::WindowState;
use egui::{Event, InputState, PointerButton, Rect, Response, Vec2};

/// Follows the mouse and the keys over the area of the picture.
#[derive(Default)]
pub(crate) struct Input {
    /// The mouse's latest place over the area, in texels.
    mouse: Vec2,
    was_over: bool,
}

impl Input {
    /// The state for this frame. The picture has `texels` and fills `picture`, inside `area`.
    pub(crate) fn read(&mut self, area: &Response, picture: Rect, texels: Vec2) -> WindowState {
        let context = &area.ctx;
        let mut state = WindowState::default();
        let size = area.rect.size() * context.pixels_per_point();
        state.size = [size.x, size.y].map(|side| side.round().max(1.0) as u32);

        let pointer = area.interact_pointer_pos().or(area.hover_pos());
        let pointer = pointer.filter(|_| picture.is_positive());
        if let Some(pointer) = pointer {
            let mouse = (pointer - picture.min) * texels / picture.size();
            if self.was_over {
                let motion = mouse - self.mouse;
                state.motion = [motion.x, motion.y].map(f64::from);
            }
            self.mouse = mouse;
        }
        self.was_over = pointer.is_some();
        state.mouse = [self.mouse.x, self.mouse.y].map(f64::from);
        // A click may be over within one frame.
        state.is_down = area.clicked_by(PointerButton::Primary)
            || area.is_pointer_button_down_on() && context.input(|it| it.pointer.primary_down());
        if !context.text_edit_focused() {
            state.keys = context.input(keys);
        }
        state
    }
}

/// The keys that are down, or were for a part of this frame.
fn keys(input: &InputState) -> Vec<String> {
    let pressed = input.events.iter().filter_map(|event| match event {
        Event::Key {
            key, pressed: true, ..
        } => Some(key),
        _ => None,
    });
    let held = input.modifiers;
    let modifiers = [
        ("shift", held.shift),
        ("ctrl", held.ctrl),
        ("alt", held.alt),
    ];
    let modifiers = modifiers.into_iter().filter(|it| it.1).map(|it| it.0);
    let names = input.keys_down.iter().chain(pressed).map(|key| key.name());
    names.chain(modifiers).map(String::from).collect()
}
