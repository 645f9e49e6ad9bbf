//! Launches of a shader by name.

use std::sync::atomic::Ordering;

use compute_abi::{AbiError, Caller, LaunchArgs, Launcher, Run};
use compute_wgsl::ShaderUsage;

use super::ShaderRef;

impl ShaderRef {
    /// Queues a launch, and gives its outputs at once.
    ///
    /// The first launch of each entry point and variant, after each edit, has naga read the text
    /// during the call. While an edit is broken, the last good text runs.
    ///
    /// # Errors
    /// As for [`Launcher::launch`].
    #[inline]
    pub fn launch(&self, args: &LaunchArgs) -> Result<Run, AbiError> {
        self.launcher().launch_from(self.caller(), args)
    }

    /// Each binding, and whether a launch with `args` needs it.
    ///
    /// # Errors
    /// As for [`Launcher::needs`].
    pub fn needs(&self, args: &LaunchArgs) -> Result<Vec<(String, bool)>, AbiError> {
        self.launcher().needs(args)
    }

    /// What this entry point really uses, or the default one.
    ///
    /// # Errors
    /// As for [`Launcher::usage`].
    pub fn entry_usage(&self, entry: Option<&str>) -> Result<ShaderUsage, AbiError> {
        let mut args = LaunchArgs::new();
        entry.inspect(|entry| _ = args.entry(entry));
        self.launcher().usage(&args)
    }

    /// Whether a call must name its entry point, since the shader has several and none is `main`.
    pub fn needs_entry(&self) -> bool {
        self.shader()
            .is_ok_and(|shader| shader.find_entry(None).is_err())
    }

    #[inline]
    pub(crate) fn caller(&self) -> Caller<'_> {
        let mut caller = Caller::default();
        caller.scene = Some(&self.shared.context.scene);
        caller
    }

    /// The launcher, which from the first call on follows the shader's edits.
    #[inline]
    pub(crate) fn launcher(&self) -> &Launcher {
        if !self.is_launched() {
            self.with_files(|loaded| {
                self.shared.launcher.set_source(loaded.shader.clone());
                self.shared.is_launched.store(true, Ordering::Release);
            });
        }
        &self.shared.launcher
    }

    /// Whether the shader has been launched since it was made or released.
    #[inline]
    pub(crate) fn is_launched(&self) -> bool {
        self.shared.is_launched.load(Ordering::Acquire)
    }
}
