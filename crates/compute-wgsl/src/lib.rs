//! Generates and validates the WGSL of a compute shader, with errors in the author's own files.
//!
//! A shader goes through [`Body::expand`], [`Shader::new`], [`Shader::generate`] and
//! [`Generated::validate`]. Only the last of these runs naga. [`Shader::from_complete`] takes
//! WGSL that declares its own bindings.
//!
//! ```
//! use compute_wgsl::{Profile, Shader};
//!
//! let shader = Shader::from_text(
//!     "bindings: [{ name: data }]",
//!     "@compute @workgroup_size(64) fn main() { data_set(0u, dat[1]); }",
//! )?;
//! let errors = shader.compile(&Profile::portable()).unwrap_err();
//! assert_eq!((&*errors[0].file, errors[0].line, errors[0].column), ("shader.wgsl", 1, 55));
//! assert_eq!(errors[0].notes, ["did you mean `data`?"]);
//! # Ok::<(), compute_wgsl::Diagnostics>(())
//! ```
//!
//! Items that these docs hide serve the other `compute` crates, and any release may change them.

// The stages run in one direction, and each uses only those before it:
// text -> syntax -> source -> generate -> parse -> workarounds -> validate -> analysis -> passes
// -> tuning -> compile. `limits`, `profile`, `layout` and `ir` are what they share. `symbols`
// serves editors, and uses the stages up to `generate`.

mod analysis;
mod compile;
mod generate;
mod ir;
mod layout;
mod limits;
mod parse;
mod passes;
mod profile;
mod source;
mod symbols;
mod syntax;
mod text;
mod tuning;
mod validate;
mod workarounds;

pub use analysis::{BindingUsage, ShaderUsage};
pub use compile::{Compiled, OverrideError, Signature, StructError};
pub use generate::{Generated, MESH_TREE_DEPTH, OBJECT_TREE_DEPTH};
pub use layout::{BufferLayout, ColumnLayout, Field, Shape, TableError, TableLayout, TypeLayout};
pub use limits::{COMPILE_STACK_BYTES, Limits};
pub use naga;
pub use passes::{Findings, LogFormat, OtherAccess, Report, ReportKind};
pub use profile::{Profile, Robustness};
pub use source::{
    Body, EntryError, Ids, IncludeError, IncludeResolver, NoIncludes, Shader, parse_schema,
};
pub use symbols::{Symbol, SymbolIndex, SymbolKind, library_modules};
pub use text::{Diagnostic, Diagnostics, Excerpt, SourceFile, domain_of};
pub use tuning::{
    IndirectCounts, LaunchSize, Pass, Survey, Tile, Tuned, Tuner, Tuning, TuningError, Verdict,
};
