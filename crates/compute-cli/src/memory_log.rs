//! The file of `--memory-log`.

use std::fs::File;
use std::io::{BufReader, BufWriter};
use std::path::{Path, PathBuf};

use compute::HeadlessRuntime;
use compute::observe::log::{LogError, Summary};
use compute::runtime::MemoryLog;

use crate::failure::{FAILED, Failure, WRONG_CALL};

pub(crate) struct LogFile {
    path: PathBuf,
    log: MemoryLog,
}

impl LogFile {
    /// Replaces an earlier log, and no other file.
    pub(crate) fn start(path: &Path, host: &HeadlessRuntime) -> Result<Self, Failure> {
        let wrong = |problem: &dyn std::fmt::Display| {
            Failure::new(WRONG_CALL, format_args!("{}: {problem}", path.display()))
        };
        if (path.metadata()).is_ok_and(|file| file.is_file() && file.len() > 0) {
            let old = File::open(path).map_err(|error| wrong(&error))?;
            if let Err(LogError::NotALog | LogError::Io(_)) =
                Summary::check_start(&mut BufReader::new(old))
            {
                return Err(wrong(
                    &"this file is not a memory log, so it is not replaced",
                ));
            }
        }
        let file = File::create(path).map_err(|error| wrong(&error))?;
        let log = host.runtime().log_memory(BufWriter::new(file));
        Ok(Self {
            path: path.into(),
            log: log.map_err(|error| wrong(&error))?,
        })
    }

    /// Ends the log with what is reclaimable now.
    pub(crate) fn finish(self, host: &mut HeadlessRuntime) -> Result<(), Failure> {
        self.log.take_stock();
        host.drain();
        (self.log.finish())
            .map_err(|error| Failure::new(FAILED, format_args!("{}: {error}", self.path.display())))
    }
}
