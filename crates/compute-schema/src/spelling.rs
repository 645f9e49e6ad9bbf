//! How the model's values are written, in `bindings.yaml` (`tag`) and in WGSL (`wgsl`, `Display`).

use std::fmt;

use crate::{
    BindingKind, BufferAccess, Determinism, Dimension, Element, Overflow, Position, RayBackend,
    SampleClass, SampledTexture, Scalar, StorageTexture, TextureAccess, TextureFormat, Vec3Stride,
};

impl BindingKind {
    /// The value of `kind`.
    pub fn tag(&self) -> &'static str {
        match self {
            Self::Buffer(_) => "buffer",
            Self::Columns(_) => "columns",
            Self::Uniform(_) => "uniform",
            Self::Texture(texture) => match (texture.dimension, texture.class) {
                (Dimension::D1, _) => "texture1d",
                (Dimension::D2, SampleClass::Depth) => "texture_depth",
                (Dimension::D2, _) => "texture2d",
                (Dimension::D2Array, _) => "texture2dArray",
                (Dimension::Cube, _) => "textureCube",
                (Dimension::CubeArray, _) => "textureCubeArray",
                (Dimension::D3, _) => "texture3d",
            },
            Self::StorageTexture(texture) => match texture.dimension {
                Dimension::D1 => "storage1d",
                Dimension::D2 => "storage2d",
                Dimension::D3 => "storage3d",
                _ => "storage2dArray",
            },
            Self::Sampler => "sampler",
            Self::ComparisonSampler => "sampler_comparison",
            Self::Vertices(_) => "vertices",
            Self::AccelerationStructure => "acceleration_structure",
        }
    }
}

impl BufferAccess {
    /// The value of `access`, which is also the WGSL access mode.
    pub fn tag(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::ReadWrite => "read_write",
        }
    }
}

impl TextureAccess {
    /// The value of `access`, which is also the WGSL access mode.
    pub fn tag(self) -> &'static str {
        match self {
            Self::Write => "write",
            Self::Read => "read",
            Self::ReadWrite => "read_write",
        }
    }
}

impl Scalar {
    /// The WGSL type.
    pub fn wgsl(self) -> &'static str {
        match self {
            Self::F32 => "f32",
            Self::I32 => "i32",
            Self::U32 => "u32",
            Self::F16 => "f16",
        }
    }

    /// The size in bytes.
    pub fn size(self) -> u32 {
        match self {
            Self::F32 | Self::I32 | Self::U32 => 4,
            Self::F16 => 2,
        }
    }
}

impl Vec3Stride {
    /// The distance in bytes, which is the value of `stride`.
    pub fn bytes(self) -> u32 {
        match self {
            Self::Flat => 12,
            Self::Padded => 16,
        }
    }
}

impl SampleClass {
    /// The value of `sample`.
    pub fn tag(self) -> &'static str {
        match self {
            Self::Float => "float",
            Self::Uint => "uint",
            Self::Sint => "sint",
            Self::Depth => "depth",
        }
    }

    /// The `T` of `texture_2d<T>`.
    pub fn scalar(self) -> Scalar {
        match self {
            Self::Float | Self::Depth => Scalar::F32,
            Self::Uint => Scalar::U32,
            Self::Sint => Scalar::I32,
        }
    }
}

impl Dimension {
    /// The dimension as a WGSL type's name has it.
    pub fn wgsl(self) -> &'static str {
        match self {
            Self::D1 => "1d",
            Self::D2 => "2d",
            Self::D2Array => "2d_array",
            Self::Cube => "cube",
            Self::CubeArray => "cube_array",
            Self::D3 => "3d",
        }
    }
}

impl Determinism {
    /// The value of `determinism`.
    pub fn tag(self) -> &'static str {
        match self {
            Self::Exact => "exact",
            Self::FloatOrder => "float_order",
        }
    }
}

impl Overflow {
    /// Every choice.
    pub const ALL: &[Self] = &[Self::Fail, Self::Drop];

    /// The value of `overflow`.
    pub fn tag(self) -> &'static str {
        match self {
            Self::Fail => "fail",
            Self::Drop => "drop",
        }
    }
}

macro_rules! display_by {
    ($($type:ty => $method:ident),* $(,)?) => {$(
        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.$method().fmt(f)
            }
        }
    )*};
}

display_by! {
    BufferAccess => tag,
    Determinism => tag,
    RayBackend => as_str,
    SampleClass => tag,
    Scalar => wgsl,
    TextureAccess => tag,
    TextureFormat => tag,
    Vec3Stride => bytes,
}

/// The WGSL type.
impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scalar(scalar) => scalar.fmt(f),
            Self::Vector(lanes, scalar) => write!(f, "vec{lanes}<{scalar}>"),
            Self::Other(text) => f.write_str(text),
        }
    }
}

/// The WGSL type.
impl fmt::Display for SampledTexture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.class {
            SampleClass::Depth => write!(f, "texture_depth_{}", self.dimension.wgsl()),
            class => write!(f, "texture_{}<{}>", self.dimension.wgsl(), class.scalar()),
        }
    }
}

/// The WGSL type.
impl fmt::Display for StorageTexture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (dimension, format) = (self.dimension.wgsl(), self.format.wgsl());
        write!(f, "texture_storage_{dimension}<{format}, {}>", self.access)
    }
}

/// `line:column`.
impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.line, self.column)
    }
}
