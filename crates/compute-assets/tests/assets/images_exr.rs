//! EXR files of every kind, good and bad.

use std::io::Cursor;

use compute_assets::images::{Image, ImageError, ImageFormat, decode, encode};
use compute_schema::TextureFormat;
use exr::prelude::{
    AnyChannel, AnyChannels, Blocks, Compression, Encoding, FlatSamples, Layer, LayerAttributes,
    LineOrder, Vec2, WritableImage, f16,
};

const EXR: ImageFormat = ImageFormat::Exr;
const SIZE: (usize, usize) = (21, 37);

/// Whole numbers that count up from `first`, which a half float holds exactly.
fn ramp(first: usize) -> impl Iterator<Item = f32> {
    (0..SIZE.0 * SIZE.1).map(move |index| (first + index) as f32)
}

fn halves(first: usize) -> FlatSamples {
    FlatSamples::F16(ramp(first).map(f16::from_f32).collect())
}

fn floats(first: usize) -> FlatSamples {
    FlatSamples::F32(ramp(first).collect())
}

/// A file whose data window does not begin at the origin.
fn file(channels: Vec<(&str, FlatSamples)>, encoding: Encoding) -> Vec<u8> {
    let channels = channels
        .into_iter()
        .map(|(name, all)| AnyChannel::new(name, all));
    let attributes = LayerAttributes::default().with_position(Vec2(-5, 9));
    let layer = Layer::new(
        SIZE,
        attributes,
        encoding,
        AnyChannels::sort(channels.collect()),
    );
    let mut bytes = Cursor::new(Vec::new());
    let image = exr::image::Image::from_layer(layer);
    image.write().to_buffered(&mut bytes).unwrap();
    bytes.into_inner()
}

/// Asserts that each channel is the ramp from its number, or else the constant beside it.
#[track_caller]
fn assert_holds(bytes: &[u8], format: TextureFormat, firsts: [Option<usize>; 4]) {
    let mut texels = Vec::new();
    for index in 0..SIZE.0 * SIZE.1 {
        for (first, absent) in firsts.into_iter().zip([0.0, 0.0, 0.0, 1.0]) {
            let value = first.map_or(absent, |first| (first + index) as f32);
            match format {
                TextureFormat::Rgba16f => texels.extend(f16::from_f32(value).to_le_bytes()),
                _ => texels.extend(value.to_le_bytes()),
            }
        }
    }
    let expected = Image::new(21, 37, format, texels);
    assert_eq!(decode(bytes, 37).unwrap(), expected);
}

#[test]
fn channels_are_found_by_name_and_only_all_halves_stay_half() {
    use TextureFormat::{Rgba16f, Rgba32f};
    let read = |channels, format, firsts| {
        assert_holds(&file(channels, Encoding::UNCOMPRESSED), format, firsts);
    };
    let (one, two, three) = (Some(1), Some(2), Some(3));
    let rgb = || vec![("R", halves(1)), ("G", halves(2)), ("B", halves(3))];
    let and = |extra| [rgb(), vec![extra]].concat();
    read(rgb(), Rgba16f, [one, two, three, None]);
    read(and(("A", halves(4))), Rgba16f, [one, two, three, Some(4)]);
    read(and(("A", floats(4))), Rgba32f, [one, two, three, Some(4)]);
    read(and(("Z", floats(4))), Rgba16f, [one, two, three, None]);
    read(
        vec![("R", floats(1)), ("G", floats(2))],
        Rgba32f,
        [one, two, None, None],
    );
    read(
        vec![("Y", halves(1)), ("A", halves(2))],
        Rgba16f,
        [one, one, one, two],
    );
    let ids = FlatSamples::U32(ramp(1).map(|id| id as u32).collect());
    read(vec![("id", ids)], Rgba32f, [one, one, one, None]);

    let others = file(
        vec![("u", halves(1)), ("v\x1b", halves(2))],
        Encoding::UNCOMPRESSED,
    );
    let refusal = decode(&others, 37).unwrap_err().to_string();
    assert!(refusal.ends_with(r"R, G, B or Y among its channels, and has u, v\u{1b}"));
}

#[test]
fn tiles_line_orders_and_compressions_give_the_same_texels() {
    for compression in [Compression::RLE, Compression::ZIP16, Compression::PIZ] {
        for (blocks, line_order) in [
            (Blocks::ScanLines, LineOrder::Decreasing),
            (Blocks::Tiles(Vec2(8, 16)), LineOrder::Increasing),
        ] {
            let encoding = Encoding {
                compression,
                blocks,
                line_order,
            };
            let bytes = file(vec![("R", halves(1)), ("B", halves(2))], encoding);
            assert_holds(
                &bytes,
                TextureFormat::Rgba16f,
                [Some(1), None, Some(2), None],
            );
        }
    }
}

#[test]
fn every_format_is_written_exactly() {
    use TextureFormat::{R8, R16f, R32f, Rgba8, Rgba16f, Rgba32f};
    // As floats these bytes hold every kind of value, NaNs and subnormals too.
    let bytes = |each: usize| -> Vec<u8> {
        let scrambled =
            |index: u32| (index.wrapping_mul(index).wrapping_mul(0x9e37_79b9) >> 24) as u8;
        (0..21 * 37 * each as u32).map(scrambled).collect()
    };
    let unit = |levels: Vec<u8>| -> Vec<u8> {
        let float = |level| (f32::from(level) / 255.0).to_le_bytes();
        levels.into_iter().flat_map(float).collect()
    };
    let grey = |samples: Vec<u8>, one: &[u8]| -> Vec<u8> {
        let spread = |sample| [sample, sample, sample, one].concat();
        samples.chunks(one.len()).flat_map(spread).collect()
    };
    let (half_one, one) = (f16::ONE.to_le_bytes(), 1f32.to_le_bytes());
    for (format, each, read_as, expected) in [
        (R8, 1, Rgba32f, grey(unit(bytes(1)), &one)),
        (R16f, 2, Rgba16f, grey(bytes(2), &half_one)),
        (R32f, 4, Rgba32f, grey(bytes(4), &one)),
        (Rgba8, 4, Rgba32f, unit(bytes(4))),
        (Rgba16f, 8, Rgba16f, bytes(8)),
        (Rgba32f, 16, Rgba32f, bytes(16)),
    ] {
        let image = |format, texels| Image::new(21, 37, format, texels);
        let written = encode(&image(format, bytes(each)), EXR).unwrap();
        assert_eq!(
            decode(&written, 37),
            Ok(image(read_as, expected)),
            "{format:?}"
        );
    }
}

#[test]
fn bad_sizes_are_refused_from_the_header() {
    let mut bytes = file(vec![("Y", floats(0))], Encoding::UNCOMPRESSED);
    let too_long = decode(&bytes, 36);
    assert!(matches!(
        too_long,
        Err(ImageError::SideTooLong { height: 37, .. })
    ));

    let after = |name: &[u8]| {
        bytes
            .windows(name.len())
            .position(|part| part == name)
            .unwrap()
            + name.len()
    };
    let (window, count) = (after(b"dataWindow\0box2i\0") + 4, after(b"chunkCount"));
    // This optional attribute would contradict the new window, so it gets an unknown name.
    bytes[count - 1] = b'_';
    let mut with_last_pixel = |last: i32| {
        bytes[window..][..16].copy_from_slice(&[0, 0, last, last].map(i32::to_le_bytes).concat());
        decode(&bytes, 16384).unwrap_err()
    };
    assert_eq!(
        with_last_pixel(16383),
        ImageError::TooLarge { bytes: 4 << 30 }
    );
    assert!(matches!(
        with_last_pixel(1 << 29),
        ImageError::SideTooLong { .. }
    ));
}

#[test]
fn a_cut_file_is_truncated_and_a_changed_one_never_panics() {
    let whole = file(vec![("Y", halves(0))], Encoding::SMALL_LOSSLESS);
    for length in 4..whole.len() {
        let truncated = Err(ImageError::Truncated { format: EXR });
        assert_eq!(decode(&whole[..length], 37), truncated, "{length} bytes");
    }
    // EXR has no checksum of its own, so a change may go unseen.
    for at in 0..whole.len() {
        let mut changed = whole.clone();
        changed[at] ^= 0x41;
        if let Ok(image) = decode(&changed, 37) {
            assert!(image.texels.len() >= (image.width * image.height * 8) as usize);
        }
    }
}

#[test]
fn a_row_stored_twice_in_place_of_another_is_damage() {
    let mut bytes = file(vec![("Y", halves(0))], Encoding::UNCOMPRESSED);
    // A row is its number, its length and its samples.
    let last_row = bytes.len() - (4 + 4 + 2 * SIZE.0);
    bytes[last_row] -= 1;
    let refusal = decode(&bytes, 37).unwrap_err().to_string();
    assert_eq!(
        refusal,
        "the EXR file is damaged: some of its pixels are missing"
    );
}

#[test]
fn a_dwa_block_that_claims_terabytes_is_damage() {
    let encoding = Encoding {
        compression: Compression::DWAB(None),
        ..Encoding::UNCOMPRESSED
    };
    let mut bytes = file(vec![("Y", halves(0)), ("A", halves(1))], encoding);
    assert_eq!(decode(&bytes, 37).unwrap().height, 37);
    // The one block begins with its version, 2, and an empty first section.
    let start = [2u64, 0, 0].map(u64::to_le_bytes).concat();
    let block = bytes.windows(24).position(|part| part == start).unwrap();
    for size in 1..10 {
        bytes[block + 8 * size + 6] ^= 1;
        let refusal = decode(&bytes, 37).unwrap_err().to_string();
        assert!(refusal.ends_with("DWA section size"), "{refusal}");
        bytes[block + 8 * size + 6] ^= 1;
    }
}
