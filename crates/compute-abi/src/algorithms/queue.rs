//! One call's use of the programs and the scratch memory.

use compute_gpu::{Bind, Buffer, Client, Dispatch, Output, Program, Workgroups};

use super::Param;
use super::bins::Bins;
use super::cache::{Cache, StandIn};
use super::element::words_of;
use super::expression::PARAM_PREFIX;
use super::shape::Shape;
use super::step::Step;
use crate::AbiError;

/// The owner in the keys of results and scratch.
pub(super) const OWNER: &str = super::Algorithms::OWNER;

/// One call of an algorithm.
pub(super) struct Queue<'a> {
    pub(super) client: &'a Client,
    pub(super) shape: &'a Shape,
    pub(super) algorithm: &'static str,
    /// The params of the call's expression.
    pub(super) given: &'a [Param<'a>],
    /// Whether the result may be too short, which would be a failure.
    pub(super) may_overflow: bool,
    pub(super) cache: &'a mut Cache,
}

/// The elements that a step works on: no more than `len`, and no more than the count on the GPU.
#[derive(Clone)]
pub(super) struct Extent {
    pub(super) len: u64,
    pub(super) live: Option<Buffer>,
}

impl Extent {
    pub(super) fn of(buffer: &Buffer) -> Self {
        Self {
            len: buffer.len(),
            live: buffer.live_count(),
        }
    }

    pub(super) fn whole(len: u64) -> Self {
        Self { len, live: None }
    }
}

/// The arguments of one step, in the order of the step's bindings.
pub(super) struct StepArgs<'a> {
    pub(super) extent: &'a Extent,
    pub(super) groups: u64,
    pub(super) reads: &'a [&'a Buffer],
    pub(super) writes: &'a [&'a Buffer],
    pub(super) params: &'a [(&'a str, u64)],
}

impl Queue<'_> {
    /// At least `len` words, holding whatever the last call left there.
    pub(super) fn scratch(&mut self, name: &str, len: u64) -> Result<Buffer, AbiError> {
        Ok(self.cache.scratch(self.client, name, len)?.buffer.clone())
    }

    /// What a scan binds in place of a counter that it does not store.
    pub(super) fn no_counter(&mut self) -> Result<Buffer, AbiError> {
        self.cache.stand_in(self.client, StandIn::Counter, 1)
    }

    /// The table of these bins, which is written only if it is not there from an earlier call.
    pub(super) fn edges(&mut self, bins: Bins) -> Result<Buffer, AbiError> {
        let name = format!("edges of {}", bins.count);
        let scratch = self.cache.scratch(self.client, &name, bins.table_words())?;
        if scratch.bins != Some(bins) {
            scratch.buffer.write_u32(&bins.table(), 0)?;
            scratch.bins = Some(bins);
        }
        Ok(scratch.buffer.clone())
    }

    /// Queues a step as a run, so that a failure of whatever made the inputs passes to the outputs.
    pub(super) fn launch(&mut self, step: Step, launch: &StepArgs<'_>) -> Result<(), AbiError> {
        let n = launch.groups as u32 * step.tile(self.shape).workgroup;
        let mut call = Dispatch::new(Workgroups::Covering([n, 1, 1]));
        if !self.may_overflow {
            call.drop_overflow();
        }
        match &launch.extent.live {
            Some(live) => call.push_bind(uncounted(live)),
            None => call.push_bind(&self.cache.stand_in(self.client, StandIn::AllLive, 1)?),
        }
        for &buffer in launch.reads {
            call.push_bind(self.bind(buffer, StandIn::Input)?);
        }
        for &buffer in launch.writes {
            call.push_bind(self.bind(buffer, StandIn::Result)?.output(Output::Replace));
        }
        for &(name, value) in [("len", launch.extent.len)].iter().chain(launch.params) {
            call.push_param(name, value as i32);
        }
        if step.expression().is_some() {
            for param in self.given {
                call.push_param(&format!("{PARAM_PREFIX}{}", param.name), param.value);
            }
        }
        Ok(self.program(step)?.dispatch(&call)?)
    }

    /// A step's program. The first call for a step starts its compile.
    pub(super) fn program(&mut self, step: Step) -> Result<&Program, AbiError> {
        self.cache
            .program(self.client, self.shape, self.algorithm, step)
    }

    /// A GPU cannot bind zero bytes, so one element stands in for an empty buffer.
    fn bind(&mut self, buffer: &Buffer, role: StandIn) -> Result<Bind, AbiError> {
        if !buffer.is_empty() {
            return Ok(uncounted(buffer));
        }
        let words = words_of(buffer.element()).into();
        Ok(Bind::from(&self.cache.stand_in(
            self.client,
            role,
            words,
        )?))
    }
}

/// Binds a buffer without its live count, which a step has as a binding of its own.
fn uncounted(buffer: &Buffer) -> Bind {
    match buffer.live_count() {
        Some(_) => Bind::from(&buffer.whole()),
        None => buffer.into(),
    }
}
