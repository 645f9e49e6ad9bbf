//! Gives the tests of windows an X server, installing Debian's where there is none.

use std::ffi::OsString;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::{install, process, tasks};

/// The libraries that winit loads as it starts, each with its package.
const LIBRARIES: [(&str, &str); 7] = [
    ("libX11.so.6", "libx11-6"),
    ("libX11-xcb.so.1", "libx11-xcb1"),
    ("libXcursor.so.1", "libxcursor1"),
    ("libXi.so.6", "libxi6"),
    ("libxcb.so.1", "libxcb1"),
    ("libxkbcommon.so.0", "libxkbcommon0"),
    ("libxkbcommon-x11.so.0", "libxkbcommon-x11-0"),
];

/// Whether `cargo test ARGS` may run the window tests, which exist only on Linux.
pub(crate) fn is_needed(args: &[OsString]) -> bool {
    cfg!(target_os = "linux")
        && ["window", "cli"]
            .iter()
            .any(|binary| tasks::may_run(args, binary, "window"))
}

pub(crate) fn provide() -> Result<()> {
    let wanted = missing_here();
    if wanted.is_empty() {
        return Ok(());
    }
    install::try_apt(&wanted);
    let still = missing_here();
    ensure!(
        still.is_empty(),
        "these could not be installed (by Debian's names): {}",
        still.join(", ")
    );
    Ok(())
}

fn missing_here() -> Vec<&'static str> {
    // Debian leaves it off an ordinary user's PATH.
    let program = process::find("ldconfig").unwrap_or_else(|| "/sbin/ldconfig".into());
    let cache = Command::new(program).arg("-p").output();
    let cache = cache.map(|cache| cache.stdout).unwrap_or_default();
    missing(process::exists("Xvfb"), &String::from_utf8_lossy(&cache))
}

/// The packages to install, given what `ldconfig -p` prints.
fn missing(has_server: bool, cache: &str) -> Vec<&'static str> {
    let lacks = |library| cache.split_whitespace().all(|word| word != library);
    let libraries = LIBRARIES.into_iter().filter(|&(library, _)| lacks(library));
    let server = (!has_server).then_some("xvfb");
    Vec::from_iter(
        server
            .into_iter()
            .chain(libraries.map(|(_, package)| package)),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_missing_is_installed() {
        let cache = |libraries: &[(&str, &str)]| -> String {
            let line = |(name, _): &(_, _)| format!("\t{name} (libc6,x86-64) => /lib/{name}\n");
            libraries.iter().map(line).collect()
        };
        assert!(missing(true, &cache(&LIBRARIES)).is_empty());
        assert_eq!(
            missing(false, &cache(&LIBRARIES[1..])),
            ["xvfb", "libx11-6"]
        );
        assert_eq!(missing(true, "").len(), LIBRARIES.len());
    }
}
