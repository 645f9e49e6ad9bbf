//! What a caller gives for a param, before its type is known.

use std::fmt;

use super::ParamType;

/// The lanes of a `mat4`, which has the most.
pub(super) const MAX_LANES: usize = 16;

/// What a caller gives for a param. [`Param::fit`](super::Param::fit) converts it to the param's type.
///
/// It is made with `From`, out of a number, a `bool`, an array or a slice of numbers, a matrix as an
/// array of columns, or a colour as `"#rrggbb"` or `"#rrggbbaa"`. With the feature `glam`, that
/// crate's vectors and matrices convert too. No conversion allocates.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// A number, for a `float`, an `int` or a `uint`.
    Number(f64),
    /// A boolean, for a `bool`.
    Bool(bool),
    /// The lanes of a vector or a linear colour, or those of a matrix by column.
    List(NumberList),
    /// A script's vector, which always has three lanes. It also fills two if its z is 0.
    Vector([f32; 3]),
    /// A colour in sRGB, with its alpha.
    Srgb([u8; 4]),
    /// Text that is not a colour, which no param takes.
    OtherText,
}

/// The numbers of a [`Value::List`]. Of a list that is longer than any param, only the length counts.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct NumberList {
    len: usize,
    numbers: [f64; MAX_LANES],
}

impl NumberList {
    /// Adds a number to the end.
    #[inline]
    pub fn push(&mut self, number: f64) {
        if let Some(place) = self.numbers.get_mut(self.len) {
            *place = number;
        }
        self.len += 1;
    }

    /// The numbers, unless there are more than any param takes.
    #[inline]
    pub fn numbers(&self) -> Option<&[f64]> {
        self.numbers.get(..self.len)
    }
}

impl Value {
    /// The type that the value has by itself: `float`, `bool`, `color`, a float vector or a square
    /// matrix. Four numbers are a `vec4`.
    pub fn natural_type(&self) -> Option<ParamType> {
        Some(match self {
            Self::Number(_) => ParamType::FLOAT,
            Self::Bool(_) => ParamType::BOOL,
            Self::Vector(_) => ParamType::VEC3,
            Self::Srgb(_) => ParamType::COLOR,
            Self::List(list) => match list.len {
                2 => ParamType::VEC2,
                3 => ParamType::VEC3,
                4 => ParamType::VEC4,
                9 => ParamType::MAT3,
                16 => ParamType::MAT4,
                _ => return None,
            },
            Self::OtherText => return None,
        })
    }

    /// The number, if the value is one.
    #[inline]
    pub fn as_number(&self) -> Option<f64> {
        match *self {
            Self::Number(number) => Some(number),
            _ => None,
        }
    }
}

/// What the value is, to end a sentence such as "it takes a number, not".
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => write!(f, "the number {number}"),
            Self::Bool(flag) => flag.fmt(f),
            Self::List(NumberList { len: 1, .. }) => f.write_str("a list of 1 number"),
            Self::List(list) => write!(f, "a list of {} numbers", list.len),
            Self::Vector([x, y, z]) => write!(f, "the vector ({x}, {y}, {z})"),
            Self::Srgb(_) => f.write_str("a colour"),
            Self::OtherText => f.write_str("other text"),
        }
    }
}

impl FromIterator<f64> for Value {
    #[inline]
    fn from_iter<I: IntoIterator<Item = f64>>(numbers: I) -> Self {
        let mut list = NumberList::default();
        numbers.into_iter().for_each(|number| list.push(number));
        Self::List(list)
    }
}

impl From<bool> for Value {
    #[inline]
    fn from(flag: bool) -> Self {
        Self::Bool(flag)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        srgb(text).map_or(Self::OtherText, Self::Srgb)
    }
}

fn srgb(text: &str) -> Option<[u8; 4]> {
    let digits = text.strip_prefix('#')?;
    if !digits.bytes().all(|digit| digit.is_ascii_hexdigit()) {
        return None;
    }
    let number = u32::from_str_radix(digits, 16).ok()?;
    match digits.len() {
        6 => Some((number << 8 | 0xff).to_be_bytes()),
        8 => Some(number.to_be_bytes()),
        _ => None,
    }
}

macro_rules! from_numbers {
    ($($number:ty),*) => {$(
        impl From<$number> for Value {
            #[inline]
            fn from(number: $number) -> Self {
                Self::Number(number as f64)
            }
        }

        impl From<&[$number]> for Value {
            #[inline]
            fn from(numbers: &[$number]) -> Self {
                numbers.iter().map(|&number| number as f64).collect()
            }
        }

        impl<const N: usize> From<[$number; N]> for Value {
            #[inline]
            fn from(numbers: [$number; N]) -> Self {
                numbers.as_slice().into()
            }
        }

        impl<const C: usize, const R: usize> From<[[$number; R]; C]> for Value {
            #[inline]
            fn from(columns: [[$number; R]; C]) -> Self {
                columns.as_flattened().into()
            }
        }
    )*};
}

from_numbers!(f32, f64, i8, i16, i32, i64, u8, u16, u32, u64, usize);

#[cfg(feature = "glam")]
macro_rules! from_glam {
    ($method:ident: $($type:ident),*) => {$(
        impl From<glam::$type> for Value {
            #[inline]
            fn from(value: glam::$type) -> Self {
                value.$method().into()
            }
        }
    )*};
}

#[cfg(feature = "glam")]
from_glam!(to_array: Vec2, Vec3, Vec3A, Vec4, Quat, IVec2, IVec3, IVec4, UVec2, UVec3, UVec4);
#[cfg(feature = "glam")]
from_glam!(to_cols_array: Mat2, Mat3, Mat3A, Mat4);
