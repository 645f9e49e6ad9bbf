//! How a command ends badly: a message and an exit code.

use std::fmt::Display;
use std::process::ExitCode;

use crate::terminal;

/// The work was tried and did not succeed.
pub(crate) const FAILED: u8 = 1;
/// The arguments make no sense, or name something that is not there.
pub(crate) const WRONG_CALL: u8 = 2;
/// The machine has no GPU that can be used.
pub(crate) const NO_ADAPTER: u8 = 3;

#[derive(Debug)]
pub(crate) struct Failure {
    code: u8,
    message: Option<String>,
}

impl Failure {
    pub(crate) fn new(code: u8, message: impl Display) -> Self {
        Self {
            code,
            message: Some(message.to_string()),
        }
    }

    /// For a command that has printed its own reasons.
    pub(crate) fn already_told(code: u8) -> Self {
        Self {
            code,
            message: None,
        }
    }

    pub(crate) fn report(self) -> ExitCode {
        if let Some(message) = self.message {
            terminal::tell(format_args!("error: {message}"));
        }
        ExitCode::from(self.code)
    }
}
