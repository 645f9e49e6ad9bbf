//! `compute run`.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use bytesize::ByteSize;
use compute::FileStore;
use compute::gpu::Limits;
use compute::luau::sandbox::{FileModules, ModuleSource, ScriptErrorKind};

use crate::adapter::AdapterArgs;
use crate::asset_paths::folder_of;
use crate::error::{CommandError, Result, failed, wrong_call, wrong_path};
use crate::inspector::Port;
use crate::memory_log::LogFile;
use crate::pack::{Destination, Manifest, Used, version_1};
use crate::watchdog::{self, Watchdog};
use crate::{script_host, terminal, trace};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The Luau file to run
    script: PathBuf,
    /// A folder to search for assets, at any depth; may be repeated [default: the script's folder]
    #[arg(long, value_name = "DIR")]
    assets: Vec<PathBuf>,
    /// Run at least this many frames
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    frames: u64,
    /// Reload assets when they are edited, and run at 60 frames a second until interrupted
    #[arg(long, conflicts_with = "pack")]
    watch: bool,
    /// With --watch, also scan the assets twice a second, for a drive that reports no edits
    #[arg(long, requires = "watch")]
    poll: bool,
    /// Serve the inspector on 127.0.0.1 while the script runs; --watch keeps it open [default: any free port]
    #[arg(long, value_name = "PORT", num_args = 0..=1, require_equals = true, default_missing_value = "0")]
    inspect: Option<u16>,
    /// After a successful run, copy all that it used into a folder that runs by itself
    #[arg(long, value_name = "DIR")]
    pack: Option<PathBuf>,
    #[command(flatten)]
    adapter: AdapterArgs,
    /// Report zero_assert, zero_print and indices out of range
    #[arg(long)]
    checked: bool,
    /// Write each change in GPU memory to this file, for `compute report`
    #[arg(long, value_name = "FILE")]
    memory_log: Option<PathBuf>,
    /// Write frames, compiles, transfers and each dispatch's GPU time to this file, for Perfetto
    #[arg(long, value_name = "FILE")]
    pub(crate) trace: Option<PathBuf>,
    /// Refuse a buffer or texture that would take them past this in all, such as 512MiB
    #[arg(long, value_name = "BYTES", value_parser = bytes)]
    memory_budget: Option<u64>,
    /// Fail if the run takes longer than this
    #[arg(long, value_name = "SECONDS", value_parser = watchdog::seconds)]
    timeout: Option<Duration>,
    /// Fail if a dispatch is still failing at the end, even if the script has seen that
    #[arg(long)]
    deny_failures: bool,
    /// Passed to the script, as `...`
    #[arg(last = true, value_name = "ARGS")]
    arguments: Vec<String>,
}

fn bytes(text: &str) -> Result<u64, &'static str> {
    const EXPECTED: &str = "expected a number of bytes, such as 1048576, 512MiB or 1.5GB";
    let text = text.trim().to_ascii_lowercase();
    let size = match text.chars().last() {
        // A unit of one letter counts in 1,024s, which the library spells `ki`.
        Some('k' | 'm' | 'g' | 't') => format!("{text}i"),
        // A fraction of a byte is a forgotten unit.
        Some('0'..='9' | '.') => return text.parse().or(Err(EXPECTED)),
        _ => text,
    };
    size.parse().map(|ByteSize(bytes)| bytes).or(Err(EXPECTED))
}

pub(crate) fn execute(args: &Args) -> Result<()> {
    let script = Script::find(&args.script)?;
    let roots = if args.assets.is_empty() {
        &script.roots
    } else {
        &args.assets
    };
    let mut store = FileStore::open(roots).map_err(wrong_call)?;
    if args.poll {
        store = store.watch_and_poll().map_err(failed)?;
    } else if args.watch {
        store = store.watch().map_err(failed)?;
    }
    let store = Arc::new(store);
    let module_roots = [script.folders.as_slice(), roots].concat();
    let destination = |folder| Destination::check(folder, &module_roots);
    let pack = args.pack.as_deref().map(destination).transpose()?;
    let modules = FileModules::new(module_roots).init_is_plain_file(script.is_from_version_1);
    let source = modules.read(&script.path).map_err(failed)?;

    args.trace.as_deref().map(trace::start).transpose()?;
    let port = args.inspect.map(Port::open).transpose()?;
    let mut limits = Limits::default();
    limits.checked = args.checked;
    limits.memory_budget = args.memory_budget;
    limits.logged_failures_are_seen = args.watch;
    let mut runner = script_host::open(store.clone(), modules, &args.adapter, limits)?;
    let pictures = script_host::pictures(Path::new(&script.path));
    runner
        .host()
        .runtime()
        .set_expected_pictures(Arc::new(pictures));
    if script.is_from_version_1 {
        version_1::decode_marked_text(&runner).map_err(failed)?;
    }
    let _inspector = port
        .map(|port| port.serve(runner.host().runtime()))
        .transpose()?;
    if let Some(timeout) = args.timeout {
        Watchdog::start(timeout, runner.sandbox().interrupter())?;
    }
    let start_log = |path| LogFile::start(path, runner.host());
    let memory_log = args.memory_log.as_deref().map(start_log).transpose()?;

    let started = runner.start(&script.path, &source, &args.arguments);
    let ran = match started {
        Ok(()) if args.watch => Err(runner.run_until_stopped()),
        Ok(()) => runner.finish(args.frames),
        Err(error) => Err(error),
    };
    if let Err(error) = ran {
        // Said before the runner is dropped, which waits for the GPU.
        terminal::tell(format_args!("error: {error}"));
        runner.collect_messages_after(&error);
        // A script that was interrupted gets no more time.
        if error.kind != ScriptErrorKind::Interrupted {
            if args.trace.is_some() {
                runner.host_mut().drain();
            }
            // It may have failed for want of memory.
            memory_log.map_or(Ok(()), |log| log.finish(runner.host_mut()))?;
        }
        return Err(CommandError::Reported);
    }
    memory_log.map_or(Ok(()), |log| log.finish(runner.host_mut()))?;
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
    pack.write(&Used {
        is_from_version_1: script.is_from_version_1,
        script: script.path.into(),
        modules: modules.into_iter().map(PathBuf::from).collect(),
        roots: roots.clone(),
        assets: assets.iter().map(|file| store.disk_path(file)).collect(),
    })
}

/// The script to run, and where its files are.
struct Script {
    path: String,
    /// The folders for modules, beside the asset roots: the script's own, and its target's if it is a link.
    folders: [PathBuf; 2],
    /// The asset roots, unless others are given.
    roots: Vec<PathBuf>,
    /// Whether the script is in a pack whose scripts were first packed as version 1.
    is_from_version_1: bool,
}

impl Script {
    fn find(path: &Path) -> Result<Self> {
        let real = path
            .canonicalize()
            .map_err(|error| wrong_path(path, error))?;
        if !real.is_file() {
            let problem = "this is not a file; name the Luau script to run";
            return Err(wrong_path(path, problem));
        }
        let Some(text) = path.to_str() else {
            return Err(wrong_path(path, "the path is not valid UTF-8; rename it"));
        };
        // The script of a pack may be started directly, from its place under `world/`.
        let mut above = real.ancestors().skip(1);
        let around = above.find_map(|folder| Some((folder, Manifest::read(folder).ok()??)));
        let folder = folder_of(path);
        let mut script = Self {
            path: text.into(),
            folders: [folder.into(), real.with_file_name("")],
            roots: vec![folder.into()],
            is_from_version_1: around
                .is_some_and(|(top, pack)| pack.is_from_version_1() && pack.holds(top, &real)),
        };
        if let Some(pack) = Manifest::read(folder).map_err(wrong_call)? {
            script.roots = pack.roots_in(folder);
            if path.ends_with(&pack.start) {
                script.path = path.with_file_name(&pack.script).to_string_lossy().into();
            }
        }
        Ok(script)
    }
}
