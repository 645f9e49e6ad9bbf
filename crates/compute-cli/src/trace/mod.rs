//! `--trace`: the spans and events of [`TRACE_TARGET`], as a file that Perfetto opens.

mod file;

use std::collections::HashMap;
use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant, SystemTime};

use compute::gpu::TRACE_TARGET;
use serde_json::{Map, Value};
use tracing::field::{Field, Visit};
use tracing::span::{Attributes, Id};
use tracing::{Event, Subscriber};
use tracing_subscriber::layer::{Context, Layer};

use crate::error::{Result, failed, wrong_path};
use file::{Shape, TraceFile, Track};

/// The trace under way. Whichever thread ends the process finishes it.
static TRACE: Mutex<Option<Trace>> = Mutex::new(None);

fn current() -> MutexGuard<'static, Option<Trace>> {
    TRACE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Starts writing what [`TraceLayer`] hears to `path`.
pub(crate) fn start(path: &Path) -> Result<()> {
    let mut file = TraceFile::create(path).map_err(|error| wrong_path(path, error))?;
    *current() = Some(Trace {
        path: path.into(),
        gpu: file.add_track("GPU"),
        file,
        origin: Instant::now(),
        origin_since_epoch: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default(),
        threads: HashMap::new(),
        open: HashMap::new(),
    });
    Ok(())
}

/// Ends the trace, if there is one. Spans that are still open end here, and say so.
pub(crate) fn finish() -> Result<()> {
    let mut current = current();
    let Some(mut trace) = current.take() else {
        return Ok(());
    };
    let now = trace.origin.elapsed();
    for (_, mut span) in std::mem::take(&mut trace.open) {
        span.fields.0.insert("unfinished".into(), true.into());
        trace.end_span(&span, now);
    }
    let closed = trace.file.close();
    closed.map_err(|error| failed(format_args!("{}: {error}", trace.path.display())))
}

struct Trace {
    path: PathBuf,
    file: TraceFile,
    origin: Instant,
    origin_since_epoch: Duration,
    gpu: Track,
    threads: HashMap<ThreadId, Track>,
    open: HashMap<Id, OpenSpan>,
}

struct OpenSpan {
    kind: &'static str,
    fields: Fields,
    track: Track,
    start: Duration,
}

impl Trace {
    fn begin_span(&mut self, id: &Id, kind: &'static str, fields: Fields) {
        let thread = thread::current();
        let add_track = || self.file.add_track(thread.name().unwrap_or("thread"));
        let span = OpenSpan {
            kind,
            fields,
            track: *self.threads.entry(thread.id()).or_insert_with(add_track),
            start: self.origin.elapsed(),
        };
        self.open.insert(id.clone(), span);
    }

    fn end_span(&mut self, span: &OpenSpan, end: Duration) {
        let shape = Shape::slice(span.start, end.saturating_sub(span.start));
        let name = span.fields.title(span.kind);
        self.file
            .add(span.track, shape, &name, span.kind, &span.fields.0);
    }

    /// Adds an event of the GPU's: a slice if it has a time, and else a mark at this moment.
    fn add_event(&mut self, kind: &str, mut fields: Fields) {
        let shape = match (
            fields.take_time("start_ns"),
            fields.take_time("duration_ns"),
        ) {
            (Some(start), Some(length)) => {
                Shape::slice(start.saturating_sub(self.origin_since_epoch), length)
            }
            _ => Shape::instant(self.origin.elapsed()),
        };
        self.file
            .add(self.gpu, shape, &fields.title(kind), kind, &fields.0);
    }
}

#[derive(Default)]
struct Fields(Map<String, Value>);

impl Fields {
    fn take_time(&mut self, name: &str) -> Option<Duration> {
        self.0.remove(name)?.as_u64().map(Duration::from_nanos)
    }

    /// The name on the timeline, for a span or an event of this kind.
    fn title(&self, kind: &str) -> String {
        let text = |name| self.0.get(name).and_then(Value::as_str).unwrap_or_default();
        let kernel = || match text("entry") {
            "main" => text("shader").to_owned(),
            entry => format!("{}.{entry}", text("shader")),
        };
        match kind {
            "dispatch" if text("label").is_empty() => kernel(),
            "dispatch" => text("label").to_owned(),
            "compile" | "tune" => format!("{kind} {}", kernel()),
            "transfer" => text("kind").to_owned(),
            "untimed" => format!("not timed: {}", text("reason")),
            _ => kind.to_owned(),
        }
    }
}

impl Visit for Fields {
    fn record_u64(&mut self, field: &Field, value: u64) {
        self.0.insert(field.name().into(), value.into());
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        self.0.insert(field.name().into(), value.into());
    }

    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        self.record_str(field, &format!("{value:?}"));
    }
}

/// Adds to the trace, between [`start`] and [`finish`].
pub(crate) struct TraceLayer;

impl<S: Subscriber> Layer<S> for TraceLayer {
    // The libraries enter each span once, for all of its life.
    fn on_new_span(&self, span: &Attributes<'_>, id: &Id, _: Context<'_, S>) {
        if span.metadata().target() == TRACE_TARGET
            && let Some(trace) = &mut *current()
        {
            let mut fields = Fields::default();
            span.record(&mut fields);
            trace.begin_span(id, span.metadata().name(), fields);
        }
    }

    fn on_exit(&self, id: &Id, _: Context<'_, S>) {
        if let Some(trace) = &mut *current()
            && let Some(span) = trace.open.remove(id)
        {
            trace.end_span(&span, trace.origin.elapsed());
        }
    }

    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        if event.metadata().target() == TRACE_TARGET
            && let Some(trace) = &mut *current()
        {
            let mut fields = Fields::default();
            event.record(&mut fields);
            trace.add_event(event.metadata().name(), fields);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::sync::Arc;

    use compute::gpu::{KernelTuning, Limits};
    use compute::luau::Runner;
    use compute::luau::sandbox::{FileModules, Options};
    use compute::{Builder, DeviceOptions, FileStore};

    use super::*;

    /// `compute run` tunes nothing on a CPU adapter, so this test has a host of its own.
    #[test]
    fn a_build_of_tuning_is_on_the_track_of_its_thread() {
        compute_testing::claim_device();
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("trace.json");
        crate::terminal::start_logging(true);
        start(&path).unwrap();

        let mut limits = Limits::default();
        limits.kernel_tuning = KernelTuning::Always;
        let store = Arc::new(FileStore::open([folder.path()]).unwrap());
        let builder = Builder::new().store(store).gpu_limits(limits);
        let host = builder.headless(DeviceOptions::default()).unwrap();
        let modules = FileModules::new(vec![folder.path().into()]);
        let mut runner = Runner::new(host, modules, Options::default()).unwrap();
        let script = r#"
            vfs.write("add.computeShader/README.md", "Adds one.")
            vfs.write("add.computeShader/bindings.yaml", "bindings: [{ name: data }]")
            vfs.write("add.computeShader/shader.wgsl", [[@compute @workgroup_size(64)
                fn main(@builtin(global_invocation_id) id: vec3u) { data[id.x] += 1.0; }]])
            local add = asset.resolve("add")
            add:launch({ data = add:createBuffer("data", { type = "f32", len = 4096 }) })"#;
        runner.start("main.luau", script, &[]).unwrap();
        runner.finish(0).unwrap();
        finish().unwrap();

        let trace: Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
        let events = || trace["traceEvents"].as_array().unwrap().iter();
        let build = events().find(|it| it["args"]["passes"].is_string());
        let build = build.unwrap();
        assert_eq!(build["name"], "tune add");
        let track = events().find(|it| it["ph"] == "M" && it["tid"] == build["tid"]);
        assert_eq!(track.unwrap()["args"]["name"], "compute-tuner");
    }
}
