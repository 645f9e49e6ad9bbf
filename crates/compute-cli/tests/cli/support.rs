//! A temporary folder to run the `compute` binary in.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::process::Command;
use std::{env, fs};

pub(crate) const BINDINGS: &str = "bindings:\n  - { name: data }\n";
pub(crate) const BODY: &str = "@compute @workgroup_size(1)\nfn main() { data[0] = 1.0; }\n";

/// The binary beside the test executable or one folder up, so that the two can be copied together.
pub(crate) fn binary() -> PathBuf {
    let name = format!("compute{}", env::consts::EXE_SUFFIX);
    let tests = env::current_exe().unwrap();
    (tests.ancestors().skip(1).take(2))
        .map(|folder| folder.join(&name))
        .find(|path| path.is_file())
        .expect("the compute binary should be beside the test executable, or one folder up")
}

pub(crate) struct Project(tempfile::TempDir);

impl Project {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub(crate) fn path(&self, relative: &str) -> PathBuf {
        self.0.path().join(relative)
    }

    pub(crate) fn write(&self, relative: &str, contents: impl AsRef<[u8]>) {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    /// Copies all that is in `folder` to `relative`.
    pub(crate) fn copy(&self, folder: &Path, relative: impl AsRef<Path>) {
        for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
            let to = relative.as_ref().join(entry.file_name());
            if entry.path().is_dir() {
                self.copy(&entry.path(), to);
            } else {
                self.write(to.to_str().unwrap(), fs::read(entry.path()).unwrap());
            }
        }
    }

    /// Writes a shader with one buffer, `data`, and no sidecars.
    pub(crate) fn shader(&self, folder: &str, body: &str) {
        self.write(&format!("{folder}/bindings.yaml"), BINDINGS);
        self.write(&format!("{folder}/shader.wgsl"), body);
        self.write(&format!("{folder}/README.md"), "A shader under test.");
    }

    /// A project whose `main.luau` may require the kit in `scripts`.
    pub(crate) fn with_kit(main: &str) -> Self {
        let project = Self::new();
        project.write("kit.luau", include_str!("scripts/kit.luau"));
        project.write("main.luau", main);
        project
    }

    /// `compute ARGS`, set to run in the project's folder.
    pub(crate) fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(binary());
        command
            .args(args)
            .current_dir(self.path(""))
            .env_remove("COMPUTE_LOG");
        command
    }

    pub(crate) fn compute(&self, args: &[&str]) -> Outcome {
        Outcome::of(&mut self.command(args))
    }

    pub(crate) fn compute_in(&self, folder: &str, args: &[&str]) -> Outcome {
        Outcome::of(self.command(args).current_dir(self.path(folder)))
    }
}

#[derive(Debug)]
pub(crate) struct Outcome {
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Outcome {
    pub(crate) fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        Self {
            code: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    #[track_caller]
    pub(crate) fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self:#?}");
        self
    }

    /// Asserts that stdout holds `part`.
    #[track_caller]
    pub(crate) fn prints(self, part: &str) -> Self {
        assert!(
            holds(&self.stdout, part),
            "expected {part:?} on stdout: {self:#?}"
        );
        self
    }

    /// Asserts that stderr holds `part`.
    #[track_caller]
    pub(crate) fn tells(self, part: &str) -> Self {
        assert!(
            holds(&self.stderr, part),
            "expected {part:?} on stderr: {self:#?}"
        );
        self
    }
}

/// Whether `text` holds `part`, whose paths may have `/` where Windows has `\`.
fn holds(text: &str, part: &str) -> bool {
    text.contains(part) || text.replace(MAIN_SEPARATOR, "/").contains(part)
}

/// Runs a script of cases, plain and then checked on the portable profile.
#[track_caller]
pub(crate) fn cases_hold(script: &str) {
    for flags in [&[][..], &["--checked", "--portable"]] {
        let args = [&["run", "main.luau", "--timeout", "600"], flags].concat();
        (Project::with_kit(script).compute(&args).exits(0)).prints("all cases hold");
    }
}

/// A path from the repository's root, which is looked for from the working folder up.
pub(crate) fn in_repository(path: &str) -> PathBuf {
    let here = env::current_dir().unwrap();
    let root = (here.ancestors()).find(|folder| folder.join("fixtures/worlds").is_dir());
    root.expect("run the tests inside the repository")
        .join(path)
}

/// A path under `fixtures/worlds`.
pub(crate) fn world(path: &str) -> String {
    let path = in_repository("fixtures/worlds").join(path);
    path.to_str().unwrap().to_owned()
}
