//! Keeps a memory log, on a thread of its own.

use std::collections::HashSet;
use std::io::{self, Write};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::Duration;

use compute_gpu::{Change, MemoryChanges, ReportDepth};
use compute_observe::log::LogWriter;
use web_time::Instant;

use super::PendingReport;
use crate::shaders::Catalog;

/// How often the log is brought up to date, which is all that a killed process loses.
const WRITE_EVERY: Duration = Duration::from_millis(50);

const STOCK_EVERY: Duration = Duration::from_secs(2);

/// A memory log that is being written. It makes nothing on the GPU, and no frame waits for it.
#[derive(Debug)]
pub struct MemoryLog {
    catalog: Arc<Catalog>,
    /// Sends reports to the thread, which ends when this is dropped.
    reports: Option<Sender<PendingReport>>,
    thread: Option<JoinHandle<io::Result<()>>>,
}

impl MemoryLog {
    pub(crate) fn start(
        catalog: &Arc<Catalog>,
        to: impl Write + Send + 'static,
    ) -> io::Result<Self> {
        let mut log = LogWriter::start(to)?;
        log.flush()?;
        let writer = LogThread {
            log,
            catalog: catalog.clone(),
            started: Instant::now(),
            changes: catalog.context.client.memory_changes(),
            owners: HashSet::new(),
            awaited: None,
        };
        let (reports, asked) = mpsc::channel();
        let write = move || {
            let stopped =
                |error: &_| tracing::warn!("[compute] the memory log stops here: {error}");
            writer.run(&asked).inspect_err(stopped)
        };
        let thread = std::thread::Builder::new().name("compute-memory-log".into());
        Ok(Self {
            catalog: catalog.clone(),
            reports: Some(reports),
            thread: Some(thread.spawn(write)?),
        })
    }

    /// Has the log say what is reclaimable as of this call, once a frame has run. It also does that
    /// by itself, every two seconds.
    pub fn take_stock(&self) {
        if let Some(reports) = &self.reports
            && let Ok(report) = PendingReport::start(&self.catalog, ReportDepth::Quiet)
        {
            // If the thread has ended, `finish` says why.
            let _ = reports.send(report);
        }
    }

    /// Writes the rest of the log, as dropping it does.
    ///
    /// # Errors
    /// If any part of the log could not be written.
    pub fn finish(mut self) -> io::Result<()> {
        self.stop()
    }

    fn stop(&mut self) -> io::Result<()> {
        self.reports = None;
        match self.thread.take().map(JoinHandle::join) {
            Some(Ok(outcome)) => outcome,
            Some(Err(_)) => Err(io::Error::other("the log's destination panicked")),
            None => Ok(()),
        }
    }
}

impl Drop for MemoryLog {
    fn drop(&mut self) {
        // The thread has logged its error.
        let _ = self.stop();
    }
}

struct LogThread<W> {
    log: LogWriter<W>,
    catalog: Arc<Catalog>,
    started: Instant,
    changes: Receiver<MemoryChanges>,
    /// The guids that have been looked up.
    owners: HashSet<String>,
    awaited: Option<PendingReport>,
}

impl<W: Write> LogThread<W> {
    fn run(mut self, asked: &Receiver<PendingReport>) -> io::Result<()> {
        let mut stock_due = self.started + STOCK_EVERY;
        loop {
            match asked.recv_timeout(WRITE_EVERY) {
                Ok(report) => self.awaited = Some(report),
                Err(RecvTimeoutError::Disconnected) => break,
                Err(_) if self.awaited.is_none() && Instant::now() >= stock_due => {
                    self.awaited = PendingReport::start(&self.catalog, ReportDepth::Quiet).ok();
                    stock_due = Instant::now() + STOCK_EVERY;
                }
                Err(_) => {}
            }
            self.catch_up()?;
        }
        self.catch_up()?;
        let client = &self.catalog.context.client;
        let seconds = self.started.elapsed().as_secs_f64();
        self.log
            .frame(client.frame(), seconds, client.gpu_memory())?;
        self.log.end().map(drop)
    }

    fn catch_up(&mut self) -> io::Result<()> {
        // Only what is there now, so that a busy runtime cannot keep this from ending.
        let until = Instant::now();
        while let Ok(frame) = self.changes.try_recv() {
            self.write_frame(&frame)?;
            if frame.time > until {
                break;
            }
        }
        let arrived = self.awaited.as_mut().and_then(|it| it.take().transpose());
        if let Some(outcome) = arrived {
            self.awaited = None;
            outcome.map_or(Ok(()), |report| self.log.stock(&report))?;
        }
        self.log.flush()
    }

    fn write_frame(&mut self, frame: &MemoryChanges) -> io::Result<()> {
        for change in &frame.changes {
            match change {
                Change::Made(resource) => {
                    if let Some(guid) = &resource.owner.shader {
                        self.introduce(guid)?;
                    }
                    self.log.made(resource)?;
                }
                Change::Freed(key) => self.log.freed(frame.frame, key)?,
            }
        }
        let elapsed = frame.time.saturating_duration_since(self.started);
        let seconds = elapsed.as_secs_f64();
        self.log.frame(frame.frame, seconds, frame.memory)
    }

    /// Logs a shader's identity, once. Other owners are not remembered, since meshes come and go.
    fn introduce(&mut self, guid: &str) -> io::Result<()> {
        if self.owners.contains(guid) {
            return Ok(());
        }
        let Some(shader) = self.catalog.existing(guid) else {
            return Ok(());
        };
        self.owners.insert(guid.into());
        self.log.owner(guid, shader.identity())
    }
}
