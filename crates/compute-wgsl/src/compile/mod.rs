//! Runs the stages in order. Every public call that needs naga is here.

mod checked;
mod complete;
mod overrides;
mod plain;
mod signature;
mod structs;
mod variants;

pub use overrides::OverrideError;
pub use plain::Compiled;
pub use signature::Signature;
pub use structs::StructError;

use crate::generate::Generated;
use crate::profile::Profile;
use crate::source::Shader;
use crate::text::Diagnostics;
use checked::check_calls;
use plain::compile_plain;

impl Shader {
    /// [`generate`](Self::generate), then [`Generated::validate`].
    ///
    /// # Errors
    ///
    /// The errors of either step.
    pub fn compile(&self, profile: &Profile) -> Result<Compiled, Diagnostics> {
        self.generate(profile)?.validate(profile)
    }
}

impl Generated {
    /// Checks the text with naga and against the profile's limits. It is safe to
    /// call from any thread: the work runs on one with a stack of its own.
    ///
    /// # Errors
    ///
    /// The shader is not valid WGSL, or passes a limit of the profile or of its body.
    pub fn validate(&self, profile: &Profile) -> Result<Compiled, Diagnostics> {
        let compiled = compile_plain(self, profile)?;
        self.shader.checks()?;
        check_calls(self, profile)?;
        Ok(compiled)
    }
}
