//! What a memory log says, and reading one.

use std::io::{self, BufRead, Read};

use super::replay::Replay;
use super::{FORMAT, Line, VERSION};
use crate::Totals;

/// No line that is written comes near this, so a file of anything else is never read whole.
const MAX_LINE_BYTES: u64 = 4 << 20;

/// The peak, the growth and the likely leaks of one run. Bytes are nominal.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Summary {
    /// The last frame that the log mentions.
    pub frames: u64,
    /// The last time that the log mentions.
    pub seconds: f64,
    /// The resources held at the end.
    pub final_count: u64,
    /// The bytes held at the end.
    pub final_bytes: u64,
    /// When the resources came to most.
    pub peak: Peak,
    /// The most held at the end of a frame, with pools and staging.
    pub peak_total_bytes: u64,
    /// The run, in up to sixteen equal parts.
    pub growth: Vec<Period>,
    /// The largest first.
    pub leaks: Vec<Leak>,
    /// The reclaimable resources that the last stock line had no room to name.
    pub omitted_idle: Totals,
    /// Whether the log ever says what was reclaimable. If not, `leaks` has only what piled up.
    pub took_stock: bool,
    /// Whether the log is whole.
    pub ending: Ending,
}

/// The first moment at which the resources came to most.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Peak {
    /// The frame of the peak.
    pub frame: u64,
    /// The bytes held at the peak.
    pub bytes: u64,
    /// The resources held at the peak, the largest share first.
    pub shares: Vec<Share>,
}

/// The resources of one owner and name.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Share {
    /// The shader's identity, or else the first part of the keys. Bare keys have none.
    pub owner: Option<String>,
    /// The resources' name. A `*` stands for a number at the end.
    pub name: String,
    /// The number of resources.
    pub count: u64,
    /// The sum of the resources' sizes.
    pub bytes: u64,
}

/// A stretch of frames.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Period {
    /// The period's last frame.
    pub last_frame: u64,
    /// The resources held at the period's end.
    pub count: u64,
    /// The bytes held at the period's end.
    pub bytes: u64,
    /// The most bytes held during the period.
    pub peak_bytes: u64,
}

/// Resources that were probably forgotten.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Leak {
    /// The resources left at the end.
    pub share: Share,
    /// `growing` if the resources piled up through the run, or else why they were
    /// [reclaimable](crate::Reclaimable).
    pub reason: String,
}

/// How a log ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ending {
    /// With the line that says so.
    Whole,
    /// After a whole line: the run was killed, or is still going.
    Early,
    /// In the middle of this line, counted from 1.
    CutOff(u64),
    /// This line is not one of a log's, and nothing after it was read.
    Damaged(u64),
}

/// Why a file has no summary.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LogError {
    /// Reading failed.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The file's first line is not a memory log's.
    #[error("line 1: this is not a memory log; `compute run --memory-log FILE` writes one")]
    NotALog,
    /// A later release wrote the log, in this version.
    #[error("line 1: the log has version {0}, and this release reads up to version {VERSION}")]
    Newer(u64),
}

impl Summary {
    /// Reads a log in one pass. Of one that is cut off or damaged, it sums up what came before.
    ///
    /// # Errors
    ///
    /// Reading fails, or the first line does not start a log that this release can read.
    pub fn read(mut log: impl BufRead) -> Result<Self, LogError> {
        let mut text = Vec::new();
        Self::check_start(&mut log)?;
        let (mut replay, mut ending) = (Replay::default(), Ending::Early);
        for number in 2.. {
            if read_line(&mut log, &mut text)? == 0 {
                break;
            }
            match serde_json::from_slice(&text) {
                Ok(Line::End) => ending = Ending::Whole,
                Err(_) if text.trim_ascii().is_empty() => {}
                Err(_) if !text.ends_with(b"\n") && log.fill_buf()?.is_empty() => {
                    ending = Ending::CutOff(number);
                }
                Ok(Line::Start { .. }) | Err(_) => {
                    ending = Ending::Damaged(number);
                    break;
                }
                Ok(line) => replay.apply(line),
            }
        }
        Ok(replay.summary(ending))
    }

    /// Reads only the first line, and says whether it starts a log that this release can read.
    ///
    /// # Errors
    ///
    /// As for [`read`](Self::read).
    pub fn check_start(log: &mut impl BufRead) -> Result<(), LogError> {
        let mut text = Vec::new();
        read_line(log, &mut text)?;
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text);
        match serde_json::from_slice(text) {
            Ok(Line::Start { format, version }) if format == FORMAT => match version {
                ..=VERSION => Ok(()),
                _ => Err(LogError::Newer(version)),
            },
            _ => Err(LogError::NotALog),
        }
    }
}

fn read_line(log: &mut impl BufRead, text: &mut Vec<u8>) -> io::Result<usize> {
    text.clear();
    log.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', text)
}
