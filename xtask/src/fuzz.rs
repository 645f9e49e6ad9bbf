//! `cargo xtask fuzz`: runs libFuzzer over the parsers, from seeds made of the fixtures.

use std::ffi::OsString;
use std::fs;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use crate::process;
use crate::repo::Repo;

pub(crate) const MANIFEST: &str = "xtask/fuzz/Cargo.toml";

/// The flags that `cargo fuzz` gives rustc when it uses no sanitizer. They need no nightly toolchain.
const COVERAGE: &str = "--cfg fuzzing -Cpasses=sancov-module \
    -Cllvm-args=-sanitizer-coverage-level=4 \
    -Cllvm-args=-sanitizer-coverage-inline-8bit-counters \
    -Cllvm-args=-sanitizer-coverage-pc-table \
    -Cllvm-args=-sanitizer-coverage-trace-compares";

type Seeds = fn(&Repo) -> Result<Vec<Vec<u8>>>;

/// A target for each program in `xtask/fuzz/src/bin`.
const TARGETS: [(&str, Seeds); 6] = [
    ("schema", |repo| contents(repo, "yaml")),
    ("size", |_| {
        let sizes = [
            "ceil_div(len(src), 4) + 1",
            "max(n - 0x10, params.k) * (k / 2)",
        ];
        Ok(sizes.map(Vec::from).into())
    }),
    ("shader", shader_folders),
    ("complete", |repo| {
        let mut texts = contents(repo, "wgsl")?;
        texts.retain(|text| text.windows(6).any(|word| word == b"@group"));
        texts.extend(contents(repo, "shader")?);
        Ok(Vec::from_iter(
            texts.iter().map(|it| entry("shader.wgsl", it)),
        ))
    }),
    ("keys", |_| {
        Ok(vec!["a::b#1\na::b#2\na::__params\na::c#1\nb#2\nb".into()])
    }),
    ("memory_log", |repo| contents(repo, "jsonl")),
];

pub(crate) fn run(repo: &Repo, args: &[OsString]) -> Result<()> {
    let (only, seconds) = parse(args)?;
    let folder = repo.tools().join("fuzz");
    // Naming the target keeps the flags away from build scripts, which have no libFuzzer to call.
    process::run_aside(
        cargo(repo, "build")?
            .args(["--bins", "--target", "host-tuple", "--target-dir"])
            .arg(folder.join("build"))
            .env("RUSTFLAGS", COVERAGE),
    )?;
    let programs = folder.join("build").join(host(repo)?).join("debug");

    let mut failed = Vec::new();
    for (name, seeds) in TARGETS {
        if only.is_some_and(|only| only != name) {
            continue;
        }
        // The corpus is kept, so that each run goes on from the last.
        let corpus = folder.join("corpus").join(name);
        fs::create_dir_all(&corpus)?;
        for (index, seed) in seeds(repo)?.iter().enumerate() {
            fs::write(corpus.join(format!("seed-{index}")), seed)?;
        }
        eprintln!("xtask: fuzzing {name} for {seconds} s");
        let outcome = process::run(
            repo.command(programs.join(process::executable_name(name)))
                .arg(corpus)
                .arg(format!("-max_total_time={seconds}"))
                .arg(format!("-artifact_prefix={}/{name}-", folder.display()))
                .args([
                    "-dict=xtask/fuzz/words.dict",
                    "-max_len=4096",
                    "-timeout=20",
                ])
                .args(["-verbosity=0", "-print_funcs=0", "-print_final_stats=1"]),
        );
        failed.extend(outcome.err().map(|_| name));
    }
    ensure!(
        failed.is_empty(),
        "{} failed; the inputs are in {}, and a program in {} repeats one that it is given",
        failed.join(", "),
        folder.display(),
        programs.display()
    );
    Ok(())
}

pub(crate) fn clippy(repo: &Repo) -> Result<()> {
    process::run(
        cargo(repo, "clippy")?
            .args(["--no-default-features", "--keep-going", "--target-dir"])
            .arg(&repo.target)
            .args(["--", "--deny", "warnings"]),
    )
}

/// Cargo in the fuzz workspace, whose lock file starts as the product's so that both build the same code.
fn cargo(repo: &Repo, subcommand: &str) -> Result<Command> {
    let [theirs, ours] = ["Cargo.lock", "xtask/fuzz/Cargo.lock"].map(|it| repo.root.join(it));
    let modified = |path: &Path| fs::metadata(path).and_then(|it| it.modified()).ok();
    if modified(&ours) < modified(&theirs) {
        fs::write(&ours, fs::read(&theirs)?).context("cannot write the fuzzer's lock file")?;
    }
    let mut command = repo.cargo(subcommand);
    command.args(["--manifest-path", MANIFEST]);
    Ok(command)
}

fn host(repo: &Repo) -> Result<String> {
    let mut rustc = repo.command("rustc");
    let printed = rustc.args(["--print", "host-tuple"]).output();
    let printed = printed.context("cannot run rustc")?;
    Ok(String::from_utf8(printed.stdout)?.trim().into())
}

fn parse(args: &[OsString]) -> Result<(Option<&'static str>, u32)> {
    let names = TARGETS.map(|(name, _)| name);
    let (mut only, mut seconds, mut args) = (None, 60, args.iter());
    while let Some(arg) = args.next() {
        if arg == "--seconds" {
            // libFuzzer takes 0 as no limit.
            let given: Option<NonZero<u32>> = args.next().and_then(|it| it.to_str()?.parse().ok());
            seconds = given.context("--seconds takes a number from 1")?.get();
        } else if let (None, Some(&name)) = (only, names.iter().find(|name| arg == **name)) {
            only = Some(name);
        } else {
            bail!("fuzz takes one of {}, not {arg:?}", names.join(", "));
        }
    }
    Ok((only, seconds))
}

fn contents(repo: &Repo, extension: &str) -> Result<Vec<Vec<u8>>> {
    let read = |path: PathBuf| Ok(fs::read(repo.root.join(path))?);
    repo.files(extension)?.into_iter().map(read).collect()
}

/// Each shader's folder as one input, with the includes that it holds.
fn shader_folders(repo: &Repo) -> Result<Vec<Vec<u8>>> {
    let (schemas, bodies) = (repo.files("yaml")?, repo.files("wgsl")?);
    let mut seeds = Vec::new();
    for schema in schemas.iter().filter(|it| it.ends_with("bindings.yaml")) {
        let folder = schema.parent().context("a file has a folder")?;
        let mut seed = Vec::new();
        let own_bodies = bodies.iter().filter(|it| it.starts_with(folder));
        for file in own_bodies.chain([schema]) {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            seed.extend(entry(&name, &fs::read(repo.root.join(file))?));
        }
        if seed.windows(12).any(|words| words == b"kind: source") {
            seeds.push([seed.clone(), entry("given", b"v + 1.0")].concat());
        }
        seeds.push(seed);
    }
    Ok(seeds)
}

/// One file of an input, as the targets' `Folder` reads it.
fn entry(name: &str, text: &[u8]) -> Vec<u8> {
    [b"\x0c", name.as_bytes(), b"\n", text].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_program_is_a_target_with_seeds() {
        let repo = Repo::find().unwrap();
        let mut programs = repo.files("rs").unwrap();
        programs.retain(|file| file.starts_with("xtask/fuzz/src/bin"));
        assert_eq!(programs.len(), TARGETS.len());
        for (name, seeds) in TARGETS {
            assert!(
                programs
                    .iter()
                    .any(|file| file.file_stem().unwrap() == name)
            );
            assert!(!seeds(&repo).unwrap().is_empty(), "{name}");
        }
    }

    #[test]
    fn a_wrong_call_is_refused() {
        let parse = |line: &str| parse(&Vec::from_iter(line.split(' ').map(OsString::from))).ok();
        assert_eq!(parse("--seconds 5 keys"), Some((Some("keys"), 5)));
        for wrong in ["key", "keys size", "--seconds", "--seconds 0"] {
            assert_eq!(parse(wrong), None, "{wrong}");
        }
    }
}
