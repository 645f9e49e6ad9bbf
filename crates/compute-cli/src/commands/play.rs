//! `compute play`.

use crate::error::Result;
use crate::session::SessionArgs;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Also scan the assets twice a second, for a drive that reports no edits
    #[arg(long)]
    poll: bool,
    #[command(flatten)]
    pub(crate) session: SessionArgs,
}

#[cfg(feature = "window")]
pub(crate) fn execute(args: &Args) -> Result<()> {
    use crate::session::{Files, Watching};
    let files = Files::open(&args.session, Watching::with_scans(args.poll))?;
    crate::play::open(args.session.clone(), files)
}

#[cfg(not(feature = "window"))]
pub(crate) fn execute(_: &Args) -> Result<()> {
    Err(crate::error::wrong_call(
        "this command was built without the feature `window`; `compute run --watch` needs none",
    ))
}
