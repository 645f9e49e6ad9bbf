//! Reading and writing OpenEXR, a block at a time, so that only the texels are ever held whole.
//!
//! The `image` crate would widen half floats, refuse grey files, and crop to the display window.

use std::borrow::Cow;
use std::collections::HashSet;
use std::io::Cursor;

use compute_schema::{ChannelEncoding, TextureFormat};
use exr::block::chunk::CompressedBlock;
use exr::block::reader::ChunksReader;
use exr::block::writer::ChunksWriter;
use exr::block::{self, UncompressedBlock};
use exr::compression::Compression;
use exr::error::Error;
use exr::math::Vec2;
use exr::meta::BlockDescription;
use exr::meta::attribute::{ChannelDescription, LineOrder, SampleType};
use exr::meta::header::Header;
use half::f16;

use super::texels::{check_sides, checked_bytes, zeros};
use super::{Image, ImageError, ImageFormat};

/// For each of red, green, blue and alpha, the channel of the file that fills it.
type Sources = [Option<usize>; 4];

pub(super) fn decode(bytes: &[u8], max_side: u32) -> Result<Image, ImageError> {
    let reader = block::read(Cursor::new(bytes), false).map_err(explain)?;
    let header = reader.headers().first().cloned();
    let header = header.ok_or_else(|| ImageError::damaged(ImageFormat::Exr, "it has no parts"))?;
    let Vec2(width, height) = header.layer_size;
    check_sides(width as u64, height as u64, max_side)?;
    let channels = &header.channels.list;
    let sources = sources(channels)?;
    let is_half = |&channel: &usize| channels[channel].sample_type == SampleType::F16;
    let format = match sources.iter().flatten().all(is_half) {
        true => TextureFormat::Rgba16f,
        false => TextureFormat::Rgba32f,
    };
    let texel_bytes = format.texel_bytes();
    let count = width as u64 * height as u64;
    // Channels that are not read are still decompressed.
    checked_bytes(count, header.channels.bytes_per_pixel)?;
    let mut texels = zeros(checked_bytes(count, texel_bytes)?)?;

    let mut chunks = reader.all_chunks(false).map_err(explain)?;
    let mut corners = HashSet::new();
    let mut filled = 0;
    while let Some(chunk) = chunks.next() {
        let chunk = chunk.map_err(explain)?;
        if chunk.layer_index != 0 {
            continue;
        }
        if let Compression::DWAA(_) | Compression::DWAB(_) = header.compression {
            check_dwa_sizes(&chunk.compressed_block, &header).map_err(explain)?;
        }
        let block = UncompressedBlock::decompress_chunk(chunk, chunks.meta_data(), false)
            .map_err(explain)?;
        if block.index.level == Vec2(0, 0) && corners.insert(block.index.pixel_position) {
            filled += block.index.pixel_size.area() as u64;
            place(&block, &header, sources, texel_bytes, &mut texels);
        }
    }
    if filled != count {
        let reason = "some of its pixels are missing";
        return Err(ImageError::damaged(ImageFormat::Exr, reason));
    }
    if sources[3].is_none() {
        let one = format.encoding().encode(&[1.0]);
        for texel in texels.chunks_exact_mut(texel_bytes) {
            texel[texel_bytes - one.len()..].copy_from_slice(&one);
        }
    }
    Ok(Image::new(width as u32, height as u32, format, texels))
}

/// How many of red, green, blue and alpha a file holds. Grey counts as one.
pub(super) fn channels(bytes: &[u8]) -> Result<usize, ImageError> {
    let reader = block::read(Cursor::new(bytes), false).map_err(explain)?;
    let first = reader.headers().first();
    let sources = sources(first.map_or(&[], |header| &header.channels.list))?;
    Ok(HashSet::<&usize>::from_iter(sources.iter().flatten()).len())
}

fn sources(channels: &[ChannelDescription]) -> Result<Sources, ImageError> {
    let names: Vec<_> = channels.iter().map(|one| one.name.to_string()).collect();
    let find = |name: &str| names.iter().position(|one| one.eq_ignore_ascii_case(name));
    if names.len() == 1 {
        return Ok([Some(0), Some(0), Some(0), None]);
    }
    match ["R", "G", "B", "Y"].map(find) {
        [None, None, None, None] => Err(ImageError::unsupported(format_args!(
            "it needs R, G, B or Y among its channels, and has {}",
            names[..names.len().min(12)].join(", ")
        ))),
        [None, None, None, _] if find("RY").or(find("BY")).is_some() => Err(
            ImageError::unsupported("it holds luminance and chroma; save it as RGB"),
        ),
        [None, None, None, grey] => Ok([grey, grey, grey, find("A")]),
        [red, green, blue, _] => Ok([red, green, blue, find("A")]),
    }
}

/// A DWA block states the sizes of its sections, and the library allocates them unchecked.
fn check_dwa_sizes(block: &CompressedBlock, header: &Header) -> Result<(), Error> {
    let data = match block {
        CompressedBlock::ScanLine(rows) => &rows.compressed_pixels_le,
        CompressedBlock::Tile(tile) => &tile.compressed_pixels_le,
        _ => return Ok(()),
    };
    let place = header.get_block_data_indices(block)?;
    let size = header.get_absolute_block_pixel_coordinates(place)?.size;
    let pixel_bytes = header.channels.bytes_per_pixel;
    let is_stored_raw = data.len() == size.area() * pixel_bytes;
    // No section is twice the block padded to whole 8x8 squares, give or take a code table.
    let padded = (size.width() as u64 + 7) * (size.height() as u64 + 7) * pixel_bytes as u64;
    let mut sizes = data.as_chunks::<8>().0.iter().take(10);
    if is_stored_raw || sizes.all(|size| u64::from_le_bytes(*size) <= 2 * padded + (1 << 16)) {
        return Ok(());
    }
    Err(Error::Invalid("DWA section size".into()))
}

/// Copies a block's rows, which hold one channel each, into the texels.
fn place(
    block: &UncompressedBlock,
    header: &Header,
    sources: Sources,
    texel_bytes: usize,
    texels: &mut [u8],
) {
    let channel_bytes = texel_bytes / 4;
    for line in block.lines(&header.channels) {
        let Vec2(x, y) = line.location.position;
        let row = &mut texels[(y * header.layer_size.width() + x) * texel_bytes..];
        let kind = header.channels.list[line.location.channel].sample_type;
        for lane in (0..4).filter(|&lane| sources[lane] == Some(line.location.channel)) {
            let samples = line.value.chunks_exact(kind.bytes_per_sample());
            for (from, texel) in samples.zip(row.chunks_exact_mut(texel_bytes)) {
                let to = &mut texel[lane * channel_bytes..][..channel_bytes];
                match kind {
                    SampleType::F16 if to.len() > from.len() => {
                        let half = f16::from_le_bytes([from[0], from[1]]);
                        to.copy_from_slice(&half.to_f32().to_le_bytes());
                    }
                    SampleType::F16 | SampleType::F32 => to.copy_from_slice(from),
                    SampleType::U32 => {
                        let whole: u32 = bytemuck::pod_read_unaligned(from);
                        to.copy_from_slice(&(whole as f32).to_le_bytes());
                    }
                }
            }
        }
    }
}

pub(super) fn encode(image: &Image) -> Result<Vec<u8>, Error> {
    let (lanes, encoding) = (image.format.channels(), image.format.encoding());
    // A file lists its channels in alphabetical order, which is the reverse of a texel's.
    let names = if lanes == 1 {
        &["Y"]
    } else {
        &["A", "B", "G", "R"][4 - lanes..]
    };
    let (kind, in_file) = if encoding == ChannelEncoding::Float16 {
        (SampleType::F16, ChannelEncoding::Float16)
    } else {
        (SampleType::F32, ChannelEncoding::Float32)
    };
    let channels = names
        .iter()
        .map(|&name| ChannelDescription::named(name, kind));
    let width = image.width as usize;
    let row_bytes = width * image.format.texel_bytes();
    let size = Vec2(width, image.height as usize);
    let mut header = Header::new("image".into(), size, channels.collect()).with_encoding(
        Compression::ZIP16,
        BlockDescription::ScanLines,
        LineOrder::Increasing,
    );
    header.own_attributes.layer_name = None;

    let mut file = Cursor::new(Vec::new());
    block::write(&mut file, vec![header].into(), true, |meta, writer| {
        let mut blocks = meta.collect_ordered_blocks(|index| {
            UncompressedBlock::from_lines(&meta.headers[0].channels, index, |line| {
                let start = line.location.position.y() * row_bytes;
                let mut row = Cow::from(&image.texels[start..][..row_bytes]);
                if encoding != in_file {
                    row = in_file.encode(&encoding.decode(&row)).into();
                }
                let (lane, bytes) = (lanes - 1 - line.location.channel, kind.bytes_per_sample());
                let samples = row.chunks(bytes).skip(lane).step_by(lanes);
                for (to, from) in line.value.chunks_mut(bytes).zip(samples) {
                    to.copy_from_slice(from);
                }
            })
        });
        let mut compressor = writer.sequential_blocks_compressor(&meta);
        blocks.try_for_each(|(index, block)| compressor.compress_block(index, block))
    })?;
    Ok(file.into_inner())
}

fn explain(error: Error) -> ImageError {
    let format = ImageFormat::Exr;
    match error {
        // This is how the library words the end of the file.
        Error::Invalid(reason) if reason.contains("missing bytes") => {
            ImageError::Truncated { format }
        }
        Error::NotSupported(reason) => ImageError::unsupported(reason),
        other => ImageError::damaged(format, other),
    }
}
