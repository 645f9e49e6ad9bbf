//! Why an element type or a value is refused.

use compute_schema::Scalar;

/// Why a type cannot be a buffer's element, or a value cannot be stored in it.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant")]
pub enum ElementError {
    #[error("`{name}` is a runtime-sized array; make the buffer of its elements instead")]
    #[non_exhaustive]
    Unsized { name: String },
    #[error(
        "the array at the end of `{name}` can have from {least} to {most} elements, and not {len}"
    )]
    #[non_exhaustive]
    TailLength {
        name: String,
        len: u64,
        least: u32,
        most: u32,
    },
    #[error("{bytes} bytes do not make whole `{name}` elements of {stride} bytes each")]
    #[non_exhaustive]
    PartialBytes {
        name: String,
        bytes: u64,
        stride: u32,
    },
    #[error(
        "`{name}` holds a `{member}`, which has no plain number form; \
         give the buffer a size in bytes instead"
    )]
    #[non_exhaustive]
    Opaque { name: String, member: String },
    #[error("`{name}` takes {size} bytes, and an element must take a multiple of 4; pad it")]
    #[non_exhaustive]
    Unaligned { name: String, size: u32 },
    #[error("`stride` is for vec3 elements, and the type is `{name}`")]
    #[non_exhaustive]
    StrideWithoutVec3 { name: String },
    #[error("{given} numbers do not make whole `{name}` elements of {each} numbers each")]
    #[non_exhaustive]
    PartialElement {
        name: String,
        given: usize,
        each: u32,
    },
    #[error(
        "{value} does not fit `{scalar}`, which holds whole numbers from {min} to {max} (in the element at offset {element} of the values)"
    )]
    #[non_exhaustive]
    OutOfRange {
        value: f64,
        scalar: Scalar,
        min: i64,
        max: i64,
        element: usize,
    },
    #[error(
        "{value:e} is too large for `{scalar}`, and would become infinite (in the element at offset {element} of the values)"
    )]
    #[non_exhaustive]
    Overflow {
        value: f64,
        scalar: Scalar,
        element: usize,
    },
}
