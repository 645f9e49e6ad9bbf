//! `compute lsp`.

use std::path::Path;
use std::{env, io};

use crate::asset_paths::{RootArgs, Target};
use crate::error::{Result, failed};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    roots: RootArgs,
    /// Changes nothing. VS Code's client passes it
    #[arg(long, hide = true)]
    stdio: bool,
}

pub(crate) fn execute(args: &Args) -> Result<()> {
    let here = env::current_dir().unwrap_or_default();
    let open = |path: &Path| {
        // Messages name files as the roots are spelled, and short names read better.
        let path = Path::new(".").join(path.strip_prefix(&here).unwrap_or(path));
        args.roots.open(&[Target::of(&path)?])
    };
    compute::lsp::serve(io::stdin().lock(), io::stdout(), open).map_err(failed)
}
