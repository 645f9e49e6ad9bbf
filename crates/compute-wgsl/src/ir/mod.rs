//! Walks and edits of naga's IR, which the analyses and the passes share.

mod build;
mod edit;
mod operands;
mod place;
mod walk;

pub(crate) use build::{Value, intern};
pub(crate) use edit::{Builder, Edit, Verbatim, extend, rebuild};
pub(crate) use operands::{User, Users, used_values, users, visit_operands};
pub(crate) use place::Place;
pub(crate) use walk::{
    blocks, blocks_mut, for_each_statement, functions, functions_mut, result_of, root, spanned,
    statements, summarize_calls, type_contains,
};
