//! Where the numbers of a WGSL type lie in a buffer.

use std::sync::Arc;

use compute_schema::Scalar;

/// The memory layout of a type. Atomics appear as their scalar.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct TypeLayout {
    /// The type as WGSL spells it: `f32`, `vec3<f32>`, `Particle`.
    pub name: String,
    /// The size in bytes. A runtime-sized array counts one element.
    pub size: u32,
    /// What the type is made of.
    pub shape: Shape,
}

/// What a type is made of.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    /// One number.
    Scalar(Scalar),
    /// Two to four adjacent numbers.
    Vector(u8, Scalar),
    /// Evenly spaced elements. A matrix is an array of its columns.
    Array {
        /// One element.
        element: Arc<TypeLayout>,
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
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Field {
    /// The member's name.
    pub name: String,
    /// The distance from the struct's start, in bytes.
    pub offset: u32,
    /// The member's type.
    pub layout: Arc<TypeLayout>,
}

/// What the shader expects of the buffer in one slot.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BufferLayout {
    /// One element; the whole binding under `array: false`. For a flat vec3 it is the vec3.
    pub element: Arc<TypeLayout>,
    /// The bytes from one element to the next: 12 for a flat vec3.
    pub stride: u32,
    /// The smallest buffer that can be bound.
    pub min_size: u64,
}

impl TypeLayout {
    /// The elements and the stride of the array, if this is a struct that only wraps one.
    pub fn wrapped_elements(&self) -> Option<(&Self, u32)> {
        let (element, _, stride) = match &self.shape {
            Shape::Struct(fields) if fields.len() == 1 => fields[0].layout.shape.as_array()?,
            _ => return None,
        };
        Some((element, stride))
    }

    /// A scalar.
    pub fn scalar(scalar: Scalar) -> Self {
        Self {
            name: scalar.to_string(),
            ..Self::lane(scalar)
        }
    }

    /// One lane of a vector: a scalar with an empty name, which costs no allocation.
    pub fn lane(scalar: Scalar) -> Self {
        Self {
            name: String::new(),
            size: scalar.size(),
            shape: Shape::Scalar(scalar),
        }
    }

    /// A vector of two to four lanes. Its size has no padding: 12 for a `vec3<f32>`.
    pub fn vector(lanes: u8, scalar: Scalar) -> Self {
        Self {
            name: format!("vec{lanes}<{scalar}>"),
            size: u32::from(lanes) * scalar.size(),
            shape: Shape::Vector(lanes, scalar),
        }
    }

    /// A matrix of `f32`. A column of three rows is padded to four.
    pub fn matrix(columns: u8, rows: u8) -> Self {
        Self::matrix_of(columns, rows, Scalar::F32)
    }

    pub(crate) fn matrix_of(columns: u8, rows: u8, scalar: Scalar) -> Self {
        let stride = u32::from(rows).next_power_of_two() * scalar.size();
        Self {
            name: format!("mat{columns}x{rows}<{scalar}>"),
            size: u32::from(columns) * stride,
            shape: Shape::Array {
                element: Arc::new(Self::vector(rows, scalar)),
                count: Some(columns.into()),
                stride,
            },
        }
    }

    /// Whether both hold the same numbers at the same offsets under the same
    /// field names, all the way down. The names of the types do not count.
    pub fn same_memory(&self, other: &Self) -> bool {
        if std::ptr::eq(self, other) {
            return true;
        }
        self.size == other.size
            && match (&self.shape, &other.shape) {
                (Shape::Struct(ours), Shape::Struct(theirs)) => {
                    let same = |(a, b): (&Field, &Field)| {
                        a.name == b.name && a.offset == b.offset && a.layout.same_memory(&b.layout)
                    };
                    ours.len() == theirs.len() && ours.iter().zip(theirs).all(same)
                }
                // An opaque type is a built-in one, and only its name tells `i64` from `f64`.
                (Shape::Opaque, Shape::Opaque) => self.name == other.name,
                (ours, theirs) => match (ours.as_array(), theirs.as_array()) {
                    (Some((a, count, stride)), Some((b, other_count, other_stride))) => {
                        count == other_count && stride == other_stride && a.same_memory(b)
                    }
                    _ => ours == theirs,
                },
            }
    }
}

impl Shape {
    /// An array's element, with its count and stride.
    pub(crate) fn as_array(&self) -> Option<(&Arc<TypeLayout>, Option<u32>, u32)> {
        match self {
            Self::Array {
                element,
                count,
                stride,
            } => Some((element, *count, *stride)),
            _ => None,
        }
    }
}
