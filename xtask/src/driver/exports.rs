//! The environment variables that select the installed driver.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::process;

const DRIVER_FILES: &str = "VK_DRIVER_FILES";
const LIBRARY_PATH: &str = "LD_LIBRARY_PATH";

/// The variables to add to the environment. The default adds nothing.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Exports {
    pub(super) driver_manifest: Option<PathBuf>,
    /// The folder of the Vulkan loader, which goes first on the library path.
    pub(super) loader_folder: Option<PathBuf>,
}

impl Exports {
    pub(crate) fn apply<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        if let Some(manifest) = &self.driver_manifest {
            command.env(DRIVER_FILES, manifest);
        }
        if let Some(folder) = &self.loader_folder {
            let path = process::prepend_path(folder, env::var_os(LIBRARY_PATH));
            command.env(LIBRARY_PATH, path);
        }
        command
    }

    /// Lines for a POSIX shell to `eval`.
    pub(crate) fn to_shell(&self) -> Result<String> {
        let mut text = String::new();
        if let Some(manifest) = &self.driver_manifest {
            text += &format!("export {DRIVER_FILES}={}\n", quote(manifest)?);
        }
        if let Some(folder) = &self.loader_folder {
            // The shell appends its own path: ours holds folders that `cargo run` has added.
            let rest = format!("\"${{{LIBRARY_PATH}:+:${LIBRARY_PATH}}}\"");
            text += &format!("export {LIBRARY_PATH}={}{rest}\n", quote(folder)?);
        }
        Ok(text)
    }
}

fn quote(path: &Path) -> Result<String> {
    let text = path
        .to_str()
        .with_context(|| format!("{} is not UTF-8", path.display()))?;
    Ok(format!("'{}'", text.replace('\'', r"'\''")))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn after_eval(exports: &Exports, library_path: &str) -> String {
        let script = r#"eval "$1"; printf '%s|%s' "$VK_DRIVER_FILES" "$LD_LIBRARY_PATH""#;
        let output = Command::new("sh")
            .args(["-euc", script, "sh", &exports.to_shell().unwrap()])
            .env(LIBRARY_PATH, library_path)
            .output()
            .unwrap();
        String::from_utf8(output.stdout).unwrap()
    }

    #[test]
    fn a_shell_reads_back_the_exact_paths_and_keeps_its_own() {
        let odd = "/it's a \"wörld\" $HOME `pwd` \\";
        let exports = Exports {
            driver_manifest: Some(odd.into()),
            loader_folder: Some(odd.into()),
        };
        assert_eq!(after_eval(&exports, ""), format!("{odd}|{odd}"));
        assert_eq!(after_eval(&exports, "/a b"), format!("{odd}|{odd}:/a b"));
    }

    #[test]
    fn a_machine_with_an_adapter_gets_no_text() {
        assert_eq!(Exports::default().to_shell().unwrap(), "");
    }
}
