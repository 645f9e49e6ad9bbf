//! `compute new`.

use std::path::{Component, Path, PathBuf};

use compute::runtime::assets::{ScaffoldError, scaffold};

use crate::error::{Result, failed, wrong_call};
use crate::{editor, terminal};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The shader's identity, with any folders to put it in: `blur`, `effects/blur`
    name: PathBuf,
}

pub(crate) fn execute(args: &Args) -> Result<()> {
    let folder = scaffold(&args.name).map_err(|error| match error {
        ScaffoldError::BadName { .. } => wrong_call(error),
        _ => failed(error),
    })?;
    if let Err(error) = editor::set_up(project_of(&folder)) {
        terminal::tell(format!(
            "warning: cannot write the files for editors: {error}"
        ));
    }
    terminal::print(format_args!("created {}", folder.display()))
}

/// The folder for the editor files: the working folder, unless `shader` is outside it.
fn project_of(shader: &Path) -> &Path {
    let stays = |part| matches!(part, Component::Normal(_) | Component::CurDir);
    let outside = shader.parent().filter(|_| !shader.components().all(stays));
    outside.unwrap_or(Path::new(""))
}
