//! A count of every resource and its uses, taken in call order: what a memory report is made from.

use std::sync::Arc;

use compute_observe::{Activity, AllocatorCheck, Holding, MemoryReport, Placement, Usage};
use crossbeam_channel::{Receiver, Sender, TryRecvError};
use rustc_hash::FxHashMap;

use crate::model::{Form, Listing, Permit, ResourceDesc, ResourceId, params_row};
use crate::staging::{Readback, ReadbackError, ReadbackState};

/// How much a memory report may do to find out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ReportDepth {
    /// It reads append outputs' counts back from the GPU, and asks the device's allocator.
    Full,
    /// It leaves the device alone, and so counts an append output as all live.
    Quiet,
}

/// A memory report on its way.
#[derive(Debug)]
pub struct ReportReadback {
    parts: Receiver<ReportPart>,
    /// How many resources must be answered for. `None` once the report is taken.
    subjects: Option<usize>,
    gathered: Option<ReportPart>,
    permit: Option<Arc<Permit>>,
}

pub(crate) struct ReportRequest {
    pub(crate) subjects: Vec<ReportSubject>,
    pub(crate) asks_allocator: bool,
    /// Whether it was split off, to wait with its one subject behind a compile.
    pub(crate) is_part: bool,
    pub(crate) reply: Sender<ReportPart>,
    permit: Arc<Permit>,
}

pub(crate) struct ReportSubject {
    pub(crate) id: ResourceId,
    pub(crate) counter: Option<ResourceId>,
    pub(crate) is_pinned: bool,
}

#[derive(Debug, Default)]
pub(crate) struct ReportPart {
    pub(crate) frame: u64,
    /// Its subjects, those that the device had no memory for included.
    pub(crate) asked: usize,
    pub(crate) found: Vec<ReportRow>,
    pub(crate) params: Vec<ParamsUniform>,
    pub(crate) allocator: Option<wgpu::AllocatorReport>,
}

pub(crate) struct ReportRow {
    pub(crate) desc: Arc<ResourceDesc>,
    pub(crate) label: Arc<str>,
    pub(crate) created_frame: u64,
    pub(crate) allocation_bytes: u64,
    pub(crate) activity: Activity,
    pub(crate) is_pinned: bool,
    pub(crate) count: Option<Readback>,
}

#[derive(Debug)]
pub(crate) struct ParamsUniform {
    pub(crate) key: Arc<str>,
    pub(crate) label: Arc<str>,
    pub(crate) bytes: u64,
    pub(crate) created_frame: u64,
    pub(crate) last_bound_frame: Option<u64>,
}

impl ReportSubject {
    pub(crate) fn ids(&self) -> impl Iterator<Item = ResourceId> + use<> {
        std::iter::once(self.id).chain(self.counter)
    }
}

impl ReportRequest {
    pub(crate) fn new(
        subjects: Vec<ReportSubject>,
        depth: ReportDepth,
        permit: Permit,
    ) -> (Self, ReportReadback) {
        let permit = Arc::new(permit);
        let (reply, parts) = crossbeam_channel::unbounded();
        let report = ReportReadback {
            parts,
            subjects: Some(subjects.len()),
            gathered: None,
            permit: Some(permit.clone()),
        };
        let request = Self {
            subjects,
            asks_allocator: depth == ReportDepth::Full,
            is_part: false,
            reply,
            permit,
        };
        (request, report)
    }

    pub(crate) fn part(&self, subject: ReportSubject) -> Self {
        Self {
            subjects: vec![subject],
            asks_allocator: false,
            is_part: true,
            reply: self.reply.clone(),
            permit: self.permit.clone(),
        }
    }
}

impl ReportReadback {
    /// Takes the report, once. `None` means that it has not arrived yet. `amend` can add what only
    /// the caller knows of a resource, such as that its owner is gone.
    pub fn take(
        &mut self,
        amend: impl FnMut(&mut Holding),
    ) -> Result<Option<MemoryReport>, ReadbackError> {
        let subjects = self.subjects.ok_or(ReadbackError::Drained)?;
        let is_closed = self.gather();
        let all = match self.gathered.as_ref().filter(|all| all.asked == subjects) {
            Some(all) => all,
            None if is_closed => return Err(ReadbackError::Abandoned),
            None => return Ok(None),
        };
        let mut counts = all.found.iter().flat_map(|found| &found.count);
        if counts.any(|count| count.state() == ReadbackState::Pending) {
            return Ok(None);
        }
        (self.subjects, self.permit) = (None, None);
        let all = self.gathered.take().unwrap_or_default();
        let mut holdings = (all.found.iter().map(ReportRow::holding))
            .chain(all.params.iter().map(|params| Ok(params.holding())))
            .collect::<Result<Vec<_>, _>>()?;
        holdings.iter_mut().for_each(amend);
        let mut report = MemoryReport::new(all.frame, holdings);
        report.allocator = all.check_against_allocator();
        Ok(Some(report))
    }

    /// Says whether no more parts can come.
    fn gather(&mut self) -> bool {
        loop {
            match (self.parts.try_recv(), &mut self.gathered) {
                (Ok(first), None) => self.gathered = Some(first),
                (Ok(part), Some(all)) => {
                    all.asked += part.asked;
                    all.found.extend(part.found);
                }
                (Err(error), _) => return error == TryRecvError::Disconnected,
            }
        }
    }
}

impl ReportPart {
    fn check_against_allocator(&self) -> Option<AllocatorCheck> {
        let report = self.allocator.as_ref()?;
        let mut sizes = FxHashMap::<&str, Vec<u64>>::default();
        for allocation in &report.allocations {
            let namesakes = sizes.entry(&allocation.name).or_default();
            namesakes.push(allocation.size);
        }
        sizes.values_mut().for_each(|sizes| sizes.sort_unstable());

        let mut check = AllocatorCheck::default();
        check.device_bytes = report.total_allocated_bytes;
        check.reserved_bytes = report.total_reserved_bytes;
        let own = (self.found.iter()).filter(|found| found.desc.host_allocation().is_none());
        let objects =
            own.flat_map(|it| std::iter::repeat_n((&it.label, it.desc.bytes), it.desc.sides()));
        for (label, bytes) in objects.chain(self.params.iter().map(|it| (&it.label, it.bytes))) {
            // Labels can repeat, so each takes the smallest of its name that it fits in.
            let Some(namesakes) = sizes.get_mut(&**label) else {
                continue;
            };
            let place = namesakes.partition_point(|&size| size < bytes);
            if place < namesakes.len() {
                check.confirmed_bytes += bytes;
                check.padded_bytes += namesakes.remove(place);
            }
        }
        Some(check)
    }
}

impl ReportRow {
    fn holding(&self) -> Result<Holding, ReadbackError> {
        let (desc, row) = (&self.desc, self.desc.row(self.created_frame));
        let format = match &desc.form {
            Form::Buffer(element) => element.name(),
            _ => row.format.unwrap_or(row.kind.as_str()),
        };
        let mut holding = Holding::new(row, format.into());
        holding.activity = self.activity;
        if let Listing::HostRow { allocation, offset } = desc.listing {
            holding.placement = Some(Placement {
                allocation,
                allocation_bytes: self.allocation_bytes,
                offset,
            });
        }
        // A host uses these without our knowing.
        let is_drawn = (desc.usage).intersects(Usage::VERTEX | Usage::INDEX | Usage::INDIRECT);
        holding.is_tracked = !is_drawn && !self.is_pinned && holding.placement.is_none();
        if let (Some(count), Form::Buffer(element)) = (&self.count, &desc.form)
            && let Some(count) = count.take()?
        {
            let wanted = u64::from(count.to_vec::<u32>()[0]) * u64::from(element.stride());
            holding.live_bytes = wanted.min(desc.bytes);
        }
        Ok(holding)
    }
}

impl std::fmt::Debug for ReportRow {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Found({})", self.desc.key)
    }
}

impl ParamsUniform {
    fn holding(&self) -> Holding {
        let row = params_row(self.key.clone(), self.bytes, self.created_frame);
        let mut holding = Holding::new(row, "params".into());
        holding.activity.last_bound_frame = self.last_bound_frame;
        holding.is_tracked = false;
        holding
    }
}
