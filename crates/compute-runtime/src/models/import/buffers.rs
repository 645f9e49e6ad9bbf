//! The bytes of buffers and their views, fetched when they are first needed.

use std::borrow::Cow;
use std::sync::Arc;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use percent_encoding::percent_decode_str;

use super::document::{Document, abridged, item, must_be};
use crate::models::error::Within;
use crate::models::{ModelError, ModelProblem, Place, ReadBuffer};

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

pub(super) struct Buffers<'a> {
    document: &'a Document,
    binary_chunk: Option<&'a [u8]>,
    read_buffer: &'a mut ReadBuffer<'a>,
    fetched: Vec<Option<Cow<'a, [u8]>>>,
    file_bytes: u64,
    max_file_bytes: u64,
}

pub(super) struct View<'a> {
    pub(super) bytes: &'a [u8],
    /// `None` where elements follow one another.
    pub(super) stride: Option<usize>,
}

impl<'a> Buffers<'a> {
    pub(super) fn new(
        document: &'a Document,
        binary_chunk: Option<&'a [u8]>,
        max_file_bytes: u64,
        read_buffer: &'a mut ReadBuffer<'a>,
    ) -> Self {
        Self {
            document,
            binary_chunk,
            read_buffer,
            fetched: vec![None; document.buffers.len()],
            file_bytes: 0,
            max_file_bytes,
        }
    }

    pub(super) fn view(&mut self, index: usize) -> Result<View<'_>, ModelError> {
        let view = item(&self.document.buffer_views, "buffer view", index)?;
        let place = Place::BufferView(index);
        let buffer = self.buffer(view.buffer.value()).within(place)?;
        let start = view.byte_offset.map_or(0, |offset| offset.0);
        Ok(View {
            bytes: slice(buffer, "buffer", start, view.byte_length.0.into()).within(place)?,
            stride: view.byte_stride.map(|it| it.0).filter(|&it| it != 0),
        })
    }

    fn buffer(&mut self, index: usize) -> Result<&[u8], ModelError> {
        let buffer = item(&self.document.buffers, "buffer", index)?;
        let place = Place::Buffer(index);
        let bytes = match self.fetched[index].take() {
            Some(bytes) => bytes,
            None => self.fetch(index, buffer.uri.as_deref()).within(place)?,
        };
        let (found, expected) = (bytes.len() as u64, buffer.byte_length.0);
        if found < expected {
            return Err(ModelProblem::Truncated { found, expected }).within(place);
        }
        Ok(&self.fetched[index].insert(bytes)[..expected as usize])
    }

    fn fetch(&mut self, index: usize, uri: Option<&str>) -> Result<Cow<'a, [u8]>, ModelProblem> {
        let Some(uri) = uri else {
            let chunk = self.binary_chunk.filter(|_| index == 0);
            let expected = "given, unless it is the binary chunk of a .glb";
            return chunk.map(Cow::Borrowed).ok_or(must_be("uri", expected));
        };
        let foreign = || ModelProblem::ForeignUri(abridged(uri));
        match scheme_of(uri) {
            Some(scheme) if scheme.eq_ignore_ascii_case("data") => {
                let (_, encoded) = uri.split_once(";base64,").ok_or_else(foreign)?;
                let encoded = Cow::from(percent_decode_str(encoded));
                let bytes = BASE64.decode(encoded).or(Err(ModelProblem::BadBase64))?;
                Ok(bytes.into())
            }
            Some(_) => Err(foreign()),
            None => {
                let path = relative_path(uri).ok_or_else(foreign)?;
                Ok(self.read_file(&path)?.into())
            }
        }
    }

    fn read_file(&mut self, path: &str) -> Result<Vec<u8>, ModelProblem> {
        let bytes =
            (self.read_buffer)(path).map_err(|error| ModelProblem::Store(Arc::new(error)))?;
        self.file_bytes += bytes.len() as u64;
        let limit = self.max_file_bytes;
        if self.file_bytes > limit {
            return Err(ModelProblem::BuffersTooLarge { limit });
        }
        Ok(bytes)
    }
}

/// `length` bytes from `start`, which have to lie in `bytes`.
pub(super) fn slice<'a>(
    bytes: &'a [u8],
    within: &'static str,
    start: u64,
    length: u128,
) -> Result<&'a [u8], ModelProblem> {
    let (end, length) = (u128::from(start) + length, bytes.len() as u64);
    if end > length.into() {
        return Err(ModelProblem::OutOfBounds {
            end,
            within,
            length,
        });
    }
    Ok(&bytes[start as usize..end as usize])
}

/// A Windows drive counts as one, and so is refused too.
fn scheme_of(uri: &str) -> Option<&str> {
    let (scheme, _) = uri.split_once(':')?;
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "+-.".contains(c);
    scheme.chars().all(is_allowed).then_some(scheme)
}

fn relative_path(uri: &str) -> Option<Cow<'_, str>> {
    const MAX_BYTES: usize = 4096;
    let path = percent_decode_str(uri).decode_utf8().ok()?;
    let is_usable = (1..=MAX_BYTES).contains(&path.len())
        && !path.starts_with(['/', '\\'])
        && !path.contains(char::is_control);
    is_usable.then_some(path)
}
