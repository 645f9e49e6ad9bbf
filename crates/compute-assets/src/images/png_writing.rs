//! Writing PNG.

use std::borrow::Cow;

use compute_schema::{ChannelEncoding, srgb};
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{ExtendedColorType, ImageEncoder, ImageResult};

use super::{Image, SaveOptions};

pub(super) fn encode(image: &Image, mut options: SaveOptions) -> ImageResult<Vec<u8>> {
    // Such a format holds encoded values already.
    options.srgb &= !image.format.is_srgb();
    let mut levels = Cow::from(&image.texels);
    if options.srgb || image.format.encoding() != ChannelEncoding::Unorm8 {
        let rows = levels.chunks(image.width as usize * image.format.texel_bytes());
        levels = rows
            .flat_map(|row| to_levels(row, image, options))
            .collect();
    }
    let colour = match image.format.channels() {
        1 => ExtendedColorType::L8,
        2 => {
            // A PNG's own two channels would be grey and alpha.
            levels = levels.chunks(2).flat_map(|it| [it[0], it[1], 0]).collect();
            ExtendedColorType::Rgb8
        }
        3 => ExtendedColorType::Rgb8,
        _ => ExtendedColorType::Rgba8,
    };
    let mut file = Vec::new();
    PngEncoder::new_with_quality(&mut file, CompressionType::Default, FilterType::Adaptive)
        .write_image(&levels, image.width, image.height, colour)?;
    Ok(file)
}

/// A byte for each channel of a row of `image`.
fn to_levels(row: &[u8], image: &Image, options: SaveOptions) -> Vec<u8> {
    let mut numbers = image.format.encoding().decode(row);
    if options.srgb {
        let texels = numbers.chunks_mut(image.format.channels());
        for colour in texels.flat_map(|texel| texel.iter_mut().take(3)) {
            *colour = srgb::from_linear(*colour);
        }
    }
    ChannelEncoding::Unorm8.encode(&numbers)
}
