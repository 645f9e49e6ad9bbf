//! `cargo xtask`: builds, tests and lints the repository, and installs whatever that needs.

mod browser;
mod check_install;
mod display;
mod driver;
mod features;
mod fuzz;
mod install;
mod lint;
mod luau;
mod macos;
mod neovim;
mod node;
mod process;
mod repo;
mod scripts;
mod snapshots;
mod swiftshader;
mod targets;
mod tasks;
mod tint;
mod validation;
mod wasm;
mod web;
mod windows;

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;

use crate::lint::Languages;
use crate::process::Failed;
use crate::repo::Repo;

const USAGE: &str = "\
Usage: cargo xtask COMMAND

  demo [--release] [ARGS]     Run the N-body demo; ARGS go to `compute run`
  test [ARGS]                 Run every test; ARGS go to `cargo test`
  swiftshader [ARGS]          Run the tests of the algorithms and of tuning on a second driver
  bench [ARGS]                Run the benchmarks; --json prints JSON
  soak [ARGS]                 Run the model test at length, and watch memory; --frames N, --seed S
  env                         Print the exports that give `compute` a driver, if it needs any
  snapshots [--check] [ARGS]  Rewrite the snapshots and list the changes, or only check them
  fuzz [TARGET] [--seconds N] Fuzz the parsers, for a minute each
  lint [LANGUAGE]             Check formatting, lints, documentation and types
  fmt [LANGUAGE]              Format the code
  tint                        Check the portable WGSL with Tint
  web [--release] [--serve]   Build the example page, and test it in Chromium or serve it
  windows [vulkan|dx12|hlsl]  Test the Windows build under Wine, and compile the HLSL
  macos                       Type-check the workspace for a Mac
  check-install               Install from packages and from git, and use what that gives

A LANGUAGE is rust, luau, web or scripts.
On a machine with no GPU adapter, those that need one install lavapipe, Mesa's software driver.";

fn main() -> ExitCode {
    let args: Vec<OsString> = std::env::args_os().skip(1).collect();
    run(&args).unwrap_or_else(|error| {
        eprintln!("xtask: error: {error:#}");
        ExitCode::from(error.downcast_ref().map_or(1, Failed::exit_code))
    })
}

fn run(args: &[OsString]) -> Result<ExitCode> {
    let Some((command, args)) = args.split_first() else {
        eprintln!("{USAGE}");
        return Ok(ExitCode::from(2));
    };
    let repo = Repo::find()?;
    match (command.to_str(), Languages::parse(args)) {
        (Some("demo"), _) => tasks::demo(&repo, args)?,
        (Some("test"), _) => tasks::test(&repo, args)?,
        (Some("swiftshader"), _) => swiftshader::run(&repo, args)?,
        (Some("bench"), _) => tasks::bench(&repo, args)?,
        (Some("soak"), _) => tasks::soak(&repo, args)?,
        (Some("fuzz"), _) => fuzz::run(&repo, args)?,
        (Some("web"), _) => wasm::run(&repo, args)?,
        (Some("env"), _) if args.is_empty() => tasks::env(&repo)?,
        (Some("snapshots"), _) => snapshots::run(&repo, args)?,
        (Some("lint"), Some(languages)) => lint::check(&repo, languages)?,
        (Some("fmt"), Some(languages)) => lint::format(&repo, languages)?,
        (Some("tint"), _) if args.is_empty() => tint::run(&repo)?,
        (Some("windows"), _) => windows::run(&repo, args)?,
        (Some("macos"), _) if args.is_empty() => macos::check(&repo)?,
        (Some("check-install"), _) if args.is_empty() => check_install::run(&repo)?,
        (Some("help" | "--help" | "-h"), _) => println!("{USAGE}"),
        (Some("env" | "lint" | "fmt" | "tint" | "macos" | "check-install"), _) => {
            eprintln!("xtask: error: {command:?} does not take {args:?}\n\n{USAGE}");
            return Ok(ExitCode::from(2));
        }
        _ => {
            eprintln!("xtask: error: no command is called {command:?}\n\n{USAGE}");
            return Ok(ExitCode::from(2));
        }
    }
    Ok(ExitCode::SUCCESS)
}
