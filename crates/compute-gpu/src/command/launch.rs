//! The launch record, which every kind of call builds.

use std::ops::{Deref, DerefMut};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, LazyLock, OnceLock};

use compute_schema::{Schema, Supplied};
use smallvec::SmallVec;
use smol_str::SmolStr;

use crate::model::{
    ElementType, Generation, LaunchError, NamedValue, ParamWords, Place, ProgramId, ResourceId,
    TextureView,
};

/// One run of a program over some resources.
///
/// A frame may queue thousands, so what few launches need is behind a pointer.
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

/// A bound resource, and the shader's view of it.
#[derive(Clone)]
pub(crate) struct Binding {
    pub(crate) resource: ResourceId,
    /// `None` is the default view.
    pub(crate) view: Option<Arc<View>>,
}

/// How a shader sees a resource. By default it sees all of it, in its own type, in the next slot
/// that no other binding names.
#[derive(Clone, Default)]
pub(crate) struct View {
    pub(crate) slot: Option<SlotName>,
    pub(crate) output: Option<Output>,
    /// A buffer's element type, in place of its own.
    pub(crate) element: Option<ElementType>,
    /// The word that says how many of a buffer's elements are live.
    pub(crate) counter: Option<ResourceId>,
    /// The level and the layer of a texture.
    pub(crate) texture: TextureView,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum SlotName {
    Declared(SmolStr),
    Supplied(Supplied),
}

/// How a launch fills one of its output buffers.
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
    /// The words of the uniform, in the layout of the schema at the call.
    pub(crate) words: ParamWords,
    /// Values that this schema has no place for. The program that runs may have one.
    pub(crate) unplaced: Vec<NamedValue>,
    /// Whether the values are likely to be those of the program's next launch too.
    pub(crate) are_standing: bool,
}

/// The ids that a launch runs.
#[derive(Clone, Copy)]
pub(crate) enum Extent {
    Workgroups([u32; 3]),
    /// Three workgroup counts in a buffer.
    Indirect(Place),
    /// The workgroups that cover this many ids along each axis.
    Ids([u32; 3]),
}

/// What a caller chose beside the bindings, the params and the extent.
/// Clones share the values until one changes them.
#[derive(Clone, Debug, Default)]
pub(crate) struct LaunchOptions(Option<Arc<OptionValues>>);

#[derive(Clone, Debug, Default)]
pub(crate) struct OptionValues {
    /// The name in status records, in place of the resources' keys.
    pub(crate) target: Option<Arc<str>>,
    /// The name in timings, in place of the shader's.
    pub(crate) label: Option<Arc<str>>,
    /// The entry point that the call asked for, by which the call side chose the program.
    pub(crate) entry: Option<Arc<str>>,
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
    /// Whether the caller builds each frame's launch anew, with other calls around it. Such a launch
    /// cannot be dropped, and its list never outlives an edit.
    pub(crate) is_rebuilt: bool,
}

pub(crate) struct Refusal {
    pub(crate) error: LaunchError,
    /// The name in status records, if a resource is absent. The launch then keeps only the
    /// bindings that it may have been meant to write.
    pub(crate) target: Option<Arc<str>>,
}

impl Launch {
    /// A launch of a program's first version, with nothing bound and nothing to run.
    #[inline]
    pub(crate) fn new(program: ProgramId, newest_resource: u64) -> Self {
        Self {
            program,
            generation: 1,
            bindings: Bindings::new(),
            params: Params::default(),
            extent: Extent::Ids([0; 3]),
            options: LaunchOptions::default(),
            refusal: None,
            newest_resource,
            payload_bytes: 0,
        }
    }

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
        let counters = self.bindings.iter().filter_map(Binding::counter);
        counters.chain(indirect)
    }

    /// Whether any binding names its slot.
    #[inline]
    pub(crate) fn names_slots(&self) -> bool {
        self.bindings.iter().any(|binding| binding.slot().is_some())
    }

    /// Whether the bindings find their slots by name, and are no plain list.
    #[inline]
    pub(crate) fn is_named(&self) -> bool {
        self.options.binds_by_name || self.names_slots()
    }

    /// Whether the call side left something for the render side to judge: a refusal, or params
    /// that have no place.
    #[inline]
    pub(crate) fn is_open(&self) -> bool {
        self.refusal.is_some() || !self.params.unplaced.is_empty()
    }

    /// The name in status records, if the launch lacks a resource.
    pub(crate) fn incomplete_target(&self) -> Option<&Arc<str>> {
        self.refusal.as_ref()?.target.as_ref()
    }
}

impl Params {
    /// The bytes that the values take in memory.
    #[inline]
    pub(crate) fn bytes(&self) -> usize {
        size_of_val(&*self.words) + size_of_val(&*self.unplaced)
    }
}

impl Binding {
    /// All of a resource, in the next slot.
    pub(crate) fn new(resource: ResourceId) -> Self {
        Self {
            resource,
            view: None,
        }
    }

    #[inline]
    pub(crate) fn slot(&self) -> Option<&SlotName> {
        self.view.as_ref()?.slot.as_ref()
    }

    #[inline]
    pub(crate) fn output(&self) -> Option<Output> {
        self.view.as_ref()?.output
    }

    #[inline]
    pub(crate) fn counter(&self) -> Option<ResourceId> {
        self.view.as_ref()?.counter
    }

    #[inline]
    pub(crate) fn texture_view(&self) -> TextureView {
        self.view
            .as_ref()
            .map_or(TextureView::WHOLE, |view| view.texture)
    }

    pub(crate) fn element(&self) -> Option<&ElementType> {
        self.view.as_ref()?.element.as_ref()
    }
}

impl View {
    /// The view for changing, which is made if there is none, and copied if it is shared.
    pub(crate) fn edit(view: &mut Option<Arc<Self>>) -> &mut Self {
        Arc::make_mut(view.get_or_insert_default())
    }

    /// The default view of an output. Every run has one, so they are shared.
    pub(crate) fn of_output(output: Output) -> Arc<Self> {
        static VIEWS: LazyLock<[Arc<View>; 2]> = LazyLock::new(|| {
            [Output::Replace, Output::Continue].map(|output| {
                Arc::new(View {
                    output: Some(output),
                    ..View::default()
                })
            })
        });
        VIEWS[output as usize].clone()
    }
}

impl Deref for LaunchOptions {
    type Target = OptionValues;

    #[inline]
    fn deref(&self) -> &OptionValues {
        self.0.as_deref().unwrap_or(&OptionValues {
            target: None,
            label: None,
            entry: None,
            job: None,
            waits_for_edits: false,
            binds_by_name: false,
            drops_overflow: false,
        })
    }
}

impl DerefMut for LaunchOptions {
    fn deref_mut(&mut self) -> &mut OptionValues {
        Arc::make_mut(self.0.get_or_insert_default())
    }
}

impl JobState {
    /// Keeps the first schema that has any bindings.
    pub(crate) fn note_schema(&self, schema: &Arc<Schema>) {
        if !schema.bindings.is_empty() && !self.is_rebuilt {
            self.first_schema.get_or_init(|| schema.clone());
        }
    }
}

impl Extent {
    /// Whether there is nothing to run, which is no failure.
    #[inline]
    pub(crate) fn is_empty(self) -> bool {
        matches!(self, Self::Ids(ids) if ids.contains(&0))
    }
}
