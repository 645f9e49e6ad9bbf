//! Conversion between plain numbers and the bytes of texels.

use std::array;
use std::ops::RangeInclusive;

use half::f16;

/// How a [`TextureFormat`](crate::TextureFormat) holds its channels. Bytes are little-endian.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ChannelEncoding {
    /// Bytes, whose 0 to 255 stand for 0 to 1.
    Unorm8,
    /// Half floats.
    Float16,
    /// Floats.
    Float32,
    /// As `Unorm8`, with blue first and red third.
    Bgra8,
    /// Signed bytes, whose -127 to 127 stand for -1 to 1.
    Snorm8,
    /// 16 bits, whose 0 to 65535 stand for 0 to 1.
    Unorm16,
    /// `u8`.
    Uint8,
    /// `u16`.
    Uint16,
    /// `u32`.
    Uint32,
    /// `i8`.
    Sint8,
    /// `i16`.
    Sint16,
    /// `i32`.
    Sint32,
    /// One word, with 10 bits for each colour and 2 for alpha, which stand for 0 to 1.
    Rgb10a2Unorm,
    /// The same bits, as whole numbers.
    Rgb10a2Uint,
    /// One word, with unsigned floats of 11, 11 and 10 bits.
    Rg11b10,
    /// One word, with three mantissas of 9 bits that share an exponent.
    Rgb9e5,
}

use ChannelEncoding::*;

/// The largest value of each field of `rgb10a2`.
const RGB10A2: [f64; 4] = [1023.0, 1023.0, 1023.0, 3.0];

/// The bits of the mantissa of each float of `rg11b10`.
const RG11B10: [u32; 3] = [6, 6, 5];

impl ChannelEncoding {
    /// The size of a texel of so many channels.
    pub(crate) fn bytes(self, channels: usize) -> usize {
        match self {
            Unorm8 | Bgra8 | Snorm8 | Uint8 | Sint8 => channels,
            Float16 | Unorm16 | Uint16 | Sint16 => 2 * channels,
            Float32 | Uint32 | Sint32 => 4 * channels,
            Rgb10a2Unorm | Rgb10a2Uint | Rg11b10 | Rgb9e5 => 4,
        }
    }

    /// The finite numbers of the first channel.
    pub(crate) fn range(self) -> RangeInclusive<f64> {
        match self {
            Unorm8 | Bgra8 | Unorm16 | Rgb10a2Unorm => 0.0..=1.0,
            Snorm8 => -1.0..=1.0,
            Uint8 => 0.0..=u8::MAX.into(),
            Uint16 => 0.0..=u16::MAX.into(),
            Uint32 => 0.0..=u32::MAX.into(),
            Sint8 => i8::MIN.into()..=i8::MAX.into(),
            Sint16 => i16::MIN.into()..=i16::MAX.into(),
            Sint32 => i32::MIN.into()..=i32::MAX.into(),
            Rgb10a2Uint => 0.0..=1023.0,
            Rg11b10 => 0.0..=65_024.0,
            Rgb9e5 => 0.0..=65_408.0,
            Float16 => f16::MIN.into()..=f16::MAX.into(),
            Float32 => f32::MIN.into()..=f32::MAX.into(),
        }
    }

    /// Whether the first channel can hold `number`. A whole number must be exact, and others are rounded.
    #[inline]
    pub fn holds(self, number: f64) -> bool {
        let range = self.range();
        // A normalized channel's bounds are half a byte's step past its last values.
        let slack = 0.5 / 255.0;
        match self {
            Float16 => !(65_520.0..f64::INFINITY).contains(&number.abs()),
            Float32 => (number as f32).is_finite() || !number.is_finite(),
            Unorm8 | Bgra8 | Snorm8 | Unorm16 | Rgb10a2Unorm => {
                (range.start() - slack..range.end() + slack).contains(&number)
            }
            Rg11b10 | Rgb9e5 => range.contains(&number),
            _ => range.contains(&number) && number.fract() == 0.0,
        }
    }

    /// The place of the first of these texels' numbers that its channel cannot hold.
    pub fn find_misfit<N: Copy + Into<f64>>(self, numbers: &[N]) -> Option<usize> {
        numbers.iter().enumerate().position(|(place, &number)| {
            let is_small_alpha = self == Rgb10a2Uint && place % 4 == 3;
            !self.holds(number.into()) || is_small_alpha && number.into() > RGB10A2[3]
        })
    }

    /// What a channel holds, and what to do with other numbers, for a message.
    pub fn describe_range(self) -> String {
        let (least, most) = self.range().into_inner();
        match self {
            Unorm8 | Bgra8 => "0 to 1; divide bytes by 255, or write them as bytes".into(),
            Float16 => "-65504 to 65504; use a format of 32-bit floats".into(),
            Float32 => "about -3.4e38 to 3.4e38".into(),
            Snorm8 | Unorm16 | Rgb10a2Unorm | Rg11b10 | Rgb9e5 => format!("{least} to {most}"),
            Rgb10a2Uint => "whole numbers from 0 to 1023, and to 3 in alpha".into(),
            _ => format!("whole numbers from {least} to {most}"),
        }
    }

    /// The bytes of whole texels, from their channels. All but `Float16` and `Float32` clamp a
    /// number, and take NaN as 0.
    pub fn encode<N: Copy + Into<f64>>(self, numbers: &[N]) -> Vec<u8> {
        let byte = |it: f64| (it * 255.0).round() as u8;
        let rgb10a2 = |texel: [f64; 4]| {
            let field = |at: usize| (texel[at].round().clamp(0.0, RGB10A2[at]) as u32) << (10 * at);
            (0..4).map(field).sum::<u32>().to_le_bytes()
        };
        match self {
            Unorm8 => pack(numbers, |[it]| [byte(it)]),
            Bgra8 => pack(numbers, |[r, g, b, a]| [b, g, r, a].map(byte)),
            Snorm8 => pack(numbers, |[it]| {
                ((it.clamp(-1.0, 1.0) * 127.0).round() as i8).to_le_bytes()
            }),
            Unorm16 => pack(numbers, |[it]| {
                ((it * 65535.0).round() as u16).to_le_bytes()
            }),
            Uint8 => pack(numbers, |[it]| [it as u8]),
            Uint16 => pack(numbers, |[it]| (it as u16).to_le_bytes()),
            Uint32 => pack(numbers, |[it]| (it as u32).to_le_bytes()),
            Sint8 => pack(numbers, |[it]| (it as i8).to_le_bytes()),
            Sint16 => pack(numbers, |[it]| (it as i16).to_le_bytes()),
            Sint32 => pack(numbers, |[it]| (it as i32).to_le_bytes()),
            Float16 => pack(numbers, |[it]| f16::from_f64(it).to_le_bytes()),
            Float32 => pack(numbers, |[it]| (it as f32).to_le_bytes()),
            Rgb10a2Uint => pack(numbers, rgb10a2),
            Rgb10a2Unorm => pack(numbers, |texel: [f64; 4]| {
                rgb10a2(array::from_fn(|at| texel[at] * RGB10A2[at]))
            }),
            Rg11b10 => pack(numbers, |texel: [f64; 3]| {
                let field = |at: usize| to_small_float(texel[at], RG11B10[at]) << (11 * at);
                (0..3).map(field).sum::<u32>().to_le_bytes()
            }),
            Rgb9e5 => pack(numbers, |texel| to_shared_exponent(texel).to_le_bytes()),
        }
    }

    /// The channels of whole texels, from their bytes.
    pub fn decode(self, bytes: &[u8]) -> Vec<f64> {
        let level = |it: u8| f64::from(it) / 255.0;
        let word = u32::from_le_bytes;
        let field = |texel, at: usize| f64::from(word(texel) >> (10 * at) & 1023);
        match self {
            Unorm8 => unpack(bytes, |[it]| [level(it)]),
            Bgra8 => unpack(bytes, |[b, g, r, a]| [r, g, b, a].map(level)),
            Snorm8 => unpack(bytes, |it| {
                [(f64::from(i8::from_le_bytes(it)) / 127.0).max(-1.0)]
            }),
            Unorm16 => unpack(bytes, |it| [f64::from(u16::from_le_bytes(it)) / 65535.0]),
            Uint8 => unpack(bytes, |[it]| [it.into()]),
            Uint16 => unpack(bytes, |it| [u16::from_le_bytes(it).into()]),
            Uint32 => unpack(bytes, |it| [word(it).into()]),
            Sint8 => unpack(bytes, |it| [i8::from_le_bytes(it).into()]),
            Sint16 => unpack(bytes, |it| [i16::from_le_bytes(it).into()]),
            Sint32 => unpack(bytes, |it| [i32::from_le_bytes(it).into()]),
            Float16 => unpack(bytes, |it| [f16::from_le_bytes(it).into()]),
            Float32 => unpack(bytes, |it| [f32::from_le_bytes(it).into()]),
            Rgb10a2Uint => unpack(bytes, |it| [0, 1, 2, 3].map(|at| field(it, at))),
            Rgb10a2Unorm => unpack(bytes, |it| {
                [0, 1, 2, 3].map(|at| field(it, at) / RGB10A2[at])
            }),
            // Such a float is a half float without its sign and the end of its mantissa.
            Rg11b10 => unpack(bytes, |it| {
                [0, 1, 2].map(|at| {
                    let bits = (word(it) >> (11 * at) & 0x7ff) << (10 - RG11B10[at]);
                    f16::from_bits(bits as u16).into()
                })
            }),
            Rgb9e5 => unpack(bytes, |it| {
                let step = 2f64.powi((word(it) >> 27) as i32 - 24);
                [0, 9, 18].map(|shift| f64::from(word(it) >> shift & 511) * step)
            }),
        }
    }
}

fn pack<N: Copy + Into<f64>, const IN: usize, const OUT: usize>(
    numbers: &[N],
    convert: impl Fn([f64; IN]) -> [u8; OUT],
) -> Vec<u8> {
    let groups = numbers.as_chunks::<IN>().0.iter();
    groups
        .flat_map(|group| convert(group.map(Into::into)))
        .collect()
}

fn unpack<const IN: usize, const OUT: usize>(
    bytes: &[u8],
    convert: impl Fn([u8; IN]) -> [f64; OUT],
) -> Vec<f64> {
    let groups = bytes.as_chunks::<IN>().0.iter();
    groups.flat_map(|&group| convert(group)).collect()
}

/// The nearest finite float with no sign, five bits of exponent, and so many of mantissa.
fn to_small_float(number: f64, mantissa_bits: u32) -> u32 {
    let exponent = number.log2().floor().clamp(-14.0, 16.0);
    let steps = (number / (exponent - f64::from(mantissa_bits)).exp2()).round() as u32;
    // The mantissa's leading one carries into the exponent.
    let bits = (((exponent + 14.0) as u32) << mantissa_bits).saturating_add(steps);
    bits.min((31 << mantissa_bits) - 1)
}

fn to_shared_exponent(texel: [f64; 3]) -> u32 {
    let texel = texel.map(|it| it.max(0.0).min(*Rgb9e5.range().end()));
    let steps =
        |number: f64, exponent: u32| (number / 2f64.powi(exponent as i32 - 24)).round() as u32;
    let most = texel.into_iter().fold(0.0, f64::max);
    let exponent = (0..31).find(|&it| steps(most, it) < 512).unwrap_or(31);
    let [r, g, b] = texel.map(|it| steps(it, exponent));
    r | g << 9 | b << 18 | exponent << 27
}
