//! The arguments of a dispatch.

use std::sync::Arc;

use compute_schema::{Supplied, Value};
use smallvec::SmallVec;

use super::bind::Bind;
use crate::command::{LaunchOptions, SlotName, View};
use crate::model::GivenParams;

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
    /// As many as cover this many ids along x, y and z, for a shader that
    /// [takes an extent](compute_wgsl::Ids). Zero runs nothing, and is no failure.
    Covering([u32; 3]),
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

/// The arguments of a launch. One can be kept and dispatched again and again.
#[derive(Clone, Debug)]
pub struct Dispatch {
    pub(super) binds: SmallVec<[Bind; 4]>,
    pub(super) workgroups: Workgroups,
    pub(super) params: GivenParams,
    pub(super) options: LaunchOptions,
    pub(super) refusal: Option<Arc<str>>,
}

impl Dispatch {
    /// A dispatch with nothing bound yet.
    #[inline]
    pub fn new(workgroups: impl Into<Workgroups>) -> Self {
        Self {
            binds: SmallVec::new(),
            workgroups: workgroups.into(),
            params: GivenParams::default(),
            options: LaunchOptions::default(),
            refusal: None,
        }
    }

    /// Fills the next binding.
    #[inline]
    pub fn bind(mut self, resource: impl Into<Bind>) -> Self {
        self.push_bind(resource);
        self
    }

    /// Gives a param a [`Value`] for this dispatch alone. One that does not fit fails the dispatch.
    #[inline]
    pub fn param(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.push_param(name, value);
        self
    }

    /// Chooses the `@compute` function to run. By default that is `main`, or the only one.
    pub fn entry(mut self, name: &str) -> Self {
        self.set_entry(name);
        self
    }

    /// Chooses the function to run, as [`entry`](Self::entry) does.
    pub fn set_entry(&mut self, name: &str) {
        self.options.entry = Some(name.into());
    }

    /// Names the launch in [timings](crate::GpuTiming), in place of its shader.
    pub fn set_label(&mut self, label: Arc<str>) {
        self.options.label = Some(label);
    }

    /// Fills the next binding, as [`bind`](Self::bind) does.
    #[inline]
    pub fn push_bind(&mut self, resource: impl Into<Bind>) {
        self.binds.push(resource.into());
    }

    /// Fills the binding of this name. Resources that are bound in order pass over that binding.
    pub fn push_named(&mut self, binding: &str, resource: impl Into<Bind>) {
        self.push_in_slot(SlotName::Declared(binding.into()), resource.into());
    }

    /// Fills a slot that comes with a `vertices` or an `acceleration_structure` binding.
    pub fn push_supplied(&mut self, slot: Supplied, resource: impl Into<Bind>) {
        self.push_in_slot(SlotName::Supplied(slot), resource.into());
    }

    /// Gives a param a value, as [`param`](Self::param) does.
    #[inline]
    pub fn push_param(&mut self, name: &str, value: impl Into<Value>) {
        self.params.push(name, value.into());
    }

    /// Replaces the workgroup counts.
    #[inline]
    pub fn set_workgroups(&mut self, workgroups: impl Into<Workgroups>) {
        self.workgroups = workgroups.into();
    }

    /// Names the launch's record in the shader's status. By default its resources' keys do.
    pub fn set_target(&mut self, target: Arc<str>) {
        self.options.target = Some(target);
    }

    /// Reports a missing resource by its binding's name, and not by a count. Only such a
    /// launch can fill a `texture_depth`, a `texture_cube_array` or an `acceleration_structure`.
    pub fn bind_by_name(&mut self) {
        self.options.binds_by_name = true;
    }

    /// Has a [job's](crate::Program::make_job) launch wait for a recompile, as any other does.
    pub fn wait_for_edits(&mut self) {
        self.options.waits_for_edits = true;
    }

    /// Says that appends past a capacity cannot happen or are meant to be dropped, which saves the
    /// check for them.
    pub fn drop_overflow(&mut self) {
        self.options.drops_overflow = true;
    }

    /// Has the launch fail for this reason, in its turn, and be reported as any other failure is.
    /// The first reason stands.
    pub fn refuse(&mut self, reason: impl Into<Arc<str>>) {
        self.refusal.get_or_insert(reason.into());
    }

    /// The keys and bare names among the resources, which are looked up at each call.
    #[inline]
    pub fn resource_names(&self) -> impl Iterator<Item = &str> {
        self.binds.iter().filter_map(Bind::name)
    }

    /// The bytes that the call's lists and names take in memory.
    pub(super) fn argument_bytes(&self) -> usize {
        let slot_bytes = |bind: &Bind| match bind.slot() {
            Some(SlotName::Declared(name)) => name.len(),
            _ => 0,
        };
        size_of_val(&*self.binds)
            + self.resource_names().map(str::len).sum::<usize>()
            + self.binds.iter().map(slot_bytes).sum::<usize>()
            + self.params.bytes()
    }

    fn push_in_slot(&mut self, slot: SlotName, mut resource: Bind) {
        View::edit(&mut resource.view).slot = Some(slot);
        self.binds.push(resource);
    }
}
