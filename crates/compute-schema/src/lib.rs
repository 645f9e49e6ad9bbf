//! Parses a compute shader's `bindings.yaml` and lowers it to binding slots.
//!
//! ```
//! use compute_schema::{RayBackend, Schema};
//!
//! let schema = Schema::parse("bindings: [{ name: data }]\nparams: [{ name: scale }]")?;
//! let slots = schema.lower(RayBackend::Software)?;
//! assert_eq!([&slots[0].name, &slots[1].name], ["data", "params"]);
//!
//! let errors = Schema::parse("bindings: [{ name: data, acess: read }]").unwrap_err();
//! assert_eq!(errors.to_string(), "1:26: unknown key `acess`; did you mean `access`?");
//! # Ok::<(), compute_schema::SchemaErrors>(())
//! ```

mod encoding;
mod error;
mod format;
mod json_schema;
mod kernel;
mod limits;
mod lower;
mod model;
mod param;
mod parse;
mod query;
mod serialize;
mod size;
mod slot;
mod specialize;
mod spelling;
pub mod srgb;
mod suggest;
pub mod text;
mod yaml;

pub use encoding::ChannelEncoding;
pub use error::{
    Alternatives, DefaultProblem, ElementProblem, Hint, NameProblem, OptionProblem, OutputProblem,
    SchemaError, SchemaErrorKind, SchemaErrors, SizeProblem,
};
pub use format::TextureFormat;
pub use json_schema::json_schema;
pub use kernel::{Checks, Determinism, Output, Overflow, Workgroup};
pub use limits::Limits;
pub use lower::STORAGE_BUDGET;
pub use model::*;
pub use param::{NumberList, Param, ParamError, ParamType, ParamValue, Value};
pub use size::{Input as SizeInput, SizeError, SizeExpr, SizeFault, SizeInputs};
pub use slot::*;
pub use specialize::{
    Choice, Number, Specialization, SpecializeError, Specializer, SpecializerKind, spell_number,
};
pub use suggest::nearest;
