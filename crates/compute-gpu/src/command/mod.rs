//! The plain data that crosses from the call side to the render side.

mod placing;

use std::sync::Arc;

use compute_observe::ResourceKind;
use compute_schema::Schema;
use compute_wgsl::{Diagnostics, Shader};
use crossbeam_channel::{Receiver, Sender};
use smallvec::SmallVec;
use smol_str::SmolStr;

use crate::census::{CensusRequest, Subject};
use crate::client::ReadbackSender;
use crate::numbers::Numbers;
use crate::spec::Spec;
use crate::staging::Upload;
use crate::{Claim, ElementType, Object};
pub(crate) use placing::{Placing, SlotName, may_write};

/// Names a resource. Never reused, so a late command cannot reach a newer resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ResourceId(pub(crate) u64);

impl ResourceId {
    const HISTORY: u64 = 1 << 63;
    const PREVIOUS: u64 = 1 << 62;
    /// Marks the ids that the render side gives out for itself.
    pub(crate) const INTERNAL: u64 = 1 << 61;

    /// The current side of the history pair with this number.
    pub(crate) fn history(number: u64) -> Self {
        Self(number | Self::HISTORY)
    }

    /// Where it stands in the order of creation.
    pub(crate) fn number(self) -> u64 {
        self.0 & !(Self::HISTORY | Self::PREVIOUS)
    }

    #[inline]
    pub(crate) fn is_history(self) -> bool {
        self.0 & Self::HISTORY != 0
    }

    pub(crate) fn other_side(self) -> Self {
        Self(self.0 ^ Self::PREVIOUS)
    }

    /// The same for both sides of a pair, which keep call order as one resource.
    pub(crate) fn whole(self) -> Self {
        Self(self.0 & !Self::PREVIOUS)
    }
}

/// Names a program. Never reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct ProgramId(pub(crate) u64);

/// Counts a program's compile requests, from 1.
pub(crate) type Generation = u64;

pub(crate) type ResourceIds = SmallVec<[ResourceId; 6]>;

/// The bits of each param, in the order of the schema they were captured under.
pub(crate) type ParamWords = SmallVec<[u32; 4]>;

pub(crate) enum Command {
    /// With the object, if it is a host's.
    Create(ResourceId, Arc<Spec>, Option<Box<Object>>),
    Destroy {
        id: ResourceId,
        /// Its size, if it was made in the same batch: its memory is not free again until that has run.
        short_lived_bytes: u64,
    },
    Write {
        to: Place,
        bytes: Payload,
    },
    Clear(ResourceId),
    /// Follows the transfer that changed what a buffer holds.
    SetNumbers(ResourceId, Numbers),
    Copy {
        from: Place,
        to: Place,
        size: u64,
        /// Whether it is only a step of a write that is not aligned.
        is_upload: bool,
    },
    Read {
        from: Place,
        size: u64,
        reply: ReadbackSender,
    },
    WriteTexture {
        to: ResourceId,
        bytes: Vec<u8>,
    },
    ReadTexture {
        from: ResourceId,
        size: u64,
        reply: ReadbackSender,
    },
    CopyToTexture {
        from: ResourceId,
        row_stride: u64,
        to: ResourceId,
    },
    /// Swaps the history pair, if its current side has been written since the last swap.
    Swap(ResourceId),
    Encode(Box<HostWork>),
    Census(Box<CensusRequest>),
    /// The target of this name will not be dispatched again.
    Retire(ProgramId, Arc<str>),
    Release(ProgramId),
    /// No later command names this program, which has been released.
    Forget(ProgramId),
    /// The values of params that the latest schema has no place for, and an older program may.
    SetLeftoverParams(ProgramId, Vec<(SmolStr, f64)>),
    CreateProgram {
        program: ProgramId,
        identity: Arc<str>,
        params_key: Arc<str>,
        /// The one name that all its targets have in status records, if they share one.
        target: Option<Arc<str>>,
    },
    Compile(Box<CompileCommand>),
    Dispatch(DispatchCommand),
}

impl Command {
    pub(crate) fn copy(from: Place, to: Place, size: u64) -> Self {
        Self::Copy {
            from,
            to,
            size,
            is_upload: false,
        }
    }

    /// Calls `visit` with every resource whose order of use this command is part of.
    pub(crate) fn for_each_resource(&self, mut visit: impl FnMut(ResourceId)) {
        match self {
            Self::Create(..)
            | Self::Release(_)
            | Self::Forget(_)
            | Self::Retire(..)
            | Self::SetLeftoverParams(..)
            | Self::CreateProgram { .. }
            | Self::Compile(_) => {}
            Self::Destroy { id, .. }
            | Self::Clear(id)
            | Self::SetNumbers(id, _)
            | Self::Swap(id)
            | Self::WriteTexture { to: id, .. }
            | Self::ReadTexture { from: id, .. } => visit(*id),
            Self::CopyToTexture { from, to, .. } => [*from, *to].into_iter().for_each(visit),
            Self::Write { to: place, .. } | Self::Read { from: place, .. } => visit(place.buffer),
            Self::Copy { from, to, .. } => {
                visit(from.buffer);
                visit(to.buffer);
            }
            Self::Census(census) => census
                .subjects
                .iter()
                .flat_map(Subject::ids)
                .for_each(visit),
            Self::Encode(work) => work.resources.iter().copied().for_each(visit),
            Self::Dispatch(dispatch) => dispatch.for_each_resource(visit),
        }
    }

    /// The program that it compiles, dispatches or frees.
    pub(crate) fn program(&self) -> Option<ProgramId> {
        match self {
            Self::Compile(request) => Some(request.program),
            Self::Dispatch(dispatch) => Some(dispatch.program),
            Self::Release(program)
            | Self::Forget(program)
            | Self::Retire(program, _)
            | Self::SetLeftoverParams(program, _) => Some(*program),
            _ => None,
        }
    }

    /// What it counts for against the limit on queued bytes.
    pub(crate) fn payload_bytes(&self) -> u64 {
        match self {
            Self::Write { bytes, .. } => bytes.size(),
            Self::WriteTexture { bytes, .. } => bytes.len() as u64,
            Self::Read { size, .. }
            | Self::ReadTexture { size, .. }
            | Self::Destroy {
                short_lived_bytes: size,
                ..
            } => *size,
            _ => 0,
        }
    }
}

/// The whole words that a write brings.
pub(crate) enum Payload {
    Owned(Vec<u8>),
    Staged(Upload),
}

impl Payload {
    pub(crate) fn size(&self) -> u64 {
        match self {
            Self::Owned(bytes) => bytes.len() as u64,
            Self::Staged(upload) => upload.size(),
        }
    }
}

pub(crate) struct HostWork {
    pub(crate) resources: Vec<ResourceId>,
    pub(crate) work: Encoding,
}

pub(crate) type Encoding = Box<dyn FnOnce(&mut wgpu::CommandEncoder, &[Object]) + Send>;

/// A byte offset in a buffer, a multiple of four.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    pub(crate) buffer: ResourceId,
    pub(crate) offset: u64,
}

pub(crate) struct CompileCommand {
    pub(crate) program: ProgramId,
    pub(crate) generation: Generation,
    /// The schema that the calls after this one are made under.
    pub(crate) schema: Arc<Schema>,
    pub(crate) source: Result<Shader, Diagnostics>,
    pub(crate) _claim: Option<Arc<Claim>>,
}

pub(crate) struct DispatchCommand {
    pub(crate) program: ProgramId,
    /// The latest compile asked for at the call.
    pub(crate) generation: Generation,
    /// The number of the newest resource at the call.
    pub(crate) after: u64,
    pub(crate) resources: ResourceIds,
    pub(crate) grid: Grid,
    pub(crate) params: ParamWords,
    /// Whether the call brought params of its own.
    pub(crate) overrides_params: bool,
    /// The job that makes this dispatch on every frame, if one does.
    pub(crate) job: Option<u32>,
    pub(crate) irregular: Option<Box<Irregular>>,
}

impl DispatchCommand {
    #[inline]
    pub(crate) fn placing(&self) -> Option<&Arc<Placing>> {
        self.irregular.as_ref()?.placing.as_ref()
    }

    #[inline]
    pub(crate) fn views(&self) -> &[View] {
        self.irregular.as_ref().map_or(&[], |it| &it.views)
    }

    pub(crate) fn for_each_resource(&self, mut visit: impl FnMut(ResourceId)) {
        self.resources.iter().copied().for_each(&mut visit);
        self.counters().for_each(&mut visit);
        if let Grid::Indirect(place) = self.grid {
            visit(place.buffer);
        }
    }

    /// The live counts of its buffers.
    #[inline]
    pub(crate) fn counters(&self) -> impl Iterator<Item = ResourceId> {
        self.views().iter().filter_map(|view| view.counter)
    }
}

/// How a dispatch sees one of its buffers, where that is not simply all of it in its own type.
#[derive(Clone)]
pub(crate) struct View {
    /// The buffer's place in the dispatch's resources.
    pub(crate) position: usize,
    pub(crate) element: Option<ElementType>,
    pub(crate) counter: Option<ResourceId>,
}

impl View {
    pub(crate) fn at(views: &[Self], position: usize) -> Option<&Self> {
        views.iter().find(|view| view.position == position)
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Grid {
    Direct([u32; 3]),
    Indirect(Place),
    /// Whole workgroups that cover `n`. Bit i of `outputs` marks resource i as one that the run fills.
    Run {
        n: u32,
        outputs: u32,
        continued: u32,
        may_overflow: bool,
    },
}

/// What a call named that the call side could not resolve. The render side judges it, in order.
#[derive(Default)]
pub(crate) struct Irregular {
    /// The target's name, when the call cannot run and its ids cannot give that name. Its resources
    /// are then only those that it may have been meant to write.
    pub(crate) target: Option<Arc<str>>,
    pub(crate) fault: Option<Fault>,
    pub(crate) placing: Option<Arc<Placing>>,
    pub(crate) views: SmallVec<[View; 2]>,
    pub(crate) unplaced_params: Vec<(SmolStr, f64)>,
    /// For a dispatch too large for the limit on calls to bound its memory.
    pub(crate) _claim: Option<Claim>,
}

impl Irregular {
    pub(crate) fn heap_bytes(&self) -> usize {
        self.target.as_deref().map_or(0, str::len)
            + self.fault.as_ref().map_or(0, |fault| fault.key.len())
            + self.placing.as_deref().map_or(0, Placing::heap_bytes)
            + size_of_val(&*self.views)
            + params_bytes(&self.unplaced_params)
    }
}

pub(crate) fn params_bytes(params: &[(SmolStr, f64)]) -> usize {
    size_of_val(params) + params.iter().map(|(name, _)| name.len()).sum::<usize>()
}

/// The first resource of a call that cannot be bound, whatever the program.
pub(crate) struct Fault {
    /// The binding that it was for, or `None` for the indirect buffer.
    pub(crate) position: Option<usize>,
    pub(crate) key: Arc<str>,
    pub(crate) problem: Problem,
}

pub(crate) enum Problem {
    Destroyed,
    Lost,
    Unknown,
    /// What the caller said that it is, and a description of what it is.
    NotAsClaimed(ResourceKind, String),
    /// The error that a call would have raised, had it not been a job's.
    Refused(Arc<str>),
}

pub(crate) type Batch = Vec<Command>;

/// One side's end of the channels. Emptied batches travel back, so a steady frame allocates none.
pub(crate) struct Link {
    pub(crate) send: Sender<Batch>,
    pub(crate) receive: Receiver<Batch>,
}

/// The call side's link and the render side's.
pub(crate) fn link() -> (Link, Link) {
    let (send_full, receive_full) = crossbeam_channel::unbounded();
    let (send_empty, receive_empty) = crossbeam_channel::bounded(2);
    (
        Link {
            send: send_full,
            receive: receive_empty,
        },
        Link {
            send: send_empty,
            receive: receive_full,
        },
    )
}
