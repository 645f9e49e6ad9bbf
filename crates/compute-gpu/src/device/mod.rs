//! The wgpu device: opening one, its abilities, its errors and its loss.

mod backend;
mod error_scopes;
mod gpu;
mod object;
mod open;
mod options;
mod profile;
mod robustness;
mod subgroups;

pub(crate) use backend::HandleRotation;
pub(crate) use error_scopes::{catch_errors, catch_only};
pub(crate) use gpu::Gpu;
pub use object::Object;
pub use open::{DeviceError, open_device};
pub use options::{DeviceOptions, device_descriptor};
pub use profile::profile_of;
pub use subgroups::has_full_subgroups;
