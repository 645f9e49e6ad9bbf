//! A buffer's values and a texture's pixels.

use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use compute_gpu::{Peek, TexturePeek};
use compute_observe::{Resource, ResourceKind};
use compute_schema::{ChannelEncoding, Scalar};
use compute_wgsl::{Shape, TypeLayout};
use serde::{Serialize, Serializer};

use super::thumbnail::Thumbnail;
use super::{ChannelRange, Inspector, PeekError};

const MAX_ELEMENTS: u64 = 1024;
const MAX_COLUMNS: usize = 256;
/// Fewer elements are given where they would take more than this.
const MAX_BUFFER_BYTES: u64 = 4 << 20;
const MAX_SIDE: u32 = 512;

/// Which part of a resource [`Inspector::preview`] reads. The default is its start.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct PreviewQuery {
    /// A buffer's first element.
    pub offset: u64,
    /// How many elements, up to 1,024 and as far as the buffer goes.
    pub count: u64,
    /// A texture's mip level.
    pub mip: u32,
    /// A volume's slice, or a layer.
    pub slice: u32,
    /// Of a history pair, the side before the one that was written last.
    pub previous: bool,
    /// A texture's first column.
    pub x: u32,
    /// A texture's first row.
    pub y: u32,
    /// How many columns: at least one, and as far as the texture goes.
    pub width: u32,
    /// How many rows: at least one, and as far as the texture goes.
    pub height: u32,
}

impl Default for PreviewQuery {
    fn default() -> Self {
        Self {
            offset: 0,
            count: 256,
            mip: 0,
            slice: 0,
            previous: false,
            x: 0,
            y: 0,
            width: u32::MAX,
            height: u32::MAX,
        }
    }
}

/// Part of a resource, as one frame left it.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
#[non_exhaustive]
pub enum Preview {
    /// Elements.
    Buffer(BufferPreview),
    /// Texels.
    Texture(TexturePreview),
}

/// A range of a buffer's elements.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct BufferPreview {
    /// The buffer's key.
    pub key: Arc<str>,
    /// The frame after which the data was read.
    pub frame: u64,
    /// The name of the buffer's element type.
    pub element: String,
    /// The number of elements in the whole buffer.
    pub len: u64,
    /// The first one given.
    pub offset: u64,
    /// The numbers of an element: the first 256.
    pub columns: Vec<Column>,
    /// How many more an element has.
    pub omitted_columns: u32,
    /// For each element, the bits of each column.
    pub words: Vec<Vec<u32>>,
}

/// One number of an element.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Column {
    /// The number's path in the element, such as `position.x` or `weights[2]`. A scalar's is `value`.
    pub name: String,
    /// `f32`, `u32` or `i32`. An `f16` is widened to `f32`.
    pub scalar: &'static str,
    #[serde(skip)]
    place: (u32, Scalar),
}

/// A region of one slice of a texture, shrunk so that neither side is over 512.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TexturePreview {
    /// The texture's key.
    pub key: Arc<str>,
    /// The frame after which the data was read.
    pub frame: u64,
    /// The tag of the texture's format.
    pub format: &'static str,
    /// The whole mip level's width, height, and depth or layers.
    pub extent: [u32; 3],
    /// The mip level given.
    pub mip: u32,
    /// How many levels the texture has.
    pub mips: u32,
    /// The slice or the layer given.
    pub slice: u32,
    /// The region's first column, first row, width and height.
    pub region: [u32; 4],
    /// The side of the block that each texel given stands for. A channel is NaN if it is NaN anywhere
    /// in the block, or else an infinity if there is one, or else as in the block's first texel.
    pub step: u32,
    /// The texels given in a row.
    pub width: u32,
    /// The rows given.
    pub height: u32,
    /// The channels of a texel.
    pub channels: u32,
    /// How the texture holds them.
    pub encoding: ChannelEncoding,
    /// What each channel holds, over every texel of the region.
    pub ranges: Vec<ChannelRange>,
    /// The channels, row by row, with 8-bit ones from 0 to 1. They serialize as the base64 of their
    /// little-endian bytes, since JSON has no NaN.
    #[serde(serialize_with = "as_base64")]
    pub texels: Vec<f32>,
}

fn as_base64<S: Serializer>(texels: &[f32], to: S) -> Result<S::Ok, S::Error> {
    let bytes: Vec<u8> = texels.iter().flat_map(|it| it.to_le_bytes()).collect();
    to.serialize_str(&base64::engine::general_purpose::STANDARD.encode(bytes))
}

/// A preview that the next frame will copy. Dropping it calls that off.
#[derive(Debug)]
pub struct PendingPreview(Pending);

/// A `blank` has all but the frame and the data.
#[derive(Debug)]
enum Pending {
    Buffer {
        peek: Peek,
        blank: BufferPreview,
        /// The stride, and the number of elements asked for.
        elements: (usize, usize),
    },
    Texture {
        peek: TexturePeek,
        blank: TexturePreview,
    },
}

impl Inspector {
    /// Starts reading part of the resource at `key`, whatever usage it was made with. The data
    /// arrives a frame or two later, so some thread must go on running frames. The key may be
    /// spelt in any way that [`diagnose`](Self::diagnose) takes.
    ///
    /// # Errors
    /// If no readable resource has the key, or the query is out of its range.
    pub fn preview(&self, key: &str, query: PreviewQuery) -> Result<PendingPreview, PeekError> {
        let row = self.diagnose(key).resource;
        match row.ok_or_else(|| PeekError::Absent(key.into()))? {
            row if row.kind == ResourceKind::Buffer => {
                self.preview_buffer(row.key.clone(), query)
                    .map_err(|error| match error {
                        // The inventory lists it, but it has no handle.
                        PeekError::Absent(key) if is_params_uniform(&row) => {
                            PeekError::Unreadable {
                                key,
                                reason:
                                    "it is a params uniform; its shader's params have the values"
                                        .into(),
                            }
                        }
                        other => other,
                    })
            }
            row => self.preview_texture(row, query),
        }
    }

    fn preview_buffer(
        &self,
        key: Arc<str>,
        PreviewQuery { offset, count, .. }: PreviewQuery,
    ) -> Result<PendingPreview, PeekError> {
        let mut blank = BufferPreview {
            key: key.clone(),
            frame: 0,
            element: String::new(),
            len: 0,
            offset,
            columns: Vec::new(),
            omitted_columns: 0,
            words: Vec::new(),
        };
        let mut elements = (0, 0);
        let peek = self.probe.peek_buffer(&key, |element, len| {
            if offset > len {
                return Err(PeekError::OutOfRange {
                    key: key.clone(),
                    unit: "elements",
                    asked: offset,
                    available: len,
                });
            }
            push_columns(element.layout(), "", 0, &mut blank.columns);
            blank.omitted_columns = element.numbers() - blank.columns.len() as u32;
            blank.element = element.name().into();
            blank.len = len;
            let stride = u64::from(element.stride());
            let most = (MAX_BUFFER_BYTES / stride).clamp(1, MAX_ELEMENTS);
            let count = count.min(most).min(len - offset);
            elements = (stride as usize, count as usize);
            // One element may be most of a buffer, so the last is read only as far as it is shown.
            let shown = blank.columns.last().map_or(0, Column::end);
            let size = count
                .checked_sub(1)
                .map_or(0, |before| before * stride + shown);
            Ok(offset * stride..offset * stride + size)
        })?;
        Ok(PendingPreview(Pending::Buffer {
            peek,
            blank,
            elements,
        }))
    }

    fn preview_texture(
        &self,
        row: Resource,
        query: PreviewQuery,
    ) -> Result<PendingPreview, PeekError> {
        let PreviewQuery { x, y, slice, .. } = query;
        let region = compute_gpu::PeekRegion {
            origin: [x, y, slice],
            mip: query.mip,
            size: [query.width, query.height],
            is_previous: query.previous,
        };
        let peek = self.probe.peek_texture(&row.key, region)?;
        let [width, height] = peek.size();
        let step = width.max(height).div_ceil(MAX_SIDE);
        let format = peek.format();
        let blank = TexturePreview {
            key: row.key,
            frame: 0,
            format: format.tag(),
            extent: peek.extent(),
            mip: query.mip,
            mips: row.mips.unwrap_or(1),
            slice,
            region: [x, y, width, height],
            step,
            width: width.div_ceil(step),
            height: height.div_ceil(step),
            channels: format.channels() as u32,
            encoding: format.encoding(),
            ranges: Vec::new(),
            texels: Vec::new(),
        };
        Ok(PendingPreview(Pending::Texture { peek, blank }))
    }
}

fn is_params_uniform(row: &Resource) -> bool {
    row.owner.shader.as_deref().is_some_and(|owner| {
        let rest = row.key.strip_prefix(&compute_observe::params_key(owner));
        // A variant's has a serial.
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('#'))
    })
}

impl PendingPreview {
    /// Waits up to `timeout` for the preview, and gives it once. On the thread that runs the
    /// frames, ask with no timeout after each.
    ///
    /// # Errors
    /// If the preview will never arrive.
    pub fn take(&self, timeout: Duration) -> Result<Option<Preview>, PeekError> {
        match &self.0 {
            Pending::Buffer {
                peek,
                blank,
                elements: (stride, count),
            } => {
                let mut words = Vec::new();
                let frame = peek.take(timeout, |bytes| {
                    let split = |element| blank.columns.iter().map(|it| it.word(element)).collect();
                    words = bytes.chunks(*stride).take(*count).map(split).collect();
                })?;
                Ok(frame.map(|frame| {
                    Preview::Buffer(BufferPreview {
                        frame,
                        words,
                        ..blank.clone()
                    })
                }))
            }
            Pending::Texture { peek, blank } => {
                let mut thumbnail = Thumbnail::new(blank.channels, blank.step);
                let frame = peek.take(timeout, |row| thumbnail.add_row(row))?;
                Ok(frame.map(|frame| {
                    Preview::Texture(TexturePreview {
                        frame,
                        ranges: thumbnail.ranges,
                        texels: thumbnail.texels,
                        ..blank.clone()
                    })
                }))
            }
        }
    }
}

impl Column {
    fn end(&self) -> u64 {
        u64::from(self.place.0 + self.place.1.size())
    }

    fn word(&self, element: &[u8]) -> u32 {
        let bytes = &element[self.place.0 as usize..];
        match self.place.1 {
            Scalar::F16 => half::f16::from_le_bytes([bytes[0], bytes[1]])
                .to_f32()
                .to_bits(),
            _ => u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]),
        }
    }
}

fn push_columns(layout: &TypeLayout, path: &str, at: u32, columns: &mut Vec<Column>) {
    let member = |name: &str| match path {
        "" => name.to_owned(),
        _ => format!("{path}.{name}"),
    };
    match &layout.shape {
        _ if columns.len() == MAX_COLUMNS => {}
        &Shape::Scalar(scalar) => columns.push(Column {
            name: if path.is_empty() { "value" } else { path }.to_owned(),
            scalar: match scalar {
                Scalar::F16 => Scalar::F32.wgsl(),
                other => other.wgsl(),
            },
            place: (at, scalar),
        }),
        &Shape::Vector(lanes, scalar) => {
            for (index, lane) in (0..lanes.into()).zip(["x", "y", "z", "w"]) {
                let at = at + index * scalar.size();
                push_columns(&TypeLayout::scalar(scalar), &member(lane), at, columns);
            }
        }
        Shape::Array {
            element,
            count,
            stride,
        } => {
            for index in 0..count.unwrap_or(0).min(MAX_COLUMNS as u32) {
                let path = format!("{path}[{index}]");
                push_columns(element, &path, at + index * stride, columns);
            }
        }
        Shape::Struct(fields) => {
            for field in fields {
                let path = member(&field.name);
                push_columns(&field.layout, &path, at + field.offset, columns);
            }
        }
        Shape::Opaque => {}
    }
}
