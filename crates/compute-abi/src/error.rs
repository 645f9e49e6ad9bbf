//! Why a call of the kernel ABI was refused.

use std::sync::Arc;

use compute_gpu::{CallError, CompileError, ElementError, ReadbackError};
use compute_schema::{SizeError, SpecializeError};
use compute_wgsl::{Diagnostic, Diagnostics, StructError, TableError};

use crate::launch::ArgumentError;

/// A refused call, which has had no effect.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant")]
pub enum AbiError {
    #[error(transparent)]
    Call(#[from] CallError),
    #[error(transparent)]
    Launch(Box<ArgumentError>),
    #[error(transparent)]
    Element(#[from] ElementError),
    #[error(transparent)]
    Read(#[from] ReadbackError),
    #[error(transparent)]
    Specialize(#[from] SpecializeError),
    #[error(transparent)]
    Source(#[from] Diagnostics),
    #[error(transparent)]
    Struct(#[from] StructError),
    #[error(transparent)]
    Table(#[from] TableError),
    #[error("the launcher has been given no text")]
    NoText,
    #[error("the variant did not compile: {0}")]
    Compile(Arc<CompileError>),
    #[error(
        "a program has at most {limit} variants (`variants`); pass what varies as a param instead"
    )]
    #[non_exhaustive]
    TooManyVariants { limit: usize },
    #[error(
        "an input was left out, and whether it is used is not known until the variant has compiled"
    )]
    UsagePending,
    #[error("the shader has no {role} `{name}`; {known}")]
    #[non_exhaustive]
    UnknownName {
        role: &'static str,
        name: String,
        known: String,
    },
    #[error("the input `{name}` is missing, and the variant uses it")]
    #[non_exhaustive]
    MissingInput { name: String },
    #[error(
        "`{name}` holds `{wanted}`, and '{key}' holds `{given}`; make the buffer with that type, \
         specialize for this one, or reinterpret its bits with `buffer:as(type)`"
    )]
    #[non_exhaustive]
    WrongType {
        name: String,
        wanted: String,
        key: Arc<str>,
        given: String,
    },
    #[error("`{name}` is of kind `{kind}`, and a run binds only buffers and columns; use a launch")]
    #[non_exhaustive]
    NotABuffer { name: String, kind: &'static str },
    #[error("n is {n}, and a run has at most 4294967295 invocations")]
    #[non_exhaustive]
    TooManyInvocations { n: u64 },
    #[error("the output `{name}` has no size: {source}")]
    #[non_exhaustive]
    Size {
        name: String,
        source: Box<SizeError>,
    },
    #[error(
        "the output `{name}` cannot be made: {source}; lower n, or change its size in bindings.yaml"
    )]
    #[non_exhaustive]
    Output { name: String, source: CallError },
    #[error(
        "the output `{name}` has a `count` of {count}, and '{key}' has only {len} elements; reuse a longer buffer, or leave it out to have one made"
    )]
    #[non_exhaustive]
    OutputTooShort {
        name: String,
        key: Arc<str>,
        count: u64,
        len: u64,
    },
    #[error(
        "'{key}' cannot be the output `{name}` of a call that also takes it as an input, or runs over its count; use a second buffer"
    )]
    #[non_exhaustive]
    OutputIsInput { name: String, key: Arc<str> },
    #[error(
        "the `count` of `{name}` follows a live count, so no step of it may pass 2147483647; simplify it, or pass `buffer:whole()`"
    )]
    #[non_exhaustive]
    CountTooLarge { name: String },
    #[error("an output cannot be sized: {source}")]
    #[non_exhaustive]
    SizeParam { source: compute_gpu::ParamError },
    #[error("`keep` needs `{name}` to be an append output that the call is given")]
    #[non_exhaustive]
    NothingToKeep { name: String },
    #[error(
        "a column holds scalars or flat vectors, and column {column} holds `{element}` of {stride} bytes; a vec3 buffer needs a stride of 12"
    )]
    #[non_exhaustive]
    ColumnType {
        column: usize,
        element: String,
        stride: u32,
    },
    #[error("{what}, '{key}', {problem}")]
    #[non_exhaustive]
    Unfit {
        what: &'static str,
        key: Arc<str>,
        problem: String,
    },
    #[error(
        "`{option}` must be one WGSL expression of `v: {element}`, `i: u32` and `params`: {error}"
    )]
    #[non_exhaustive]
    Expression {
        option: &'static str,
        element: String,
        error: Box<Diagnostic>,
    },
    #[error("`{option}` {problem}")]
    #[non_exhaustive]
    Option {
        option: &'static str,
        problem: String,
    },
    #[error("there is no column {column}: the table has {count}, counted from 0")]
    #[non_exhaustive]
    NoColumn { column: usize, count: usize },
    #[error("column {column} holds {len} `{element}`, and was given {given_len} `{given}`")]
    #[non_exhaustive]
    ColumnShape {
        column: usize,
        len: u64,
        element: String,
        given_len: u64,
        given: String,
    },
}

impl From<ArgumentError> for AbiError {
    fn from(error: ArgumentError) -> Self {
        Self::Launch(error.into())
    }
}
