//! The ways to use one binding.

use serde::Serialize;

/// What a shader does with one binding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct BindingUsage {
    /// The binding is read, written, or asked for its size.
    pub used: bool,
    /// The binding's contents are read, or it is a sampler that is sampled with.
    pub read: bool,
    /// The binding's contents are written.
    pub written: bool,
}

impl BindingUsage {
    pub(super) const MEASURED: Self = Self::used(false, false);
    pub(super) const READ: Self = Self::used(true, false);
    pub(super) const WRITTEN: Self = Self::used(false, true);
    pub(super) const FULL: Self = Self::used(true, true);

    const fn used(read: bool, written: bool) -> Self {
        Self {
            used: true,
            read,
            written,
        }
    }

    pub(super) fn add(&mut self, other: Self) {
        self.used |= other.used;
        self.read |= other.read;
        self.written |= other.written;
    }
}
