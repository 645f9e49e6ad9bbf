//! Reads accessors as numbers: strided, normalized and sparse.

use gltf::json;
use gltf::json::accessor::{ComponentType, Type};
use gltf::json::validation::Checked::Valid;

use super::buffers::{Buffers, slice};
use super::document::{Document, item, must_be};
use crate::models::error::Within;
use crate::models::{ModelError, ModelProblem, Place};

/// An accessor, in the role that a primitive, a skin or a node gives it.
#[derive(Clone, Copy)]
pub(super) struct Accessor<'a> {
    role: &'static str,
    index: usize,
    json: &'a json::Accessor,
}

impl<'a> Accessor<'a> {
    pub(super) fn new(
        document: &'a Document,
        role: &'static str,
        index: usize,
    ) -> Result<Self, ModelError> {
        let json = item(&document.accessors, "accessor", index).within(Place::Property(role))?;
        Ok(Self { role, index, json })
    }

    /// The number of elements, which has to be within the limits before anything is read.
    pub(super) fn count(&self) -> u64 {
        self.json.count.0
    }

    /// Refuses an accessor that stands for nothing but zeros.
    pub(super) fn with_data(self) -> Result<Self, ModelError> {
        let has_data = self.json.buffer_view.is_some() || self.json.sparse.is_some();
        self.blame(has_data.then_some(self).ok_or(ModelProblem::NoData))
    }

    /// Says that an error is this accessor's.
    pub(super) fn blame<T>(
        &self,
        outcome: Result<T, impl Into<ModelError>>,
    ) -> Result<T, ModelError> {
        outcome
            .within(Place::Accessor(self.index))
            .within(Place::Property(self.role))
    }

    pub(super) fn is_vec3(&self) -> bool {
        self.json.type_ == Valid(Type::Vec3)
    }

    /// The elements, which have to be vectors of `N` numbers, or 4 by 4 matrices for 16.
    pub(super) fn vectors<const N: usize>(
        &self,
        buffers: &mut Buffers<'_>,
    ) -> Result<Vec<[f32; N]>, ModelError> {
        let (shape, name) = match N {
            2 => (Type::Vec2, "VEC2"),
            3 => (Type::Vec3, "VEC3"),
            4 => (Type::Vec4, "VEC4"),
            _ => (Type::Mat4, "MAT4"),
        };
        let component = self.blame(self.component(shape, name))?;
        let (size, is_normalized) = (component.size(), self.json.normalized);
        let vector = |bytes: &[u8]| {
            std::array::from_fn(|at| number(&bytes[at * size..], component, is_normalized))
        };
        self.blame(self.elements(buffers, N * size, [0.0; N], vector))
    }

    pub(super) fn indices(&self, buffers: &mut Buffers<'_>) -> Result<Vec<u32>, ModelError> {
        let size = self.blame(self.component(Type::Scalar, "SCALAR").and_then(index_size))?;
        self.blame(self.elements(buffers, size, 0, unsigned))
    }

    fn component(&self, shape: Type, name: &'static str) -> Result<ComponentType, ModelProblem> {
        match self.json.component_type {
            _ if self.json.type_ != Valid(shape) => Err(must_be("type", name)),
            Valid(component) => Ok(component.0),
            _ => Err(must_be("componentType", "5120 to 5123, 5125 or 5126")),
        }
    }

    fn elements<T: Clone>(
        &self,
        buffers: &mut Buffers<'_>,
        size: usize,
        zero: T,
        decode: impl Fn(&[u8]) -> T,
    ) -> Result<Vec<T>, ModelError> {
        let count = self.count() as usize;
        let mut elements = match self.json.buffer_view {
            Some(view) => {
                let offset = self.json.byte_offset.map_or(0, |offset| offset.0);
                run(buffers, view.value(), offset, count, size)?
                    .map(&decode)
                    .collect()
            }
            None => vec![zero; count],
        };
        if let Some(sparse) = &self.json.sparse {
            replace(&mut elements, sparse, buffers, size, decode)
                .within(Place::Property("sparse"))?;
        }
        Ok(elements)
    }
}

fn replace<T>(
    elements: &mut [T],
    sparse: &json::accessor::sparse::Sparse,
    buffers: &mut Buffers<'_>,
    size: usize,
    decode: impl Fn(&[u8]) -> T,
) -> Result<(), ModelError> {
    let count = elements.len();
    if sparse.count.0 > count as u64 {
        return Err(must_be("count", "at most the accessor's").into());
    }
    let (replaced, indices, values) = (sparse.count.0 as usize, &sparse.indices, &sparse.values);
    let Valid(component) = indices.component_type else {
        return Err(not_unsigned().into());
    };
    let (view, offset) = (indices.buffer_view.value(), indices.byte_offset.0);
    let indices = run(buffers, view, offset, replaced, index_size(component.0)?)?;
    let indices: Vec<u32> = indices.map(unsigned).collect();
    let (view, offset) = (values.buffer_view.value(), values.byte_offset.0);
    for (index, value) in indices
        .into_iter()
        .zip(run(buffers, view, offset, replaced, size)?)
    {
        let element = elements.get_mut(index as usize);
        *element.ok_or(ModelProblem::SparseIndex { index, count })? = decode(value);
    }
    Ok(())
}

/// The bytes of each of `count` elements in a buffer view.
fn run<'a>(
    buffers: &'a mut Buffers<'_>,
    view: usize,
    offset: u64,
    count: usize,
    size: usize,
) -> Result<impl Iterator<Item = &'a [u8]> + use<'a>, ModelError> {
    let place = Place::BufferView(view);
    let view = buffers.view(view)?;
    let stride = view.stride.unwrap_or(size);
    if stride < size {
        return Err(must_be("byteStride", "at least the size of an element")).within(place);
    }
    let length = count
        .checked_sub(1)
        .map_or(0, |last| last as u128 * stride as u128 + size as u128);
    let bytes = slice(view.bytes, "buffer view", offset, length)?;
    Ok(bytes.chunks(stride).map(move |element| &element[..size]))
}

fn index_size(component: ComponentType) -> Result<usize, ModelProblem> {
    match component {
        ComponentType::U8 | ComponentType::U16 | ComponentType::U32 => Ok(component.size()),
        _ => Err(not_unsigned()),
    }
}

fn not_unsigned() -> ModelProblem {
    must_be("componentType", "an unsigned integer: 5121, 5123 or 5125")
}

fn unsigned(bytes: &[u8]) -> u32 {
    let append = |value, &byte| value << 8 | u32::from(byte);
    bytes.iter().rfold(0, append)
}

/// The number that `bytes` begin with.
fn number(bytes: &[u8], component: ComponentType, is_normalized: bool) -> f32 {
    let bits = unsigned(&bytes[..component.size()]);
    let (value, largest) = match component {
        ComponentType::F32 => return f32::from_bits(bits),
        ComponentType::I8 => (f32::from(bits as i8), f32::from(i8::MAX)),
        ComponentType::U8 => (bits as f32, f32::from(u8::MAX)),
        ComponentType::I16 => (f32::from(bits as i16), f32::from(i16::MAX)),
        ComponentType::U16 => (bits as f32, f32::from(u16::MAX)),
        ComponentType::U32 => (bits as f32, u32::MAX as f32),
    };
    if is_normalized {
        (value / largest).max(-1.0)
    } else {
        value
    }
}
