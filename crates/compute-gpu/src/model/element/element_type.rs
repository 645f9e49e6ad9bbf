//! The type of a buffer's elements, and conversion between plain numbers and its bytes.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use compute_schema::{Scalar, Vec3Stride};
use compute_wgsl::{Shape, TypeLayout};

use super::error::ElementError;
use super::scalars::{
    Lanes, Scalars, all_scalars, count_numbers, is_float, load, push_lanes, store,
};
use super::tail::Tail;

/// What one element of a buffer is, and how far apart elements lie.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ElementType {
    name: Arc<str>,
    layout: Arc<TypeLayout>,
    stride: u32,
    numbers: u32,
    /// Set for a struct that ends in a runtime-sized array.
    tail: Option<Arc<Tail>>,
    is_untyped: bool,
}

impl ElementType {
    /// The names [`ElementType::named`] knows, beside WGSL's own spellings of vectors.
    pub const NAMES: [&str; 8] = ["f32", "u32", "i32", "vec2", "vec3", "vec4", "quat", "mat4"];

    /// `f32`.
    pub fn f32() -> Self {
        Self::plain("f32", TypeLayout::scalar(Scalar::F32), 1)
    }

    /// `u32`.
    pub fn u32() -> Self {
        Self::plain("u32", TypeLayout::scalar(Scalar::U32), 1)
    }

    /// `i32`.
    pub fn i32() -> Self {
        Self::plain("i32", TypeLayout::scalar(Scalar::I32), 1)
    }

    /// One of [`ElementType::NAMES`], or a vector as WGSL spells it (`vec3<u32>`, `vec2i`).
    /// A vec3 is flat, 12 bytes.
    pub fn named(name: &str) -> Option<Self> {
        let vector = |lanes: u8, scalar| {
            Self::plain(name, TypeLayout::vector(lanes, scalar), u32::from(lanes))
        };
        Some(match name {
            "f32" => Self::f32(),
            "u32" => Self::u32(),
            "i32" => Self::i32(),
            "quat" => vector(4, Scalar::F32),
            "mat4" | "mat4x4f" | "mat4x4<f32>" => Self::plain(name, TypeLayout::matrix(4, 4), 16),
            _ => {
                let (lanes, suffix) = name.strip_prefix("vec")?.split_at_checked(1)?;
                let lanes = lanes.parse().ok().filter(|lanes| (2..=4).contains(lanes))?;
                match suffix {
                    "" | "f" | "<f32>" => vector(lanes, Scalar::F32),
                    "u" | "<u32>" => vector(lanes, Scalar::U32),
                    "i" | "<i32>" => vector(lanes, Scalar::I32),
                    _ => return None,
                }
            }
        })
    }

    /// A struct of a shader, laid out as the shader sees it. If it ends in a runtime-sized array, a
    /// buffer holds one such struct, and its length is that array's.
    ///
    /// # Errors
    ///
    /// The struct holds a type that has no plain numbers, or its size is no multiple of 4.
    pub fn of_struct(layout: Arc<TypeLayout>) -> Result<Self, ElementError> {
        match Tail::of(&layout) {
            Some(tail) => Self::of_tail(&tail, tail.len.into()),
            None => Self::of_sized(layout),
        }
    }

    fn of_tail(tail: &Tail, len: u64) -> Result<Self, ElementError> {
        let (tail, layout) = tail.resized(len)?;
        Ok(Self {
            tail: Some(Arc::new(tail)),
            ..Self::of_sized(Arc::new(layout))?
        })
    }

    fn of_sized(layout: Arc<TypeLayout>) -> Result<Self, ElementError> {
        let name = layout.name.clone();
        if !layout.size.is_multiple_of(4) {
            let size = layout.size;
            return Err(ElementError::Unaligned { name, size });
        }
        Ok(Self {
            numbers: count_numbers(&layout, &name)?,
            name: name.into(),
            stride: layout.size,
            layout,
            tail: None,
            is_untyped: false,
        })
    }

    fn plain(name: &str, layout: impl Into<Arc<TypeLayout>>, numbers: u32) -> Self {
        Self {
            name: name.into(),
            layout: layout.into(),
            stride: numbers * 4,
            numbers,
            tail: None,
            is_untyped: false,
        }
    }

    /// Keeps the type for `write` and `read`, and lets the buffer fill a binding of any numbers.
    #[must_use]
    pub fn untyped(mut self) -> Self {
        self.is_untyped = true;
        self
    }

    /// Whether the type comes from [`untyped`](Self::untyped).
    pub fn is_untyped(&self) -> bool {
        self.is_untyped
    }

    /// The bytes of a buffer of this length.
    pub(crate) fn bytes_for(&self, len: u64) -> u128 {
        let tail = self.tail.as_ref();
        let (start, stride) = tail.map_or((0, self.stride), |tail| (tail.offset, tail.stride));
        u128::from(start) + u128::from(len) * u128::from(stride)
    }

    /// The type for a buffer of this length.
    pub(crate) fn with_tail(self, len: u64) -> Result<Self, ElementError> {
        match &self.tail {
            Some(tail) => Self::of_tail(tail, len),
            None => Ok(self),
        }
    }

    /// The type for a buffer of this size.
    pub(crate) fn filling(self, bytes: u64) -> Result<Self, ElementError> {
        let start = self.bytes_for(0) as u64;
        let stride = self.bytes_for(1) as u64 - start;
        let len = bytes.saturating_sub(start) / stride;
        if self.bytes_for(len) != bytes.into() {
            return Err(ElementError::PartialBytes {
                name: self.name.to_string(),
                bytes,
                stride: stride as u32,
            });
        }
        self.with_tail(len)
    }

    /// The length of the runtime-sized array at the struct's end, if the type has one.
    #[inline]
    pub fn tail_len(&self) -> Option<u64> {
        self.tail.as_ref().map(|tail| tail.len.into())
    }

    /// The layout as a shader declares it, in which a runtime-sized array has no length.
    pub(crate) fn declared_layout(&self) -> &TypeLayout {
        self.tail.as_ref().map_or(&self.layout, |it| &it.declared)
    }

    /// Feeds `hasher` all that decides which bindings the type fits.
    pub(crate) fn hash_layout(&self, hasher: &mut impl Hasher) {
        (self.declared_layout(), self.stride).hash(hasher);
    }

    /// Whether all the type's numbers are integers.
    pub(crate) fn is_integer(&self) -> bool {
        all_scalars(&self.layout, &|scalar, _| !is_float(scalar))
    }

    pub(crate) fn scalars(&self) -> Scalars {
        if self.is_integer() {
            Scalars::Integers
        } else if all_scalars(&self.layout, &|scalar, _| is_float(scalar)) {
            Scalars::Floats
        } else {
            Scalars::Mixed
        }
    }

    /// Whether a flat list of numbers gives some float a value other than zero.
    pub(crate) fn has_floats_in<N: Copy + Into<f64>>(&self, numbers: &[N]) -> bool {
        let is_set = |(&(_, scalar), &number): (&(u32, Scalar), &N)| {
            is_float(scalar) && number.into().to_bits() != 0
        };
        !self.is_integer() && self.lanes().iter().cycle().zip(numbers).any(is_set)
    }

    /// Gives a vec3 type this stride.
    ///
    /// # Errors
    ///
    /// The type is no vec3.
    pub fn with_stride(mut self, stride: Vec3Stride) -> Result<Self, ElementError> {
        if !self.is_vec3() {
            let name = self.name.to_string();
            return Err(ElementError::StrideWithoutVec3 { name });
        }
        self.stride = stride.bytes();
        Ok(self)
    }

    /// The name that the type was asked for by.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Where an element's numbers lie.
    pub fn layout(&self) -> &Arc<TypeLayout> {
        &self.layout
    }

    /// The bytes from one element to the next.
    pub fn stride(&self) -> u32 {
        self.stride
    }

    /// How many numbers one element holds, padding not counted.
    pub fn numbers(&self) -> u32 {
        self.numbers
    }

    /// How many numbers one part of a [`layout`](Self::layout) holds, such as a struct's field.
    pub fn numbers_in(part: &TypeLayout) -> u32 {
        count_numbers(part, &part.name).unwrap_or(0)
    }

    /// Whether the type is a three-lane vector, which has a choice of stride.
    pub fn is_vec3(&self) -> bool {
        matches!(self.layout.shape, Shape::Vector(3, _))
    }

    /// The number of whole elements in a flat list of this many numbers.
    pub(crate) fn elements_in(&self, given: usize) -> Result<usize, ElementError> {
        if !given.is_multiple_of(self.numbers as usize) {
            let (name, each) = (self.name.to_string(), self.numbers);
            return Err(ElementError::PartialElement { name, given, each });
        }
        Ok(given / self.numbers as usize)
    }

    /// Lays out a flat list of numbers as elements, with zeros for padding.
    ///
    /// # Errors
    ///
    /// The numbers do not make whole elements, or one does not fit its scalar type.
    pub fn encode<N: Copy + Into<f64>>(&self, numbers: &[N]) -> Result<Vec<u8>, ElementError> {
        let mut bytes = vec![0; self.elements_in(numbers.len())? * self.stride as usize];
        let lanes = self.lanes();
        let elements = bytes.chunks_exact_mut(self.stride as usize);
        let values = numbers.chunks_exact(lanes.len());
        for (index, (element, values)) in elements.zip(values).enumerate() {
            for (&(offset, scalar), &value) in lanes.iter().zip(values) {
                store(&mut element[offset as usize..], scalar, value.into(), index)?;
            }
        }
        Ok(bytes)
    }

    /// The numbers of the whole elements in `bytes`, without padding.
    pub fn decode(&self, bytes: &[u8]) -> Vec<f64> {
        if self.layout.shape == Shape::Scalar(Scalar::F32) {
            let words = bytes.as_chunks().0.iter();
            return words.map(|&word| f32::from_le_bytes(word).into()).collect();
        }
        let lanes = self.lanes();
        let elements = bytes.chunks_exact(self.stride as usize);
        let mut numbers = Vec::with_capacity(elements.len() * lanes.len());
        for element in elements {
            let load =
                |&(offset, scalar): &(u32, Scalar)| load(&element[offset as usize..], scalar);
            numbers.extend(lanes.iter().map(load));
        }
        numbers
    }

    fn lanes(&self) -> Lanes {
        let mut lanes = Lanes::new();
        push_lanes(&self.layout, 0, &mut lanes);
        lanes
    }
}
