//! `compute run`.

use std::path::PathBuf;

use compute::luau::sandbox::ModuleSource;

use crate::error::{CommandError, Result, failed};
use crate::live::{Live, Pace, Sources};
use crate::pack::{Destination, Used};
use crate::session::{Files, Session, SessionArgs, Watching};
use crate::{script_host, terminal};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Run at least this many frames
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    frames: u64,
    /// Reload edited assets, restart the edited script, and run at 60 frames a second until interrupted
    #[arg(long, conflicts_with = "pack")]
    watch: bool,
    /// With --watch, also scan the assets twice a second, for a drive that reports no edits
    #[arg(long, requires = "watch")]
    poll: bool,
    /// After a successful run, copy all that it used into a folder that runs by itself
    #[arg(long, value_name = "DIR")]
    pack: Option<PathBuf>,
    /// Fail if a dispatch is still failing at the end, even if the script has seen that
    #[arg(long)]
    deny_failures: bool,
    #[command(flatten)]
    pub(crate) session: SessionArgs,
}

pub(crate) fn execute(args: &Args) -> Result<()> {
    match args.watch {
        true => watch(&args.session, Watching::with_scans(args.poll)),
        false => run_once(args),
    }
}

fn watch(args: &SessionArgs, watching: Watching) -> Result<()> {
    let files = Files::open(args, watching)?;
    let sources = Sources::new(files.modules());
    let mut session = Session::open(args, &files, sources.clone(), |it| args.adapter.open(it))?;
    let mut live = Live::new(
        &mut session.runner,
        sources,
        &files.script.path,
        &args.arguments,
    )?;
    let mut pace = Pace::new();
    let ending = loop {
        pace.wait();
        if let Err(error) = live.frame() {
            break error;
        }
    };
    session.fail(&ending)
}

fn run_once(args: &Args) -> Result<()> {
    let files = Files::open(&args.session, Watching::Not)?;
    let destination = |folder| Destination::check(folder, &files.module_roots);
    let pack = args.pack.as_deref().map(destination).transpose()?;
    let (modules, path) = (files.modules(), &files.script.path);
    let source = modules.read(path).map_err(failed)?;

    let open_gpu = |limits| args.session.adapter.open(limits);
    let mut session = Session::open(&args.session, &files, modules, open_gpu)?;
    let started = session.runner.start(path, &source, &args.session.arguments);
    if let Err(error) = started.and_then(|()| session.runner.finish(args.frames)) {
        return session.fail(&error);
    }
    session.finish_memory_log()?;
    let runner = &session.runner;
    if let Some(at) = runner.sandbox().unfinished_at().first() {
        return Err(failed(format_args!(
            "{at}: nothing resumed the script here, so the rest never ran"
        )));
    }
    let runtime = runner.host().runtime();
    let failures = script_host::failures(runtime, args.deny_failures);
    for line in &failures {
        terminal::tell(format_args!("error: {line}"));
    }
    if !failures.is_empty() {
        return Err(CommandError::Reported);
    }
    let Some(pack) = pack else { return Ok(()) };
    for shader in runtime.shaders_left_behind() {
        tracing::warn!("the pack lacks '{shader}', which the script never gave to asset.resolve");
    }
    let (modules, assets) = (runner.sandbox().required(), runtime.files_used());
    let script = files.script;
    pack.write(&Used {
        is_from_version_1: script.is_from_version_1,
        script: script.path.into(),
        modules: modules.into_iter().map(PathBuf::from).collect(),
        roots: script.roots,
        assets: assets
            .iter()
            .map(|file| files.store.disk_path(file))
            .collect(),
    })
}
