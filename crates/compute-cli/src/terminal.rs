//! Everything the command writes to stdout and stderr goes through here.

use std::borrow::Cow;
use std::fmt::{self, Display};
use std::io::{self, IsTerminal, Write};

use compute::gpu::TRACE_TARGET;
use compute::schema::text::{Escape, escape};
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::EnvFilter;
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::registry::LookupSpan;
use tracing_subscriber::util::SubscriberInitExt;

use crate::error::{Result, failed};
use crate::trace::TraceLayer;

const LOG_VARIABLE: &str = "COMPUTE_LOG";
/// The default filter. It matches by prefix, so `compute` covers all our crates and `wgpu` all of theirs.
const DEFAULT_LOG: &str =
    "warn,compute=info,wgpu=error,naga=error,winit=error,egui=error,arboard=error";

/// Users' text with whatever could steer a terminal spelled out, as in `\u001b`.
///
/// Newlines and tabs stay. The spelling is JSON's, so JSON text keeps its meaning.
pub(crate) fn printable(text: &str) -> Cow<'_, str> {
    escape(text, Escape::Json)
}

/// A number with its noun, as in `1 error` or `2 errors`.
pub(crate) fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Writes a line to stdout.
pub(crate) fn print(line: impl Display) -> Result<()> {
    write_stdout(&printable(&format!("{line}\n")))
}

/// Writes a file's contents to stdout: exactly as they are, unless a terminal is reading.
pub(crate) fn print_document(text: &str) -> Result<()> {
    if io::stdout().is_terminal() {
        return write_stdout(&printable(text));
    }
    write_stdout(text)
}

/// Writes what a script printed, as it is: its colours and progress bars are its own.
pub(crate) fn print_script_line(line: &str) -> io::Result<()> {
    writeln!(io::stdout().lock(), "{line}")
}

/// Writes a line to stderr.
pub(crate) fn tell(line: impl Display) {
    // There is nowhere to report that stderr is gone.
    let _ = io::stderr().write_all(printable(&format!("{line}\n")).as_bytes());
}

fn write_stdout(text: &str) -> Result<()> {
    let mut stdout = io::stdout().lock();
    let written = stdout.write_all(text.as_bytes());
    match written.and_then(|()| stdout.flush()) {
        // A reader that has seen enough, like `head`, does not change the command's result.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(failed(format_args!("cannot write to stdout: {error}")))
        }
        _ => Ok(()),
    }
}

/// Sends logs to stderr, one plain line each, filtered by `COMPUTE_LOG` if it is set. Only
/// `is_traced` turns the timeline on, which goes to the trace and never to stderr.
pub(crate) fn start_logging(is_traced: bool) {
    let wanted = std::env::var(LOG_VARIABLE)
        .ok()
        .filter(|wanted| !wanted.is_empty());
    let filter =
        EnvFilter::try_new(wanted.as_deref().unwrap_or(DEFAULT_LOG)).unwrap_or_else(|error| {
            tell(format_args!("warning: {LOG_VARIABLE} is ignored: {error}"));
            EnvFilter::new(DEFAULT_LOG)
        });
    let timeline = format!("{TRACE_TARGET}={}", if is_traced { "trace" } else { "off" });
    let timeline = timeline.parse().expect("a target and a level");
    tracing_subscriber::fmt()
        .with_env_filter(filter.add_directive(timeline))
        .with_writer(io::stderr)
        // These are printed with `eprintln!`, which panics on a closed stderr.
        .log_internal_errors(false)
        .event_format(PlainLine)
        .finish()
        .with(TraceLayer)
        .init();
}

struct PlainLine;

impl<S, N> FormatEvent<S, N> for PlainLine
where
    S: Subscriber + for<'a> LookupSpan<'a>,
    N: for<'a> FormatFields<'a> + 'static,
{
    fn format_event(
        &self,
        context: &FmtContext<'_, S, N>,
        mut line: Writer<'_>,
        event: &Event<'_>,
    ) -> fmt::Result {
        if event.metadata().target() == TRACE_TARGET {
            return Ok(());
        }
        let label = match *event.metadata().level() {
            Level::ERROR => "error: ",
            Level::WARN => "warning: ",
            Level::INFO => "",
            Level::DEBUG => "debug: ",
            Level::TRACE => "trace: ",
        };
        let mut message = String::new();
        context.format_fields(Writer::new(&mut message), event)?;
        writeln!(line, "{label}{}", printable(&message))
    }
}
