//! The launch record, which every kind of call builds.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};

use compute_schema::{Schema, Supplied};
use smallvec::SmallVec;
use smol_str::SmolStr;

use crate::model::{
    ElementType, Generation, LaunchError, ParamWords, Place, ProgramId, ResourceId,
};

/// One run of a program over some resources.
pub(crate) struct Launch {
    /// The program, which is compiled for one entry point of its shader.
    pub(crate) program: ProgramId,
    /// The latest compile that had been asked for at the call.
    pub(crate) generation: Generation,
    pub(crate) bindings: Bindings,
    pub(crate) params: Params,
    pub(crate) extent: Extent,
    pub(crate) options: LaunchOptions,
    /// Set if the call side already knows that the launch must fail.
    pub(crate) refusal: Option<Box<Refusal>>,
    /// The number of the newest resource at the call, for the memory report.
    pub(crate) newest_resource: u64,
    /// What unusually long lists and names count for against the limit on queued bytes.
    pub(crate) payload_bytes: u32,
}

pub(crate) type Bindings = SmallVec<[Binding; 4]>;

/// A resource, how the shader sees it, and which slot it fills.
#[derive(Clone)]
pub(crate) struct Binding {
    pub(crate) resource: ResourceId,
    /// `None` is all of the resource, in its own type.
    pub(crate) view: Option<Box<View>>,
    /// `None` is the next slot that no other binding names.
    pub(crate) slot: Option<Arc<SlotName>>,
    pub(crate) output: Option<Output>,
}

/// How a shader sees a buffer.
#[derive(Clone)]
pub(crate) struct View {
    /// The element type, in place of the buffer's own.
    pub(crate) element: Option<ElementType>,
    /// The word that says how many elements are live.
    pub(crate) counter: Option<ResourceId>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum SlotName {
    Declared(SmolStr),
    Supplied(Supplied),
}

/// What a launch does with a buffer that it is there to fill.
///
/// If the launch fails, the buffer is unfilled: reading it fails, and so does every launch that
/// reads it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Output {
    /// The launch replaces the contents, which ends the marks of earlier failures.
    Replace,
    /// The launch builds on the contents, so the buffer is an input too.
    Continue,
}

/// The values of a launch's params.
#[derive(Default)]
pub(crate) struct Params {
    /// The bits of each param, in the order of the schema at the call.
    pub(crate) words: ParamWords,
    /// Values that this schema has no place for. The program that runs may have one.
    pub(crate) unplaced: Box<[(SmolStr, f64)]>,
    /// Whether the values are likely to be those of the program's next launch too.
    pub(crate) are_standing: bool,
}

/// The ids that a launch runs.
#[derive(Clone, Copy)]
pub(crate) enum Extent {
    Workgroups([u32; 3]),
    /// Three workgroup counts in a buffer.
    Indirect(Place),
    /// Whole workgroups that cover this many invocations.
    Invocations(u32),
}

/// What a caller chose beside the bindings, the params and the extent.
#[derive(Clone, Debug, Default)]
pub(crate) struct LaunchOptions {
    /// The name in status records, in place of the resources' keys.
    pub(crate) target: Option<Arc<str>>,
    pub(crate) job: Option<Arc<JobState>>,
    pub(crate) waits_for_edits: bool,
    pub(crate) binds_by_name: bool,
    pub(crate) drops_overflow: bool,
}

/// What the launches of one job share.
#[derive(Debug, Default)]
pub(crate) struct JobState {
    /// Whether one of the launches is in the blocked queue.
    pub(crate) is_blocked: AtomicBool,
    /// The schema that the job's plain list of resources was first made for.
    pub(crate) first_schema: OnceLock<Arc<Schema>>,
}

pub(crate) struct Refusal {
    pub(crate) error: LaunchError,
    /// The name in status records, if a resource is absent. The launch then keeps only the
    /// bindings that it may have been meant to write.
    pub(crate) target: Option<Arc<str>>,
}

impl Launch {
    /// Every resource that the launch uses: those it binds, their counters and its indirect counts.
    pub(crate) fn resources(&self) -> impl Iterator<Item = ResourceId> {
        let bound = self.bindings.iter().map(|binding| binding.resource);
        bound.chain(self.counts())
    }

    /// The buffers that tell the launch how much to do: live counts and indirect counts.
    pub(crate) fn counts(&self) -> impl Iterator<Item = ResourceId> {
        let indirect = match self.extent {
            Extent::Indirect(place) => Some(place.buffer),
            _ => None,
        };
        self.bindings
            .iter()
            .filter_map(Binding::counter)
            .chain(indirect)
    }

    /// Whether any binding names its slot.
    #[inline]
    pub(crate) fn names_slots(&self) -> bool {
        self.bindings.iter().any(|binding| binding.slot.is_some())
    }

    /// The name in status records, if the launch lacks a resource.
    pub(crate) fn incomplete_target(&self) -> Option<&Arc<str>> {
        self.refusal.as_ref()?.target.as_ref()
    }
}

impl Binding {
    /// All of a resource, in the next slot.
    pub(crate) fn new(resource: ResourceId) -> Self {
        Self {
            resource,
            view: None,
            slot: None,
            output: None,
        }
    }

    #[inline]
    pub(crate) fn counter(&self) -> Option<ResourceId> {
        self.view.as_ref()?.counter
    }

    pub(crate) fn element(&self) -> Option<&ElementType> {
        self.view.as_ref()?.element.as_ref()
    }
}

impl JobState {
    /// Keeps the first schema that has any bindings.
    pub(crate) fn note_schema(&self, schema: &Arc<Schema>) {
        if !schema.bindings.is_empty() {
            self.first_schema.get_or_init(|| schema.clone());
        }
    }
}

impl SlotName {
    /// The bytes that the name takes in memory.
    pub(crate) fn bytes(&self) -> usize {
        match self {
            Self::Declared(name) => size_of::<Self>() + name.len(),
            Self::Supplied(_) => size_of::<Self>(),
        }
    }
}

impl Extent {
    /// Whether there is nothing to run, which is no failure.
    #[inline]
    pub(crate) fn is_empty(self) -> bool {
        matches!(self, Self::Invocations(0))
    }
}
