//! What driver set-up asks of the machine. Tests answer for machines that they do not have.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, bail};

use super::Exports;
use crate::process;

/// The exit code of `compute` when it finds no usable adapter.
const NO_ADAPTER: i32 = 3;

/// How `compute info` ended.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Probe {
    Adapter,
    /// An adapter on which hardware rays cannot be tested.
    WithoutRayQueries,
    NoAdapter,
    Crashed(String),
}

impl Probe {
    pub(super) fn into_result(self) -> Result<()> {
        match self {
            Self::Adapter | Self::WithoutRayQueries => Ok(()),
            Self::NoAdapter => bail!("`compute info` finds no adapter"),
            Self::Crashed(log) => bail!("`compute info` failed: {log}"),
        }
    }
}

pub(super) trait Machine {
    /// Runs `compute info` under these variables.
    fn probe(&self, exports: &Exports) -> Result<Probe>;
    /// Runs an installer.
    fn run(&self, command: &mut Command) -> Result<()>;
    fn has(&self, program: &str) -> bool;
    fn is_root(&self) -> bool;
    /// Whether this is a CI run, in which no test may skip.
    fn is_ci(&self) -> bool;
    /// The system's name, as in [`env::consts::OS`].
    fn os(&self) -> &str;
    /// The text of `/etc/os-release`, empty if there is none.
    fn os_release(&self) -> String;
}

pub(super) struct ThisMachine<'a> {
    pub(super) compute: &'a Path,
}

impl Machine for ThisMachine<'_> {
    fn probe(&self, exports: &Exports) -> Result<Probe> {
        let output = exports
            .apply(Command::new(self.compute).arg("info"))
            .output()
            .with_context(|| format!("cannot start {}", self.compute.display()))?;
        let printed = String::from_utf8_lossy(&output.stdout);
        Ok(match output.status.code() {
            Some(0) if printed.lines().any(says_hardware_rays) => Probe::Adapter,
            Some(0) => Probe::WithoutRayQueries,
            Some(NO_ADAPTER) => Probe::NoAdapter,
            _ => {
                let log = String::from_utf8_lossy(&output.stderr);
                Probe::Crashed(format!("{}\n{}", output.status, log.trim_end()))
            }
        })
    }

    fn run(&self, command: &mut Command) -> Result<()> {
        process::run_aside(command)
    }

    fn has(&self, program: &str) -> bool {
        process::exists(program)
    }

    fn is_root(&self) -> bool {
        process::is_root()
    }

    fn is_ci(&self) -> bool {
        env::var_os("CI").is_some()
    }

    fn os(&self) -> &str {
        env::consts::OS
    }

    fn os_release(&self) -> String {
        fs::read_to_string("/etc/os-release").unwrap_or_default()
    }
}

fn says_hardware_rays(line: &str) -> bool {
    line.split_whitespace().eq(["rays", "hardware"])
}
