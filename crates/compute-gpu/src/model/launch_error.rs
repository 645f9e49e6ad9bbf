//! Why a launch failed.

use std::fmt;
use std::sync::Arc;

use compute_schema::{BindingKind, ParamError};
use serde::{Serialize, Serializer};

use super::bind_error::BindError;
use super::compile_error::CompileError;
use super::gpu_error::{GpuError, Unallocated};
use super::message::Message;

/// Why one launch did not run, or failed a check. A resource is named by its key.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant")]
pub enum LaunchError {
    #[error("the shader has no program, because its compile failed: {0}")]
    CompileFailed(Arc<CompileError>),
    #[error("the shader has no program, because none was compiled or it was released")]
    NeverCompiled,
    #[error(
        "the shader's bindings changed between the call and the compile it waited for: \
         they were ({before}) and are now ({after})"
    )]
    BindingsChanged { before: String, after: String },
    #[error("{place} names '{key}', {why}")]
    Absent {
        place: String,
        key: Arc<str>,
        why: Absence,
        /// The kind of the binding that the resource was for.
        kind: Option<BindingKind>,
    },
    #[error("{place} was given '{key}' as a {role}, and it is {actual}")]
    WrongRole {
        place: String,
        key: Arc<str>,
        role: &'static str,
        actual: String,
    },
    #[error("{place} names '{}', for which the device has no memory: {}", resource.key, resource.reason)]
    Unallocated {
        place: String,
        resource: Unallocated,
    },
    #[error("its input '{key}' comes from a run that failed: {cause}")]
    UnfilledInput {
        key: Arc<str>,
        cause: Arc<FailureReason>,
    },
    #[error(transparent)]
    Bind(#[from] BindError),
    #[error(transparent)]
    Param(#[from] ParamError),
    #[error(transparent)]
    Extent(#[from] ExtentError),
    #[error(
        "it appended {wanted} elements to `{slot}`, which holds {capacity}; raise the capacity, or \
         set `overflow` to `drop` if dropping the rest is meant"
    )]
    Overflow {
        slot: Arc<str>,
        wanted: u32,
        capacity: u64,
    },
    #[error("{0}")]
    Check(Box<Message>),
    #[error("{0}")]
    Refused(Arc<str>),
    #[error("the device refused the work: {0}")]
    Device(#[from] GpuError),
    #[error("{0}")]
    DeviceLost(GpuError),
}

/// Why a key or a handle has no resource behind it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant")]
pub enum Absence {
    #[error("and no live resource has that key or name")]
    Unknown,
    #[error("which was destroyed")]
    Destroyed,
    #[error("which was lost with the device; make it again")]
    Lost,
}

/// Why a launch's workgroups cannot run.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant")]
pub enum ExtentError {
    #[error("workgroups {counts:?} has a zero, so nothing would run; give at least 1")]
    Zero { counts: [u32; 3] },
    #[error(
        "workgroups {counts:?} is past the device's limit of {limit} in one dimension \
         (max_compute_workgroups_per_dimension); use a larger workgroup or a second dimension"
    )]
    TooMany { counts: [u32; 3], limit: u32 },
    #[error(
        "n is {n}, and the ids of its last workgroup of {width} would not fit in 32 bits; \
         n can be at most {most}, unless the workgroup's size is a power of two"
    )]
    IdsOverflow { n: u32, width: u32, most: u64 },
    #[error(
        "the extent {ids:?} takes more workgroups than one dispatch can have; launch it in parts"
    )]
    TooManyIds { ids: [u32; 3] },
    #[error("the workgroup counts come from '{key}', which was made without \"indirect\" usage")]
    NotIndirect { key: Arc<str> },
}

/// A [`LaunchError`], with the message that the layers above
/// [chose for it](crate::Client::reword_failures).
#[derive(Debug)]
pub struct FailureReason {
    error: LaunchError,
    reworded: Option<String>,
}

impl FailureReason {
    pub(crate) fn new(error: LaunchError, reworded: Option<String>) -> Arc<Self> {
        Arc::new(Self { error, reworded })
    }

    /// What went wrong.
    pub fn error(&self) -> &LaunchError {
        &self.error
    }

    /// The slot that is at fault, if one is.
    pub(crate) fn slot(&self) -> Option<&str> {
        match &self.error {
            LaunchError::Bind(error) => error.slot(),
            LaunchError::Overflow { slot, .. } => Some(slot),
            _ => None,
        }
    }

    /// Whether both errors are the same variant, whatever their values.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        use std::mem::discriminant;
        match (&self.error, &other.error) {
            (LaunchError::Bind(a), LaunchError::Bind(b)) => discriminant(a) == discriminant(b),
            (LaunchError::Param(a), LaunchError::Param(b)) => discriminant(a) == discriminant(b),
            (LaunchError::Extent(a), LaunchError::Extent(b)) => discriminant(a) == discriminant(b),
            (LaunchError::Absent { why: a, .. }, LaunchError::Absent { why: b, .. }) => a == b,
            (a, b) => discriminant(a) == discriminant(b),
        }
    }
}

impl fmt::Display for FailureReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.reworded {
            Some(text) => f.write_str(text),
            None => self.error.fmt(f),
        }
    }
}

impl Serialize for FailureReason {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(self)
    }
}
