//! What a checked shader reports.

use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use compute_wgsl::Shader;
use serde::Serialize;

pub use compute_wgsl::{OtherAccess, ReportKind as MessageKind};

/// A print, a failed assertion, an index out of range, a race or a NaN, from one invocation.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Message {
    /// The shader's identity.
    pub shader: Arc<str>,
    /// What made the message.
    pub kind: MessageKind,
    /// The author's file, which may be an include.
    pub file: Arc<str>,
    /// The line in `file`, from 1.
    pub line: u32,
    /// The `global_invocation_id` that `main` saw. Zeros for an indirect count.
    pub invocation: [u32; 3],
    /// What was printed, or what failed.
    pub text: String,
    /// The other access of a race, or the store of a NaN.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub other: Option<OtherAccess>,
    /// How many invocations the message stands for. Only races and NaNs are folded into one.
    #[serde(skip_serializing_if = "is_one")]
    pub count: u64,
    /// Whether the shader has been edited since, so that `line` may have moved. Only an inspector
    /// sets this.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub old: bool,
    /// The files that the reporting program was compiled from.
    #[serde(skip)]
    pub source: SourceHash,
}

/// A list of [messages](crate::Client::take_messages), and the number left out.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Messages {
    /// The messages, in the order of their dispatches. Within one, prints come before failures.
    pub list: Vec<Message>,
    /// How many more there were, past a limit.
    pub dropped: u64,
}

fn is_one(count: &u64) -> bool {
    *count == 1
}

impl Message {
    pub(crate) fn is_failure(&self) -> bool {
        self.kind != MessageKind::Print
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (file, line, [x, y, z]) = (&self.file, self.line, self.invocation);
        write!(
            f,
            "{file}:{line}: invocation ({x}, {y}, {z}): {}",
            self.text
        )?;
        match self.count {
            ..2 => Ok(()),
            count => write!(f, " ({count} times)"),
        }
    }
}

/// Tells one edit of a shader's files from another. A shader's variants share its hash.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SourceHash(u64);

impl SourceHash {
    /// Hashes all of a shader's text.
    pub fn of(shader: &Shader) -> Self {
        let mut hasher = DefaultHasher::new();
        for file in shader.body().files().iter().chain([shader.schema_file()]) {
            (&file.path, &file.text).hash(&mut hasher);
        }
        Self(hasher.finish())
    }
}
