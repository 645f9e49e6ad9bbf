//! What can be told of a `bindings.yaml` that need not parse.

mod entries;
mod keys;

pub(crate) use entries::{entry_text, salvage};
pub(crate) use keys::{Place, description, keys, place_of, values};
