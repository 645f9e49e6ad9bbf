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

mod body;
mod checked;
mod compile;
mod complete;
mod diagnostic;
mod explain;
mod generate;
mod guard;
mod include;
mod interface;
mod ir;
mod layout;
mod limits;
mod map;
mod overruns;
mod parse;
mod profile;
mod reflect;
mod run;
mod shader;
mod source;
mod substitute;
mod syntax;
mod table;
mod tuning;
mod usage;
mod variants;
mod workarounds;

pub use body::Body;
pub use checked::{LogFormat, Report, ReportKind};
pub use compile::Compiled;
pub use complete::domain_of;
pub use diagnostic::{Diagnostic, Diagnostics, Excerpt};
pub use generate::Generated;
pub use generate::scene::{MESH_TREE_DEPTH, OBJECT_TREE_DEPTH};
pub use include::{IncludeError, IncludeResolver, NoIncludes};
pub use layout::{BufferLayout, Field, Shape, TypeLayout};
pub use limits::{COMPILE_STACK_BYTES, Limits};
pub use naga;
pub use overruns::Robustness;
pub use profile::Profile;
pub use run::RUN_COUNT_PARAM;
pub use shader::{Shader, StructError};
pub use source::{SourceFile, parse_schema};
pub use table::{ColumnLayout, TableError, TableLayout};
pub use tuning::{Gathered, Tuning};
pub use usage::{BindingUsage, ShaderUsage};
