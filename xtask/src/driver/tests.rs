//! The order in which set-up tries its ways, on simulated machines.

use std::cell::{Cell, RefCell};
use std::process::Command;

use tempfile::TempDir;

use super::*;

/// A Linux machine with no GPU, on which installers leave the files that the real ones do.
#[derive(Default)]
struct Fake {
    programs: &'static [&'static str],
    root: bool,
    ci: bool,
    has_loader: bool,
    has_driver: Cell<bool>,
    /// Commands that hold this word fail, after doing their work.
    failing: Option<&'static str>,
    conda_driver_crashes: bool,
    commands: RefCell<Vec<String>>,
}

impl Fake {
    fn with(programs: &'static [&'static str]) -> Self {
        Self {
            programs,
            ..Self::default()
        }
    }

    fn ran(&self, text: &str) -> bool {
        self.commands.borrow().iter().any(|ran| ran.contains(text))
    }
}

impl Machine for Fake {
    fn probe(&self, exports: &Exports) -> Result<Probe> {
        let linked = |folder: &PathBuf| folder.join(LOADER).is_file();
        let loader = self.has_loader || exports.loader_folder.iter().any(linked);
        Ok(match exports.driver_manifest {
            Some(_) if loader && self.conda_driver_crashes => Probe::Crashed("signal".into()),
            Some(_) if loader => Probe::Adapter,
            None if self.has_driver.get() => Probe::WithoutRayQueries,
            _ => Probe::NoAdapter,
        })
    }

    fn run(&self, command: &mut Command) -> Result<()> {
        let mut words = vec![command.get_program().to_str().unwrap()];
        words.extend(command.get_args().map(|word| word.to_str().unwrap()));
        self.commands.borrow_mut().push(words.join(" "));
        if let Some(flag) = words.iter().position(|word| *word == "--prefix") {
            let prefix = Path::new(words[flag + 1]);
            let manifest = format!("share/vulkan/icd.d/lvp_icd.{}.json", env::consts::ARCH);
            for file in [&manifest, "lib/libvulkan.so.1", "lib/libstdc++.so.6"] {
                fs::create_dir_all(prefix.join(file).parent().unwrap())?;
                fs::write(prefix.join(file), "")?;
            }
        }
        anyhow::ensure!(!words.iter().any(|word| Some(*word) == self.failing));
        if words.contains(&"mesa-vulkan-drivers") {
            self.has_driver.set(true);
        }
        Ok(())
    }

    fn has(&self, program: &str) -> bool {
        self.programs.contains(&program)
    }

    fn is_root(&self) -> bool {
        self.root
    }

    fn is_ci(&self) -> bool {
        self.ci
    }

    fn os(&self) -> &str {
        "linux"
    }

    fn os_release(&self) -> String {
        "ID=debian".into()
    }
}

const EVERYTHING: &[&str] = &["micromamba", "apt-get", "sudo"];

fn tools() -> TempDir {
    tempfile::tempdir().unwrap()
}

#[test]
fn a_machine_with_an_adapter_is_left_alone() {
    let (machine, tools) = (Fake::with(EVERYTHING), tools());
    machine.has_driver.set(true);
    let exports = ensure_on(&machine, tools.path()).unwrap();
    assert_eq!(exports, Exports::default());
    assert!(machine.commands.borrow().is_empty());
    assert_eq!(fs::read_dir(&tools).unwrap().count(), 0);
}

#[test]
fn ci_passes_over_an_adapter_without_ray_queries() {
    let (mut machine, tools) = (Fake::with(EVERYTHING), tools());
    machine.ci = true;
    machine.has_driver.set(true);
    let exports = ensure_on(&machine, tools.path()).unwrap();
    assert!(exports.driver_manifest.is_some() && machine.ran("mesa-lavapipe"));
}

#[test]
fn conda_comes_first_and_installs_once() {
    let (machine, tools) = (Fake::with(EVERYTHING), tools());
    let exports = ensure_on(&machine, tools.path()).unwrap();
    assert_eq!(ensure_on(&machine, tools.path()).unwrap(), exports);
    assert_eq!(machine.commands.borrow().len(), 1);
    assert!(machine.ran("mesa-lavapipe"));
}

#[test]
fn only_the_loader_is_exposed_and_only_if_the_system_has_none() {
    let (mut machine, tools) = (Fake::with(EVERYTHING), tools());
    let exports = ensure_on(&machine, tools.path()).unwrap();
    let exposed = fs::read_dir(exports.loader_folder.unwrap()).unwrap();
    let exposed: Vec<_> = exposed.map(|entry| entry.unwrap().file_name()).collect();
    assert_eq!(exposed, [LOADER]);

    machine.has_loader = true;
    let exports = ensure_on(&machine, tools.path()).unwrap();
    assert!(exports.driver_manifest.is_some());
    assert_eq!(exports.loader_folder, None);
}

#[test]
fn an_interrupted_install_is_redone_even_if_it_would_pass_the_probe() {
    let (mut machine, tools) = (Fake::with(&["micromamba"]), tools());
    machine.failing = Some("micromamba");
    assert!(ensure_on(&machine, tools.path()).is_err());
    machine.failing = None;
    ensure_on(&machine, tools.path()).unwrap();
    assert_eq!(machine.commands.borrow().len(), 2);
}

#[test]
fn a_damaged_install_is_redone() {
    let (machine, tools) = (Fake::with(EVERYTHING), tools());
    let exports = ensure_on(&machine, tools.path()).unwrap();
    fs::remove_file(exports.driver_manifest.as_ref().unwrap()).unwrap();
    assert_eq!(ensure_on(&machine, tools.path()).unwrap(), exports);
    assert!(!machine.ran("apt-get"));
}

#[test]
fn apt_follows_a_conda_that_is_missing_fails_or_gives_a_bad_driver() {
    for machine in [
        Fake::with(&["apt-get", "sudo"]),
        Fake {
            failing: Some("micromamba"),
            ..Fake::with(EVERYTHING)
        },
        Fake {
            conda_driver_crashes: true,
            ..Fake::with(EVERYTHING)
        },
    ] {
        let exports = ensure_on(&machine, tools().path()).unwrap();
        assert_eq!(exports, Exports::default());
        assert!(machine.ran("sudo env DEBIAN_FRONTEND=noninteractive apt-get -q install"));
    }
}

#[test]
fn root_uses_no_sudo_and_outlasts_a_failed_update() {
    let machine = Fake {
        root: true,
        failing: Some("update"),
        ..Fake::with(&["apt-get", "sudo"])
    };
    ensure_on(&machine, tools().path()).unwrap();
    assert!(machine.ran("install") && !machine.ran("sudo"));
}

#[test]
fn with_no_way_left_the_error_gives_the_step() {
    let machine = Fake::with(&["apt-get"]);
    let error = ensure_on(&machine, tools().path()).unwrap_err().to_string();
    assert!(error.contains("apt-get install mesa-vulkan-drivers"));
    assert!(machine.commands.borrow().is_empty());
}
