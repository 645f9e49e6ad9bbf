//! A shader's controls, as the `params:` of its `bindings.yaml`.

use compute::gpu::Control;
use compute::schema::{ParamType, ParamValue, Scalar, Value, srgb};

/// The list of params, in which each held value has become the default.
pub(crate) fn params(controls: &[Control]) -> String {
    let mut text = String::from("params:\n");
    for Control { param, held, .. } in controls {
        let (ty, value) = (param.ty(), held.unwrap_or(param.default));
        text += &format!("  - {{ name: {}", param.name);
        if ty != ParamType::FLOAT {
            text += &format!(", type: {ty}");
        }
        if held.is_some() || value != ty.default_value() {
            text += &format!(", default: {}", spelling(value));
        }
        if let Some([low, high]) = param.range {
            text += &format!(", range: [{low}, {high}]");
        }
        text += " }\n";
    }
    text
}

/// The shortest text that gives exactly `value`.
fn spelling(value: ParamValue) -> String {
    let ty = value.ty();
    let lanes = value.numbers().map(|number| match ty.scalar() {
        _ if ty == ParamType::BOOL => (number != 0.0).to_string(),
        Scalar::F32 => (number as f32).to_string(),
        _ => number.to_string(),
    });
    let lanes = Vec::from_iter(lanes).join(", ");
    match hex(value) {
        Some(hex) => format!("\"{hex}\""),
        None if ty.lanes() == 1 => lanes,
        None => format!("[{lanes}]"),
    }
}

/// The `#rrggbb` that stands for exactly this colour, if there is one.
fn hex(value: ParamValue) -> Option<String> {
    let bytes = value
        .numbers()
        .take(3)
        .map(|it| (255.0 * srgb::from_linear(it)).round() as u8);
    let hex = format!(
        "#{}",
        String::from_iter(bytes.map(|it| format!("{it:02x}")))
    );
    (value.ty().fit("", &Value::from(&*hex)).ok()? == value).then_some(hex)
}
