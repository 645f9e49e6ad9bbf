//! Params that a tool holds at values of its own, whatever the calls give them.

use std::sync::Arc;

use compute_schema::{Param, ParamValue, Value};

use super::held_params::{ControlledShader, ControlledShaders};
use super::shared::Client;
use crate::observe::{GpuTiming, Profiling};

/// A tool's hold on the params of a client's shaders, as a panel of sliders needs. Cheap to clone.
///
/// A held value takes the place of what `set_param` and each launch give, from the next call on. It
/// compiles nothing, and outlives edits of the shader for as long as it fits the param.
#[derive(Clone, Debug)]
pub struct Controls(Client);

/// One param of a shader in use.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Control {
    /// The param, as `bindings.yaml` declares it.
    pub param: Param,
    /// The value that the shader's latest launch was given.
    pub given: ParamValue,
    /// The value that launches read instead.
    pub held: Option<ParamValue>,
}

impl Controls {
    /// Makes controls. From now on the client notes each launch's params, and times each entry point.
    pub fn new(client: &Client) -> Self {
        client.set_profiling(Profiling::EveryEntryPoint);
        let controls = Self(client.clone());
        controls.with(|_| ());
        controls
    }

    /// Each shader that has been launched, by identity, with its params in their declared order.
    pub fn shaders(&self) -> Vec<(Arc<str>, Vec<Control>)> {
        let listed = |(identity, shader): (&Arc<str>, &ControlledShader)| {
            let (schema, words) = shader.given.as_ref()?;
            let controls = schema.declared_params().iter().map(|param| Control {
                param: param.clone(),
                given: param.load(words),
                held: shader.held_value(param),
            });
            Some((identity.clone(), controls.collect()))
        };
        self.with(|all| all.shaders.iter().filter_map(listed).collect())
    }

    /// Holds a param at `value`. A value that does not fit the param has no effect.
    pub fn hold(&self, shader: &str, param: &str, value: impl Into<Value>) {
        let value = value.into();
        self.with(|all| {
            let held = &mut all.shaders.entry(shader.into()).or_default().held;
            all.revision += u64::from(held.insert(param.into(), value) != Some(value));
        });
    }

    /// Gives a param back to the calls.
    pub fn release(&self, shader: &str, param: &str) {
        self.with(|all| {
            let shader = all.shaders.get_mut(shader);
            all.revision += u64::from(shader.is_some_and(|it| it.held.remove(param).is_some()));
        });
    }

    /// A number that rises with each change to the held values.
    pub fn revision(&self) -> u64 {
        self.with(|all| all.revision)
    }

    /// Notes that the launches so far are those of an earlier script, and forgets their timings.
    pub fn restart(&self) {
        self.with(|all| {
            all.shaders
                .values_mut()
                .for_each(|it| it.is_current = false)
        });
        self.0.shared.published().timings = Default::default();
    }

    /// Leaves out of [`shaders`](Self::shaders) each that has not been launched since the
    /// [`restart`](Self::restart). Held values stay.
    pub fn forget_earlier_launches(&self) {
        self.with(|all| {
            let earlier = all.shaders.values_mut().filter(|it| !it.is_current);
            earlier.for_each(|it| it.given = None);
        });
    }

    /// What [`Client::gpu_frame`] gives, with a row for each entry point.
    pub fn timings(&self) -> Vec<GpuTiming> {
        self.0.shared.published().timings.latest()
    }

    fn with<T>(&self, work: impl FnOnce(&mut ControlledShaders) -> T) -> T {
        work(self.0.shared.queue.lock().controls.get_or_insert_default())
    }
}
