//! The wgpu device: opening one, its abilities, its errors and its loss.

mod error_scopes;
mod gpu;
mod handles;
mod late_errors;
mod object;
mod open;
mod options;
mod platform;
mod profile;
mod robustness;
mod subgroups;

pub(crate) use error_scopes::{catch_errors, catch_errors_later, catch_only};
pub(crate) use gpu::Gpu;
pub(crate) use handles::HandleRotation;
pub(crate) use late_errors::LateErrors;
pub use object::Object;
pub use open::{DeviceError, open_device, open_device_for};
pub use options::{DeviceOptions, device_descriptor};
pub(crate) use platform::{IS_BROWSER, run_future, shader_source};
pub use profile::profile_of;
pub use subgroups::has_full_subgroups;
