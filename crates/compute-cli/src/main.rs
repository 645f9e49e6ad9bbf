//! The `compute` command.

mod adapter;
mod asset_paths;
mod commands;
mod editor;
mod error;
mod inspector;
mod live;
mod memory_log;
mod pack;
#[cfg(feature = "window")]
mod play;
mod progress;
mod rasterizer;
mod script_host;
mod session;
mod signals;
mod terminal;
mod trace;
mod watchdog;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::commands::{check, info, lsp, new, report, run, test, wgsl};
use crate::error::{CommandError, Result};

/// Runs, checks and creates GPU compute shaders.
#[derive(Parser)]
#[command(name = "compute", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run a Luau script on the GPU, with no window
    Run(run::Args),
    /// Run a Luau script in a window, with a control for each param, and follow its edits
    Play(commands::play::Args),
    /// Run each *.test.luau under the paths, in a runtime of its own
    Test(test::Args),
    /// Validate every shader under the paths, with no GPU
    Check(check::Args),
    /// Print a shader's complete WGSL for the portable profile, with no GPU
    Wgsl(wgsl::Args),
    /// Create a working NAME.computeShader folder
    New(new::Args),
    /// Serve an editor as a language server, over stdin and stdout, with no GPU
    Lsp(lsp::Args),
    /// Summarise a memory log, with no GPU
    Report(report::Args),
    /// Describe the GPU adapter, and the optional paths that it enables
    Info(info::Args),
}

fn main() -> ExitCode {
    let outcome = execute().inspect_err(tell);
    let outcome = outcome.and(trace::finish().inspect_err(tell));
    signals::die_if_received();
    outcome.map_or_else(|error| error.exit_code().into(), |()| ExitCode::SUCCESS)
}

fn tell(error: &CommandError) {
    if !matches!(error, CommandError::Reported | CommandError::Usage) {
        terminal::tell(format_args!("error: {error}"));
    }
}

fn execute() -> Result<()> {
    // clap's own printing would echo a wrong argument's control codes.
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) if error.use_stderr() => {
            terminal::tell(error.to_string().trim_end());
            return Err(CommandError::Usage);
        }
        Err(help) => return terminal::print(help.to_string().trim_end()),
    };
    terminal::start_logging(match &cli.command {
        Command::Run(args) => args.session.trace.is_some(),
        Command::Play(args) => args.session.trace.is_some(),
        _ => false,
    });
    match cli.command {
        Command::Run(args) => run::execute(&args),
        Command::Play(args) => commands::play::execute(&args),
        Command::Test(args) => test::execute(&args),
        Command::Info(args) => info::execute(&args),
        Command::Check(args) => check::execute(&args),
        Command::Wgsl(args) => wgsl::execute(&args),
        Command::Lsp(args) => lsp::execute(&args),
        Command::Report(args) => report::execute(&args),
        Command::New(args) => new::execute(&args),
    }
}
