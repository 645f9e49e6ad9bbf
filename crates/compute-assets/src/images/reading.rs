//! Reading every format but EXR, through the `image` crate.

use std::io::{Cursor, ErrorKind};

use bytemuck::{Pod, bytes_of, pod_read_unaligned};
use compute_schema::TextureFormat;
use image::codecs::hdr::HdrDecoder;
use image::codecs::jpeg::JpegDecoder;
use image::codecs::png::PngDecoder;
use image::codecs::tga::TgaDecoder;
use image::codecs::webp::WebPDecoder;
use image::metadata::Orientation;
use image::{ColorType, DynamicImage, ImageDecoder, ImageResult, Limits, RgbaImage};

use super::texels::{check_sides, checked_bytes, zeros};
use super::truncation::is_too_short_for_jpeg;
use super::{Image, ImageError, ImageFormat};

pub(super) fn png(bytes: &[u8], max_side: u32) -> Result<Image, ImageError> {
    // The decoder refuses the sizes at either extreme without saying what they were.
    if let Some((width, height, depth)) = png_header(bytes) {
        check_size(width, height, texture_format(depth.into()), max_side)?;
    }
    // Text and profiles are held too, and a compressed one may be of any size.
    let mut limits = Limits::default();
    limits.max_alloc = Some((64 << 20) + 4 * bytes.len() as u64);
    let decoder = PngDecoder::with_limits(Cursor::new(bytes), limits);
    read(decoder, ImageFormat::Png, max_side)
}

/// How many channels a PNG holds. A palette counts as its colours do.
pub(super) fn png_channels(bytes: &[u8]) -> Result<usize, ImageError> {
    let decoder = PngDecoder::new(Cursor::new(bytes));
    let decoder = decoder.map_err(|error| ImageError::damaged(ImageFormat::Png, error))?;
    Ok(decoder.color_type().channel_count().into())
}

pub(super) fn jpeg(bytes: &[u8], max_side: u32) -> Result<Image, ImageError> {
    let format = ImageFormat::Jpeg;
    let decoder = JpegDecoder::new(Cursor::new(bytes));
    if let Ok(decoder) = &decoder {
        let (width, height) = decoder.dimensions();
        check_size(width, height, TextureFormat::Rgba8, max_side)?;
        if is_too_short_for_jpeg(bytes, width, height) {
            return Err(ImageError::Truncated { format });
        }
    }
    read_upright(decoder, format, max_side)
}

pub(super) fn webp(bytes: &[u8], max_side: u32) -> Result<Image, ImageError> {
    let decoder = WebPDecoder::new(Cursor::new(bytes));
    read_upright(decoder, ImageFormat::WebP, max_side)
}

pub(super) fn tga(bytes: &[u8], max_side: u32) -> Result<Image, ImageError> {
    let mut image = read(TgaDecoder::new(bytes), ImageFormat::Tga, max_side)?;
    // Many files that have alpha declare no bits of it, so only a fourth byte of all zeros is padding.
    let declares_alpha = bytes
        .get(17)
        .is_some_and(|descriptor| descriptor & 0xf != 0);
    let (texels, _) = image.texels.as_chunks_mut::<4>();
    if !declares_alpha && texels.iter().all(|texel| texel[3] == 0) {
        texels.iter_mut().for_each(|texel| texel[3] = u8::MAX);
    }
    Ok(image)
}

pub(super) fn radiance(bytes: &[u8], max_side: u32) -> Result<Image, ImageError> {
    // The strict decoder knows only one of the two signatures.
    let decoder = HdrDecoder::new_nonstrict(bytes);
    read(decoder, ImageFormat::Radiance, max_side)
}

/// The width, the height and the bits of a channel, from the chunk that has to come first.
fn png_header(bytes: &[u8]) -> Option<(u32, u32, u8)> {
    let header = bytes.get(12..)?.strip_prefix(b"IHDR")?;
    let (width, rest) = header.split_first_chunk()?;
    let (height, rest) = rest.split_first_chunk()?;
    let [width, height] = [*width, *height].map(u32::from_be_bytes);
    Some((width, height, *rest.first()?))
}

fn texture_format(channel_bits: u16) -> TextureFormat {
    match channel_bits {
        ..=8 => TextureFormat::Rgba8,
        _ => TextureFormat::Rgba32f,
    }
}

fn check_size(
    width: u32,
    height: u32,
    format: TextureFormat,
    max_side: u32,
) -> Result<(), ImageError> {
    check_sides(width.into(), height.into(), max_side)?;
    checked_bytes(u64::from(width) * u64::from(height), format.texel_bytes())?;
    Ok(())
}

/// Reads an image of 8 bits a channel, and turns it as its EXIF data says.
fn read_upright(
    mut decoder: ImageResult<impl ImageDecoder>,
    format: ImageFormat,
    max_side: u32,
) -> Result<Image, ImageError> {
    let orientation = decoder.as_mut().ok().and_then(orientation);
    let stored = read(decoder, format, max_side)?;
    let Some(orientation) = orientation else {
        return Ok(stored);
    };
    let pixels = RgbaImage::from_raw(stored.width, stored.height, stored.texels);
    let mut image = DynamicImage::from(pixels.expect("`read` gives every texel"));
    image.apply_orientation(orientation);
    let (width, height) = (image.width(), image.height());
    Ok(Image::new(width, height, stored.format, image.into_bytes()))
}

/// Like a viewer, this passes over EXIF data that cannot be read.
fn orientation(decoder: &mut impl ImageDecoder) -> Option<Orientation> {
    let exif = decoder.exif_metadata().ok()??;
    // Some programs copy JPEG's prefix into a WebP.
    Orientation::from_exif_chunk(exif.strip_prefix(b"Exif\0\0").unwrap_or(&exif))
}

fn read(
    decoder: ImageResult<impl ImageDecoder>,
    file_format: ImageFormat,
    max_side: u32,
) -> Result<Image, ImageError> {
    let explain = |error| explain(error, file_format);
    let decoder = decoder.map_err(explain)?;
    let ((width, height), colour) = (decoder.dimensions(), decoder.color_type());
    let format = texture_format(colour.bits_per_pixel() / u16::from(colour.channel_count()));
    check_size(width, height, format, max_side)?;
    let mut pixels = zeros(decoder.total_bytes() as usize)?;
    decoder.read_image(&mut pixels).map_err(explain)?;
    Ok(Image::new(width, height, format, to_rgba(pixels, colour)?))
}

/// Spreads pixels over four channels, and turns 16 bits into floats.
///
/// The library's own conversions abort the process where there is no memory for their result.
fn to_rgba(pixels: Vec<u8>, colour: ColorType) -> Result<Vec<u8>, ImageError> {
    let unit = |levels: [u16; 4]| levels.map(|level| f32::from(level) / 65535.0);
    match colour {
        ColorType::Rgba8 => Ok(pixels),
        ColorType::L8 => convert(&pixels, |y: u8| [y, y, y, u8::MAX]),
        ColorType::La8 => convert(&pixels, |[y, a]: [u8; 2]| [y, y, y, a]),
        ColorType::Rgb8 => convert(&pixels, |[r, g, b]: [u8; 3]| [r, g, b, u8::MAX]),
        ColorType::L16 => convert(&pixels, |y| unit([y, y, y, u16::MAX])),
        ColorType::La16 => convert(&pixels, |[y, a]: [u16; 2]| unit([y, y, y, a])),
        ColorType::Rgb16 => convert(&pixels, |[r, g, b]: [u16; 3]| unit([r, g, b, u16::MAX])),
        ColorType::Rgba16 => convert(&pixels, unit),
        ColorType::Rgb32F => convert(&pixels, |[r, g, b]: [f32; 3]| [r, g, b, 1.0]),
        other => Err(ImageError::unsupported(format_args!(
            "its pixels are {other:?}"
        ))),
    }
}

fn convert<P: Pod, T: Pod>(
    pixels: &[u8],
    to_texel: impl Fn(P) -> T,
) -> Result<Vec<u8>, ImageError> {
    let pixels = pixels.chunks_exact(size_of::<P>());
    let mut texels = zeros(pixels.len() * size_of::<T>())?;
    for (pixel, texel) in pixels.zip(texels.chunks_exact_mut(size_of::<T>())) {
        texel.copy_from_slice(bytes_of(&to_texel(pod_read_unaligned(pixel))));
    }
    Ok(texels)
}

fn explain(error: image::ImageError, format: ImageFormat) -> ImageError {
    use image::ImageError::{Decoding, IoError, Limits, Unsupported};
    match error {
        IoError(error) if error.kind() == ErrorKind::UnexpectedEof => {
            ImageError::Truncated { format }
        }
        Unsupported(error) => ImageError::unsupported(error),
        Limits(_) => ImageError::unsupported("a row or a chunk is too large"),
        // The error's own text would name the format a second time.
        Decoding(error) => {
            let cause = std::error::Error::source(&error).unwrap_or(&error);
            ImageError::damaged(format, cause.to_string().trim())
        }
        other => ImageError::damaged(format, other),
    }
}
