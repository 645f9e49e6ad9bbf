//! Walks and edits of naga's IR, which the analyses and the passes share.

mod edit;
mod operands;
mod walk;

pub(crate) use edit::{Builder, Edit, rebuild};
pub(crate) use operands::visit_operands;
pub(crate) use walk::{
    blocks, blocks_mut, for_each_statement, functions, functions_mut, result_of, root, spanned,
    statements, summarize_calls, type_contains,
};
