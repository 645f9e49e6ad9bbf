//! `compute wgsl`.

use std::path::PathBuf;
use std::sync::Arc;

use compute::runtime::assets::{Library, Limits, ResolveError};
use compute::wgsl::{Diagnostics, Profile};

use crate::asset_paths::{RootArgs, Target};
use crate::error::{CommandError, Result, failed, wrong_call};
use crate::terminal;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A .computeShader folder, a file in one, or a .shader file
    folder: PathBuf,
    /// The `@compute` function to write the text for, if the shader has several
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// Choose an option or give the text of a `specialize` parameter. Repeatable
    #[arg(long, value_name = "NAME=VALUE", value_parser = choice)]
    specialize: Vec<(String, String)>,
    #[command(flatten)]
    roots: RootArgs,
}

pub(crate) fn execute(args: &Args) -> Result<()> {
    let target = Target::of(&args.folder)?;
    let Some(identity) = &target.identity else {
        let message = format!("{} is not a .computeShader folder", args.folder.display());
        return Err(wrong_call(message));
    };
    let store = args.roots.open(std::slice::from_ref(&target))?;
    let library = Library::new(Arc::new(store), Limits::default());
    let asset = library.find(identity).map_err(|error| match error {
        ResolveError::Sidecar(diagnostic) => report(diagnostic.into()),
        error => failed(error),
    })?;

    let profile = Profile::portable();
    let shader = library.load(&asset).shader.map_err(report)?;
    let choices = args
        .specialize
        .iter()
        .map(|(name, value)| (name.as_str(), value.as_str()));
    let specialization = shader
        .schema()
        .specialization(choices)
        .map_err(wrong_call)?;
    let shader = match args.entry.as_deref() {
        None => shader,
        entry => shader
            .with_entry(shader.find_entry(entry).map_err(wrong_call)?)
            .map_err(report)?,
    };
    let shader = shader.specialize(&specialization);
    let generated = shader.generate(&profile).map_err(report)?;
    // Printed before it is validated: the text is most wanted when it does not compile.
    terminal::print_document(generated.text())?;
    generated.validate(&profile).map(drop).map_err(report)
}

fn choice(argument: &str) -> Result<(String, String), &'static str> {
    let (name, value) = argument.split_once('=').ok_or("write it as NAME=VALUE")?;
    Ok((name.trim().to_owned(), value.to_owned()))
}

fn report(diagnostics: Diagnostics) -> CommandError {
    terminal::tell(diagnostics);
    CommandError::Reported
}
