//! What `run` and `play` share: their options, and the way from those to a script that can start.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use bytesize::ByteSize;
use compute::FileStore;
use compute::gpu::{DeviceError, Headless, Limits};
use compute::luau::Runner;
use compute::luau::sandbox::{FileModules, ModuleSource, ScriptError, ScriptErrorKind};

use crate::adapter::AdapterArgs;
use crate::asset_paths::folder_of;
use crate::error::{CommandError, Result, failed, wrong_call, wrong_path};
use crate::inspector::{Port, Server};
use crate::memory_log::LogFile;
use crate::pack::{Manifest, version_1};
use crate::watchdog::{self, Watchdog};
use crate::{script_host, terminal, trace};

#[derive(Clone, clap::Args)]
pub(crate) struct SessionArgs {
    /// The Luau file to run
    script: PathBuf,
    /// A folder to search for assets, at any depth; may be repeated [default: the script's folder]
    #[arg(long, value_name = "DIR")]
    assets: Vec<PathBuf>,
    /// Serve the inspector on 127.0.0.1 until the command ends [default: any free port]
    #[arg(long, value_name = "PORT", num_args = 0..=1, require_equals = true, default_missing_value = "0")]
    inspect: Option<u16>,
    #[command(flatten)]
    pub(crate) adapter: AdapterArgs,
    /// Report zero_assert, zero_print, indices out of range, races and NaNs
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
    /// Passed to the script, as `...`
    #[arg(last = true, value_name = "ARGS")]
    pub(crate) arguments: Vec<String>,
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

/// How edits to the assets are noticed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Watching {
    Not,
    Events,
    EventsAndScans,
}

impl Watching {
    pub(crate) fn with_scans(scans: bool) -> Self {
        if scans {
            Self::EventsAndScans
        } else {
            Self::Events
        }
    }
}

/// The script and its assets, found before any device is opened.
pub(crate) struct Files {
    pub(crate) script: Script,
    pub(crate) store: Arc<FileStore>,
    pub(crate) module_roots: Vec<PathBuf>,
    watching: Watching,
}

impl Files {
    pub(crate) fn open(args: &SessionArgs, watching: Watching) -> Result<Self> {
        let mut script = Script::find(&args.script)?;
        if !args.assets.is_empty() {
            script.roots.clone_from(&args.assets);
        }
        let store = FileStore::open(&script.roots).map_err(wrong_call)?;
        let store = match watching {
            Watching::Not => Ok(store),
            Watching::Events => store.watch(),
            Watching::EventsAndScans => store.watch_and_poll(),
        };
        Ok(Self {
            store: Arc::new(store.map_err(failed)?),
            module_roots: [script.folders.as_slice(), &script.roots].concat(),
            script,
            watching,
        })
    }

    pub(crate) fn modules(&self) -> FileModules {
        let modules = FileModules::new(self.module_roots.clone());
        modules.init_is_plain_file(self.script.is_from_version_1)
    }
}

/// A runner, with what the options have put around it. The fields end in this order.
pub(crate) struct Session {
    memory_log: Option<LogFile>,
    _inspector: Option<Server>,
    pub(crate) runner: Runner,
    is_traced: bool,
}

impl Session {
    pub(crate) fn open(
        args: &SessionArgs,
        files: &Files,
        modules: impl ModuleSource + 'static,
        open_gpu: impl FnOnce(Limits) -> Result<Headless, DeviceError>,
    ) -> Result<Self> {
        args.trace.as_deref().map(trace::start).transpose()?;
        let port = args.inspect.map(Port::open).transpose()?;
        let mut limits = Limits::default();
        limits.checked = args.checked;
        limits.memory_budget = args.memory_budget;
        limits.logged_failures_are_seen = files.watching != Watching::Not;
        let runner = script_host::open(open_gpu(limits)?, files.store.clone(), modules)?;
        let runtime = runner.host().runtime();
        let pictures = script_host::pictures(Path::new(&files.script.path));
        runtime.set_expected_pictures(Arc::new(pictures));
        if files.script.is_from_version_1 {
            version_1::decode_marked_text(&runner).map_err(failed)?;
        }
        let inspector = port.map(|port| port.serve(runtime)).transpose()?;
        if let Some(timeout) = args.timeout {
            Watchdog::start(timeout, runner.sandbox().interrupter())?;
        }
        let start_log = |path| LogFile::start(path, runner.host());
        Ok(Self {
            memory_log: args.memory_log.as_deref().map(start_log).transpose()?,
            _inspector: inspector,
            runner,
            is_traced: args.trace.is_some(),
        })
    }

    pub(crate) fn finish_memory_log(&mut self) -> Result<()> {
        let log = self.memory_log.take();
        log.map_or(Ok(()), |log| log.finish(self.runner.host_mut()))
    }

    /// Ends the session with the error that has ended its script.
    pub(crate) fn fail(mut self, error: &ScriptError) -> Result<()> {
        // Said before the runner is dropped, which waits for the GPU.
        terminal::tell(format_args!("error: {error}"));
        self.runner.collect_messages_after(error);
        // A script that was interrupted gets no more time.
        if error.kind != ScriptErrorKind::Interrupted {
            if self.is_traced {
                self.runner.host_mut().drain();
            }
            // It may have failed for want of memory.
            self.finish_memory_log()?;
        }
        Err(CommandError::Reported)
    }
}

/// The script to run, and where its files are.
pub(crate) struct Script {
    pub(crate) path: String,
    /// The folders for modules, beside the asset roots: the script's own, and its target's if it is a link.
    folders: [PathBuf; 2],
    /// The asset roots.
    pub(crate) roots: Vec<PathBuf>,
    /// Whether the script is in a pack whose scripts were first packed as version 1.
    pub(crate) is_from_version_1: bool,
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
