//! From a launch's bindings to a bind group: placing them in slots, validating and caching.

mod arrange;
mod buffers;
mod flow;
mod kept;
mod number_check;
mod pipeline_key;
mod plan;
mod targets;
mod textures;
mod validate;

pub(crate) use arrange::arrange_bindings;
pub(crate) use flow::{Access, Coverage, Flow};
pub(crate) use kept::KeptBindGroups;
pub(crate) use pipeline_key::pipeline_key;
pub(crate) use plan::Plan;
pub(crate) use targets::{Target, Targets};
pub(crate) use validate::{indirect_source, reconcile_launch};
