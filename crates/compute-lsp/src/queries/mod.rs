//! Answers the requests about a place in a document.

mod completion;
mod lookup;
mod query;

pub(crate) use completion::complete;
pub(crate) use lookup::{definition, hover};
pub(crate) use query::Query;
