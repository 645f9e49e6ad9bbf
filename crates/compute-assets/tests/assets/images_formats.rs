//! JPEG, WebP, TGA and Radiance files, good and bad, and the formats that are refused.

use compute_assets::images::{Image, ImageError, ImageFormat, decode, is_srgb};
use compute_schema::TextureFormat;
use image::codecs::hdr::HdrEncoder;
use image::codecs::webp::WebPEncoder;
use image::{ExtendedColorType, ImageEncoder, Rgb};
use jpeg_encoder::{ColorType, Encoder};

use crate::support::assert_contains;

/// The colours of a picture's quarters, in reading order.
const QUARTERS: [[u8; 3]; 4] = [[250, 10, 10], [10, 250, 10], [10, 10, 250], [200, 200, 50]];

/// The pixels of a 32x16 picture of [`QUARTERS`].
fn quarters<const N: usize>(pixel: impl Fn([u8; 3]) -> [u8; N]) -> Vec<u8> {
    let quarter = |index: usize| QUARTERS[index / 256 * 2 + index % 32 / 16];
    (0..32 * 16).map(quarter).flat_map(pixel).collect()
}

fn jpeg(pixels: &[u8], colour: ColorType, set: impl Fn(&mut Encoder<&mut Vec<u8>>)) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = Encoder::new(&mut file, 100);
    set(&mut encoder);
    encoder.encode(pixels, 32, 16, colour).unwrap();
    file
}

fn rgb_jpeg(set: impl Fn(&mut Encoder<&mut Vec<u8>>)) -> Vec<u8> {
    jpeg(&quarters(|rgb| rgb), ColorType::Rgb, set)
}

fn webp(exif: Vec<u8>) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = WebPEncoder::new_lossless(&mut file);
    encoder.set_exif_metadata(exif).unwrap();
    let pixels = quarters(|rgb| rgb);
    let written = encoder.write_image(&pixels, 32, 16, ExtendedColorType::Rgb8);
    written.unwrap();
    file
}

fn tga(kind: u8, side: u16, depth: u8, descriptor: u8, data: &[u8]) -> Vec<u8> {
    let side = side.to_le_bytes();
    [
        &[0, 0, kind][..],
        &[0; 9],
        &side,
        &side,
        &[depth, descriptor],
        data,
    ]
    .concat()
}

/// A 16x2 picture, wide enough to be written in runs.
fn radiance() -> Vec<u8> {
    let mut file = Vec::new();
    let pixels = [
        [Rgb([0.5, 0.25, 1.0]); 16],
        [Rgb([131_072.0, 0.0, 0.0]); 16],
    ];
    let written = HdrEncoder::new(&mut file).encode(pixels.as_flattened(), 16, 2);
    written.unwrap();
    file
}

fn exif(orientation: u8) -> Vec<u8> {
    let start = b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0";
    [&start[..], &[orientation], &[0; 7]].concat()
}

#[track_caller]
fn assert_quarters(file: &[u8], size: (u32, u32), expected: [[u8; 3]; 4]) {
    let image = decode(file, 32).unwrap();
    assert_eq!((image.width, image.height), size);
    assert_eq!(image.format, TextureFormat::Rgba8);
    for (quarter, [r, g, b]) in (0..).zip(expected) {
        let x = (1 + quarter % 2 * 2) * image.width / 4;
        let y = (1 + quarter / 2 * 2) * image.height / 4;
        let texel = &image.texels[4 * (y * image.width + x) as usize..][..4];
        let is_near = (texel.iter().zip([r, g, b, 255])).all(|(a, b)| a.abs_diff(b) <= 3);
        assert!(is_near, "quarter {quarter} is {texel:?}, not {r} {g} {b}");
    }
}

#[test]
fn every_kind_of_jpeg_gives_its_colours() {
    let ink = quarters(|[r, g, b]| [255 - r, 255 - g, 255 - b, 0]);
    for file in [
        rgb_jpeg(|_| {}),
        rgb_jpeg(|it| it.set_progressive(true)),
        rgb_jpeg(|it| it.set_restart_interval(1)),
        [rgb_jpeg(|_| {}), b"a video, after the end".to_vec()].concat(),
        jpeg(&ink, ColorType::Cmyk, |_| {}),
        jpeg(&ink, ColorType::CmykAsYcck, |_| {}),
    ] {
        assert_quarters(&file, (32, 16), QUARTERS);
    }
    let grey = jpeg(&quarters(|[r, ..]| [r]), ColorType::Luma, |_| {});
    assert_quarters(&grey, (32, 16), QUARTERS.map(|[r, ..]| [r; 3]));
}

#[test]
fn every_exif_orientation_comes_out_upright() {
    let shown = [
        [0, 1, 2, 3],
        [1, 0, 3, 2],
        [3, 2, 1, 0],
        [2, 3, 0, 1],
        [0, 2, 1, 3],
        [2, 0, 3, 1],
        [3, 1, 2, 0],
        [1, 3, 0, 2],
    ];
    for (orientation, order) in (1..).zip(shown) {
        let size = if orientation < 5 { (32, 16) } else { (16, 32) };
        for file in [
            rgb_jpeg(|it| it.add_exif_metadata(&exif(orientation)).unwrap()),
            webp(exif(orientation)),
            webp([b"Exif\0\0".to_vec(), exif(orientation)].concat()),
        ] {
            assert_quarters(&file, size, order.map(|quarter| QUARTERS[quarter]));
        }
    }
}

#[test]
fn tga_gives_its_top_row_first() {
    let texels = |file: Vec<u8>| decode(&file, 2).unwrap().texels;
    let grey = |levels: [u8; 4]| levels.map(|y| [y, y, y, 255]).concat();
    assert_eq!(texels(tga(3, 2, 8, 0, &[1, 2, 3, 4])), grey([3, 4, 1, 2]));
    assert_eq!(texels(tga(3, 2, 8, 32, &[1, 2, 3, 4])), grey([1, 2, 3, 4]));
    assert_eq!(texels(tga(2, 1, 24, 0, &[1, 2, 3])), [3, 2, 1, 255]);
    let run = tga(10, 2, 32, 8, &[0x83, 1, 2, 3, 4]);
    assert_eq!(texels(run), [3, 2, 1, 4].repeat(4));
}

#[test]
fn radiance_gives_floats_under_either_signature() {
    let rows = [
        [[0.5f32, 0.25, 1.0, 1.0]; 16],
        [[131_072.0, 0.0, 0.0, 1.0]; 16],
    ];
    let texels = bytemuck::cast_slice(&rows).to_vec();
    let expected = Ok(Image::new(16, 2, TextureFormat::Rgba32f, texels));
    assert_eq!(decode(&radiance(), 16), expected);
    let renamed = [b"#?RGBE", &radiance()[b"#?RADIANCE".len()..]].concat();
    assert_eq!(decode(&renamed, 16), expected);
}

fn one_of_each() -> [(ImageFormat, Vec<u8>); 7] {
    // A thumbnail's end is not the file's.
    let thumbnail = rgb_jpeg(|it| it.add_app_segment(5, rgb_jpeg(|_| {})).unwrap());
    [
        (ImageFormat::Jpeg, thumbnail),
        (ImageFormat::Jpeg, rgb_jpeg(|it| it.set_progressive(true))),
        (ImageFormat::WebP, webp(Vec::new())),
        (ImageFormat::WebP, webp(exif(6))),
        (ImageFormat::Tga, tga(2, 2, 24, 0, &[9; 12])),
        (ImageFormat::Tga, tga(10, 2, 24, 0, &[0x83, 1, 2, 3])),
        (ImageFormat::Radiance, radiance()),
    ]
}

#[test]
fn only_radiance_holds_linear_light() {
    for (format, file) in one_of_each() {
        assert_eq!(is_srgb(&file), format != ImageFormat::Radiance, "{format}");
    }
}

#[test]
fn a_cut_file_is_truncated_and_a_changed_one_never_panics() {
    for (format, whole) in one_of_each() {
        assert!(decode(&whole, 32).is_ok(), "{format}");
        for length in 12..whole.len() {
            let truncated = Err(ImageError::Truncated { format });
            assert_eq!(decode(&whole[..length], 32), truncated, "{length} bytes");
        }
        // None of these formats has a checksum, so a change may go unseen.
        for at in 0..whole.len() {
            let mut changed = whole.clone();
            changed[at] ^= 0x41;
            if let Ok(image) = decode(&changed, 32) {
                let count = (image.width * image.height) as usize;
                assert_eq!(image.texels.len(), count * image.format.texel_bytes());
            }
        }
    }
}

#[test]
fn bad_sizes_are_refused_from_the_header() {
    let refusal = |file: &[u8], max_side| decode(file, max_side).unwrap_err().to_string();
    for (_, file) in one_of_each() {
        assert_contains(&refusal(&file, 1), "a side may be at most 1");
    }
    let jpeg_of_side = |side: u16| {
        let mut file = rgb_jpeg(|_| {});
        let frame = file.windows(2).position(|it| it == [0xff, 0xc0]).unwrap();
        file[frame + 5..][..4].copy_from_slice(&side.to_be_bytes().repeat(2));
        file
    };
    let radiance = b"#?RADIANCE\n\n-Y 16384 +X 16384\n".to_vec();
    for file in [jpeg_of_side(65000), tga(2, 65000, 24, 0, &[]), radiance] {
        assert_contains(&refusal(&file, 65535), "over the limit of 2 GiB");
    }
    for file in [jpeg_of_side(16000), tga(10, 16000, 24, 0, &[0xff; 64])] {
        assert_contains(&refusal(&file, 16384), "file is truncated");
    }
}

#[test]
fn other_formats_are_refused_by_name() {
    let files: [(&[u8], _); 13] = [
        (b"DDS |\0\0\0", "DDS images"),
        (b"\xabKTX 11\xbb\r\n\x1a\n", "KTX images"),
        (b"\xabKTX 20\xbb\r\n\x1a\n", "KTX2 images"),
        (b"sB\x13\0M\0", "Basis images"),
        (b"GIF89a", "GIF images"),
        (b"BM6\0\0\0", "BMP images"),
        (b"MM\0*\0\0\0\x08", "TIFF images"),
        (b"\0\0\0\x1cftypavif", "AVIF images"),
        (b"\0\0\0\x18ftypheic", "HEIC images"),
        (b"8BPS\0\x01", "PSD images"),
        (b"\xff\x0a\xfa", "JPEG XL images"),
        (b"\0\0\0\x0cJXL \r\n\x87\n", "JPEG XL images"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
    ];
    for (file, name) in files {
        assert_contains(&decode(file, 8).unwrap_err().to_string(), name);
    }
}
