//! How a command ends badly: a message and an exit code.

use std::fmt::Display;
use std::path::Path;

use compute::gpu::DeviceError;

use crate::adapter::HOW_TO_GET_ONE;

pub(crate) type Result<T, E = CommandError> = std::result::Result<T, E>;

/// Why a command did not succeed.
#[derive(Debug, thiserror::Error)]
pub(crate) enum CommandError {
    /// The work was tried, and failed.
    #[error("{0}")]
    Failed(String),
    /// The work failed, and the command has printed why.
    #[error("the command failed")]
    Reported,
    /// The arguments make no sense, or name something that is not there.
    #[error("{0}")]
    WrongCall(String),
    /// The command line does not parse, and the command has printed its usage.
    #[error("the command line does not parse")]
    Usage,
    /// The machine has no GPU that can be used.
    #[error("{0}\n{HOW_TO_GET_ONE}")]
    NoAdapter(#[from] DeviceError),
}

impl CommandError {
    pub(crate) fn exit_code(&self) -> u8 {
        match self {
            Self::Failed(_) | Self::Reported => 1,
            Self::WrongCall(_) | Self::Usage => 2,
            Self::NoAdapter(_) => 3,
        }
    }
}

pub(crate) fn failed(message: impl Display) -> CommandError {
    CommandError::Failed(message.to_string())
}

pub(crate) fn wrong_call(message: impl Display) -> CommandError {
    CommandError::WrongCall(message.to_string())
}

/// The error for a path on the command line that cannot be used.
pub(crate) fn wrong_path(path: &Path, problem: impl Display) -> CommandError {
    wrong_call(format_args!("{}: {problem}", path.display()))
}
