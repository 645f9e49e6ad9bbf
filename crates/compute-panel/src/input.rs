//! From egui's input to what scripts get as `input`.

use std::collections::HashMap;

use compute::luau::WindowState;
use egui::{Event, InputState, Key, PointerButton, Rect, Response, Vec2};

/// Follows the mouse and the keys over the area of the picture.
#[derive(Default)]
pub(crate) struct Input {
    /// The mouse's latest place over the area, in texels.
    mouse: Vec2,
    was_over: bool,
    /// The name of each key that is down, by its place on the keyboard. Shift may change its name meanwhile.
    down: HashMap<Key, Key>,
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
        let keys = context.input(|input| self.keys(input));
        if !context.text_edit_focused() {
            state.keys = keys;
        }
        state
    }

    /// The keys that are down, or were for a part of this frame.
    fn keys(&mut self, input: &InputState) -> Vec<String> {
        let mut keys = Vec::new();
        for event in &input.events {
            match *event {
                Event::Key {
                    key,
                    physical_key,
                    pressed: true,
                    ..
                } => {
                    // Shift and 1 is still the key 1.
                    let is_letter =
                        matches!(key.name().as_bytes(), [it] if it.is_ascii_alphabetic());
                    let place = physical_key.unwrap_or(key);
                    let name = if input.modifiers.shift && !is_letter {
                        place
                    } else {
                        key
                    };
                    keys.push(*self.down.entry(place).or_insert(name));
                }
                Event::Key {
                    key, physical_key, ..
                } => _ = self.down.remove(&physical_key.unwrap_or(key)),
                Event::WindowFocused(false) => self.down.clear(),
                _ => {}
            }
        }
        let held = input.modifiers;
        let modifiers = [
            ("shift", held.shift),
            ("ctrl", held.ctrl),
            ("alt", held.alt),
        ];
        let modifiers = modifiers.into_iter().filter(|it| it.1).map(|it| it.0);
        let names = keys.iter().chain(self.down.values()).map(|key| key.name());
        names.chain(modifiers).map(String::from).collect()
    }
}
