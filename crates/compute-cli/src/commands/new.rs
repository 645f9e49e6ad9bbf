//! `compute new`.

use std::path::PathBuf;

use compute::runtime::assets::{ScaffoldError, scaffold};

use crate::failure::{FAILED, Failure, WRONG_CALL};
use crate::terminal;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The shader's identity, with any folders to put it in: `blur`, `effects/blur`
    name: PathBuf,
}

pub(crate) fn execute(args: &Args) -> Result<(), Failure> {
    match scaffold(&args.name) {
        Ok(folder) => terminal::print(format_args!("created {}", folder.display())),
        Err(error @ ScaffoldError::BadName { .. }) => Err(Failure::new(WRONG_CALL, error)),
        Err(error) => Err(Failure::new(FAILED, error)),
    }
}
