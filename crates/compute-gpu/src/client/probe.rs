//! The call side's answers to a tool that only looks.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use compute_wgsl::{Shader, ShaderUsage};

use super::program::{ProgramState, state_of};
use super::program_record::ProgramRecord;
use super::resource::Resource;
use super::shared::Client;
use crate::device::catch_errors;
use crate::model::{ElementType, Form, Message, TextureDesc};
use crate::observe::{
    PastFailure, Peek, PeekError, PeekPart, PeekRequest, ShaderStatus, StatusRecord, StatusSummary,
    TexturePeek, TimedFrame,
};

/// A texture's rows are copied into buffers of at most this size, which every device allows.
const STAGING_BYTES: u64 = 16 << 20;

/// A program that is compiled, compiling or failed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ProgramReport {
    /// The name in its status records.
    pub identity: Arc<str>,
    /// The first part of its resources' keys.
    pub owner: Arc<str>,
    /// Its name, if it is a variant.
    pub variant: Option<Arc<str>>,
    /// Differs from one compile to the next, and from one program to another.
    pub serial: (u64, u64),
    /// Where its latest compile stands.
    pub state: ProgramState,
    /// What that compile was given, if it got that far.
    pub shader: Option<Shader>,
    /// What the program that dispatches run on really uses.
    pub usage: Option<Arc<ShaderUsage>>,
}

/// Reads a runtime's state from any thread, and changes nothing that its calls can tell.
#[derive(Clone)]
pub struct Probe(Client);

impl std::fmt::Debug for Probe {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Probe").finish_non_exhaustive()
    }
}

impl Probe {
    /// From now on, the runtime keeps each shader's latest timed frames.
    pub fn new(client: &Client) -> Self {
        (client.shared.feedback.keeps_timings).store(true, Ordering::Relaxed);
        Self(client.clone())
    }

    /// Every program that is not absent, the oldest first.
    pub fn programs(&self) -> Vec<ProgramReport> {
        let queue = self.0.shared.queue.lock();
        let mut programs: Vec<_> = (queue.programs.values())
            .filter(|record| !record.is_absent())
            .map(|record| (record.desc.id, record.generation, report(record)))
            .collect();
        drop(queue);
        programs.sort_unstable_by_key(|(id, ..)| *id);
        let finish = |(id, generation, mut report): (_, _, ProgramReport)| {
            let latest = self.0.shared.feedback.latest.lock();
            if let Some(outcome) = latest.compiles.get(&id) {
                report.usage = outcome.usage.clone();
                if outcome.generation >= generation {
                    report.state = state_of(outcome);
                }
            }
            report
        };
        programs.into_iter().map(finish).collect()
    }

    /// The status records of the programs with this identity, variants included.
    pub fn status(&self, identity: &str) -> Vec<StatusRecord> {
        self.read_status(identity, |status| status.records(|_| true))
    }

    /// Those records in sum, with the retired ones.
    pub fn summary(&self, identity: &str) -> StatusSummary {
        self.read_status(identity, ShaderStatus::summary)
    }

    /// Their last failures, the oldest first.
    pub fn failures(&self, identity: &str) -> Vec<PastFailure> {
        self.read_status(identity, |status| status.history.list())
    }

    /// Their latest messages, the oldest first, and how many others they have made.
    pub fn messages(&self, identity: &str) -> (Vec<Message>, u64) {
        self.0
            .shared
            .feedback
            .latest
            .lock()
            .messages
            .recent(identity)
    }

    /// The latest `count` timed frames in which they ran, the oldest first. At most 240 are kept.
    pub fn timings(&self, identity: &str, count: usize) -> Vec<TimedFrame> {
        let name = format!("compute.{identity}");
        let latest = self.0.shared.feedback.latest.lock();
        latest.timing_history.latest(&name, count)
    }

    /// Starts copying from the buffer at `key`, whatever usage it was made with. `choose` is given
    /// its element type and length, and says which bytes.
    pub fn peek_buffer(
        &self,
        key: &str,
        choose: impl FnOnce(&ElementType, u64) -> Result<Range<u64>, PeekError>,
    ) -> Result<Peek, PeekError> {
        let handle = self.handle(key)?;
        let Form::Buffer(element) = &handle.desc.form else {
            return Err(unreadable(&handle, "it has no elements"));
        };
        let available = handle.desc.bytes;
        let bytes = choose(element, available / u64::from(element.stride()))?;
        let (offset, end) = (bytes.start & !3, bytes.end.max(bytes.start));
        if end > available {
            return Err(out_of_range(&handle, "bytes", end - 1, available));
        }
        let size = end.next_multiple_of(4) - offset;
        self.ask(&handle, PeekPart::Bytes { offset, size }, [size.max(4)])
    }

    /// Starts copying a rectangle of one slice of the texture at `key`: `size` texels from `x` and
    /// `y`, as far as the texture goes. Gives the size that is left. Of a history pair it takes the
    /// side that was written last, or with `is_previous` the other.
    pub fn peek_texture(
        &self,
        key: &str,
        [x, y, z]: [u32; 3],
        size: [u32; 2],
        is_previous: bool,
    ) -> Result<(TexturePeek, [u32; 2]), PeekError> {
        let handle = self.handle(key)?;
        let Form::Texture(texture) = &handle.desc.form else {
            return Err(unreadable(&handle, "it holds no data"));
        };
        let [columns, rows, slices] = texture.extent;
        let format = texture
            .table_format()
            .ok_or_else(|| unreadable(&handle, "only the runtime's own formats can be decoded"))?;
        let axes = [
            ("columns", x, columns),
            ("rows", y, rows),
            ("slices", z, slices),
        ];
        if let Some((unit, asked, available)) = axes.into_iter().find(|(_, at, end)| at >= end) {
            return Err(out_of_range(&handle, unit, asked.into(), available.into()));
        }
        if is_previous && !handle.id.is_history() {
            return Err(unreadable(&handle, "only a history pair has two sides"));
        }
        let [width, height] = [size[0].clamp(1, columns - x), size[1].clamp(1, rows - y)];
        let desc = TextureDesc::image(width, height, format);
        let padded = desc.padded_row_bytes();
        let part = PeekPart::Rows {
            origin: wgpu::Origin3d { x, y, z },
            width,
            is_previous,
            padded_row_bytes: padded as u32,
        };
        let band = (STAGING_BYTES / padded).max(1);
        let tops = (0..desc.rows()).step_by(band as usize);
        let sizes = tops.map(|top| band.min(desc.rows() - top) * padded);
        let peek = self.ask(&handle, part, sizes)?;
        Ok((TexturePeek { peek, desc }, [width, height]))
    }

    /// The staging is the peek's own, so that the pools and their figures stay as they were.
    fn ask(
        &self,
        handle: &Resource,
        part: PeekPart,
        sizes: impl IntoIterator<Item = u64>,
    ) -> Result<Peek, PeekError> {
        let device = &self.0.device();
        let create = |size| {
            let descriptor = wgpu::BufferDescriptor {
                label: Some("compute peek"),
                size,
                usage: wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST,
                mapped_at_creation: false,
            };
            catch_errors(device, || device.create_buffer(&descriptor))
        };
        let staging: Result<Vec<_>, _> = sizes.into_iter().map(create).collect();
        let staging = Arc::new(staging.map_err(PeekError::Device)?);
        let (reply, arrival) = crossbeam_channel::bounded(1);
        self.0.shared.feedback.peeks.push(PeekRequest {
            key: handle.desc.key.clone(),
            id: handle.id,
            part,
            staging: Arc::downgrade(&staging),
            reply,
        })?;
        Ok(Peek { staging, arrival })
    }

    fn handle(&self, key: &str) -> Result<Arc<Resource>, PeekError> {
        let found = self.0.shared.queue.lock().names.by_key(key).cloned();
        found.ok_or_else(|| PeekError::Absent(key.into()))
    }

    fn read_status<T: Default>(&self, identity: &str, read: impl FnOnce(&ShaderStatus) -> T) -> T {
        let latest = self.0.shared.feedback.latest.lock();
        latest.status.get(identity).map(read).unwrap_or_default()
    }
}

/// A program's report, as far as the call side knows.
fn report(record: &ProgramRecord) -> ProgramReport {
    let desc = &record.desc;
    ProgramReport {
        identity: desc.identity.clone(),
        owner: desc.owner.clone(),
        variant: desc.variant.clone(),
        serial: (desc.id.0, record.generation),
        state: ProgramState::Pending,
        shader: record.shader.clone(),
        usage: None,
    }
}

fn unreadable(handle: &Resource, reason: &str) -> PeekError {
    PeekError::Unreadable {
        key: handle.desc.key.clone(),
        reason: format!("it is {}, and {reason}", handle.desc.describe()),
    }
}

fn out_of_range(handle: &Resource, unit: &'static str, asked: u64, available: u64) -> PeekError {
    PeekError::OutOfRange {
        key: handle.desc.key.clone(),
        unit,
        asked,
        available,
    }
}
