//! Late checks, which only the GPU can answer. Indirect counts and the counters of append outputs
//! are copied out, and in checked mode each dispatch also writes to a log of its own. The copies and
//! the logs come back with the frame, and decide the launch's status.

use std::collections::VecDeque;
use std::sync::Arc;

use compute_schema::SlotKind;
use rustc_hash::FxHashMap;

use super::logs::Logs;
use super::marks::FailureMarks;
use super::shadow::{Shadow, Stretch};
use super::verdict::{Answers, Append, Fold, LateCheck};
use crate::command::{Extent, Launch};
use crate::encode::{Extras, FrameEncoder, StagingBelt};
use crate::model::{Form, GpuError, Limits, Listing, Place, ResourceId, Rows};
use crate::observe::{Feedback, Outcomes};
use crate::programs::{BuiltProgram, Instrumented, covering_grid, folded_grid};
use crate::resources::Resources;
use crate::staging::{Contents, Readback, ReadbackState};

/// Once a frame's logs take this much, further dispatches have room for failures only.
const FRAME_PRINT_BYTES: u64 = 16 << 20;

/// Three workgroup counts.
const COUNTS_BYTES: u64 = 12;

pub(crate) struct Checker {
    /// The memory of the logs, in checked mode.
    logs: Option<Logs>,
    shadow: Shadow,
    /// The shadow of the launch that is being encoded.
    stretch: Option<Stretch>,
    /// A belt apart from the readbacks' belt, so that the checks can be taken in first.
    pub(crate) downloads: StagingBelt,
    /// The checks of the command buffer being encoded, and the words that are copied out for them.
    late_checks: Vec<LateCheck>,
    samples: Vec<Readback>,
    /// By buffer, offset and size: the sample that has those words, and the stage that took the sample.
    sampled: FxHashMap<(ResourceId, u64, u64), (usize, u64)>,
    in_flight: VecDeque<CheckedSubmit>,
    prints_per_dispatch: u32,
    max_messages: usize,
    max_workgroups: u32,
}

/// The late checks of one command buffer.
struct CheckedSubmit {
    frame: u64,
    round: u64,
    late_checks: Vec<LateCheck>,
    samples: Vec<Readback>,
    /// One for each block of logs.
    blocks: Vec<Readback>,
}

impl Checker {
    pub(crate) fn new(device: &wgpu::Device, limits: &Limits) -> Self {
        Self {
            logs: limits.checked.then(|| Logs::new(device)),
            shadow: Shadow::new(device),
            stretch: None,
            downloads: StagingBelt::new(device, wgpu::MapMode::Read, limits.staging_pool_bytes),
            late_checks: Vec::new(),
            samples: Vec::new(),
            sampled: FxHashMap::default(),
            in_flight: VecDeque::new(),
            prints_per_dispatch: limits.prints_per_dispatch,
            max_messages: limits.messages,
            max_workgroups: device.limits().max_compute_workgroups_per_dimension,
        }
    }

    /// Finds a shadow for the launch that is encoded next. `counts` are its workgroups, unless it is
    /// indirect.
    pub(crate) fn prepare(
        &mut self,
        program: &Instrumented,
        launch: &Launch,
        counts: Option<[u32; 3]>,
        resources: &Resources,
        encoder: &mut FrameEncoder,
    ) -> Result<(), GpuError> {
        let workgroups = counts.map(|it| it.map(u64::from).iter().product());
        let format = program.format().filter(|it| it.has_shadow());
        let stretch = format.map(|it| {
            self.shadow
                .reserve(it, launch, workgroups, resources, encoder)
        });
        self.stretch = stretch.transpose()?;
        Ok(())
    }

    /// Gives the launch that was just encoded its late checks, and keeps `check` if there are any.
    pub(crate) fn start(
        &mut self,
        mut check: LateCheck,
        launch: &Launch,
        built: &BuiltProgram,
        resources: &Resources,
        encoder: &mut FrameEncoder,
    ) -> Option<&mut LateCheck> {
        if let Err(reason) = self.add_checks(&mut check, launch, built, resources, encoder) {
            encoder.fatal_error = Some(reason);
        }
        if check.log.is_none() && check.counts.is_none() && check.appends.is_empty() {
            return None;
        }
        Some(self.late_checks.push_mut(check))
    }

    fn add_checks(
        &mut self,
        check: &mut LateCheck,
        launch: &Launch,
        built: &BuiltProgram,
        resources: &Resources,
        encoder: &mut FrameEncoder,
    ) -> Result<(), GpuError> {
        match launch.extent {
            Extent::Workgroups(_) => {}
            Extent::Ids(ids) => {
                let grid = covering_grid(ids, built.workgroup_size);
                let folded = folded_grid(grid, self.max_workgroups).filter(|it| *it != grid);
                check.fold = folded.map(|[across, ..]| Fold {
                    grid,
                    across,
                    size: built.workgroup_size,
                });
            }
            Extent::Indirect(place) => {
                check.counts = Some(self.sample(place, COUNTS_BYTES, resources, encoder)?);
            }
        }
        let may_overflow = !launch.options.drops_overflow;
        for &(binding, counter) in built.appends.iter().filter(|_| may_overflow) {
            let desc = &resources.get(launch.bindings[binding].resource).desc;
            let capacity = match (&built.buffers[binding], desc.listing) {
                // A constant stands in for an empty buffer, which a GPU cannot bind.
                (None, _) | (_, Listing::ConstantRow(_)) => 0,
                (Some(layout), _) => desc.bytes / u64::from(layout.stride),
            };
            let buffer = launch.bindings[counter].resource;
            let counter = Place { buffer, offset: 0 };
            check.appends.push(Append {
                binding: built.slots[binding].declared_by.unwrap_or(binding),
                capacity,
                wanted: self.sample(counter, 4, resources, encoder)?,
            });
        }
        if let Some(logs) = &mut self.logs
            && let Some(format) = built.checked.as_ref().and_then(|it| it.format())
        {
            let prints = match logs.used() {
                ..FRAME_PRINT_BYTES => self.prints_per_dispatch,
                _ => 0,
            };
            let region = logs.reserve(format.bytes(prints))?;
            for (index, (slot, binding)) in built.slots.iter().zip(&launch.bindings).enumerate() {
                if let SlotKind::StorageTexture(_) = slot.kind
                    && let Form::Texture(texture) = resources.get(binding.resource).desc.form
                {
                    let size = binding.texture_view().of(texture).extent;
                    logs.write(region, format.size_offset(index), &size, encoder)?;
                }
            }
            let shadow = self.stretch.take();
            let offsets = [region.offset]
                .into_iter()
                .chain(shadow.as_ref().map(|it| it.offset));
            let group = logs.bind_group(region, shadow.as_ref())?;
            encoder.amend_last_dispatch(Extras {
                second_group: Some((group, offsets.map(|it| it as u32).collect())),
                ..Extras::default()
            });
            check.log = Some(region);
        }
        Ok(())
    }

    /// Has `size` bytes copied out as the latest dispatch leaves them, and gives the sample's index.
    fn sample(
        &mut self,
        place: Place,
        size: u64,
        resources: &Resources,
        encoder: &mut FrameEncoder,
    ) -> Result<usize, GpuError> {
        let (key, stage) = ((place.buffer, place.offset, size), encoder.stage());
        if let Some(&(sample, _)) = self.sampled.get(&key).filter(|(_, at)| *at == stage) {
            return Ok(sample);
        }
        let from = resources.end(place).map_err(|error| error.reason)?;
        let (readback, reply) = Readback::new(Contents::Words, size, Arc::default());
        let to = self.downloads.download(Rows::one(size), &reply, 0)?;
        encoder.sample(from, to, size);
        self.sampled.insert(key, (self.samples.len(), stage));
        self.samples.push(readback);
        Ok(self.samples.len() - 1)
    }

    /// Finishes the command buffer, with the copies that bring the logs back.
    pub(crate) fn finish(
        &mut self,
        encoder: &mut FrameEncoder,
        outcomes: &Outcomes,
    ) -> Result<Option<wgpu::CommandBuffer>, GpuError> {
        let logs = self.logs.as_mut();
        let blocks = logs.map(|logs| logs.read_and_clear(&mut self.downloads, encoder));
        let commands = encoder.finish(&mut self.downloads);
        let late_checks = std::mem::take(&mut self.late_checks);
        let samples = std::mem::take(&mut self.samples);
        self.sampled.clear();
        if let Some(logs) = &mut self.logs {
            self.shadow.end_submit(commands.is_ok());
            logs.keep_only(self.shadow.buffer());
        }
        let (blocks, commands) = (blocks.transpose()?, commands?);
        if !late_checks.is_empty() {
            self.in_flight.push_back(CheckedSubmit {
                frame: outcomes.frame,
                round: outcomes.round,
                late_checks,
                samples,
                blocks: blocks.unwrap_or_default(),
            });
        }
        Ok(commands)
    }

    /// Publishes the messages and outcomes of the checks that have arrived.
    pub(crate) fn collect(
        &mut self,
        marks: &mut FailureMarks,
        resources: &Resources,
        outcomes: &mut Outcomes,
        feedback: &Feedback,
    ) {
        self.downloads.collect();
        while let Some(batch) = self.in_flight.pop_front_if(|batch| batch.has_ended()) {
            // Otherwise the work never ran, or the device is lost, and that has been reported.
            let Some(answers) = batch.answers() else {
                continue;
            };
            let judge = |check: &LateCheck| check.verdict(&answers, self.max_workgroups);
            let verdicts = Vec::from_iter(batch.late_checks.iter().map(judge));
            let judged = batch.late_checks.iter().zip(&verdicts);
            let failures = judged.filter_map(|(check, verdict)| check.failed(verdict, batch.frame));
            marks.fail_late(failures.collect(), resources, &mut outcomes.failures);
            outcomes.publish_failures(&mut feedback.latest.lock());
            for (check, verdict) in batch.late_checks.iter().zip(verdicts) {
                check.publish(verdict, batch.round, self.max_messages, outcomes, feedback);
            }
        }
        if marks.is_logging() {
            let sent = self.in_flight.iter().flat_map(|batch| &batch.late_checks);
            let oldest = sent.chain(&self.late_checks).next();
            marks.trim_log(oldest.map(|check| check.logged_at));
        }
    }

    /// The GPU memory of checked mode's logs and shadow.
    pub(crate) fn log_bytes(&self) -> u64 {
        self.logs.as_ref().map_or(0, Logs::gpu_bytes)
            + self.shadow.buffer().map_or(0, wgpu::Buffer::size)
    }
}

impl CheckedSubmit {
    fn has_ended(&self) -> bool {
        let mut reads = self.samples.iter().chain(&self.blocks);
        reads.all(|read| read.state() != ReadbackState::Pending)
    }

    fn answers(&self) -> Option<Answers> {
        let words = |read: &Readback| Some(read.take().ok()??.to_vec());
        Some(Answers {
            samples: self.samples.iter().map(words).collect::<Option<_>>()?,
            blocks: self.blocks.iter().map(words).collect::<Option<_>>()?,
        })
    }
}
