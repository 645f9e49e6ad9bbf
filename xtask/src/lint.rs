//! `cargo xtask lint` and `cargo xtask fmt`.

use std::ffi::OsString;

use anyhow::Result;

use crate::repo::Repo;
use crate::{features, fuzz, luau, process, scripts, wasm, web};

/// Which languages a command works on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Languages {
    All,
    Rust,
    Luau,
    /// JavaScript, CSS and HTML.
    Web,
    /// Python and shell.
    Scripts,
}

impl Languages {
    pub(crate) fn parse(args: &[OsString]) -> Option<Self> {
        match args {
            [] => Some(Self::All),
            [only] if only == "rust" => Some(Self::Rust),
            [only] if only == "luau" => Some(Self::Luau),
            [only] if only == "web" => Some(Self::Web),
            [only] if only == "scripts" => Some(Self::Scripts),
            _ => None,
        }
    }

    fn include(self, language: Self) -> bool {
        self == Self::All || self == language
    }
}

type Check = fn(&Repo) -> Result<()>;

const CHECKS: [(Languages, &str, Check); 15] = [
    (Languages::Rust, "rustfmt", |repo| {
        rustfmt(repo, &["--check"])
    }),
    (Languages::Rust, "clippy", clippy),
    (Languages::Rust, "clippy on the fuzz targets", fuzz::clippy),
    (Languages::Rust, "features", features::check),
    (Languages::Rust, "rustdoc", rustdoc),
    (Languages::Luau, "stylua", |repo| {
        luau::stylua(repo, &["--check"])
    }),
    (Languages::Luau, "selene", luau::selene),
    (Languages::Luau, "Luau types", luau::type_check),
    (Languages::Web, "Prettier", |repo| {
        web::prettier(repo, "--check")
    }),
    (Languages::Web, "ESLint", web::eslint),
    (Languages::Web, "JavaScript types", web::type_check),
    (Languages::Scripts, "Python's format", |repo| {
        scripts::ruff(repo, &["format", "--check"])
    }),
    (Languages::Scripts, "Ruff", |repo| {
        scripts::ruff(repo, &["check"])
    }),
    (Languages::Scripts, "mypy", scripts::mypy),
    (Languages::Scripts, "ShellCheck", scripts::shellcheck),
];

/// Runs every check, so that one run shows all there is to mend.
pub(crate) fn check(repo: &Repo, languages: Languages) -> Result<()> {
    let mut failed = Vec::new();
    for (language, name, check) in CHECKS {
        if languages.include(language) {
            eprintln!("xtask: checking {name}");
            if let Err(error) = check(repo) {
                eprintln!("xtask: {error:#}");
                failed.push(name);
            }
        }
    }
    anyhow::ensure!(failed.is_empty(), "failed checks: {}", failed.join(", "));
    eprintln!("xtask: all checks passed");
    Ok(())
}

pub(crate) fn format(repo: &Repo, languages: Languages) -> Result<()> {
    if languages.include(Languages::Rust) {
        rustfmt(repo, &[])?;
    }
    if languages.include(Languages::Luau) {
        luau::stylua(repo, &[])?;
    }
    if languages.include(Languages::Web) {
        web::prettier(repo, "--write")?;
    }
    if languages.include(Languages::Scripts) {
        scripts::ruff(repo, &["format"])?;
    }
    Ok(())
}

fn rustfmt(repo: &Repo, args: &[&str]) -> Result<()> {
    let workspace = |manifest| {
        let mut command = repo.cargo("fmt");
        process::run(
            command
                .args(["--all", "--manifest-path", manifest])
                .args(args),
        )
    };
    workspace("Cargo.toml")
        .and(workspace(luau::CHECKER_MANIFEST))
        .and(workspace(fuzz::MANIFEST))
        .and(workspace(wasm::BINDGEN_MANIFEST))
}

fn clippy(repo: &Repo) -> Result<()> {
    process::run(
        repo.cargo("clippy")
            .args(["--workspace", "--locked", "--all-targets", "--keep-going"])
            .args(["--", "--deny", "warnings"]),
    )
}

fn rustdoc(repo: &Repo) -> Result<()> {
    process::run(
        repo.cargo("doc")
            .args(["--workspace", "--locked", "--no-deps", "--keep-going"])
            .env("RUSTDOCFLAGS", "--deny warnings"),
    )
}
