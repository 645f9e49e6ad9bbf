//! `cargo xtask windows`: cross-builds for Windows, and runs tests and HLSL compilers under Wine.

mod wine;

use std::ffi::OsString;
use std::fs;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use self::wine::{C_COMPILER, CPP_COMPILER, Wine};
use crate::repo::Repo;
use crate::targets::Target;
use crate::{process, tasks};

const TARGET: &str = "x86_64-pc-windows-gnu";

/// The variable that names the folder for the tests that keep HLSL, and what their names hold.
const HLSL_SETTING: &str = "COMPUTE_HLSL_FOLDER";
const HLSL_TESTS: [&str; 2] = ["portable_wgsl", "hlsl"];

/// The subfolders that those tests fill.
const HLSL_GROUPS: &str = "kernels algorithms subgroups shaders tuned checked";

/// The filters of the tests that run on each back end. The worlds and the manual are too slow here.
const ON_DX12: &str = "platform:: rasterizer::passes watch::a_running_script";
const ON_VULKAN: &str = "platform:: windows:: watch:: pack:: stored:: pictures:: test:: new:: \
                         check:: run:: wgsl:: create:: files:: output:: library:: \
                         diagnostics:: positions:: \
                         --skip manual:: --skip worlds_ --skip portable_wgsl::";

#[derive(Clone, Copy)]
enum Part {
    Vulkan,
    Dx12,
    Hlsl,
}

/// Runs every part, or the one that `args` name first. The rest then choose its tests or groups.
pub(crate) fn run(repo: &Repo, args: &[OsString]) -> Result<()> {
    let (parts, chosen): (&[Part], _) = match args.split_first() {
        None => (&[Part::Vulkan, Part::Dx12, Part::Hlsl], args),
        Some((part, rest)) if part == "vulkan" => (&[Part::Vulkan], rest),
        Some((part, rest)) if part == "dx12" => (&[Part::Dx12], rest),
        Some((part, rest)) if part == "hlsl" => (&[Part::Hlsl], rest),
        Some((other, _)) => bail!("the parts are vulkan, dx12 and hlsl, not {other:?}"),
    };
    ensure!(
        cfg!(all(target_os = "linux", target_arch = "x86_64")),
        "this runs Wine, on Linux for x86-64. On Windows, run `cargo xtask test`"
    );
    let windows = Windows {
        repo,
        target: Target::ensure(repo, TARGET)?,
        wine: Wine::start(repo, tasks::driver(repo)?)?,
    };
    let or = |usual: &str| match chosen {
        [] => usual.split_whitespace().map(OsString::from).collect(),
        _ => chosen.to_vec(),
    };
    for part in parts {
        match part {
            Part::Vulkan => windows.test("vulkan", &["assets", "cli", "lsp"], &or(ON_VULKAN))?,
            Part::Dx12 => windows.test("dx12", &["cli"], &or(ON_DX12))?,
            Part::Hlsl => windows.compile_hlsl(&or(HLSL_GROUPS))?,
        }
    }
    Ok(())
}

struct Windows<'a> {
    repo: &'a Repo,
    target: Target,
    wine: Wine,
}

impl Windows<'_> {
    fn cargo(&self, subcommand: &str) -> Command {
        let mut command = self.target.cargo(self.repo, subcommand);
        command
            .args(["--workspace", "--locked"])
            .env("CARGO_TARGET_X86_64_PC_WINDOWS_GNU_LINKER", C_COMPILER)
            .env("CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER", "wine")
            .env("CC_x86_64_pc_windows_gnu", C_COMPILER)
            .env("CXX_x86_64_pc_windows_gnu", CPP_COMPILER);
        self.wine.apply(&mut command);
        command
    }

    fn test(&self, backend: &str, binaries: &[&str], filters: &[OsString]) -> Result<()> {
        eprintln!("xtask: testing under Wine, on {backend}");
        process::run(
            self.cargo("test")
                .args(binaries.iter().flat_map(|name| ["--test", name]))
                .args(["--no-fail-fast", "--"])
                .args(filters)
                .env("WGPU_BACKEND", backend)
                .env("INSTA_UPDATE", "no"),
        )
    }

    fn compile_hlsl(&self, groups: &[OsString]) -> Result<()> {
        let folder = self.repo.target.join("hlsl");
        if folder.exists() {
            fs::remove_dir_all(&folder)
                .with_context(|| format!("cannot remove {}", folder.display()))?;
        }
        process::run_aside(
            self.repo
                .cargo("test")
                .args(["--workspace", "--locked", "--quiet"])
                .args(["--lib", "--test", "assets", "--"])
                .args(HLSL_TESTS)
                .env(HLSL_SETTING, &folder),
        )?;
        for group in groups {
            let is_written = folder.join(group).is_dir();
            ensure!(is_written, "no test wrote HLSL of the group {group:?}");
        }

        // Naming a test turns on the dev-dependencies' features, so the tests' build is reused.
        let program = ["--bin", "compile-hlsl", "--test", "cli"];
        process::run_aside(self.cargo("build").args(program))?;
        let program = self.repo.target.join(TARGET).join("debug/compile-hlsl.exe");
        let mut compile = self.wine.with_dxc(&program);
        process::run(compile.args(groups).current_dir(folder))
    }
}
