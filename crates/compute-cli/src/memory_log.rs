//! The file of `--memory-log`.

use std::fs::File;
use std::io::{BufReader, BufWriter};
use std::path::{Path, PathBuf};

use compute::HeadlessRuntime;
use compute::observe::log::{LogError, Summary};
use compute::runtime::MemoryLog;

use crate::error::{Result, failed, wrong_path};

pub(crate) struct LogFile {
    path: PathBuf,
    log: MemoryLog,
}

impl LogFile {
    /// Starts logging to `path`, which may replace an earlier log and no other file.
    pub(crate) fn start(path: &Path, host: &HeadlessRuntime) -> Result<Self> {
        if path.metadata().is_ok_and(|it| it.is_file() && it.len() > 0) {
            let old = File::open(path).map_err(|error| wrong_path(path, error))?;
            let start = Summary::check_start(&mut BufReader::new(old));
            if let Err(LogError::NotALog | LogError::Io(_)) = start {
                let problem = "this file is not a memory log, so it is not replaced";
                return Err(wrong_path(path, problem));
            }
        }
        let file = File::create(path).map_err(|error| wrong_path(path, error))?;
        let log = host.runtime().log_memory(BufWriter::new(file));
        Ok(Self {
            path: path.into(),
            log: log.map_err(|error| wrong_path(path, error))?,
        })
    }

    /// Ends the log with what is reclaimable now.
    pub(crate) fn finish(self, host: &mut HeadlessRuntime) -> Result<()> {
        self.log.take_stock();
        host.drain();
        let finished = self.log.finish();
        finished.map_err(|error| failed(format_args!("{}: {error}", self.path.display())))
    }
}
