//! A file in Chrome's trace format, which is whole JSON after every write.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use serde::Serialize;
use serde_json::{Map, Value};

const START: &[u8] = br#"{"traceEvents":[
{"ph":"M","name":"process_name","pid":1,"tid":0,"args":{"name":"compute"}}"#;
const END: &[u8] = b"\n]}\n";

/// Events are held until they take this many bytes, or the file is this far behind.
const MOST_HELD_BYTES: usize = 64 << 10;
const LONGEST_HOLD: Duration = Duration::from_millis(250);

/// A row of the timeline: a thread, or the GPU.
#[derive(Clone, Copy, Serialize)]
pub(super) struct Track(u32);

#[derive(Serialize)]
#[serde(tag = "ph")]
pub(super) enum Shape {
    #[serde(rename = "X")]
    Slice { ts: f64, dur: f64 },
    #[serde(rename = "i")]
    Instant { ts: f64 },
    #[serde(rename = "M")]
    Metadata,
}

impl Shape {
    pub(super) fn slice(start: Duration, length: Duration) -> Self {
        Self::Slice {
            ts: microseconds(start),
            dur: microseconds(length),
        }
    }

    pub(super) fn instant(time: Duration) -> Self {
        Self::Instant {
            ts: microseconds(time),
        }
    }
}

fn microseconds(time: Duration) -> f64 {
    time.as_nanos() as f64 / 1000.0
}

#[derive(Serialize)]
struct Event<'a> {
    #[serde(flatten)]
    shape: Shape,
    name: &'a str,
    cat: &'a str,
    pid: u32,
    tid: Track,
    args: &'a Map<String, Value>,
}

pub(super) struct TraceFile {
    /// The file, or the error at which the trace stopped.
    file: io::Result<File>,
    /// The bytes in the file before [`END`].
    written: u64,
    held: Vec<u8>,
    flushed: Instant,
    tracks: u32,
}

impl TraceFile {
    /// Starts a trace at `path`, which may replace an earlier trace and no other file.
    pub(super) fn create(path: &Path) -> io::Result<Self> {
        if let Ok(old) = path.metadata() {
            let mut start = Vec::new();
            if old.is_file() {
                let mut first_bytes = File::open(path)?.take(START.len() as u64);
                first_bytes.read_to_end(&mut start)?;
            }
            if !old.is_file() || !START.starts_with(&start) {
                return Err(io::Error::other(
                    "this is not a trace file, so it is not replaced",
                ));
            }
        }
        let mut file = File::create(path)?;
        file.write_all(&[START, END].concat())?;
        Ok(Self {
            file: Ok(file),
            written: START.len() as u64,
            held: Vec::new(),
            flushed: Instant::now(),
            tracks: 0,
        })
    }

    pub(super) fn add_track(&mut self, name: &str) -> Track {
        self.tracks += 1;
        let track = Track(self.tracks);
        let args = Map::from_iter([("name".to_owned(), name.into())]);
        self.add(track, Shape::Metadata, "thread_name", "__metadata", &args);
        track
    }

    pub(super) fn add(
        &mut self,
        track: Track,
        shape: Shape,
        name: &str,
        category: &str,
        args: &Map<String, Value>,
    ) {
        let event = Event {
            shape,
            name,
            cat: category,
            pid: 1,
            tid: track,
            args,
        };
        self.held.extend(b",\n");
        serde_json::to_writer(&mut self.held, &event).expect("an event is plain data");
        if self.held.len() >= MOST_HELD_BYTES || self.flushed.elapsed() >= LONGEST_HOLD {
            self.flush();
        }
    }

    /// Writes what is held, and gives the first error of any write.
    pub(super) fn close(mut self) -> io::Result<()> {
        self.flush();
        self.file.map(drop)
    }

    fn flush(&mut self) {
        if let Ok(file) = &mut self.file {
            let added = self.held.len() as u64;
            self.held.extend(END);
            match write_at(file, self.written, &self.held) {
                Ok(()) => self.written += added,
                Err(error) => {
                    // On a full disk, this leaves the trace whole up to here.
                    let _ = file.set_len(self.written);
                    let _ = write_at(file, self.written, END);
                    self.file = Err(error);
                }
            }
        }
        self.held.clear();
        self.flushed = Instant::now();
    }
}

fn write_at(file: &mut File, offset: u64, bytes: &[u8]) -> io::Result<()> {
    file.seek(SeekFrom::Start(offset))?;
    file.write_all(bytes)
}
