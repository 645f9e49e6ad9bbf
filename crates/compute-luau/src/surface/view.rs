//! `view` and `input`: what a script shows in a window, and what it hears from there.

use std::cell::RefCell;
use std::rc::Rc;

use compute_gpu::Texture;
use compute_runtime::{Runtime, TextureRef};
use compute_schema::nearest;
use mlua::{Lua, Result, Table, UserDataFields, Value, Vector};

use super::args::{self, refuse, within};
use super::arity::Given;
use super::assets::TextureAsset;
use super::handles;
use super::texture::{ComputeTexture, HistorySide};

/// The frames in a second of `view.time`, with no window.
const RATE_AT_REST: f64 = 60.0;

/// The keys that `input.key` knows, besides the letters and the digits.
const NAMED_KEYS: [&str; 28] = [
    "space",
    "enter",
    "escape",
    "backspace",
    "delete",
    "insert",
    "left",
    "right",
    "up",
    "down",
    "home",
    "end",
    "pageup",
    "pagedown",
    "shift",
    "ctrl",
    "alt",
    "minus",
    "plus",
    "equals",
    "comma",
    "period",
    "slash",
    "backslash",
    "semicolon",
    "quote",
    "openbracket",
    "closebracket",
];

/// What a window tells the scripts for one frame. The default is what they get with no window.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct WindowState {
    /// The pixels that the window has for the picture.
    pub size: [u32; 2],
    /// The seconds since the frame before.
    pub delta: f64,
    /// The mouse's place in the shown texture's texels, from the top left corner.
    pub mouse: [f64; 2],
    /// How far the mouse has moved since the frame before.
    pub motion: [f64; 2],
    /// Whether the mouse's main button is down.
    pub is_down: bool,
    /// The keys that are down, by their names for `input.key`, in any letter case.
    pub keys: Vec<String>,
    /// How many times a control has changed.
    pub control_changes: u64,
}

impl Default for WindowState {
    fn default() -> Self {
        Self {
            size: [960, 540],
            delta: 1.0 / RATE_AT_REST,
            mouse: [0.0; 2],
            motion: [0.0; 2],
            is_down: false,
            keys: Vec::new(),
            control_changes: 0,
        }
    }
}

/// What a script has given to `view.show`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Shown {
    /// The texture or the view, which may have been destroyed since.
    pub texture: Texture,
    /// Whether the script has asked for its linear values to be encoded as sRGB.
    pub srgb: bool,
}

/// The host's end of the globals `view` and `input`.
#[derive(Clone, Debug, Default)]
pub struct View(Rc<RefCell<State>>);

#[derive(Debug, Default)]
struct State {
    window: WindowState,
    is_live: bool,
    frames: u64,
    time: f64,
    shown: Option<Shown>,
    /// The asset that `shown` follows through edits.
    asset: Option<TextureRef>,
}

impl View {
    /// Says what the next frame's scripts get. From the first call on, `view.live` is true.
    pub fn set_window(&self, window: WindowState) {
        let state = &mut *self.0.borrow_mut();
        state.window = window;
        state.is_live = true;
    }

    /// What the scripts show.
    pub fn shown(&self) -> Option<Shown> {
        let state = self.0.borrow();
        let mut shown = state.shown.clone()?;
        if let Some(Ok(texture)) = state.asset.as_ref().map(TextureRef::handle) {
            shown.texture = texture;
        }
        Some(shown)
    }

    pub(crate) fn next_frame(&self) {
        let state = &mut *self.0.borrow_mut();
        state.frames += 1;
        state.time = match state.is_live {
            true => state.time + state.window.delta,
            false => state.frames as f64 / RATE_AT_REST,
        };
    }

    pub(crate) fn rewind(&self) {
        let state = &mut *self.0.borrow_mut();
        state.frames = 0;
        state.time = 0.0;
    }

    pub(crate) fn show_nothing(&self) {
        let state = &mut *self.0.borrow_mut();
        state.shown = None;
        state.asset = None;
    }

    /// Makes the two globals.
    pub(crate) fn install(&self, lua: &Lua, runtime: &Runtime) -> Result<()> {
        struct ViewGlobal(View);
        struct InputGlobal(View);

        let this = self.clone();
        let show = lua.create_function(move |_, given: Given<(Value, Value)>| {
            within("view.show", || {
                let (picture, options) = given.checked()?;
                this.show(&picture, &options).map(|()| true)
            })
        })?;
        let runtime = runtime.clone();
        lua.register_userdata_type::<ViewGlobal>(|view| {
            view.add_field("show", show);
            view.add_field_method_get("size", |_, this| {
                let [width, height] = this.0.0.borrow().window.size;
                Ok(Vector::new(width as f32, height as f32, 0.0))
            });
            view.add_field_method_get("time", |_, this| Ok(this.0.0.borrow().time));
            view.add_field_method_get("delta", |_, this| Ok(this.0.0.borrow().window.delta));
            view.add_field_method_get("live", |_, this| Ok(this.0.0.borrow().is_live));
            view.add_field_method_get("revision", move |_, this| {
                let reloads = runtime.shader_reloads() + runtime.texture_reloads();
                Ok(reloads + this.0.0.borrow().window.control_changes)
            });
        })?;
        let this = self.clone();
        let key = lua.create_function(move |_, given: Given<Value>| {
            within("input.key", || this.is_down(&given.checked()?))
        })?;
        lua.register_userdata_type::<InputGlobal>(|input| {
            input.add_field("key", key);
            input.add_field_method_get("mouse", |lua, this| this.0.mouse(lua));
        })?;
        let globals = lua.globals();
        globals.set("view", lua.create_any_userdata(ViewGlobal(self.clone()))?)?;
        globals.set("input", lua.create_any_userdata(InputGlobal(self.clone()))?)
    }

    fn show(&self, picture: &Value, options: &Value) -> Result<()> {
        let asset = handles::borrow::<TextureAsset>(picture).map(|it| it.0.clone());
        let own = handles::borrow::<ComputeTexture>(picture).map(|it| it.texture.clone());
        let side = || handles::borrow::<HistorySide>(picture).map(|it| it.pair.clone());
        let texture = match (own.or_else(side), &asset) {
            (Some(texture), _) => texture,
            (None, Some(asset)) => asset.handle().map_err(refuse)?,
            (None, None) => return Err(args::wrong("the picture", "a texture", picture)),
        };
        if !texture.is_alive() {
            return Err(refuse(format_args!("'{}' was destroyed", texture.label())));
        }
        let [srgb] = args::optional_options(options, ["srgb"])?;
        let srgb = args::optional_flag("`srgb`", &srgb)?;
        let state = &mut *self.0.borrow_mut();
        state.shown = Some(Shown { texture, srgb });
        state.asset = asset;
        Ok(())
    }

    fn mouse(&self, lua: &Lua) -> Result<Table> {
        let window = &self.0.borrow().window;
        let ([x, y], [dx, dy]) = (window.mouse, window.motion);
        let mouse = lua.create_table_from([("x", x), ("y", y), ("dx", dx), ("dy", dy)])?;
        mouse.set("down", window.is_down)?;
        Ok(mouse)
    }

    fn is_down(&self, name: &Value) -> Result<bool> {
        let given = args::name("the key's name", name)?;
        let key = given.to_ascii_lowercase();
        let is_plain = matches!(key.as_bytes(), [it] if it.is_ascii_alphanumeric());
        if !is_plain && !NAMED_KEYS.contains(&&*key) {
            let advice = match nearest(&key, NAMED_KEYS) {
                Some(near) => format!("did you mean \"{near}\"?"),
                None => format!(
                    "a key is a letter, a digit, or one of {}",
                    NAMED_KEYS.join(", ")
                ),
            };
            let given = args::clipped(given.as_bytes());
            return Err(refuse(format_args!("unknown key {given:?}; {advice}")));
        }
        let keys = &self.0.borrow().window.keys;
        Ok(keys.iter().any(|it| it.eq_ignore_ascii_case(&key)))
    }
}
