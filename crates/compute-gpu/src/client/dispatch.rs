//! The arguments of a dispatch, and their capture at the call.

use std::sync::Arc;

use smallvec::SmallVec;
use smol_str::SmolStr;

use super::recorder::Recorder;
use super::{Buffer, CallError, Shared, param_bits};
use crate::command::{Absent, DispatchCommand, Grid, Irregular, Place, ProgramId, ResourceIds};

/// What fills one binding.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Bind {
    /// This buffer.
    Buffer(Buffer),
    /// The buffer with this key, or else the one the shader last made under this name.
    Named(SmolStr),
}

impl From<&Buffer> for Bind {
    #[inline]
    fn from(buffer: &Buffer) -> Self {
        Self::Buffer(buffer.clone())
    }
}

impl From<&str> for Bind {
    fn from(name: &str) -> Self {
        Self::Named(name.into())
    }
}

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
    binds: SmallVec<[Bind; 4]>,
    workgroups: Workgroups,
    params: SmallVec<[(SmolStr, f64); 2]>,
}

impl Dispatch {
    /// A dispatch with nothing bound yet.
    #[inline]
    pub fn new(workgroups: impl Into<Workgroups>) -> Self {
        Self {
            binds: SmallVec::new(),
            workgroups: workgroups.into(),
            params: SmallVec::new(),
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

    /// [`bind`](Self::bind), in place.
    #[inline]
    pub fn push_bind(&mut self, resource: impl Into<Bind>) {
        self.binds.push(resource.into());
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

/// Resolves names and copies params, so that nothing done after the call can change the dispatch.
pub(super) fn capture(
    call: &Dispatch,
    recorder: &Recorder,
    program: ProgramId,
    runtime: *const Shared,
) -> Result<DispatchCommand, CallError> {
    let calls = recorder.program(program);
    let finder = Finder {
        recorder,
        owner: &calls.owner,
        runtime,
    };
    let mut irregular: Option<Box<Irregular>> = None;

    let mut resources = ResourceIds::new();
    for (position, bind) in call.binds.iter().enumerate() {
        match finder.find(bind, Some(position))? {
            Ok(buffer) => resources.push(buffer.id()),
            Err(absent) => {
                let irregular = irregular.get_or_insert_default();
                irregular.absent.get_or_insert(absent);
                irregular
                    .target
                    .get_or_insert_with(|| finder.target_name(&call.binds));
            }
        }
    }

    if irregular.is_some() {
        // It will not run, so it must not hold up the resources that are there.
        resources.clear();
    }

    let grid = match &call.workgroups {
        Workgroups::Direct(counts) => Grid::Direct(*counts),
        Workgroups::Indirect { buffer, offset } => match finder.find(buffer, None)? {
            Ok(buffer) => {
                let offset = offset.saturating_mul(buffer.element().stride().into());
                if offset.saturating_add(12) > buffer.bytes() {
                    return Err(CallError::CountsOutOfRange {
                        key: buffer.key().clone(),
                        offset,
                        bytes: buffer.bytes(),
                    });
                }
                Grid::Indirect(Place {
                    buffer: buffer.id(),
                    offset,
                })
            }
            Err(absent) => {
                irregular
                    .get_or_insert_default()
                    .absent
                    .get_or_insert(absent);
                Grid::Direct([0; 3])
            }
        },
    };

    let schema = &calls.params.schema;
    let mut params = calls.params.words.clone();
    for (name, value) in &call.params {
        let placed = schema.param_index(name).and_then(|index| {
            param_bits(schema.params[index].default, *value).map(|bits| (index, bits))
        });
        match placed {
            Some((index, bits)) => params[index] = bits,
            None => irregular
                .get_or_insert_default()
                .unplaced_params
                .push((name.clone(), *value)),
        }
    }

    Ok(DispatchCommand {
        program,
        generation: calls.generation,
        resources,
        grid,
        params,
        overrides_params: !call.params.is_empty(),
        irregular,
    })
}

struct Finder<'a> {
    recorder: &'a Recorder,
    owner: &'a str,
    runtime: *const Shared,
}

impl<'a> Finder<'a> {
    #[inline]
    fn find(
        &self,
        bind: &'a Bind,
        position: Option<usize>,
    ) -> Result<Result<&'a Buffer, Absent>, CallError> {
        let absent = |key, destroyed| Absent {
            position,
            key,
            destroyed,
        };
        let names = &self.recorder.names;
        Ok(match bind {
            Bind::Buffer(buffer) => {
                buffer.check_runtime(self.runtime)?;
                if buffer.is_alive() {
                    Ok(buffer)
                } else {
                    Err(absent(buffer.key().clone(), true))
                }
            }
            Bind::Named(name) => match (names.by_key(name), names.last_key(self.owner, name)) {
                (Some(buffer), _) => Ok(buffer),
                (None, Some(key)) => names.by_key(key).ok_or_else(|| absent(key.clone(), true)),
                (None, None) => Err(absent(name.as_str().into(), names.was_given(name))),
            },
        })
    }

    fn target_name(&self, binds: &'a [Bind]) -> Arc<str> {
        let key = |bind| match self.find(bind, None).ok()? {
            Ok(buffer) => Some(buffer.key().clone()),
            Err(absent) => Some(absent.key),
        };
        binds
            .iter()
            .filter_map(key)
            .collect::<Vec<_>>()
            .join(",")
            .into()
    }
}
