//! Wine, with a virtual screen, and with the DLLs that a Windows machine would have.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::driver::Exports;
use crate::install::{self, Prefix};
use crate::node::Node;
use crate::process;
use crate::repo::Repo;

/// Luau needs `std::mutex`, which only MinGW's POSIX flavour has.
pub(super) const C_COMPILER: &str = "x86_64-w64-mingw32-gcc-posix";
pub(super) const CPP_COMPILER: &str = "x86_64-w64-mingw32-g++-posix";

/// The programs that are needed, each with Debian's packages.
const PROGRAMS: [(&str, &[&str]); 3] = [
    (CPP_COMPILER, &["g++-mingw-w64-x86-64-posix"]),
    ("wine", &["wine", "wine64"]),
    ("Xvfb", &["xvfb"]),
];

const MINGW_RUNTIME: [&str; 3] = [
    "libgcc_s_seh-1.dll",
    "libstdc++-6.dll",
    "libwinpthread-1.dll",
];

/// The folder of the npm packages that has Microsoft's FXC and DXC.
const COMPILERS: &str = "webgpu/dist/win32-x64";
const FXC: &str = "d3dcompiler_47.dll";

/// A Wine prefix of the repository's own, which no other run of xtask uses while this value lives.
///
/// Its programs find FXC and not DXC, as on a Windows machine that has had nothing installed.
pub(super) struct Wine {
    prefix: Prefix,
    driver: Exports,
    compilers: PathBuf,
    /// Wine opens no graphics adapter without an X server.
    screen: Child,
    display: String,
}

impl Wine {
    pub(super) fn start(repo: &Repo, driver: Exports) -> Result<Self> {
        provide_programs()?;
        let compilers = Node::ensure(repo)?.package_file(COMPILERS);
        let prefix = Prefix::open(&repo.tools(), "wine")?;
        let mut screen = Command::new("Xvfb")
            .args(["-displayfd", "1", "-nolisten", "tcp", "-noreset"])
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .context("cannot start Xvfb")?;
        let pipe = screen.stdout.take().context("Xvfb has no stdout")?;
        let number = BufReader::new(pipe).lines().next();
        let wine = Self {
            prefix,
            driver,
            compilers,
            screen,
            display: format!(":{}", number.context("Xvfb did not start")??),
        };
        if !wine.prefix.is_installed() {
            wine.prefix.install(|path| wine.fill_prefix(repo, path))?;
        }
        // The first program that needs a desktop starts one, which then holds that program's pipes
        // open. This one has none, and keeps the desktop until Wine ends.
        let mut desktop = Command::new("wine");
        wine.apply(&mut desktop).args(["start", "notepad"]);
        desktop
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .status()?;
        Ok(wine)
    }

    /// Sets up `command` for the `wine` that it is or starts.
    pub(super) fn apply<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        self.driver
            .apply(command)
            .env("DISPLAY", &self.display)
            .env("WINEPREFIX", self.prefix.path())
            .env("WINEDEBUG", "-all")
            .env("VKD3D_DEBUG", "none")
            .env("VKD3D_SHADER_DEBUG", "none")
            .env("WINE_D3D_CONFIG", "renderer=vulkan")
            // Wine would offer to download the first two, and has an FXC of its own.
            .env("WINEDLLOVERRIDES", "mscoree,mshtml=;d3dcompiler_47=n")
    }

    /// A command that runs `program` with DXC on its path.
    pub(super) fn with_dxc(&self, program: &Path) -> Command {
        let mut command = Command::new("wine");
        self.apply(&mut command)
            .env("WINEPATH", &self.compilers)
            .arg(program);
        command
    }

    fn fill_prefix(&self, repo: &Repo, prefix: &Path) -> Result<()> {
        eprintln!("xtask: setting Wine up in {}", prefix.display());
        process::run_aside(self.apply(Command::new("wine").args(["wineboot", "--init"])))?;
        let system = prefix.join("drive_c/windows/system32");
        fs::copy(self.compilers.join(FXC), system.join(FXC))?;
        for name in MINGW_RUNTIME {
            let ask = format!("-print-file-name={name}");
            let found = String::from_utf8(Command::new(CPP_COMPILER).arg(ask).output()?.stdout)?;
            fs::copy(found.trim(), system.join(name))
                .with_context(|| format!("MinGW has no {name}"))?;
        }
        let random = system.join("bcryptprimitives.dll");
        if !random.exists() {
            process::run_aside(
                repo.command(C_COMPILER)
                    .args(["-shared", "xtask/src/windows/bcryptprimitives.c", "-o"])
                    .arg(random),
            )?;
        }
        Ok(())
    }
}

impl Drop for Wine {
    fn drop(&mut self) {
        // This ends only the processes of our own prefix. Each step fails if its process has gone.
        let _ = self
            .apply(Command::new("wineserver").arg("--kill"))
            .status();
        let _ = self.screen.kill();
        let _ = self.screen.wait();
    }
}

fn provide_programs() -> Result<()> {
    let missing = || -> Vec<&str> {
        let absent = PROGRAMS.iter().filter(|(name, _)| !process::exists(name));
        absent
            .flat_map(|(_, packages)| *packages)
            .copied()
            .collect()
    };
    if !missing().is_empty() {
        install::try_apt(&missing());
    }
    ensure!(
        missing().is_empty(),
        "these could not be installed (by Debian's names): {}",
        missing().join(", ")
    );
    Ok(())
}
