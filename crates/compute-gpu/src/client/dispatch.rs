//! The arguments of a dispatch.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};

use compute_schema::{Schema, Supplied};
use smallvec::SmallVec;
use smol_str::SmolStr;

use super::Bind;
use super::bind::Source;
use crate::DispatchFailure;
use crate::command::{Placing, SlotName, params_bytes};

/// How many workgroups to run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Workgroups {
    /// This many in x, y and z.
    Direct([u32; 3]),
    /// As many as three `u32` words on the GPU say when the dispatch runs.
    Indirect {
        /// A buffer made with `INDIRECT` usage.
        buffer: Bind,
        /// The element at which the three words start.
        offset: u64,
    },
    /// As many as cover `n` invocations, for a shader in run mode. With `n` of 0 nothing runs, and
    /// that is no failure.
    #[doc(hidden)]
    Run {
        /// The number of invocations, which the shader reads as `zero_n()`.
        n: u32,
        /// Bit i marks the resource at position i as an output. If the run fails, reading its
        /// outputs fails, and so does every dispatch that reads them.
        outputs: u32,
        /// Those of `outputs` that build on their earlier contents, and so are inputs too.
        continued: u32,
        /// False if appends past a capacity cannot happen, or are meant to be dropped.
        may_overflow: bool,
    },
}

impl From<u32> for Workgroups {
    fn from(x: u32) -> Self {
        Self::Direct([x, 1, 1])
    }
}

impl From<[u32; 3]> for Workgroups {
    fn from(counts: [u32; 3]) -> Self {
        Self::Direct(counts)
    }
}

/// The arguments of a dispatch. One can be kept and dispatched again and again.
#[derive(Clone, Debug)]
pub struct Dispatch {
    pub(super) binds: SmallVec<[Bind; 6]>,
    pub(super) workgroups: Workgroups,
    pub(super) params: SmallVec<[(SmolStr, f64); 2]>,
    pub(super) job: Option<u32>,
    pub(super) placing: Option<Arc<Placing>>,
    /// For a job's plain list, the bindings that it filled first, which it keeps through an edit.
    first_bindings: Option<Arc<OnceLock<Arc<Placing>>>>,
    names_a_channel: bool,
}

impl Dispatch {
    /// A dispatch with nothing bound yet.
    #[inline]
    pub fn new(workgroups: impl Into<Workgroups>) -> Self {
        Self {
            binds: SmallVec::new(),
            workgroups: workgroups.into(),
            params: SmallVec::new(),
            job: None,
            placing: None,
            first_bindings: None,
            names_a_channel: false,
        }
    }

    /// Fills the next binding.
    #[inline]
    pub fn bind(mut self, resource: impl Into<Bind>) -> Self {
        self.push_bind(resource);
        self
    }

    /// Gives a param a value for this dispatch alone.
    #[inline]
    pub fn param(mut self, name: &str, value: impl Into<f64>) -> Self {
        self.push_param(name, value);
        self
    }

    /// Marks it as the dispatch that job `id` makes on every frame.
    ///
    /// While its shader recompiles, it runs on the resident program instead of waiting. If it must
    /// wait all the same, later ones of that job are dropped, so that none pile up.
    #[doc(hidden)]
    pub fn for_job(self, id: u32) -> Self {
        Self {
            job: Some(id),
            first_bindings: self.placing.is_none().then(Arc::default),
            ..self
        }
    }

    /// For a job's plain list, the bindings that it filled first, which are `schema`'s if it has filled none.
    #[inline]
    pub(super) fn first_bindings(&self, schema: &Schema) -> Option<&Arc<Placing>> {
        let is_list = self.placing.is_none() && !schema.bindings.is_empty();
        let first = self.first_bindings.as_ref().filter(|_| is_list)?;
        Some(first.get_or_init(|| Arc::new(Placing::of_list(schema, self.binds.len()))))
    }

    /// [`bind`](Self::bind), in place.
    #[inline]
    pub fn push_bind(&mut self, resource: impl Into<Bind>) {
        let bind = resource.into();
        self.names_a_channel |= bind.channel().is_some();
        self.binds.push(bind);
    }

    /// [`param`](Self::param), in place.
    #[inline]
    pub fn push_param(&mut self, name: &str, value: impl Into<f64>) {
        self.params.push((name.into(), value.into()));
    }

    /// Replaces the workgroup counts.
    #[inline]
    pub fn set_workgroups(&mut self, workgroups: impl Into<Workgroups>) {
        self.workgroups = workgroups.into();
    }
}

/// What a scene and its passes add to a dispatch.
impl Dispatch {
    /// Makes it a pass, which alone can fill the bindings that take the frame's channels and the
    /// scene's rays. `target` names it in the shader's status.
    #[doc(hidden)]
    pub fn make_pass(&mut self, target: Arc<str>) {
        self.set_target(target);
        self.placing().is_pass = true;
    }

    /// Has it wait for a recompile as a plain dispatch does, even if it is [a job's](Self::for_job).
    #[doc(hidden)]
    pub fn wait_for_edits(&mut self) {
        self.placing().waits_for_edits = true;
    }

    /// Names its target in the shader's status, instead of by its resources' keys.
    #[doc(hidden)]
    pub fn set_target(&mut self, target: Arc<str>) {
        self.placing().target = Some(target);
    }

    /// Fills the binding of this name. Those that are filled in order pass over it.
    pub fn push_named(&mut self, binding: &str, resource: impl Into<Bind>) {
        self.push_placed(SlotName::Authors(binding.into()), resource.into());
    }

    /// Fills a slot that comes with a `vertices` or an `acceleration_structure` binding.
    #[doc(hidden)]
    pub fn push_supplied(&mut self, slot: Supplied, resource: impl Into<Bind>) {
        self.push_placed(SlotName::Supplied(slot), resource.into());
    }

    /// Has `flag` set if it runs and can write its `vertices` binding.
    #[doc(hidden)]
    pub fn watch_vertices(&mut self, flag: Arc<AtomicBool>) {
        self.placing().wrote_vertices = Some(flag);
    }

    /// Makes it fail for this reason, in its turn, and be reported as any other failure is.
    #[doc(hidden)]
    pub fn refuse(&mut self, reason: impl Into<Arc<str>>) {
        let refusal = DispatchFailure::Scene(reason.into());
        self.placing().refusal.get_or_insert(refusal);
    }

    /// The keys of the frame's channels that it binds.
    #[inline]
    #[doc(hidden)]
    pub fn channels(&self) -> Option<impl Iterator<Item = &str>> {
        (self.names_a_channel).then(|| self.binds.iter().filter_map(Bind::channel))
    }

    /// About how much memory it holds.
    #[doc(hidden)]
    pub fn kept_bytes(&self) -> usize {
        let name = |bind: &Bind| match &bind.source {
            Source::Named(name) => name.len(),
            Source::Handle(_) => 0,
        };
        let indirect = match &self.workgroups {
            Workgroups::Indirect { buffer, .. } => Some(buffer),
            _ => None,
        };
        size_of::<Self>()
            + size_of_val(&*self.binds)
            + self.binds.iter().chain(indirect).map(name).sum::<usize>()
            + params_bytes(&self.params)
            + self.placing.as_deref().map_or(0, Placing::heap_bytes)
    }

    fn push_placed(&mut self, slot: SlotName, resource: Bind) {
        let position = self.binds.len();
        let slots = &mut self.placing().slots;
        slots.resize(position, None);
        slots.push(Some(slot));
        self.push_bind(resource);
    }

    fn placing(&mut self) -> &mut Placing {
        Arc::make_mut(self.placing.get_or_insert_default())
    }
}
