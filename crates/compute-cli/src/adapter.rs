//! The choice of GPU, shared by the commands that need one.

use compute::DeviceOptions;
use compute::gpu::{DeviceError, Headless, Limits};

#[derive(Clone, clap::Args)]
pub(crate) struct AdapterArgs {
    /// Use only WebGPU's guaranteed limits, and no optional feature
    #[arg(long)]
    portable: bool,
}

impl AdapterArgs {
    pub(crate) fn options(&self) -> DeviceOptions {
        DeviceOptions::portable(self.portable)
    }

    pub(crate) fn open(&self, limits: Limits) -> Result<Headless, DeviceError> {
        Headless::open_with(self.options(), limits)
    }
}

pub(crate) const HOW_TO_GET_ONE: &str = if cfg!(target_os = "macos") {
    "compute needs a Mac with Metal; some virtual machines have none."
} else if cfg!(windows) {
    "Install your GPU's Vulkan or DirectX 12 driver."
} else {
    "Install your GPU's Vulkan driver or, to run on the CPU, Mesa's lavapipe:\n  \
     Debian, Ubuntu: sudo apt-get install mesa-vulkan-drivers libvulkan1\n  \
     Fedora:         sudo dnf install mesa-vulkan-drivers vulkan-loader\n  \
     Arch:           sudo pacman -S vulkan-swrast vulkan-icd-loader\n\
     In a checkout of compute, `eval \"$(cargo xtask env)\"` installs it and sets this shell up."
};
