//! What a `bindings.yaml` declares, with every default filled in.

use crate::{Checks, Determinism, Output, Param, Specializer, TextureFormat, Workgroup};

/// A parsed `bindings.yaml`, or the resources that complete WGSL declares.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Schema {
    /// The bindings in file order, which is the order a dispatch fills them in.
    pub bindings: Vec<Binding>,
    /// The members of the params uniform, in order.
    pub params: Vec<Param>,
    /// The workgroup size that the body must declare, if the file states one.
    pub workgroup: Option<Workgroup>,
    /// What the kernel promises about its results.
    pub determinism: Determinism,
    /// What checked mode looks for.
    pub checks: Checks,
    /// The compile-time parameters, in file order.
    pub specialize: Vec<Specializer>,
    pub(crate) states_determinism: bool,
}

/// A place in a text file. Both numbers count from 1, columns in characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    /// The line.
    pub line: u32,
    /// The column.
    pub column: u32,
}

impl Position {
    /// The first character of a file.
    pub const START: Self = Self { line: 1, column: 1 };
}

/// One entry of `bindings:`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Binding {
    /// The binding's name in the shader.
    pub name: String,
    /// What is bound there.
    pub kind: BindingKind,
    /// Where the name stands.
    pub position: Position,
    /// Where the `element` value stands, if the entry has one.
    pub element_position: Option<Position>,
    /// The binding's size, if it has a `count` or a `capacity`.
    pub output: Option<Output>,
}

impl Binding {
    /// A binding with no output, for a schema that is built in code. The rules of `bindings.yaml`
    /// are not applied to it, except that [`Schema::lower`] checks the budget.
    pub fn new(name: &str, kind: BindingKind, position: Position) -> Self {
        Self {
            name: name.into(),
            kind,
            position,
            element_position: None,
            output: None,
        }
    }
}

/// The `kind` of a binding, with that kind's keys. It holds no positions, so
/// equal declarations compare equal.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BindingKind {
    /// A storage buffer.
    Buffer(BufferBinding),
    /// A table of columns in one storage buffer.
    Columns(BufferAccess),
    /// A uniform buffer that holds one value of this type.
    Uniform(Element),
    /// A texture that is sampled or loaded from.
    Texture(SampledTexture),
    /// A storage texture.
    StorageTexture(StorageTexture),
    /// A sampler.
    Sampler,
    /// A sampler that compares depths.
    ComparisonSampler,
    /// A mesh's vertices.
    Vertices(BufferAccess),
    /// The scene, to trace rays through.
    AccelerationStructure,
}

/// The keys of a `buffer` binding.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BufferBinding {
    /// Whether the shader may write the buffer.
    pub access: BufferAccess,
    /// The type of one element.
    pub element: Element,
    /// False when the binding is one element instead of an array of them.
    pub array: bool,
    /// The `stride` of a vec3 element, where the entry decides it outright.
    pub stride: Option<Vec3Stride>,
    /// Whether [`Schema::specialized`] put the element here, in place of a type parameter.
    pub is_specialized: bool,
}

impl BufferBinding {
    /// A binding with no `stride` of its own.
    pub fn new(access: BufferAccess, element: Element, array: bool) -> Self {
        Self {
            access,
            element,
            array,
            stride: None,
            is_specialized: false,
        }
    }
}

/// What a shader may do with a storage buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BufferAccess {
    /// `read`.
    Read,
    /// `read_write`.
    ReadWrite,
}

/// The `element` of a buffer binding.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Element {
    /// A scalar.
    Scalar(Scalar),
    /// A vector of two to four lanes, in either spelling (`vec3<f32>`, `vec3f`).
    Vector(u8, Scalar),
    /// Any other WGSL type: a struct or alias of the shader, a matrix, an atomic, a sized array.
    Other(String),
}

/// A scalar type that a buffer can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Scalar {
    /// `f32`.
    F32,
    /// `i32`.
    I32,
    /// `u32`.
    U32,
    /// `f16`, on devices that have it.
    F16,
}

/// The distance between two vec3 elements of a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Vec3Stride {
    /// 12 bytes: a flat array of scalars, reached through the accessors.
    Flat,
    /// 16 bytes: WGSL's own `array<vec3<T>>`.
    Padded,
}

/// How a shader addresses a texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dimension {
    /// One row.
    D1,
    /// One picture.
    D2,
    /// Layers of pictures.
    D2Array,
    /// Six square faces.
    Cube,
    /// Layers of cubes.
    CubeArray,
    /// A volume.
    D3,
}

/// The type of a texture that is sampled or loaded from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SampledTexture {
    /// How the shader addresses the texture.
    pub dimension: Dimension,
    /// What the shader gets.
    pub class: SampleClass,
}

/// The `sample` class of a texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SampleClass {
    /// `float`.
    Float,
    /// `uint`.
    Uint,
    /// `sint`.
    Sint,
    /// `depth`.
    Depth,
}

/// The type of a storage texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StorageTexture {
    /// How the shader addresses the texture, which is never as a cube.
    pub dimension: Dimension,
    /// The texel format.
    pub format: TextureFormat,
    /// What the shader may do with the texture.
    pub access: TextureAccess,
}

/// What a shader may do with a storage texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TextureAccess {
    /// `write`.
    Write,
    /// `read`.
    Read,
    /// `read_write`, which few formats allow.
    ReadWrite,
}
