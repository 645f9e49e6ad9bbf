//! Sampler handles.

use std::sync::Arc;

use compute_observe::{ResourceKind, Usage};

use super::handle::{Handle, handle_basics};
use super::names::Name;
use super::resource::Resource;
use super::{CallError, Shared};
use crate::spec::{Form, Listing, Spec};

/// How a sampler reads between texels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Filter {
    /// It blends the nearest ones.
    #[default]
    Linear,
    /// It takes the nearest one.
    Nearest,
}

/// What a sampler reads outside the texture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Wrap {
    /// The edge.
    #[default]
    Clamp,
    /// The texture again.
    Repeat,
    /// The texture again, flipped each time.
    Mirror,
}

/// What kind of sampler to make.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SamplerDesc {
    /// Between texels.
    pub filter: Filter,
    /// Outside the texture, along every axis.
    pub wrap: Wrap,
}

impl SamplerDesc {
    /// A sampler with this filter and wrap.
    pub fn new(filter: Filter, wrap: Wrap) -> Self {
        Self { filter, wrap }
    }
}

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
        let (kind, form) = (ResourceKind::Sampler, Form::Sampler(desc));
        let spec = |key| Spec {
            key,
            kind,
            form,
            bytes: 0,
            usage: Usage::empty(),
            listing: Listing::Row,
        };
        Resource::create(shared, Name::new(Some(owner), name), spec, None).map(Self)
    }
}
