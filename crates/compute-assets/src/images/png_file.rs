//! Reading and writing PNG.

use std::borrow::Cow;
use std::io::{Cursor, ErrorKind};

use compute_schema::{ChannelEncoding, TextureFormat};
use png::{BitDepth, ColorType, DecodingError, EncodingError, Transformations};

use super::texels::{check_sides, checked_bytes, zeros};
use super::{Image, ImageError, ImageFormat};

pub(super) fn decode(bytes: &[u8], max_side: u32) -> Result<Image, ImageError> {
    // The decoder would call a zero side damage, and give no size.
    if let Some((width, height)) = stated_size(bytes) {
        check_sides(width.into(), height.into(), max_side)?;
    }
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    // Every colour type arrives as grey or RGB with alpha, in 8 or 16 bits.
    decoder.set_transformations(Transformations::EXPAND | Transformations::ALPHA);

    let header = decoder.read_header_info().map_err(explain)?;
    let (width, height) = header.size();
    let format = match header.bit_depth {
        BitDepth::Sixteen => TextureFormat::Rgba32f,
        _ => TextureFormat::Rgba8,
    };
    let count = u64::from(width) * u64::from(height);
    let texel_bytes = checked_bytes(count, format.texel_bytes())?;

    let mut reader = decoder.read_info().map_err(explain)?;
    let (colour, depth) = reader.output_color_type();
    let pixel_bytes = colour.samples() * (depth as usize / 8);
    let mut pixels = zeros(checked_bytes(count, pixel_bytes)?)?;
    let frame = reader.next_frame(&mut pixels).map_err(explain)?;
    if (frame.width, frame.height) != (width, height) {
        let reason = "its first frame does not fill the image";
        return Err(ImageError::damaged(ImageFormat::Png, reason));
    }
    reader.finish().map_err(explain)?;

    let texels = if pixel_bytes == format.texel_bytes() {
        pixels
    } else {
        let mut texels = zeros(texel_bytes)?;
        let places = texels.chunks_exact_mut(format.texel_bytes());
        for (pixel, texel) in pixels.chunks_exact(pixel_bytes).zip(places) {
            widen(pixel, colour, depth, texel);
        }
        texels
    };
    Ok(Image::new(width, height, format, texels))
}

/// The size in the header chunk, which has to come first.
fn stated_size(bytes: &[u8]) -> Option<(u32, u32)> {
    match bytes.get(12..24)?.as_chunks::<4>().0 {
        [[b'I', b'H', b'D', b'R'], width, height] => {
            Some((u32::from_be_bytes(*width), u32::from_be_bytes(*height)))
        }
        _ => None,
    }
}

/// Spreads a pixel over four channels, and turns 16 bits into floats.
fn widen(pixel: &[u8], colour: ColorType, depth: BitDepth, texel: &mut [u8]) {
    let sources = match colour {
        ColorType::GrayscaleAlpha => [0, 0, 0, 1],
        _ => [0, 1, 2, 3],
    };
    let channels = texel.chunks_mut(texel.len() / 4);
    for (source, channel) in sources.into_iter().zip(channels) {
        if depth == BitDepth::Eight {
            channel[0] = pixel[source];
        } else {
            let level = u16::from_be_bytes([pixel[2 * source], pixel[2 * source + 1]]);
            channel.copy_from_slice(&(f32::from(level) / 65535.0).to_le_bytes());
        }
    }
}

pub(super) fn encode(image: &Image) -> Result<Vec<u8>, EncodingError> {
    use ColorType::{Grayscale, Rgb, Rgba};
    let (channels, encoding) = (image.format.channels(), image.format.encoding());
    let mut levels = Cow::from(&image.texels);
    if encoding != ChannelEncoding::Unorm8 {
        let rows = levels.chunks(image.width as usize * image.format.texel_bytes());
        levels = rows
            .flat_map(|row| ChannelEncoding::Unorm8.encode(&encoding.decode(row)))
            .collect();
    }
    // A PNG's own two channels would be grey and alpha.
    if channels == 2 {
        levels = levels.chunks(2).flat_map(|it| [it[0], it[1], 0]).collect();
    }
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, image.width, image.height);
    encoder.set_depth(BitDepth::Eight);
    encoder.set_color([Grayscale, Rgb, Rgb, Rgba][channels - 1]);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&levels)?;
    writer.finish()?;
    Ok(file)
}

fn explain(error: DecodingError) -> ImageError {
    let format = ImageFormat::Png;
    match error {
        DecodingError::IoError(error) if error.kind() == ErrorKind::UnexpectedEof => {
            ImageError::Truncated { format }
        }
        DecodingError::LimitsExceeded => ImageError::unsupported("a row or a chunk is over 64 MiB"),
        other => ImageError::damaged(format, other),
    }
}
