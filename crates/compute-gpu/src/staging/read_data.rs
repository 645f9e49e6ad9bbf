//! Data that has come back from the GPU, and its numbers.

use std::sync::Arc;

use compute_schema::TextureFormat;

use super::readback_error::ReadbackError;
use crate::model::ElementType;

/// What the bytes of a read are.
#[derive(Clone, Debug)]
pub(crate) enum Contents {
    Elements(ElementType),
    Texels(TextureFormat),
    /// For the runtime's own use.
    Words,
}

/// What a [`Readback`](crate::Readback) brought.
#[derive(Clone, Debug)]
pub struct ReadData {
    pub(crate) contents: Contents,
    pub(crate) bytes: Vec<u8>,
    pub(crate) written_as_integers: Option<Arc<str>>,
}

impl ReadData {
    /// The type of the elements, if a buffer was read.
    pub fn element(&self) -> Option<&ElementType> {
        match &self.contents {
            Contents::Elements(element) => Some(element),
            Contents::Texels(_) | Contents::Words => None,
        }
    }

    /// Takes the bytes.
    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    /// The bytes as the GPU holds them, padding included.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The length of [`numbers`](Self::numbers).
    pub fn number_count(&self) -> usize {
        match &self.contents {
            Contents::Elements(element) => {
                self.bytes.len() / element.stride() as usize * element.numbers() as usize
            }
            Contents::Texels(format) => self.bytes.len() / format.texel_bytes() * format.channels(),
            Contents::Words => self.bytes.len() / 4,
        }
    }

    /// Every number of every element, without padding; or every channel of every texel, with 8-bit
    /// ones from 0 to 1.
    pub fn numbers(&self) -> Vec<f64> {
        match &self.contents {
            Contents::Elements(element) => element.decode(&self.bytes),
            Contents::Texels(format) => format.encoding().decode(&self.bytes),
            Contents::Words => ElementType::u32().decode(&self.bytes),
        }
    }

    /// Fails if [`numbers`](Self::numbers) would take integers for floats. An integer binding may
    /// hold the bits of floats, so this looks for words that no arithmetic leaves: as floats,
    /// integers below 2^22 in size are subnormal, or NaNs with a payload.
    pub fn check_numbers(&self) -> Result<(), ReadbackError> {
        let as_floats = self.element().is_some_and(|it| !it.is_integer());
        let Some(key) = self.written_as_integers.clone().filter(|_| as_floats) else {
            return Ok(());
        };
        let mut words = self
            .bytes
            .as_chunks()
            .0
            .iter()
            .map(|it| i32::from_le_bytes(*it));
        match words.find(|word| (1..1 << 22).contains(&word.unsigned_abs())) {
            Some(example) => Err(ReadbackError::Integers { key, example }),
            None => Ok(()),
        }
    }

    /// The bytes seen as `T`s. A last, partial `T` is filled with zeros.
    pub fn to_vec<T: bytemuck::Pod>(&self) -> Vec<T> {
        bytemuck::pod_collect_to_vec(&self.bytes)
    }
}
