//! Prints the slots of a `bindings.yaml`, or its errors.
//!
//! `cargo run --example lower_schema -- [FILE]`

use std::process::ExitCode;

use compute_schema::{RayBackend, Schema};

const SAMPLE: &str = "
bindings:
  - { name: verts, kind: vertices }
  - { name: heights, access: read }
params:
  - { name: lift, type: float, default: 1.0 }
";

fn main() -> std::io::Result<ExitCode> {
    let text = match std::env::args_os().nth(1) {
        Some(path) => std::fs::read_to_string(path)?,
        None => SAMPLE.into(),
    };
    match Schema::parse(&text).and_then(|schema| schema.lower(RayBackend::Software)) {
        Ok(slots) => {
            for (number, slot) in slots.iter().enumerate() {
                println!("@binding({number}) {}: {:?}", slot.name, slot.kind);
            }
            Ok(ExitCode::SUCCESS)
        }
        Err(errors) => {
            eprintln!("{errors}");
            Ok(ExitCode::FAILURE)
        }
    }
}
