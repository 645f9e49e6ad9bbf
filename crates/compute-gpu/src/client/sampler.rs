//! Sampler handles.

use std::sync::Arc;

use compute_observe::{ResourceKind, Usage};

use super::error::CallError;
use super::handle::Handle;
use super::handle_basics::handle_basics;
use super::names::Name;
use super::shared::Shared;
use crate::model::{Form, Listing, ResourceDesc, SamplerDesc};

/// A GPU sampler.
#[derive(Clone)]
pub struct Sampler(Arc<Handle>);

handle_basics!(Sampler);

impl Sampler {
    pub(super) fn create(
        shared: &Arc<Shared>,
        owner: &str,
        name: &str,
        desc: SamplerDesc,
    ) -> Result<Self, CallError> {
        let form = Form::Sampler(desc);
        let desc = ResourceDesc::new(ResourceKind::Sampler, form, 0, Usage::empty(), Listing::Row);
        Handle::create(shared, Name::new(Some(owner), name), desc, None).map(Self)
    }
}
