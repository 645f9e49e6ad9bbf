//! Plain data that every layer shares: ids, descriptions of resources, element types and errors.

mod bind_error;
mod compile_error;
mod element;
mod failure;
mod fit;
mod gpu_error;
mod ids;
mod import;
mod launch_error;
mod limits;
mod message;
mod numbers;
mod params;
mod permit;
mod resource;
mod sampler;
mod slots;
mod texels;
mod texture;
mod texture_error;
mod texture_view;
mod trace;

pub use bind_error::BindError;
pub use compile_error::CompileError;
pub use element::{ElementError, ElementType};
pub(crate) use element::{Scalars, all_scalars, is_float};
pub use failure::Failure;
pub(crate) use failure::{Damage, FailureOrigin, Mark};
pub(crate) use fit::{NumberRule, check_fit};
pub use gpu_error::{GpuError, Unallocated};
pub(crate) use ids::{Generation, Place, ProgramId, ResourceId, ResourceIds};
pub use import::ImportError;
pub(crate) use import::require;
pub use launch_error::{Absence, ExtentError, FailureReason, LaunchError};
pub(crate) use limits::Quota;
pub use limits::{KernelTuning, LimitError, Limits};
pub use message::{Message, MessageKind, Messages, OtherAccess, SourceHash};
pub(crate) use numbers::Numbers;
pub(crate) use params::{
    GivenParams, NamedValue, ParamWords, carry_params_over, default_params, set_params,
};
pub(crate) use permit::Kept;
pub use permit::Permit;
pub(crate) use resource::{Form, Listing, ResourceDesc, params_row};
pub use sampler::{Compare, Filter, SamplerDesc, Wrap};
pub(crate) use slots::{INDIRECT_COUNTS, describe_slot, is_never_filtered, is_writable};
pub use texels::TextureRegion;
pub(crate) use texels::{Rows, Texels};
pub use texture::TextureDesc;
pub(crate) use texture::{wgpu_dimension, wgpu_format};
pub use texture_error::TextureError;
pub(crate) use texture_view::{Subresources, TextureView};
pub use trace::TRACE_TARGET;
