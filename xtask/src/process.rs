//! Running other programs.

use std::env;
use std::ffi::OsString;
use std::fmt;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use anyhow::{Context, Result};

/// A program ran and did not succeed. xtask ends with that program's exit code.
#[derive(Debug)]
pub(crate) struct Failed {
    program: OsString,
    status: ExitStatus,
}

impl Failed {
    pub(crate) fn exit_code(&self) -> u8 {
        let code = self.status.code().and_then(|code| u8::try_from(code).ok());
        code.unwrap_or(1)
    }
}

impl fmt::Display for Failed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = Path::new(&self.program).file_name().unwrap_or_default();
        write!(f, "{} failed ({})", name.display(), self.status)
    }
}

impl std::error::Error for Failed {}

/// Runs a command to its end. Any exit code but 0 is a [`Failed`].
pub(crate) fn run(command: &mut Command) -> Result<()> {
    let program = command.get_program().to_owned();
    let status = command
        .status()
        .with_context(|| format!("cannot start {}", program.display()))?;
    anyhow::ensure!(status.success(), Failed { program, status });
    Ok(())
}

/// Like [`run`], for set-up: stdout stays free for what `env` and `bench --json` print.
pub(crate) fn run_aside(command: &mut Command) -> Result<()> {
    run(command.stdout(io::stderr()))
}

/// Whether a program of this name is on `PATH`.
pub(crate) fn exists(program: &str) -> bool {
    find(program).is_some()
}

/// Where on `PATH` a program of this name is.
pub(crate) fn find(program: &str) -> Option<PathBuf> {
    let file = executable_name(program);
    let path = env::var_os("PATH").unwrap_or_default();
    env::split_paths(&path)
        .map(|folder| folder.join(&file))
        .find(|path| path.is_file())
}

/// A search path, such as `PATH`, that has `folder` in front of `rest`.
pub(crate) fn prepend_path(folder: &Path, rest: Option<OsString>) -> OsString {
    let mut path = OsString::from(folder);
    // An empty entry would put the current folder on the path.
    if let Some(rest) = rest.filter(|rest| !rest.is_empty()) {
        path.push(if cfg!(windows) { ";" } else { ":" });
        path.push(rest);
    }
    path
}

pub(crate) fn is_root() -> bool {
    let user = Command::new("id").arg("-u").output();
    user.is_ok_and(|user| user.stdout.trim_ascii() == b"0")
}

/// The file name that a program has on this system.
pub(crate) fn executable_name(program: &str) -> String {
    format!("{program}{}", env::consts::EXE_SUFFIX)
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_failure_carries_the_programs_exit_code() {
        let error = run(Command::new("sh").args(["-c", "exit 3"])).unwrap_err();
        assert_eq!(error.downcast_ref().map(Failed::exit_code), Some(3));
    }

    #[test]
    fn a_missing_program_is_named() {
        assert!(exists("sh"));
        assert!(!exists("no-such-program"));
        let error = run(&mut Command::new("no-such-program")).unwrap_err();
        assert_eq!(error.to_string(), "cannot start no-such-program");
    }
}
