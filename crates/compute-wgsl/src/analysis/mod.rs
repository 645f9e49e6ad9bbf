//! Reads facts out of a module, and changes nothing. Each analysis sees what the author wrote,
//! since the passes come later.

mod complete;
mod cooperation;
mod effects;
mod layouts;
mod portability;
mod usage;
mod waiting;

pub(crate) use complete::{reachable_text, reflect_schema};
pub(crate) use cooperation::{cooperates, takes_several_invocations};
pub(crate) use effects::check_effects;
pub(crate) use layouts::{buffer_layouts, sampled_pairs, struct_layouts};
pub(crate) use portability::unportable;
pub(crate) use usage::analyze_usage;
pub use usage::{BindingUsage, ShaderUsage};
pub(crate) use waiting::may_wait;
