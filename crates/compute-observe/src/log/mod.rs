//! The memory log: one JSON object a line, and what a whole log comes to.
//!
//! A reader skips line types and fields that it does not know, so those can be added without a new
//! [`VERSION`].

mod growth;
mod replay;
mod summary;

use std::io::{self, Write};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use summary::{Ending, Leak, LogError, Peak, Period, Share, Summary};

use crate::{GpuMemory, MemoryReport, Resource};

/// The version of the format that is written.
pub const VERSION: u64 = 1;

const FORMAT: &str = "compute-memory-log";

/// A stock line lists this many groups at most, the largest.
const MAX_IDLE_GROUPS: usize = 100;

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "camelCase")]
#[serde(rename_all_fields = "camelCase")]
enum Line {
    Start {
        format: String,
        version: u64,
    },
    Owner {
        guid: Arc<str>,
        identity: Arc<str>,
    },
    Made {
        frame: u64,
        key: Arc<str>,
        kind: String,
        bytes: u64,
    },
    Freed {
        frame: u64,
        key: Arc<str>,
    },
    Frame {
        frame: u64,
        seconds: f64,
        compute: u64,
        pools: u64,
        staging: u64,
    },
    Stock {
        frame: u64,
        nominal_bytes: u64,
        allocated_bytes: u64,
        reclaimable_bytes: u64,
        reclaimable: Vec<IdleGroup>,
        /// The resources of the groups that are not listed.
        #[serde(default)]
        omitted_count: u64,
        #[serde(default)]
        omitted_bytes: u64,
    },
    End,
    #[serde(other)]
    Unknown,
}

/// The reclaimable resources of one owner, name and reason.
#[derive(Serialize, Deserialize)]
struct IdleGroup {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    owner: Option<String>,
    name: String,
    reason: String,
    count: u64,
    bytes: u64,
}

/// Writes a log, one line a call and with no buffering of its own.
///
/// # Errors
///
/// Each call passes on the error of the destination.
#[derive(Debug)]
pub struct LogWriter<W>(W);

impl<W: Write> LogWriter<W> {
    /// Writes the first line, which names the format and its version.
    pub fn start(to: W) -> io::Result<Self> {
        let (mut log, format) = (Self(to), FORMAT.into());
        log.write(&Line::Start {
            format,
            version: VERSION,
        })?;
        Ok(log)
    }

    /// Records the name of the shader that has this guid.
    pub fn owner(&mut self, guid: &str, identity: &str) -> io::Result<()> {
        let (guid, identity) = (guid.into(), identity.into());
        self.write(&Line::Owner { guid, identity })
    }

    /// Records that a resource has entered the inventory, in place of any with its key.
    pub fn made(&mut self, resource: &Resource) -> io::Result<()> {
        self.write(&Line::Made {
            frame: resource.created_frame,
            key: resource.key.clone(),
            kind: resource.kind.as_str().into(),
            bytes: resource.bytes,
        })
    }

    /// Records that a resource has left the inventory.
    pub fn freed(&mut self, frame: u64, key: &str) -> io::Result<()> {
        let key = key.into();
        self.write(&Line::Freed { frame, key })
    }

    /// Records that a frame has ended with this much held, `seconds` after the log's start.
    pub fn frame(&mut self, frame: u64, seconds: f64, memory: GpuMemory) -> io::Result<()> {
        self.write(&Line::Frame {
            frame,
            seconds: (seconds * 1e3).round() / 1e3,
            compute: memory.compute,
            pools: memory.pools,
            staging: memory.staging,
        })
    }

    /// Records what a report says could be given back.
    pub fn stock(&mut self, report: &MemoryReport) -> io::Result<()> {
        let mut groups = report.reclaimable_groups().into_iter();
        let listed = groups
            .by_ref()
            .take(MAX_IDLE_GROUPS)
            .map(|group| IdleGroup {
                owner: group.owner,
                name: group.name,
                reason: group.reason.as_str().into(),
                count: group.count,
                bytes: group.bytes,
            });
        let reclaimable = listed.collect();
        let (omitted_count, omitted_bytes) = groups.fold((0, 0), |(count, bytes), it| {
            (count + it.count, bytes + it.bytes)
        });
        self.write(&Line::Stock {
            frame: report.frame,
            nominal_bytes: report.sums.nominal_bytes,
            allocated_bytes: report.sums.allocated_bytes,
            reclaimable_bytes: report.sums.reclaimable_bytes,
            reclaimable,
            omitted_count,
            omitted_bytes,
        })
    }

    /// Flushes the destination.
    pub fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }

    /// Writes the last line, by which a reader knows that nothing is missing.
    pub fn end(mut self) -> io::Result<W> {
        self.write(&Line::End)?;
        self.flush().map(|()| self.0)
    }

    fn write(&mut self, line: &Line) -> io::Result<()> {
        serde_json::to_writer(&mut self.0, line)?;
        self.0.write_all(b"\n")
    }
}
