//! The description of a sampler.

/// How a sampler reads between texels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Filter {
    /// A blend of the nearest texels.
    #[default]
    Linear,
    /// The nearest texel.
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

/// How a comparison sampler tests a reference against each depth. `Less` passes if the reference is less.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is named for its test")]
pub enum Compare {
    Never,
    Less,
    Equal,
    LessEqual,
    Greater,
    NotEqual,
    GreaterEqual,
    Always,
}

/// What kind of sampler to make.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SamplerDesc {
    /// How to read between texels.
    pub filter: Filter,
    /// What to read outside the texture, along every axis.
    pub wrap: Wrap,
    /// How to read between mip levels. By default as `filter` says.
    pub mip_filter: Option<Filter>,
    /// The test of a sampler for a `sampler_comparison`.
    pub compare: Option<Compare>,
}

impl SamplerDesc {
    /// A sampler with this filter and wrap.
    pub fn new(filter: Filter, wrap: Wrap) -> Self {
        Self {
            filter,
            wrap,
            ..Self::default()
        }
    }

    /// Whether the sampler blends texels or levels.
    pub(crate) fn is_linear(&self) -> bool {
        self.filter == Filter::Linear || self.mip_filter == Some(Filter::Linear)
    }
}
