//! Structs that end in a runtime-sized array.

use std::sync::Arc;

use compute_wgsl::{Shape, TypeLayout};

use super::error::ElementError;

/// The runtime-sized array at the end of a struct.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Tail {
    /// The struct as the shader declares it.
    pub(super) declared: Arc<TypeLayout>,
    pub(super) offset: u32,
    pub(super) stride: u32,
    /// The array's length in the type's `layout`.
    pub(super) len: u32,
}

impl Tail {
    /// With the least length that the struct can be bound with.
    pub(super) fn of(layout: &Arc<TypeLayout>) -> Option<Self> {
        let Shape::Struct(fields) = &layout.shape else {
            return None;
        };
        let last = fields.last()?;
        let Shape::Array {
            count: None,
            stride,
            ..
        } = last.layout.shape
        else {
            return None;
        };
        Some(Self {
            declared: layout.clone(),
            offset: last.offset,
            stride,
            len: (layout.size - last.offset).div_ceil(stride),
        })
    }

    /// The same array with this length, and the layout of the struct that ends in it.
    pub(super) fn resized(&self, len: u64) -> Result<(Self, TypeLayout), ElementError> {
        let least = (self.declared.size - self.offset).div_ceil(self.stride);
        let most = (u32::MAX - self.offset) / self.stride;
        let Some(len) = (u32::try_from(len).ok()).filter(|len| (least..=most).contains(len)) else {
            return Err(ElementError::TailLength {
                name: self.declared.name.clone(),
                len,
                least,
                most,
            });
        };
        let mut layout = TypeLayout::clone(&self.declared);
        layout.size = self.offset + len * self.stride;
        if let Shape::Struct(fields) = &mut layout.shape
            && let Some(last) = fields
                .last_mut()
                .map(|last| Arc::make_mut(&mut last.layout))
            && let Shape::Array { count, .. } = &mut last.shape
        {
            (*count, last.size) = (Some(len), len * self.stride);
        }
        let tail = Self {
            declared: self.declared.clone(),
            len,
            ..*self
        };
        Ok((tail, layout))
    }
}
