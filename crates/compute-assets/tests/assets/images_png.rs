//! PNG files of every kind, good and bad.

use compute_assets::images::{
    Image, ImageError, ImageFormat, SaveOptions, decode, encode, encode_with,
};
use compute_schema::TextureFormat;
use png::{BitDepth, ColorType, Info};

const PNG: ImageFormat = ImageFormat::Png;

fn header(width: u32, height: u32, colour: ColorType, depth: u8) -> Info<'static> {
    let mut info = Info::with_size(width, height);
    info.color_type = colour;
    info.bit_depth = BitDepth::from_u8(depth).unwrap();
    info
}

/// A file whose rows, each with its filter byte first, are stored without compression.
fn file(info: Info, rows: &[u8]) -> Vec<u8> {
    let (low, high) = rows.iter().fold((1, 0), |(low, high), &byte| {
        let low = (low + u32::from(byte)) % 65521;
        (low, (high + low) % 65521)
    });
    let length = rows.len() as u16;
    let (length, inverse) = (length.to_le_bytes(), (!length).to_le_bytes());
    let checksum = (high << 16 | low).to_be_bytes();
    let data = [&[0x78, 1, 1][..], &length, &inverse, rows, &checksum].concat();

    let mut bytes = Vec::new();
    let encoder = png::Encoder::with_info(&mut bytes, info).unwrap();
    let mut writer = encoder.write_header().unwrap();
    writer.write_chunk(png::chunk::IDAT, &data).unwrap();
    drop(writer);
    bytes
}

fn two_pixels(info: Info, row: &[u8]) -> Image {
    let image = decode(&file(info, &[&[0], row].concat()), 2).unwrap();
    assert_eq!((image.width, image.height), (2, 1));
    image
}

#[test]
fn every_colour_type_of_up_to_8_bits_gives_rgba8() {
    use ColorType::{Grayscale, GrayscaleAlpha, Rgb, Rgba};
    let cases: [(_, _, &[u8], [u8; 8]); 7] = [
        (Grayscale, 1, &[0x40], [0, 0, 0, 255, 255, 255, 255, 255]),
        (Grayscale, 2, &[0x60], [85, 85, 85, 255, 170, 170, 170, 255]),
        (Grayscale, 4, &[0x1e], [17, 17, 17, 255, 238, 238, 238, 255]),
        (Grayscale, 8, &[7, 9], [7, 7, 7, 255, 9, 9, 9, 255]),
        (GrayscaleAlpha, 8, &[1, 2, 3, 4], [1, 1, 1, 2, 3, 3, 3, 4]),
        (Rgb, 8, &[1, 2, 3, 4, 5, 6], [1, 2, 3, 255, 4, 5, 6, 255]),
        (Rgba, 8, &[1, 2, 3, 0, 5, 6, 7, 8], [1, 2, 3, 0, 5, 6, 7, 8]),
    ];
    for (colour, depth, row, expected) in cases {
        let mut info = header(2, 1, colour, depth);
        info.source_gamma = Some(png::ScaledFloat::new(0.3));
        let image = two_pixels(info, row);
        assert_eq!(image.format, TextureFormat::Rgba8);
        assert_eq!(image.texels, expected, "{colour:?} {depth}");
    }
}

#[test]
fn sixteen_bits_give_floats_that_lose_nothing() {
    use ColorType::{Grayscale, GrayscaleAlpha, Rgb, Rgba};
    let cases: [(_, &[u16], [u16; 8]); 4] = [
        (Grayscale, &[1, 258], [1, 1, 1, !0, 258, 258, 258, !0]),
        (
            GrayscaleAlpha,
            &[1, 2, 3, 65534],
            [1, 1, 1, 2, 3, 3, 3, 65534],
        ),
        (Rgb, &[1, 2, 3, 4, 5, 600], [1, 2, 3, !0, 4, 5, 600, !0]),
        (Rgba, &[1, 2, 3, 4, 5, 6, 7, 8], [1, 2, 3, 4, 5, 6, 7, 8]),
    ];
    for (colour, levels, expected) in cases {
        let row: Vec<u8> = levels.iter().flat_map(|one| one.to_be_bytes()).collect();
        let image = two_pixels(header(2, 1, colour, 16), &row);
        let expected = expected.map(|level| (f32::from(level) / 65535.0).to_le_bytes());
        assert_eq!(image.format, TextureFormat::Rgba32f);
        assert_eq!(image.texels, expected.as_flattened(), "{colour:?}");
    }
}

#[test]
fn palettes_and_transparent_colours_give_alpha() {
    for (depth, row) in [(1, &[0x80][..]), (2, &[0x40]), (4, &[0x10]), (8, &[1, 0])] {
        let mut info = header(2, 1, ColorType::Indexed, depth);
        info.palette = Some(vec![1, 2, 3, 4, 5, 6].into());
        let opaque = two_pixels(info.clone(), row);
        assert_eq!(opaque.texels, [4, 5, 6, 255, 1, 2, 3, 255]);
        info.trns = Some(vec![9].into());
        assert_eq!(two_pixels(info, row).texels, [4, 5, 6, 255, 1, 2, 3, 9]);
    }
    let mut info = header(2, 1, ColorType::Rgb, 8);
    info.trns = Some(vec![0, 4, 0, 5, 0, 6].into());
    let keyed = two_pixels(info, &[4, 5, 7, 4, 5, 6]);
    assert_eq!(keyed.texels, [4, 5, 7, 255, 4, 5, 6, 0]);
}

#[test]
fn an_interlaced_file_gives_its_rows_in_order() {
    let mut info = header(3, 3, ColorType::Grayscale, 8);
    info.interlaced = true;
    // Passes 1, 4, 5, 6 (two rows) and 7. The others are empty at this size.
    let passes = [0, 1, 0, 3, 0, 7, 9, 0, 2, 0, 8, 0, 4, 5, 6];
    let image = decode(&file(info, &passes), 3).unwrap();
    let expected: Vec<u8> = (1..=9).flat_map(|grey| [grey, grey, grey, 255]).collect();
    assert_eq!(image.texels, expected);
}

#[test]
fn bad_sizes_are_refused_from_the_header() {
    let sized = |width, height, depth| file(header(width, height, ColorType::Rgba, depth), &[0]);
    let refusal = |bytes: &[u8], max_side| decode(bytes, max_side).unwrap_err().to_string();
    assert_eq!(
        refusal(&sized(1, 8193, 8), 8192),
        "the image is 1x8193, and a side may be at most 8192"
    );
    assert_eq!(
        refusal(&sized(16384, 8193, 16), 16384),
        "the image decodes to 2147745792 bytes, over the limit of 2 GiB"
    );
    let vast = sized(0x7fff_ffff, 0x7fff_ffff, 16);
    assert!(refusal(&vast, u32::MAX).contains("over the limit of 2 GiB"));
    let mut empty = sized(1, 5, 8);
    empty[19] = 0;
    assert_eq!(
        refusal(&empty, 8),
        "the image is 0x5; both sides must be at least 1"
    );
}

#[test]
fn a_file_cut_or_changed_anywhere_is_an_error() {
    let whole = file(header(2, 2, ColorType::Grayscale, 8), &[0, 1, 2, 0, 3, 4]);
    for length in 4..whole.len() {
        let truncated = Err(ImageError::Truncated { format: PNG });
        assert_eq!(decode(&whole[..length], 2), truncated, "{length} bytes");
    }
    for at in 0..whole.len() {
        let mut changed = whole.clone();
        changed[at] ^= 0x10;
        assert!(decode(&changed, 2).is_err(), "byte {at}");
    }
    let short = file(header(2, 2, ColorType::Grayscale, 8), &[0, 1, 2]);
    assert!(matches!(decode(&short, 2), Err(ImageError::Damaged { .. })));
}

#[test]
fn other_files_and_extensions_are_named() {
    let refusal = |bytes: &[u8]| decode(bytes, 8).unwrap_err().to_string();
    assert!(refusal(b"\xff\xd8\xff\xe0").contains("the JPEG file is truncated"));
    assert!(refusal(b"RIFF....WEBP").contains("the WebP file is truncated"));
    assert!(refusal(b"words").contains("not a PNG, JPEG, WebP, TGA, Radiance or EXR"));
    assert!(refusal(b"").contains("empty"));
    assert_eq!(ImageFormat::of_path("a.exr/b.PNG"), Ok(PNG));
    assert_eq!(ImageFormat::of_path("b.exr"), Ok(ImageFormat::Exr));
    for path in ["b.jpg", "png", ""] {
        assert_eq!(
            ImageFormat::of_path(path),
            Err(ImageError::UnknownExtension)
        );
    }
}

#[test]
fn every_format_is_written_clamped_and_rounded() {
    let values = [-1.0, 0.25, 0.5, 0.999, 7.0, f32::NAN, f32::INFINITY, 0.1];
    let levels = [0, 64, 128, 255, 255, 0, 255, 26];
    let floats = values.map(f32::to_le_bytes).concat();
    let halves = values.map(|value| half::f16::from_f32(value).to_le_bytes());
    // The half float nearest to 0.1 lies just under 25.5 levels.
    let half_levels = [0, 64, 128, 255, 255, 0, 255, 25];
    for (format, width, texels, levels) in [
        (TextureFormat::R8, 4, levels.to_vec(), levels),
        (TextureFormat::R16f, 4, halves.concat(), half_levels),
        (TextureFormat::R32f, 4, floats.clone(), levels),
        (TextureFormat::Rgba8, 1, levels.to_vec(), levels),
        (TextureFormat::Rgba16f, 1, halves.concat(), half_levels),
        (TextureFormat::Rgba32f, 1, floats, levels),
    ] {
        let image = Image::new(width, 2, format, texels);
        let read = decode(&encode(&image, PNG).unwrap(), 4).unwrap();
        let expected = match width {
            1 => levels.to_vec(),
            _ => levels.map(|grey| [grey, grey, grey, 255]).concat(),
        };
        assert_eq!((read.width, read.texels), (width, expected), "{format:?}");
    }
}

#[test]
fn an_image_that_disagrees_with_its_size_is_not_written() {
    let image = |width, texels| Image::new(width, 2, TextureFormat::R16f, texels);
    for format in [PNG, ImageFormat::Exr] {
        let wrong = ImageError::WrongLength {
            expected: 12,
            actual: 11,
        };
        assert_eq!(encode(&image(3, vec![0; 11]), format), Err(wrong));
        let empty = ImageError::ZeroSize {
            width: 0,
            height: 2,
        };
        assert_eq!(encode(&image(0, Vec::new()), format), Err(empty));
    }
}

#[test]
fn srgb_encodes_colours_and_leaves_alpha() {
    let srgb = SaveOptions::default().srgb(true);
    let floats = |values: &[f32]| values.iter().flat_map(|it| it.to_le_bytes()).collect();
    let cases: [(_, Vec<u8>, _); 5] = [
        (TextureFormat::R32f, floats(&[0.5]), [188, 188, 188, 255]),
        (
            TextureFormat::Rg32f,
            floats(&[0.002, 0.18]),
            [7, 118, 0, 255],
        ),
        (
            TextureFormat::Rgba32f,
            floats(&[-1.0, f32::NAN, 9.0, 0.5]),
            [0, 0, 255, 128],
        ),
        (
            TextureFormat::Rgba32f,
            floats(&[0.0, 0.25, 1.0, 0.25]),
            [0, 137, 255, 64],
        ),
        (
            TextureFormat::Rgba8,
            vec![1, 128, 255, 128],
            [13, 188, 255, 128],
        ),
    ];
    for (format, texels, expected) in cases {
        let image = Image::new(1, 1, format, texels);
        let read = decode(&encode_with(&image, PNG, srgb).unwrap(), 1).unwrap();
        assert_eq!(read.texels, expected, "{format:?}");
        let refusal = encode_with(&image, ImageFormat::Exr, srgb);
        assert_eq!(refusal, Err(ImageError::SrgbExr));
    }
}

#[test]
fn broken_text_and_profiles_and_an_orientation_change_nothing() {
    let turned = b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0\0";
    let chunks: [(_, &[u8]); 5] = [
        (png::chunk::tEXt, b"no separator"),
        (png::chunk::zTXt, b"\0\x07"),
        (png::chunk::iTXt, b"key\0\0\0\0\0\xff"),
        (png::chunk::iCCP, b"name\0\0junk"),
        (png::chunk::eXIf, turned),
    ];
    for (kind, data) in chunks {
        let mut bytes = Vec::new();
        let mut writer = png::Encoder::new(&mut bytes, 2, 1).write_header().unwrap();
        writer.write_chunk(kind, data).unwrap();
        writer.write_image_data(&[7, 9]).unwrap();
        writer.finish().unwrap();
        bytes.extend(b"after the end");
        let expected = Image::new(2, 1, TextureFormat::Rgba8, vec![7, 7, 7, 255, 9, 9, 9, 255]);
        assert_eq!(decode(&bytes, 2), Ok(expected), "{kind:?}");
    }
}
