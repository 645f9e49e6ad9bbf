//! Software rays, moving objects, and the vertex accessors.

mod models;
pub(super) mod objects;
mod plain_tree;
pub(super) mod rays;
pub(super) mod vertices;
