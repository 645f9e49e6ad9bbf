//! Compares two picture files, texel by texel.

use std::fmt;

use compute_schema::{ChannelEncoding, TextureFormat};

use super::{Image, ImageError, ImageFormat, SaveOptions, decode, exr_file, reading};

/// How near a picture must be to the expected one.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct CompareOptions {
    /// How far each channel may be off, by default 1e-5. A PNG's channels go from 0 to 1. The
    /// tolerance is relative for expected numbers above 1 in size.
    pub tolerance: f64,
    /// The share of the texels, by default 0, that may be further off. A NaN never may.
    pub outliers: f64,
    /// How the texels become a file, which is what is compared.
    pub save: SaveOptions,
}

impl Default for CompareOptions {
    fn default() -> Self {
        Self {
            tolerance: 1e-5,
            outliers: 0.0,
            save: SaveOptions::default(),
        }
    }
}

/// How a picture misses the expected one.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant explains its fields")]
pub enum Mismatch {
    /// There is no expected file.
    Absent,
    /// The expected file is no picture.
    Unreadable(ImageError),
    /// The two have other widths or heights.
    Size {
        actual: [u32; 2],
        expected: [u32; 2],
    },
    /// The two files have other numbers of channels.
    Channels { actual: usize, expected: usize },
    /// The picture has `count` texels with a NaN, the first `at` this place, and a PNG has none.
    NanInPng { count: usize, at: [usize; 2] },
    /// `count` of `total` texels are beyond the tolerance. The worst is `at` this place, where one
    /// channel is `actual` and not `expected`.
    #[non_exhaustive]
    Texels {
        count: usize,
        total: usize,
        at: [usize; 2],
        channel: usize,
        actual: f64,
        expected: f64,
    },
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Absent => write!(f, "there is no such file"),
            Self::Unreadable(ref error) => error.fmt(f),
            Self::Size {
                actual: [width, height],
                expected: [x, y],
            } => write!(f, "expected {x}x{y} texels, got {width}x{height}"),
            Self::Channels { actual, expected } => {
                write!(f, "the channels differ: expected {expected}, got {actual}")
            }
            Self::NanInPng { count, at: [x, y] } => write!(
                f,
                "a PNG cannot hold a NaN, and {count} of the texels do, the first at ({x}, {y})"
            ),
            Self::Texels {
                count,
                total,
                at: [x, y],
                channel,
                actual,
                expected,
            } => write!(
                f,
                "{count} of {total} texels differ, at worst by {} at ({x}, {y}): expected {} in {}, got {}",
                (actual - expected).abs() as f32,
                expected as f32,
                ["red", "green", "blue", "alpha"][channel % 4],
                actual as f32,
            ),
        }
    }
}

/// A picture file as numbers, four for each texel.
pub(super) struct Picture {
    size: [u32; 2],
    /// How many channels the file has.
    channels: usize,
    numbers: Vec<f64>,
}

impl Picture {
    pub(super) fn read(file: &[u8]) -> Result<Self, ImageError> {
        let image = decode(file, u32::MAX)?;
        let channels = match ImageFormat::of_bytes(file)? {
            ImageFormat::Png => reading::png_channels(file)?,
            ImageFormat::Exr => exr_file::channels(file)?,
            _ => return Err(ImageError::unsupported("only PNG and EXR are compared")),
        };
        let numbers = match image.format.encoding() {
            // Divided here, so that a tolerance of `1 / 255` is one level.
            ChannelEncoding::Unorm8 => image
                .texels
                .iter()
                .map(|&it| f64::from(it) / 255.0)
                .collect(),
            encoding => encoding.decode(&image.texels),
        };
        Ok(Self {
            size: [image.width, image.height],
            channels,
            numbers,
        })
    }

    /// How far each texel is from `expected`'s, and the miss if there is one.
    pub(super) fn compare(&self, expected: &Self, options: CompareOptions) -> Result<(), Miss> {
        if self.size != expected.size {
            return Err(Miss::everywhere(Mismatch::Size {
                actual: self.size,
                expected: expected.size,
            }));
        }
        if self.channels != expected.channels {
            return Err(Miss::everywhere(Mismatch::Channels {
                actual: self.channels,
                expected: expected.channels,
            }));
        }
        let mut distances = vec![0.0_f64; self.numbers.len() / 4];
        let (mut worst, mut worst_distance) = (0, 0.0);
        for (index, (&got, &wanted)) in self.numbers.iter().zip(&expected.numbers).enumerate() {
            let distance = distance_beyond(got, wanted, options.tolerance);
            distances[index / 4] = distances[index / 4].max(distance);
            if distance > worst_distance {
                (worst, worst_distance) = (index, distance);
            }
        }
        let (count, total) = (
            distances.iter().filter(|&&it| it > 0.0).count(),
            distances.len(),
        );
        if count == 0
            || worst_distance.is_finite() && count as f64 <= options.outliers * total as f64
        {
            return Ok(());
        }
        let mismatch = Mismatch::Texels {
            count,
            total,
            at: place(worst / 4, self.size[0]),
            channel: worst % 4,
            actual: self.numbers[worst],
            expected: expected.numbers[worst],
        };
        Err(Miss {
            mismatch,
            distances,
        })
    }
}

/// How far apart two numbers are, or 0 if they agree. A NaN or an infinity agrees only with its like.
fn distance_beyond(actual: f64, expected: f64, tolerance: f64) -> f64 {
    /// Covers the rounding of a difference of levels, and is less than any two levels differ by.
    const SLACK: f64 = 1.0 + 1e-12;
    let distance = (actual - expected).abs();
    if actual == expected || actual.is_nan() && expected.is_nan() {
        0.0
    } else if !distance.is_finite() {
        f64::INFINITY
    } else if distance <= tolerance * expected.abs().max(1.0) * SLACK {
        0.0
    } else {
        distance
    }
}

fn place(texel: usize, width: u32) -> [usize; 2] {
    [texel % width as usize, texel / width as usize]
}

/// A mismatch, and where it is.
pub(super) struct Miss {
    pub(super) mismatch: Mismatch,
    /// How far off each texel is: 0 within the tolerance, and infinite where no distance can say.
    /// Empty if that holds for all.
    distances: Vec<f64>,
}

impl Miss {
    pub(super) fn everywhere(mismatch: Mismatch) -> Self {
        Self {
            mismatch,
            distances: Vec::new(),
        }
    }

    /// The miss that `image`'s NaNs are for any PNG, if it has some.
    pub(super) fn of_nans(image: &Image) -> Option<Self> {
        let numbers = image.format.encoding().decode(&image.texels);
        let texels = numbers.chunks(image.format.channels());
        let nans = Vec::from_iter(texels.map(|texel| texel.iter().any(|it| it.is_nan())));
        let mismatch = Mismatch::NanInPng {
            at: place(nans.iter().position(|&it| it)?, image.width),
            count: nans.iter().filter(|&&it| it).count(),
        };
        let distances = nans.iter().map(|&it| if it { f64::INFINITY } else { 0.0 });
        Some(Self {
            mismatch,
            distances: distances.collect(),
        })
    }

    /// The difference picture: black where texels agree, from red to yellow as they near the worst,
    /// and magenta where no distance can say.
    pub(super) fn picture(&self, width: u32, height: u32) -> Image {
        let finite = self.distances.iter().copied().filter(|it| it.is_finite());
        let worst = finite.fold(0.0, f64::max);
        let colour = |texel| match self.distances.get(texel).copied() {
            Some(0.0) => [0, 0, 0, 255],
            Some(f64::INFINITY) | None => [255, 0, 255, 255],
            Some(distance) => [255, (255.0 * distance / worst) as u8, 0, 255],
        };
        let texels = (0..width as usize * height as usize).flat_map(colour);
        Image::new(width, height, TextureFormat::Rgba8, texels.collect())
    }
}
