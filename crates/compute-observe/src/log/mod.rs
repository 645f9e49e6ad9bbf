//! The memory log: one JSON object a line, and what a whole log comes to.
//!
//! A reader skips line types and fields that it does not know, so those can be added without a new
//! [`VERSION`].

mod growth;
mod replay;
mod summary;

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use summary::{Ending, Leak, LogError, Peak, Period, Share, Summary};

use crate::report::family_name;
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

/// Writes a log. It does no buffering of its own.
#[derive(Debug)]
#[doc(hidden)]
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

    /// Gives the name of the shader that has this guid.
    pub fn owner(&mut self, guid: &str, identity: &str) -> io::Result<()> {
        let (guid, identity) = (guid.into(), identity.into());
        self.write(&Line::Owner { guid, identity })
    }

    /// A resource has entered the inventory, in place of any with its key.
    pub fn made(&mut self, resource: &Resource) -> io::Result<()> {
        self.write(&Line::Made {
            frame: resource.created_frame,
            key: resource.key.clone(),
            kind: resource.kind.as_str().into(),
            bytes: resource.bytes,
        })
    }

    /// A resource has left the inventory.
    pub fn freed(&mut self, frame: u64, key: &str) -> io::Result<()> {
        let key = key.into();
        self.write(&Line::Freed { frame, key })
    }

    /// A frame has ended with this much held, `seconds` after the log's start.
    pub fn frame(&mut self, frame: u64, seconds: f64, memory: GpuMemory) -> io::Result<()> {
        self.write(&Line::Frame {
            frame,
            seconds: (seconds * 1e3).round() / 1e3,
            compute: memory.compute,
            pools: memory.pools,
            staging: memory.staging,
        })
    }

    /// What a report says could be given back.
    pub fn stock(&mut self, report: &MemoryReport) -> io::Result<()> {
        let mut groups = BTreeMap::new();
        for row in &report.resources {
            let Some(reason) = row.reclaimable else {
                continue;
            };
            let owner = &row.resource.owner;
            let group = (&owner.shader, group_name(family_name(owner)), reason);
            let (count, bytes) = groups.entry(group).or_insert((0, 0));
            *count += 1;
            *bytes += row.resource.bytes;
        }
        let mut reclaimable = Vec::from_iter(groups.into_iter().map(
            |((owner, name, reason), (count, bytes))| IdleGroup {
                owner: owner.clone(),
                name,
                reason: reason.as_str().into(),
                count,
                bytes,
            },
        ));
        reclaimable.sort_by_key(|group| std::cmp::Reverse(group.bytes));
        reclaimable.truncate(MAX_IDLE_GROUPS);
        self.write(&Line::Stock {
            frame: report.frame,
            nominal_bytes: report.sums.nominal_bytes,
            allocated_bytes: report.sums.allocated_bytes,
            reclaimable_bytes: report.sums.reclaimable_bytes,
            reclaimable,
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

/// Names that differ only in a number at their end are one group, such as `tile*`.
fn group_name(name: &str) -> String {
    match name.trim_end_matches(|c: char| c.is_ascii_digit()) {
        stem if stem.len() < name.len() => format!("{stem}*"),
        _ => name.into(),
    }
}
