//! Puts the tests under Vulkan's validation layer, which ends a process at its first message.
//!
//! The settings are environment variables, so they reach every process that a test starts. The
//! layer could log to a file instead, but it then says so in the output that tests compare.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::install::{self, Prefix};
use crate::process;
use crate::repo::Repo;

const CONDA_PACKAGE: &str = "vulkan-validation-layers=1.4.341";
const APT_PACKAGE: &str = "vulkan-validationlayers";
const LAYER: &str = "VK_LAYER_KHRONOS_validation";
const LIBRARY_PATH: &str = "LD_LIBRARY_PATH";
const MANIFEST: &str = "share/vulkan/explicit_layer.d/VkLayer_khronos_validation.json";
const LIBRARY: &str = "libVkLayer_khronos_validation.so";

/// The oldest usable layer. An older one reports wgpu's newer structures as unknown.
const OLDEST_VERSION: [u32; 2] = [1, 4];

const SETTINGS: [(&str, &str); 7] = [
    ("VK_INSTANCE_LAYERS", LAYER),
    ("VK_KHRONOS_VALIDATION_REPORT_FLAGS", "error,warn"),
    // The message goes to stdout, and then the process gets SIGTRAP.
    (
        "VK_KHRONOS_VALIDATION_DEBUG_ACTION",
        "VK_DBG_LAYER_ACTION_LOG_MSG,VK_DBG_LAYER_ACTION_BREAK",
    ),
    ("VK_KHRONOS_VALIDATION_VALIDATE_SYNC", "true"),
    (
        "VK_KHRONOS_VALIDATION_SYNCVAL_SHADER_ACCESSES_HEURISTIC",
        "true",
    ),
    // The cache is a file that outlives the run.
    ("VK_KHRONOS_VALIDATION_CHECK_SHADERS_CACHING", "false"),
    // naga gives every array and struct an explicit layout, which Vulkan allows only in buffers
    // (gfx-rs/wgpu#7696). No WGSL or IR avoids that, and a test in `compute-wgsl`'s `naga_faults` says
    // when its filter can go. The other is for a window that is resized again while its swapchain is
    // made, which no program can prevent on X11.
    (
        "VK_KHRONOS_VALIDATION_MESSAGE_ID_FILTER",
        "VUID-StandaloneSpirv-None-10684,VUID-VkSwapchainCreateInfoKHR-pNext-07781",
    ),
];

/// The C++ runtime that the layer needs, newer than a system may have. A program that holds Luau has
/// loaded one before the layer could bring its own.
const RUNTIME: [&str; 2] = ["libstdc++.so.6", "libgcc_s.so.1"];

type Variables = Vec<(OsString, OsString)>;

/// Adds the layer to `tests`, whose variables already give the `compute` program an adapter. Outside
/// CI, a machine that cannot have the layer runs the tests without it.
pub(crate) fn provide(repo: &Repo, compute: &Path, tests: &mut Command) -> Result<()> {
    match working_variables(repo, compute, tests) {
        Ok(variables) => {
            tests.envs(variables);
        }
        Err(error) if cfg!(target_os = "linux") && env::var_os("CI").is_some() => {
            return Err(error.context("CI needs Vulkan's validation layer"));
        }
        Err(error) => {
            eprintln!("xtask: the tests run without Vulkan's validation layer: {error:#}")
        }
    }
    Ok(())
}

fn working_variables(repo: &Repo, compute: &Path, tests: &Command) -> Result<Variables> {
    let mut variables: Variables = tests
        .get_envs()
        .filter_map(|(name, value)| Some((name.into(), value?.into())))
        .chain(SETTINGS.map(|(name, value)| (name.into(), value.into())))
        .collect();
    if let Some(folder) = find_or_install(repo)? {
        let given = variables.iter().find(|(name, _)| name == LIBRARY_PATH);
        let rest = given
            .map(|(_, path)| path.clone())
            .or_else(|| env::var_os(LIBRARY_PATH));
        let path = process::prepend_path(&folder, rest);
        variables.push((LIBRARY_PATH.into(), path));
        variables.push(("VK_ADD_LAYER_PATH".into(), folder.into()));
    }

    // The loader goes on without a layer that it cannot load, and says so only when asked.
    let mut probe = Command::new(compute);
    probe.arg("info").envs(variables.clone());
    let output = probe.env("VK_LOADER_DEBUG", "error,layer").output()?;
    let log = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    let is_inserted = |line: &str| line.contains("Insert instance layer") && line.contains(LAYER);
    ensure!(
        output.status.success() && log.lines().any(is_inserted),
        "`compute info` does not run under it:\n{log}"
    );
    Ok(variables)
}

/// Finds the layer. Gives the folder that [`expose`] made, or `None` for the system's own layer.
fn find_or_install(repo: &Repo) -> Result<Option<PathBuf>> {
    ensure!(cfg!(target_os = "linux"), "it is set up only on Linux");
    let prefix = Prefix::open(&repo.tools(), &CONDA_PACKAGE.replace('=', "-"))?;
    if !prefix.is_installed() {
        prefix.try_conda(CONDA_PACKAGE);
    }
    if prefix.is_installed() {
        return expose(prefix.path()).map(Some);
    }

    let system = Path::new("/usr").join(MANIFEST);
    if !system.exists() {
        install::try_apt(&[APT_PACKAGE]);
    }
    let manifest = fs::read_to_string(system).unwrap_or_default();
    let [major, minor] = OLDEST_VERSION;
    ensure!(
        version(&manifest) >= Some(OLDEST_VERSION),
        "this system has no version {major}.{minor} or later of it; put `micromamba` on PATH"
    );
    Ok(None)
}

/// A folder with the C++ runtime, and a manifest that has the layer's whole path. Conda's own would
/// need all of its `lib` on the library path, where it would shadow the system's X libraries.
fn expose(prefix: &Path) -> Result<PathBuf> {
    let (folder, library) = (prefix.join("exposed"), prefix.join("lib").join(LIBRARY));
    let library = library.to_string_lossy();
    let library = library.replace('\\', r"\\").replace('"', "\\\"");
    let write = || {
        let manifest = fs::read_to_string(prefix.join(MANIFEST))?.replace(LIBRARY, &library);
        fs::create_dir_all(&folder)?;
        for name in RUNTIME.iter().filter(|name| !folder.join(name).exists()) {
            let original = fs::canonicalize(prefix.join("lib").join(name))?;
            fs::hard_link(original, folder.join(name))?;
        }
        fs::write(folder.join("validation.json"), manifest)
    };
    write().with_context(|| format!("cannot set up {}", folder.display()))?;
    Ok(folder)
}

fn version(manifest: &str) -> Option<[u32; 2]> {
    let value = manifest
        .split_once("\"api_version\"")?
        .1
        .split('"')
        .nth(1)?;
    let mut numbers = value.split('.').map(|number| number.parse().ok());
    Some([numbers.next()??, numbers.next()??])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_version_is_read_from_the_manifest() {
        let manifest =
            r#"{ "file_format_version": "1.2.0", "layer": { "api_version": "1.3.239" } }"#;
        assert_eq!(version(manifest), Some([1, 3]));
        assert_eq!(version(""), None);
    }
}
