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
