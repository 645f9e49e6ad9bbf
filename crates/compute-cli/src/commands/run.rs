//! `compute run`.

use std::cell::{OnceCell, RefCell};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use compute::luau::Runner;
use compute::luau::sandbox::{FileModules, Interrupter, ModuleSource, Options};
use compute::runtime::OutputFolder;
use compute::runtime::assets::decode_text;
use compute::{Builder, FileStore, Runtime};

use crate::adapter::{self, AdapterArgs};
use crate::failure::{FAILED, Failure, WRONG_CALL};
use crate::pack::{Destination, Manifest, Used};
use crate::progress::Progress;
use crate::rasterizer::Rasterizer;
use crate::{terminal, watchdog};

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
    /// After a successful run, copy all that it used into a folder that runs by itself
    #[arg(long, value_name = "DIR")]
    pack: Option<PathBuf>,
    #[command(flatten)]
    adapter: AdapterArgs,
    /// Fail if the run takes longer than this
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// Fail if a dispatch is still failing at the end
    #[arg(long)]
    deny_failures: bool,
    /// Passed to the script, as `...`
    #[arg(last = true, value_name = "ARGS")]
    arguments: Vec<String>,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text
        .parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration
        .filter(|duration| !duration.is_zero())
        .ok_or("expected a number of seconds above 0")
}

pub(crate) fn execute(args: &Args) -> Result<(), Failure> {
    let script = Script::find(&args.script)?;
    let roots = if args.assets.is_empty() {
        &script.roots
    } else {
        &args.assets
    };
    let mut store = FileStore::open(roots).map_err(|error| Failure::new(WRONG_CALL, error))?;
    if args.watch {
        store = store.watch().map_err(failed)?;
    }
    let store = Arc::new(store);
    let module_roots = [script.folders.as_slice(), roots].concat();
    let pack = (args.pack.as_deref())
        .map(|folder| Destination::check(folder, &module_roots))
        .transpose()?;
    let modules = FileModules::new(module_roots, |bytes| {
        decode_text(bytes).map_err(|error| format!("line {}: {error}", error.line()))
    });
    let source = modules.read(&script.path).map_err(failed)?;

    let host = Builder::new()
        .store(store.clone())
        .headless(args.adapter.options())
        .map_err(adapter::unusable)?;
    host.runtime().set_output(Arc::new(OutputFolder::new(".")));
    host.runtime().scene().set_painter(Rasterizer::default());
    let interrupter = Rc::new(OnceCell::<Interrupter>::new());
    let script_to_stop = interrupter.clone();
    let print = move |line: &str| {
        // Otherwise a script that prints for ever would outlive a reader like `head`.
        if let (Err(error), Some(script)) =
            (terminal::print_script_line(line), script_to_stop.get())
        {
            script.interrupt(format!("cannot write to stdout: {error}"));
        }
    };
    let progress = RefCell::new(Progress::default());
    let options = (Options::default().print(print))
        .progress(move |share, label| progress.borrow_mut().show(share, label));
    let mut runner = Runner::new(host, modules, options).map_err(failed)?;
    let interrupter = interrupter.get_or_init(|| runner.sandbox().interrupter());
    if let Some(timeout) = args.timeout {
        watchdog::start(timeout, interrupter.clone())?;
    }

    let ran = runner
        .start(&script.path, &source, &args.arguments)
        .and_then(|()| {
            if args.watch {
                Err(runner.run_until_stopped())
            } else {
                runner.finish(args.frames)
            }
        });
    if let Err(error) = ran {
        // Said before the runner is dropped, which waits for the GPU.
        terminal::tell(format_args!("error: {error}"));
        return Err(Failure::already_told(FAILED));
    }
    let runtime = runner.host().runtime();
    if args.deny_failures {
        deny_failures(runtime)?;
    }
    let Some(pack) = pack else { return Ok(()) };
    pack.write(&Used {
        script: script.path.into(),
        modules: runner
            .sandbox()
            .required()
            .into_iter()
            .map(PathBuf::from)
            .collect(),
        roots: roots.clone(),
        assets: runtime
            .files_used()
            .iter()
            .map(|file| store.disk_path(file))
            .collect(),
    })
}

struct Script {
    path: String,
    /// Where its modules may be, beside the asset roots: its folder, and another if it is a link.
    folders: [PathBuf; 2],
    /// Its asset roots, unless others are given.
    roots: Vec<PathBuf>,
}

impl Script {
    fn find(path: &Path) -> Result<Self, Failure> {
        let wrong = |problem: &dyn std::fmt::Display| {
            Failure::new(WRONG_CALL, format_args!("{}: {problem}", path.display()))
        };
        let real = path.canonicalize().map_err(|error| wrong(&error))?;
        if !real.is_file() {
            return Err(wrong(&"this is not a file; name the Luau script to run"));
        }
        let folder = path
            .parent()
            .filter(|folder| !folder.as_os_str().is_empty())
            .unwrap_or(Path::new("."));
        let mut script = Self {
            path: (path.to_str())
                .ok_or_else(|| wrong(&"the path is not valid UTF-8; rename it"))?
                .into(),
            folders: [folder.into(), real.with_file_name("")],
            roots: vec![folder.into()],
        };
        if let Some(pack) =
            Manifest::read(folder).map_err(|error| Failure::new(WRONG_CALL, error))?
        {
            script.roots = pack.roots_in(folder);
            if path.ends_with(&pack.start) {
                script.path = path.with_file_name(&pack.script).to_string_lossy().into();
            }
        }
        Ok(script)
    }
}

fn deny_failures(runtime: &Runtime) -> Result<(), Failure> {
    let failing = runtime.client().failing();
    for record in &failing {
        let reason = record
            .last_error
            .as_ref()
            .map(ToString::to_string)
            .unwrap_or_default();
        terminal::tell(format_args!(
            "error: '{}' over [{}] is still failing: {reason}",
            record.shader, record.target
        ));
    }
    if failing.is_empty() {
        Ok(())
    } else {
        Err(Failure::already_told(FAILED))
    }
}

fn failed(error: impl std::fmt::Display) -> Failure {
    Failure::new(FAILED, error)
}
