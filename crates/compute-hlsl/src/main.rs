//! `compile-hlsl FOLDER…`: compiles the HLSL that tests have kept, with FXC and with DXC.

#[cfg(windows)]
mod compilers;
#[cfg(windows)]
mod folders;

use std::process::ExitCode;

#[cfg(windows)]
fn main() -> std::io::Result<ExitCode> {
    let mut failures = 0;
    for folder in std::env::args_os().skip(1) {
        failures += folders::compile(folder.as_ref())?;
    }
    Ok(ExitCode::from(u8::from(failures > 0)))
}

#[cfg(not(windows))]
fn main() -> ExitCode {
    eprintln!("FXC and DXC need Windows or Wine: run `cargo xtask windows`");
    ExitCode::FAILURE
}
