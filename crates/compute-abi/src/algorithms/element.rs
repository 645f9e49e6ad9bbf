//! A buffer's element type, as the kernels see it: as numbers, as a WGSL type, or as words to move.

use std::collections::HashMap;
use std::fmt::Write;

use compute_gpu::ElementType;
use compute_schema::Scalar;
use compute_wgsl::{Shape, TypeLayout};

/// Goes before the name of each of the author's structs, which then hides nothing in a kernel.
pub(super) const STRUCT_PREFIX: &str = "authors_";

/// A scalar or a vector of `u32`, `i32` or `f32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Numeric {
    pub(super) scalar: Scalar,
    pub(super) lanes: u8,
}

impl Numeric {
    pub(super) const U32: Self = Self::scalar(Scalar::U32);

    pub(super) const fn scalar(scalar: Scalar) -> Self {
        Self { scalar, lanes: 1 }
    }

    pub(super) fn of(element: &ElementType) -> Option<Self> {
        let (lanes, scalar) = match element.layout().shape {
            Shape::Scalar(scalar) => (1, scalar),
            Shape::Vector(lanes, scalar) => (lanes, scalar),
            _ => return None,
        };
        (scalar != Scalar::F16).then_some(Self { scalar, lanes })
    }

    /// The type of a buffer of these, in which a vec3 is flat.
    pub(super) fn element(self) -> ElementType {
        let name = match self.lanes {
            1 => self.scalar.to_string(),
            lanes => format!("vec{lanes}<{}>", self.scalar),
        };
        ElementType::named(&name).expect("scalars and vectors of 32 bits have names")
    }
}

/// The words from one element to the next.
pub(super) fn words_of(element: &ElementType) -> u32 {
    element.stride() / 4
}

/// An element as words to move, padding and all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Whole {
    pub(super) words: u32,
}

impl Whole {
    pub(super) fn of(element: &ElementType) -> Self {
        Self {
            words: words_of(element),
        }
    }

    /// How many loads move one element, if each is as wide as the element's size allows.
    pub(super) fn pieces(self) -> u32 {
        self.words / self.piece_words()
    }

    /// Declares `Whole` and `PIECES`.
    pub(super) fn wgsl(self) -> String {
        let (pieces, array) = (self.pieces(), self.array());
        format!("const PIECES = {pieces}u;\nalias Whole = {array};\n")
    }

    /// The element's type in WGSL, as an array of its pieces.
    fn array(self) -> String {
        let piece = match self.piece_words() {
            1 => "u32".to_owned(),
            words => format!("vec{words}<u32>"),
        };
        format!("array<{piece}, {}>", self.pieces())
    }

    fn piece_words(self) -> u32 {
        1 << self.words.trailing_zeros().min(2)
    }
}

/// The elements of the buffers that move with a sort's keys: none, one or two.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Cargo([Option<Whole>; 2]);

impl Cargo {
    pub(super) fn of<'a>(elements: impl IntoIterator<Item = &'a ElementType>) -> Self {
        let mut wholes = elements.into_iter().map(Whole::of);
        Self([wholes.next(), wholes.next()])
    }

    pub(super) fn wholes(self) -> impl Iterator<Item = Whole> {
        self.0.into_iter().flatten()
    }

    /// Declares `Cargo0` and so on, and `move_cargo(i, to)` from each `cargo_0` to its `moved_0`.
    pub(super) fn wgsl(self) -> String {
        let (mut aliases, mut moves) = (String::new(), String::new());
        for (n, whole) in self.wholes().enumerate() {
            let _ = writeln!(aliases, "alias Cargo{n} = {};", whole.array());
            let _ = writeln!(
                moves,
                "    for (var piece = 0u; piece < {}u; piece++) {{
        moved_{n}[to][piece] = cargo_{n}[i][piece];
    }}",
                whole.pieces()
            );
        }
        format!("{aliases}fn move_cargo(i: u32, to: u32) {{\n{moves}}}\n")
    }
}

/// Declares `Element`, a type with this layout in which atomics are plain numbers.
pub(super) fn declare_element(layout: &TypeLayout) -> String {
    let mut types = Types::default();
    let name = types.spell(layout);
    let directive = if types.has_f16 { "enable f16;\n" } else { "" };
    format!("{directive}{}alias Element = {name};\n", types.text)
}

/// The path from `v` to each field, at any depth.
pub(super) fn field_paths(layout: &TypeLayout) -> Vec<String> {
    /// Structs that hold each other many times over have more paths than could be listed.
    const MOST_PATHS: usize = 1024;

    let mut paths = Vec::new();
    let mut level = vec![("v".to_owned(), layout)];
    while !level.is_empty() {
        for (path, layout) in std::mem::take(&mut level) {
            match &layout.shape {
                Shape::Array { element, .. } => level.push((path + "[0]", element)),
                Shape::Struct(fields) => {
                    for field in fields.iter().take(MOST_PATHS - paths.len()) {
                        let path = format!("{path}.{}", field.name);
                        paths.push(path.clone());
                        level.push((path, &field.layout));
                    }
                }
                _ => {}
            }
        }
    }
    paths
}

/// The declarations of the structs that have been spelt so far.
#[derive(Default)]
struct Types<'a> {
    text: String,
    /// By the author's name, which one shader gives to only one struct.
    structs: HashMap<&'a str, String>,
    has_f16: bool,
}

impl<'a> Types<'a> {
    fn spell(&mut self, layout: &'a TypeLayout) -> String {
        match &layout.shape {
            Shape::Scalar(scalar) => self.scalar(*scalar),
            Shape::Vector(lanes, scalar) => format!("vec{lanes}<{}>", self.scalar(*scalar)),
            Shape::Array { element, count, .. } => {
                let count = count.unwrap_or(1);
                match element.shape {
                    // Only its name tells a matrix from an array of its columns.
                    Shape::Vector(rows, scalar) if layout.name.starts_with("mat") => {
                        format!("mat{count}x{rows}<{}>", self.scalar(scalar))
                    }
                    _ => format!("array<{}, {count}>", self.spell(element)),
                }
            }
            Shape::Struct(fields) => {
                if let Some(name) = self.structs.get(layout.name.as_str()) {
                    return name.clone();
                }
                let name = format!("{STRUCT_PREFIX}{}", layout.name);
                let mut text = format!("struct {name} {{\n");
                // Each field reaches to the next, which keeps whatever `@align` and `@size` did.
                let ends = fields.iter().skip(1).map(|next| next.offset);
                for (field, end) in fields.iter().zip(ends.chain([layout.size])) {
                    let (size, ty) = (end - field.offset, self.spell(&field.layout));
                    let _ = writeln!(text, "    @size({size}) {}: {ty},", field.name);
                }
                self.text += &(text + "}\n");
                self.structs.insert(&layout.name, name.clone());
                name
            }
            Shape::Opaque => layout.name.clone(),
        }
    }

    fn scalar(&mut self, scalar: Scalar) -> String {
        self.has_f16 |= scalar == Scalar::F16;
        scalar.to_string()
    }
}
