//! A language server for `shader.wgsl`, its includes, `bindings.yaml` and `.shader` files.
//!
//! It needs no GPU and writes no file. [`serve`] answers requests on the calling thread, and checks
//! shaders on a second one, so that a slow check delays no completion.

mod checker;
mod diagnostics;
mod document;
mod markup;
mod overlay;
mod queries;
mod server;
mod text;
mod transport;
mod uri;
mod workspace;
mod yaml;

pub use server::{ServeError, serve};
