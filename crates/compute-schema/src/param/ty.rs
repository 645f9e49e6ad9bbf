//! The types of params, with their spellings and WGSL's layout of each.

use std::fmt;

use crate::Scalar;

/// The `type` of a param: a scalar, a `bool`, a vector, a colour or a matrix.
///
/// It displays as `bindings.yaml` spells it, and [`from_name`](Self::from_name) reads that back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ParamType {
    scalar: Scalar,
    columns: u8,
    rows: u8,
    meaning: Meaning,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Meaning {
    Numbers,
    Bool,
    Color,
}

impl ParamType {
    /// `float`, an `f32`.
    pub const FLOAT: Self = Self::numbers(Scalar::F32, 1, 1);
    /// `int`, an `i32`.
    pub const INT: Self = Self::numbers(Scalar::I32, 1, 1);
    /// `uint`, a `u32`.
    pub const UINT: Self = Self::numbers(Scalar::U32, 1, 1);
    /// `bool`, which is stored as a `u32`.
    pub const BOOL: Self = Self {
        meaning: Meaning::Bool,
        ..Self::UINT
    };
    /// `vec2`, a `vec2<f32>`.
    pub const VEC2: Self = Self::numbers(Scalar::F32, 1, 2);
    /// `vec3`, a `vec3<f32>`.
    pub const VEC3: Self = Self::numbers(Scalar::F32, 1, 3);
    /// `vec4`, a `vec4<f32>`.
    pub const VEC4: Self = Self::numbers(Scalar::F32, 1, 4);
    /// `color`, a `vec4<f32>` in linear light.
    pub const COLOR: Self = Self {
        meaning: Meaning::Color,
        ..Self::VEC4
    };
    /// `mat3`, a `mat3x3<f32>`.
    pub const MAT3: Self = Self::numbers(Scalar::F32, 3, 3);
    /// `mat4`, a `mat4x4<f32>`.
    pub const MAT4: Self = Self::numbers(Scalar::F32, 4, 4);

    /// The usual names of types, for a hint. [`from_name`](Self::from_name) knows more.
    pub const NAMES: &[&str] = &[
        "float", "int", "uint", "bool", "vec2", "vec3", "vec4", "color", "mat3", "mat4",
    ];

    const fn numbers(scalar: Scalar, columns: u8, rows: u8) -> Self {
        Self {
            scalar,
            columns,
            rows,
            meaning: Meaning::Numbers,
        }
    }

    /// Every type.
    pub fn all() -> impl Iterator<Item = Self> {
        let scalars = [Scalar::F32, Scalar::I32, Scalar::U32];
        let vectors = (1..=4).flat_map(move |rows| scalars.map(|it| Self::numbers(it, 1, rows)));
        let matrices = (2..=4)
            .flat_map(|columns| [2, 3, 4].map(|rows| Self::numbers(Scalar::F32, columns, rows)));
        vectors.chain([Self::BOOL, Self::COLOR]).chain(matrices)
    }

    /// The type of one of [`NAMES`](Self::NAMES) or of WGSL's spellings, such as `f32`, `vec2u`
    /// or `mat4x4<f32>`, in any letter case.
    pub fn from_name(name: &str) -> Option<Self> {
        let name = name.to_ascii_lowercase();
        let (head, scalar) = match name.strip_suffix('>').and_then(|it| it.split_once('<')) {
            Some((head, scalar)) => (head.trim_end(), Some(scalar.trim())),
            None => (name.as_str(), None),
        };
        let size = |digit: u8| digit - b'0';
        let (columns, rows, suffix) = match (head.as_bytes(), scalar) {
            (b"float" | b"f32", None) => return Some(Self::FLOAT),
            (b"int" | b"i32", None) => return Some(Self::INT),
            (b"uint" | b"u32", None) => return Some(Self::UINT),
            (b"bool", None) => return Some(Self::BOOL),
            (b"color", None) => return Some(Self::COLOR),
            ([b'v', b'e', b'c', n @ b'2'..=b'4', suffix @ ..], _) => (1, size(*n), suffix),
            ([b'm', b'a', b't', n @ b'2'..=b'4', rest @ ..], _) => match rest {
                [b'x', rows @ b'2'..=b'4', suffix @ ..] => (size(*n), size(*rows), suffix),
                suffix => (size(*n), size(*n), suffix),
            },
            _ => return None,
        };
        let scalar = match (suffix, scalar) {
            (b"" | b"f", None) | (b"", Some("f32")) => Scalar::F32,
            (b"i", None) | (b"", Some("i32")) if columns == 1 => Scalar::I32,
            (b"u", None) | (b"", Some("u32")) if columns == 1 => Scalar::U32,
            _ => return None,
        };
        Some(Self::numbers(scalar, columns, rows))
    }

    /// The type of the param's member in the uniform. A `bool` is a `u32` there.
    pub fn stored_wgsl(self) -> String {
        let scalar = self.scalar;
        match (self.columns, self.rows) {
            (1, 1) => scalar.to_string(),
            (1, rows) => format!("vec{rows}<{scalar}>"),
            (columns, rows) => format!("mat{columns}x{rows}<{scalar}>"),
        }
    }

    /// The type in which each lane is stored.
    #[inline]
    pub fn scalar(self) -> Scalar {
        self.scalar
    }

    /// The columns of a matrix, and 1 for any other type.
    #[inline]
    pub fn columns(self) -> usize {
        self.columns.into()
    }

    /// The rows of a matrix, the lanes of a vector, and 1 for a scalar.
    #[inline]
    pub fn rows(self) -> usize {
        self.rows.into()
    }

    /// How many numbers a value has.
    #[inline]
    pub fn lanes(self) -> usize {
        self.columns() * self.rows()
    }

    /// The alignment, which is also the distance between the columns of a matrix.
    #[inline]
    pub(super) fn alignment_words(self) -> usize {
        self.rows().next_power_of_two()
    }

    #[inline]
    pub(super) fn size_words(self) -> usize {
        match self.columns() {
            1 => self.rows(),
            columns => columns * self.alignment_words(),
        }
    }

    /// The word of each lane, by column.
    pub(super) fn lane_words(self) -> impl Iterator<Item = usize> {
        let starts = (0..self.columns()).map(move |column| column * self.alignment_words());
        starts.flat_map(move |start| start..start + self.rows())
    }

    pub(super) fn with_article(self) -> String {
        match self {
            Self::INT => "an int".into(),
            _ => format!("a {self}"),
        }
    }

    /// What a caller may give, to end a sentence such as "it takes".
    pub fn takes(self) -> String {
        let number = match self.scalar {
            Scalar::F32 => "number",
            _ => "whole number",
        };
        match (self, self.columns, self.lanes()) {
            (Self::BOOL, ..) => "true or false".into(),
            (Self::COLOR, ..) => "a list of 3 or 4 numbers, a vector or \"#rrggbb\"".into(),
            (_, 1, 1) => format!("a {number}"),
            (_, 1, 2) => format!("a list of 2 {number}s or a vector whose z is 0"),
            (_, 1, 3) => format!("a list of 3 {number}s or a vector"),
            (_, 1, lanes) => format!("a list of {lanes} {number}s"),
            (_, _, lanes) => format!("a flat list of {lanes} numbers, by column"),
        }
    }
}

impl fmt::Display for ParamType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, suffix) = match self.scalar {
            Scalar::I32 => ("int", "i"),
            Scalar::U32 => ("uint", "u"),
            Scalar::F32 | Scalar::F16 => ("float", ""),
        };
        match (self.meaning, self.columns, self.rows) {
            (Meaning::Bool, ..) => f.write_str("bool"),
            (Meaning::Color, ..) => f.write_str("color"),
            (_, 1, 1) => f.write_str(name),
            (_, 1, rows) => write!(f, "vec{rows}{suffix}"),
            (_, columns, rows) if columns == rows => write!(f, "mat{rows}"),
            (_, columns, rows) => write!(f, "mat{columns}x{rows}"),
        }
    }
}
