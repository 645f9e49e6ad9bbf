//! `compute new`.

use std::path::{Component, Path, PathBuf};

use compute::runtime::assets::{ScaffoldError, scaffold};

use crate::failure::{FAILED, Failure, WRONG_CALL};
use crate::{editor, terminal};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The shader's identity, with any folders to put it in: `blur`, `effects/blur`
    name: PathBuf,
}

pub(crate) fn execute(args: &Args) -> Result<(), Failure> {
    match scaffold(&args.name) {
        Ok(folder) => {
            if let Err(error) = editor::set_up(project_of(&folder)) {
                terminal::tell(format_args!(
                    "warning: cannot write the files for editors: {error}"
                ));
            }
            terminal::print(format_args!("created {}", folder.display()))
        }
        Err(error @ ScaffoldError::BadName { .. }) => Err(Failure::new(WRONG_CALL, error)),
        Err(error) => Err(Failure::new(FAILED, error)),
    }
}

/// The working folder, unless the path leads out of it.
fn project_of(shader: &Path) -> &Path {
    let stays = |part| matches!(part, Component::Normal(_) | Component::CurDir);
    let outside = shader.parent().filter(|_| !shader.components().all(stays));
    outside.unwrap_or(Path::new(""))
}
