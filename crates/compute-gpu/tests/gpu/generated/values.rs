//! The types and values of generated programs, and the machine that evaluates them.
//!
//! Every number is a small whole one, so `i32`, `u32`, `f32` and the abstract types all compute it
//! exactly, and one `i64` stands for them all.

use std::collections::HashMap;
use std::rc::Rc;

/// A program that computes a larger number is thrown away.
const LARGEST: i64 = 1 << 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scalar {
    Bool,
    I32,
    U32,
    F32,
}

impl Scalar {
    pub(super) const ALL: [Self; 4] = [Self::Bool, Self::I32, Self::U32, Self::F32];

    pub(super) fn name(self) -> &'static str {
        ["bool", "i32", "u32", "f32"][self as usize]
    }

    pub(super) fn suffix(self) -> &'static str {
        ["<bool>", "i", "u", "f"][self as usize]
    }
}

#[derive(Clone, PartialEq, Eq)]
pub(super) enum Type {
    Scalar(Scalar),
    Vector(usize, Scalar),
    Matrix { columns: usize, rows: usize },
    Array(Rc<Type>, usize),
    Struct(String, Vec<Type>),
}

impl Type {
    /// A scalar for one lane, else a vector.
    pub(super) fn lanes(count: usize, scalar: Scalar) -> Self {
        match count {
            1 => Self::Scalar(scalar),
            _ => Self::Vector(count, scalar),
        }
    }

    pub(super) fn as_lanes(&self) -> Option<(usize, Scalar)> {
        match *self {
            Self::Scalar(scalar) => Some((1, scalar)),
            Self::Vector(count, scalar) => Some((count, scalar)),
            _ => None,
        }
    }

    pub(super) fn name(&self) -> String {
        match self {
            Self::Scalar(scalar) => scalar.name().to_owned(),
            Self::Vector(count, scalar) => format!("vec{count}{}", scalar.suffix()),
            Self::Matrix { columns, rows } => format!("mat{columns}x{rows}f"),
            Self::Array(element, count) => format!("array<{}, {count}>", element.name()),
            Self::Struct(name, _) => name.clone(),
        }
    }

    /// The types of its lanes, columns, elements or members.
    pub(super) fn parts(&self) -> Vec<Type> {
        match self {
            Self::Scalar(_) => Vec::new(),
            Self::Vector(count, scalar) => vec![Self::Scalar(*scalar); *count],
            Self::Matrix { columns, rows } => vec![Self::Vector(*rows, Scalar::F32); *columns],
            Self::Array(element, count) => vec![Type::clone(element); *count],
            Self::Struct(_, members) => members.clone(),
        }
    }

    pub(super) fn holds(&self, wanted: &Type) -> bool {
        self == wanted || self.parts().iter().any(|part| part.holds(wanted))
    }

    /// What follows a value's name to select one part.
    pub(super) fn selector(&self, part: usize) -> String {
        match self {
            Self::Struct(..) => format!(".m{part}"),
            Self::Vector(..) if part.is_multiple_of(2) => format!(".{}", &"xyzw"[part..=part]),
            _ => format!("[{part}]"),
        }
    }

    /// The value whose scalars are these, in order.
    pub(super) fn filled(&self, numbers: &mut impl Iterator<Item = i64>) -> Value {
        match self {
            Self::Scalar(_) => Value::Number(numbers.next().unwrap()),
            _ => Value::Parts(self.parts().iter().map(|it| it.filled(numbers)).collect()),
        }
    }

    pub(super) fn zero(&self) -> Value {
        self.filled(&mut std::iter::repeat(0))
    }
}

#[derive(Clone)]
pub(super) enum Value {
    Number(i64),
    Parts(Vec<Value>),
}

impl Value {
    pub(super) fn numbers(&self) -> Vec<i64> {
        match self {
            Self::Number(number) => vec![*number],
            Self::Parts(parts) => parts.iter().flat_map(Self::numbers).collect(),
        }
    }

    pub(super) fn number(&self) -> i64 {
        self.numbers()[0]
    }

    pub(super) fn part(&mut self, index: usize) -> &mut Value {
        match self {
            Self::Parts(parts) => &mut parts[index],
            Self::Number(_) => panic!("a scalar has no parts"),
        }
    }
}

/// What a pointer holds: a name's number, and the parts that lead into its value.
#[derive(Clone)]
pub(super) struct Place {
    pub(super) root: usize,
    pub(super) path: Vec<usize>,
}

#[derive(Default)]
pub(super) struct Machine {
    /// By the number of each name.
    pub(super) values: HashMap<usize, Value>,
    pub(super) pointers: HashMap<usize, Place>,
    /// Of all that the program has shown to `see`.
    pub(super) checksum: i32,
    pub(super) has_overflowed: bool,
}

impl Machine {
    pub(super) fn at(&mut self, place: &Place) -> &mut Value {
        let root = self.values.get_mut(&place.root).unwrap();
        (place.path.iter()).fold(root, |value, &index| value.part(index))
    }

    pub(super) fn checked(&mut self, number: i64) -> i64 {
        self.has_overflowed |= number.abs() > LARGEST;
        number.clamp(-LARGEST, LARGEST)
    }

    pub(super) fn see(&mut self, number: i64) {
        self.checksum = self.checksum.wrapping_mul(31).wrapping_add(number as i32);
    }
}

/// A piece of WGSL, and what it does.
#[derive(Clone)]
pub(super) struct Code<T> {
    pub(super) text: String,
    pub(super) run: Rc<dyn Fn(&mut Machine) -> T>,
}

impl<T> Code<T> {
    pub(super) fn new(text: String, run: impl Fn(&mut Machine) -> T + 'static) -> Self {
        let run = Rc::new(run);
        Self { text, run }
    }

    pub(super) fn eval(&self, machine: &mut Machine) -> T {
        (self.run)(machine)
    }
}
