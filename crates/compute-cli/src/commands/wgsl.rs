//! `compute wgsl`.

use std::path::PathBuf;
use std::sync::Arc;

use compute::runtime::assets::{Library, Limits, ResolveError};
use compute::wgsl::{Diagnostics, Profile};

use crate::asset_paths::{RootArgs, Target};
use crate::failure::{FAILED, Failure, WRONG_CALL};
use crate::terminal;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A .computeShader folder, a file in one, or a .shader file
    folder: PathBuf,
    #[command(flatten)]
    roots: RootArgs,
}

pub(crate) fn execute(args: &Args) -> Result<(), Failure> {
    let target = Target::of(&args.folder)?;
    let Some(identity) = &target.identity else {
        let message = format!("{} is not a .computeShader folder", args.folder.display());
        return Err(Failure::new(WRONG_CALL, message));
    };
    let store = args.roots.open([&target])?;
    let library = Library::new(Arc::new(store), Limits::default());
    let asset = library.find(identity).map_err(|error| match error {
        ResolveError::Sidecar(diagnostic) => report(diagnostic.into()),
        error => Failure::new(FAILED, error),
    })?;

    let profile = Profile::portable();
    let shader = library.load(&asset).shader.map_err(report)?;
    let generated = shader.generate(&profile).map_err(report)?;
    // Printed before it is validated: the text is most wanted when it does not compile.
    terminal::print_document(generated.text())?;
    generated.validate(&profile).map(drop).map_err(report)
}

fn report(diagnostics: Diagnostics) -> Failure {
    terminal::tell(diagnostics);
    Failure::already_told(FAILED)
}
