//! Where the numbers of a WGSL type lie in a buffer.

use compute_schema::Scalar;

/// The memory layout of a type. Atomics appear as their scalar.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TypeLayout {
    /// The type as WGSL spells it: `f32`, `vec3<f32>`, `Particle`.
    pub name: String,
    /// Its size in bytes. A runtime-sized array counts one element.
    pub size: u32,
    /// What it is made of.
    pub shape: Shape,
}

/// What a type is made of.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shape {
    /// One number.
    Scalar(Scalar),
    /// Two to four adjacent numbers.
    Vector(u8, Scalar),
    /// Evenly spaced elements. A matrix is an array of its columns.
    Array {
        /// One element.
        element: std::sync::Arc<TypeLayout>,
        /// How many, or `None` when the buffer's size decides.
        count: Option<u32>,
        /// The bytes from one element to the next.
        stride: u32,
    },
    /// Named fields, in declaration order.
    Struct(Vec<Field>),
    /// A type that scripts cannot spell as numbers, such as a 64-bit integer.
    Opaque,
}

/// One member of a struct.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    /// Its name.
    pub name: String,
    /// Its distance from the struct's start, in bytes.
    pub offset: u32,
    /// Its type.
    pub layout: std::sync::Arc<TypeLayout>,
}

/// What the shader expects of the buffer in one slot.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BufferLayout {
    /// One element; the whole binding under `array: false`. For a flat vec3 it is the vec3.
    pub element: std::sync::Arc<TypeLayout>,
    /// The bytes from one element to the next: 12 for a flat vec3.
    pub stride: u32,
    /// The smallest buffer that can be bound.
    pub min_size: u64,
}
