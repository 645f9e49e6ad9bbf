//! The call side's answers to a tool that only looks.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use compute_wgsl::{Shader, ShaderUsage};

use super::program::{ProgramState, state_of};
use super::program_record::ProgramRecord;
use super::resource::Resource;
use super::shared::Client;
use crate::command::Part;
use crate::device::catch_errors;
use crate::model::{ElementType, Form, Messages, ProgramId, TextureDesc};
use crate::observe::{
    PastFailure, Peek, PeekError, PeekPart, PeekRequest, ShaderStatus, StatusRecord, StatusSummary,
    TexturePeek, TimedFrame, TuningReport,
};

/// A texture's rows are copied into buffers of at most this size, which every device allows.
const STAGING_BYTES: u64 = 16 << 20;

/// A program that is compiled, compiling or failed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ProgramReport {
    /// The name in the program's status records.
    pub identity: Arc<str>,
    /// The first part of the keys of the program's resources.
    pub owner: Arc<str>,
    /// The name of the variant or of the entry point, unless this is the shader's own program.
    pub variant: Option<Arc<str>>,
    /// A number that differs from one compile to the next, and from one program to another.
    pub serial: (u64, u64),
    /// Where the program's latest compile stands.
    pub state: ProgramState,
    /// The shader of the latest compile, if there was one to build.
    pub shader: Option<Shader>,
    /// What the program that dispatches run on really uses.
    pub usage: Option<Arc<ShaderUsage>>,
    /// What tuning has done for that program, unless tuning is off.
    pub tuning: Option<TuningReport>,
}

/// Reads a runtime's state from any thread, and changes nothing that its calls can tell.
#[derive(Clone, Debug)]
pub struct Probe(Client);

/// The texels that [`Probe::peek_texture`] copies.
#[derive(Clone, Copy, Debug)]
pub struct PeekRegion {
    /// The column, row and slice of the first texel.
    pub origin: [u32; 3],
    /// The mip level.
    pub mip: u32,
    /// The width and height, as far as the texture goes.
    pub size: [u32; 2],
    /// Whether to take the side of a history pair that was not written last.
    pub is_previous: bool,
}

impl Probe {
    /// Makes a probe. From now on, the runtime keeps each shader's latest timed frames.
    pub fn new(client: &Client) -> Self {
        let feedback = &client.shared.feedback;
        feedback.keeps_timings.store(true, Ordering::Relaxed);
        Self(client.clone())
    }

    /// Every program that is not absent, the oldest first.
    pub fn programs(&self) -> Vec<ProgramReport> {
        let queue = self.0.shared.queue.lock();
        let present = queue.programs.values().filter(|it| !it.is_absent());
        let mut reports = Vec::from_iter(present.map(report));
        drop(queue);
        reports.sort_unstable_by_key(|report| report.serial);
        for report in &mut reports {
            let (id, generation) = report.serial;
            if let Some(outcome) = self.0.shared.published().compiles.get(&ProgramId(id)) {
                report.usage = outcome.usage.clone();
                report.tuning = outcome.tuning.as_ref().map(|it| it.lock().clone());
                if outcome.generation >= generation {
                    report.state = state_of(outcome);
                }
            }
        }
        reports
    }

    /// The status records of the programs with this identity, variants included.
    pub fn status(&self, identity: &str) -> Vec<StatusRecord> {
        self.read_status(identity, |status| status.records(|_| true))
    }

    /// The sum of a shader's status records, retired ones included.
    pub fn summary(&self, identity: &str) -> StatusSummary {
        self.read_status(identity, ShaderStatus::summary)
    }

    /// A shader's last failures, the oldest first.
    pub fn failures(&self, identity: &str) -> Vec<PastFailure> {
        self.read_status(identity, |status| status.history.list())
    }

    /// A shader's latest messages, the oldest first, and how many others it has made.
    pub fn messages(&self, identity: &str) -> Messages {
        self.0.shared.published().messages.recent(identity)
    }

    /// The latest `count` timed frames in which a shader ran, the oldest first. At most 240 are
    /// kept.
    pub fn timings(&self, identity: &str, count: usize) -> Vec<TimedFrame> {
        let name = format!("compute.{identity}");
        let latest = self.0.shared.published();
        latest.timing_history.latest(&name, count)
    }

    /// Starts copying from the buffer at `key`, whatever usage it was made with. `choose` is given
    /// its element type and length, and says which bytes.
    ///
    /// # Errors
    ///
    /// The key names no buffer, `choose` fails or goes past the end, or too many peeks wait.
    pub fn peek_buffer(
        &self,
        key: &str,
        choose: impl FnOnce(&ElementType, u64) -> Result<Range<u64>, PeekError>,
    ) -> Result<Peek, PeekError> {
        let resource = self.resource(key)?;
        let Form::Buffer(element) = &resource.desc.form else {
            return Err(unreadable(&resource, "it has no elements"));
        };
        let available = resource.desc.bytes;
        let bytes = choose(element, available / u64::from(element.stride()))?;
        let (offset, end) = (bytes.start & !3, bytes.end.max(bytes.start));
        if end > available {
            return Err(out_of_range(&resource, "bytes", end - 1, available));
        }
        let size = end.next_multiple_of(4) - offset;
        self.ask(&resource, PeekPart::Bytes { offset, size }, [size.max(4)])
    }

    /// Starts copying a rectangle of one slice of the texture at `key`.
    ///
    /// # Errors
    ///
    /// The key names no texture that can be decoded, the region is outside it, or too many peeks
    /// wait.
    pub fn peek_texture(&self, key: &str, region: PeekRegion) -> Result<TexturePeek, PeekError> {
        let [x, y, z] = region.origin;
        let PeekRegion {
            size, is_previous, ..
        } = region;
        let resource = self.resource(key)?;
        let Form::Texture(texture) = &resource.desc.form else {
            return Err(unreadable(&resource, "it holds no data"));
        };
        let mip = region.mip;
        if mip >= texture.mips {
            return Err(out_of_range(
                &resource,
                "mip levels",
                mip.into(),
                texture.mips.into(),
            ));
        }
        let extent = texture.level(mip).extent;
        let [columns, rows, slices] = extent;
        let format = texture.table_format().ok_or_else(|| {
            unreadable(&resource, "only the runtime's own formats can be decoded")
        })?;
        let axes = [
            ("columns", x, columns),
            ("rows", y, rows),
            ("slices", z, slices),
        ];
        if let Some((unit, asked, available)) = axes.into_iter().find(|(_, at, end)| at >= end) {
            return Err(out_of_range(
                &resource,
                unit,
                asked.into(),
                available.into(),
            ));
        }
        if is_previous && !resource.id.is_history() {
            return Err(unreadable(&resource, "only a history pair has two sides"));
        }
        let [width, height] = [size[0].clamp(1, columns - x), size[1].clamp(1, rows - y)];
        if texture.format.has_depth_aspect() && [width, height] != [columns, rows] {
            return Err(unreadable(&resource, "depths are read in whole layers"));
        }
        let desc = TextureDesc::image(width, height, format);
        let padded = desc.padded_row_bytes();
        let part = PeekPart::Rows {
            origin: wgpu::Origin3d { x, y, z },
            mip,
            width,
            is_previous,
            padded_row_bytes: padded as u32,
        };
        let least = if texture.format.has_depth_aspect() {
            rows
        } else {
            1
        };
        let band = (STAGING_BYTES / padded).max(least.into());
        let tops = (0..desc.rows()).step_by(band as usize);
        let sizes = tops.map(|top| band.min(desc.rows() - top) * padded);
        let peek = self.ask(&resource, part, sizes)?;
        Ok(TexturePeek { peek, desc, extent })
    }

    /// Queues a peek with staging of its own, so that the pools and their figures stay as they
    /// were.
    fn ask(
        &self,
        resource: &Resource,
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
            key: resource.desc.key.clone(),
            id: resource.id,
            part,
            staging: Arc::downgrade(&staging),
            reply,
        })?;
        Ok(Peek { staging, arrival })
    }

    fn resource(&self, key: &str) -> Result<Arc<Resource>, PeekError> {
        let found = self.0.shared.queue.lock().names.by_key(key).cloned();
        found.ok_or_else(|| PeekError::Absent(key.into()))
    }

    fn read_status<T: Default>(&self, identity: &str, read: impl FnOnce(&ShaderStatus) -> T) -> T {
        let latest = self.0.shared.published();
        latest.status.get(identity).map(read).unwrap_or_default()
    }
}

/// A program's report, as far as the call side knows.
fn report(record: &ProgramRecord) -> ProgramReport {
    let desc = &record.desc;
    ProgramReport {
        identity: desc.identity.clone(),
        owner: desc.owner.clone(),
        variant: match &desc.part {
            Part::Whole => None,
            Part::Entry(name) => Some(format!("entry({name})").into()),
            Part::Variant(name) => Some(name.clone()),
        },
        serial: (desc.id.0, record.generation),
        state: ProgramState::Pending,
        shader: record.shader.clone(),
        usage: None,
        tuning: None,
    }
}

fn unreadable(resource: &Resource, reason: &str) -> PeekError {
    PeekError::Unreadable {
        key: resource.desc.key.clone(),
        reason: format!("it is {}, and {reason}", resource.desc.describe()),
    }
}

fn out_of_range(resource: &Resource, unit: &'static str, asked: u64, available: u64) -> PeekError {
    PeekError::OutOfRange {
        key: resource.desc.key.clone(),
        unit,
        asked,
        available,
    }
}
