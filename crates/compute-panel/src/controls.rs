//! The widgets for a shader's params.

use compute::gpu::{Control, Controls};
use compute::schema::{Param, ParamType, Scalar, Value};
use egui::{
    Button, CollapsingHeader, Color32, DragValue, Label, RichText, Slider, SliderClamping, Ui,
};

use crate::yaml;

/// The colour of a held param's name.
const HELD: Color32 = Color32::from_rgb(255, 190, 80);

const NAME_WIDTH: f32 = 84.0;

/// Adds a section for each shader in use that has params.
pub(crate) fn show(ui: &mut Ui, controls: &Controls) {
    for (shader, list) in controls.shaders().iter().filter(|it| !it.1.is_empty()) {
        ui.separator();
        let section = CollapsingHeader::new(RichText::new(&**shader).strong()).default_open(true);
        section.show_unindented(ui, |ui| {
            for control in list {
                ui.push_id(&control.param.name, |ui| {
                    ui.horizontal_top(|ui| row(ui, controls, shader, control));
                });
            }
            ui.horizontal(|ui| buttons(ui, controls, shader, list));
        });
    }
}

fn buttons(ui: &mut Ui, controls: &Controls, shader: &str, list: &[Control]) {
    let copy = ui.button("Copy as YAML");
    if copy
        .on_hover_text("For bindings.yaml, with the moved values as defaults")
        .clicked()
    {
        ui.ctx().copy_text(yaml::params(list));
    }
    let any_held = list.iter().any(|it| it.held.is_some());
    if ui.add_enabled(any_held, Button::new("Reset all")).clicked() {
        list.iter()
            .for_each(|it| controls.release(shader, &it.param.name));
    }
}

fn row(ui: &mut Ui, controls: &Controls, shader: &str, control: &Control) {
    let (param, is_held) = (&control.param, control.held.is_some());
    let reset = ui.add_visible(is_held, Button::new("×"));
    let is_reset = reset.on_hover_text("Back to the script's value").clicked();
    let name = RichText::new(&param.name);
    ui.horizontal(|ui| {
        ui.set_width(NAME_WIDTH);
        ui.add(Label::new(if is_held { name.color(HELD) } else { name }).truncate());
    });
    let shown = Vec::from_iter(control.held.unwrap_or(control.given).numbers());
    let mut lanes = shown.clone();
    ui.vertical(|ui| edit(ui, param, &mut lanes));
    // A script may have given a NaN, which equals nothing. A typed number is not yet an `f32`.
    let bits = |it: &f64| {
        if is_whole(param.ty()) {
            *it
        } else {
            f64::from(*it as f32)
        }
        .to_bits()
    };
    let is_moved = lanes
        .iter()
        .zip(&shown)
        .any(|(new, old)| bits(new) != bits(old));
    if is_reset {
        controls.release(shader, &param.name);
    } else if is_moved {
        controls.hold(shader, &param.name, value_of(param.ty(), &lanes));
    }
}

fn edit(ui: &mut Ui, param: &Param, lanes: &mut [f64]) {
    let ty = param.ty();
    if ty == ParamType::BOOL {
        let mut flag = lanes[0] != 0.0;
        if ui.checkbox(&mut flag, "").changed() {
            lanes[0] = flag.into();
        }
    } else if ty == ParamType::COLOR {
        let mut color = std::array::from_fn(|lane| finite(lanes[lane]) as f32);
        if ui.color_edit_button_rgba_unmultiplied(&mut color).changed() {
            lanes.copy_from_slice(&color.map(f64::from));
        }
    } else if let Some([low, high]) = param.range.filter(|_| ty.columns() == 1) {
        for lane in lanes {
            let slider = Slider::new(lane, low..=high)
                .clamping(SliderClamping::Never)
                .custom_formatter(move |it, _| spelling(ty, it));
            ui.add(if is_whole(ty) {
                slider.integer()
            } else {
                slider
            });
        }
    } else {
        // A line for each column, or for the whole vector.
        for column in lanes.chunks_mut(ty.rows()) {
            ui.horizontal_wrapped(|ui| column.iter_mut().for_each(|lane| drag(ui, ty, lane)));
        }
    }
}

/// A number with no range, which moves faster the larger it is.
fn drag(ui: &mut Ui, ty: ParamType, lane: &mut f64) {
    let least = if is_whole(ty) { 0.1 } else { 0.001 };
    let speed = (0.005 * finite(*lane).abs()).max(least);
    let drag = DragValue::new(lane)
        .speed(speed)
        .update_while_editing(false)
        .custom_formatter(move |it, _| spelling(ty, it));
    ui.add(if is_whole(ty) {
        drag.fixed_decimals(0)
    } else {
        drag
    });
}

/// A lane's exact text. A rounded one would move the param when a click into it ends.
fn spelling(ty: ParamType, lane: f64) -> String {
    if is_whole(ty) {
        format!("{lane:.0}")
    } else {
        format!("{:?}", lane as f32)
    }
}

fn is_whole(ty: ParamType) -> bool {
    ty.scalar() != Scalar::F32
}

fn finite(number: f64) -> f64 {
    if number.is_finite() { number } else { 0.0 }
}

/// The nearest value that the type holds, and that `bindings.yaml` can spell.
fn value_of(ty: ParamType, lanes: &[f64]) -> Value {
    let mut fitted = lanes.iter().map(|&lane| match ty.scalar() {
        Scalar::I32 => f64::from(lane.round() as i32),
        Scalar::U32 => f64::from(lane.round() as u32),
        _ => finite(lane).clamp(f32::MIN.into(), f32::MAX.into()),
    });
    match lanes {
        [flag] if ty == ParamType::BOOL => Value::Bool(*flag != 0.0),
        [_] => fitted.next().unwrap_or_default().into(),
        _ => fitted.collect(),
    }
}
