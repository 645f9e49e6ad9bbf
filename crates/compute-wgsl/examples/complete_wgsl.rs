//! Prints the complete WGSL of a small shader, its buffer layouts, and the error that a slip gets.

use compute_wgsl::{Diagnostics, Profile, Shader};

const BINDINGS: &str = "
bindings:
  - { name: points, element: vec3<f32> }
params:
  - { name: lift, type: float, default: 1.0 }
";

const BODY: &str = "@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    points_set(id.x, points_get(id.x) + vec3(0.0, params.lift, 0.0));
}";

fn main() -> Result<(), Diagnostics> {
    let profile = Profile::portable();
    let generated = Shader::from_text(BINDINGS, BODY)?.generate(&profile)?;
    println!("{}", generated.text());

    let compiled = generated.validate(&profile)?;
    for (slot, buffer) in compiled.slots.iter().zip(&compiled.buffers) {
        if let Some(buffer) = buffer {
            println!(
                "{}: {} every {} bytes",
                slot.name, buffer.element.name, buffer.stride
            );
        }
    }

    let slip = Shader::from_text(BINDINGS, &BODY.replace("lift", "lfit"))?;
    if let Err(errors) = slip.compile(&profile) {
        println!("\n{errors}");
    }
    Ok(())
}
