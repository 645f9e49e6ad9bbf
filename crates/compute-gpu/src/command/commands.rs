//! What a call asks the render side to do.

use std::sync::Arc;

use compute_schema::Schema;
use compute_wgsl::Shader;

use super::launch::Launch;
use crate::device::Object;
use crate::model::{
    CompileError, Generation, NamedValue, Numbers, Permit, Place, ProgramId, ResourceDesc,
    ResourceId, Texels,
};
use crate::observe::{ReportRequest, ReportSubject};
use crate::staging::{ReadbackSender, Upload};

pub(crate) enum Command {
    /// Makes a resource, or files a host's object.
    Create(ResourceId, Arc<ResourceDesc>, Option<Box<Object>>),
    Destroy {
        id: ResourceId,
        /// The size of a resource made in this batch, whose memory is taken until the batch has
        /// run.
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
        /// Whether the copy is only a step of a write that is not aligned.
        is_upload: bool,
    },
    Read {
        from: Place,
        size: u64,
        reply: ReadbackSender,
    },
    /// Tight rows, or staged pieces of [`MAX_PIECE_BYTES`](crate::staging::MAX_PIECE_BYTES).
    WriteTexture {
        to: Texels,
        bytes: Payload,
    },
    ClearTexture(Texels),
    ReadTexture {
        from: Texels,
        reply: ReadbackSender,
    },
    CopyToTexture {
        from: Place,
        row_stride: u64,
        to: Texels,
    },
    CopyTexture {
        from: Texels,
        to: Texels,
    },
    /// Swaps the history pair, if its current side has been written since the last swap.
    Swap(ResourceId),
    Encode(Box<HostWork>),
    Report(Box<ReportRequest>),
    /// The target of this name will not be dispatched again.
    Retire(ProgramId, Arc<str>),
    Release(ProgramId),
    /// No later command names this program, which has been released.
    Forget(ProgramId),
    /// The values of params that the latest schema has no place for, and an older program may.
    SetLeftoverParams(ProgramId, Vec<NamedValue>),
    CreateProgram(Arc<ProgramDesc>),
    Compile(Box<CompileCommand>),
    Launch(Launch),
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
            | Self::CreateProgram(_)
            | Self::Compile(_) => {}
            Self::Destroy { id, .. }
            | Self::Clear(id)
            | Self::SetNumbers(id, _)
            | Self::Swap(id) => visit(*id),
            Self::WriteTexture { to: texels, .. }
            | Self::ClearTexture(texels)
            | Self::ReadTexture { from: texels, .. } => visit(texels.texture),
            Self::CopyToTexture { from, to, .. } => {
                [from.buffer, to.texture].into_iter().for_each(visit)
            }
            Self::CopyTexture { from, to } => {
                [from.texture, to.texture].into_iter().for_each(visit)
            }
            Self::Write { to: place, .. } | Self::Read { from: place, .. } => visit(place.buffer),
            Self::Copy { from, to, .. } => {
                visit(from.buffer);
                visit(to.buffer);
            }
            Self::Report(request) => {
                let subjects = request.subjects.iter();
                subjects.flat_map(ReportSubject::ids).for_each(visit);
            }
            Self::Encode(work) => work.resources.iter().copied().for_each(visit),
            Self::Launch(launch) => launch.resources().for_each(visit),
        }
    }

    /// The program that the command compiles, dispatches or frees.
    pub(crate) fn program(&self) -> Option<ProgramId> {
        match self {
            Self::Compile(request) => Some(request.program),
            Self::Launch(launch) => Some(launch.program),
            Self::Release(program)
            | Self::Forget(program)
            | Self::Retire(program, _)
            | Self::SetLeftoverParams(program, _) => Some(*program),
            _ => None,
        }
    }

    /// What the command counts for against the limit on queued bytes.
    #[inline]
    pub(crate) fn payload_bytes(&self) -> u64 {
        match self {
            Self::Launch(launch) => launch.payload_bytes.into(),
            Self::Write { bytes, .. } | Self::WriteTexture { bytes, .. } => bytes.size(),
            Self::Read { size, .. } => *size,
            Self::ReadTexture { from, .. } => from.shape.bytes(),
            Self::Destroy {
                short_lived_bytes, ..
            } => *short_lived_bytes,
            _ => 0,
        }
    }
}

/// The bytes that a write brings. For a buffer they are whole words.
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

/// What never changes about a program.
#[derive(Debug)]
pub(crate) struct ProgramDesc {
    pub(crate) id: ProgramId,
    /// The name in status records and notices.
    pub(crate) identity: Arc<str>,
    /// The first part of the keys of the program's resources.
    pub(crate) owner: Arc<str>,
    /// The shader's name in timings.
    pub(crate) timing_name: Arc<str>,
    pub(crate) part: Part,
    pub(crate) author: Author,
}

/// Which of a shader's programs one is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    /// The one that the others are made from.
    Whole,
    /// The one for dispatches that name this entry point.
    Entry(Arc<str>),
    /// A variant. Its name is the target of all its launches.
    Variant(Arc<str>),
}

impl ProgramDesc {
    pub(crate) fn variant(&self) -> Option<&Arc<str>> {
        match &self.part {
            Part::Variant(name) => Some(name),
            _ => None,
        }
    }

    /// The inventory's key for the params uniform. Each variant has a uniform of its own.
    pub(crate) fn params_key(&self) -> Arc<str> {
        let key = compute_observe::params_key(&self.owner);
        match self.part {
            Part::Whole => key.into(),
            _ => format!("{key}#{}", self.id.0).into(),
        }
    }
}

/// Who wrote a program's shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Author {
    Content,
    /// A layer above, whose shaders are not checked and may move every type as words.
    Library,
    /// This crate, for a transfer. Such a program is also left out of the timings.
    Transfer,
}

pub(crate) struct CompileCommand {
    pub(crate) program: ProgramId,
    pub(crate) generation: Generation,
    /// The schema that the calls after this one are made under.
    pub(crate) schema: Arc<Schema>,
    pub(crate) source: Result<Shader, CompileError>,
    pub(crate) _permit: Option<Arc<Permit>>,
}
