//! How large a `bindings.yaml` may be.

/// The sizes past which [`Schema::parse_with`](crate::Schema::parse_with) refuses a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The length of the text, and separately of all that its YAML aliases repeat. 1 MiB by
    /// default.
    pub max_bytes: usize,
    /// The entries of `bindings:`. 256 by default.
    pub max_bindings: usize,
    /// The entries of `params:`. 256 by default.
    pub max_params: usize,
    /// The entries of `specialize:`. 64 by default.
    pub max_specializers: usize,
    /// The `options` of one `specialize` parameter. 256 by default.
    pub max_options: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            max_bytes: 1 << 20,
            max_bindings: 256,
            max_params: 256,
            max_specializers: 64,
            max_options: 256,
        }
    }
}
