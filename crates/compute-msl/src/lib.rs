//! Lets a test translate a shader into Metal's language, MSL, on any system.
//!
//! Only a Mac can compile MSL. So this finds what naga refuses to write, and not what Metal refuses.

use std::error::Error;
use std::thread;

use naga::back::msl;
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::valid::{Capabilities, ValidationFlags, Validator};

/// The version that the first Macs with Apple's GPUs came with.
const VERSION: (u8, u8) = (2, 3);

/// naga's writer recurses, and an unoptimized build has large frames.
const STACK_BYTES: usize = 256 << 20;

/// Translates every entry point of `module`, with the checks that wgpu adds on Metal.
///
/// # Errors
///
/// The module is invalid, or has something that naga cannot write.
pub fn translate(module: &naga::Module) -> Result<String, Box<dyn Error + Send + Sync>> {
    thread::scope(|scope| {
        let thread = thread::Builder::new().stack_size(STACK_BYTES);
        let writer = thread.spawn_scoped(scope, || write(module))?;
        writer.join().unwrap_or(Err("naga panicked".into()))
    })
}

fn write(module: &naga::Module) -> Result<String, Box<dyn Error + Send + Sync>> {
    let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(module)?;
    let no_constants = Default::default();
    let (module, info) =
        naga::back::pipeline_constants::process_overrides(module, &info, None, &no_constants)?;
    let options = msl::Options {
        lang_version: VERSION,
        bounds_check_policies: BoundsCheckPolicies {
            index: BoundsCheckPolicy::Restrict,
            buffer: BoundsCheckPolicy::Restrict,
            image_load: BoundsCheckPolicy::Restrict,
            binding_array: BoundsCheckPolicy::Unchecked,
        },
        ..Default::default()
    };
    let (text, written) = msl::write_string(&module, &info, &options, &Default::default())?;
    // An entry point that cannot be written is only left out.
    for name in written.entry_point_names {
        name?;
    }
    Ok(text)
}
