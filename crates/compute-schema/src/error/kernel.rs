//! Why a size, an output or an option is refused.

use std::fmt;

use thiserror::Error;

use super::wording::{excerpt, list};
use crate::{ElementProblem, NameProblem, SizeFault, nearest};

/// The words that would have done in place of an unknown one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Alternatives {
    /// Every word that would have done.
    pub words: Vec<String>,
    /// The word that the unknown one resembles.
    pub nearest: Option<String>,
}

impl Alternatives {
    pub(crate) fn new<'a>(unknown: &str, words: impl Iterator<Item = &'a str>) -> Self {
        let words: Vec<&str> = words.collect();
        Self {
            nearest: nearest(unknown, words.iter().copied()).map(excerpt),
            words: words.into_iter().map(excerpt).collect(),
        }
    }
}

impl fmt::Display for Alternatives {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = list(&self.words, "or");
        match (&self.nearest, self.words.len()) {
            (_, 0) => f.write_str("there are none to choose from"),
            (None, _) => write!(f, "expected {words}"),
            (Some(nearest), 1) => write!(f, "did you mean `{nearest}`?"),
            (Some(nearest), _) => write!(f, "expected {words}; did you mean `{nearest}`?"),
        }
    }
}

/// Why a `count` or a `capacity` is refused.
#[derive(Clone, Debug, PartialEq, Eq, Error)]
#[non_exhaustive]
pub enum SizeProblem {
    /// The text is not an expression.
    #[error("expected {expected}, but found {found}")]
    #[non_exhaustive]
    Expected {
        /// What belongs there.
        expected: &'static str,
        /// What stands there.
        found: String,
    },
    /// A `(` has no `)`.
    #[error("a `(` is never closed; inside `{{ }}`, put a size that has a comma in quotes")]
    Unclosed,
    /// This number has a fraction or a suffix, or is too large.
    #[error("`{0}` is not a whole number of at most 64 bits")]
    Number(String),
    /// A name means nothing here.
    #[error("unknown {noun} `{name}`; {known}")]
    #[non_exhaustive]
    Unknown {
        /// What the name would have to be.
        noun: &'static str,
        /// The name.
        name: String,
        /// What to write instead.
        known: Box<Alternatives>,
    },
    /// This param has this type, which is neither `int` nor `uint`.
    #[error("`{0}` is a `{1}` param; give it `type: int`")]
    ParamNotWhole(String, crate::ParamType),
    /// This buffer stands where a number belongs.
    #[error("`{0}` is a buffer; its length is `len({0})`")]
    BareBuffer(String),
    /// `len` is taken of this binding, which has none.
    #[error("`len` takes an array of kind `buffer`, which `{0}` is not")]
    NoLength(String),
    /// The size has no inputs, and fails.
    #[error("it {0}")]
    Constant(SizeFault),
    /// The size is too long, or nests too deep.
    #[error("it is past {characters} characters or {depth} levels of `()`")]
    #[non_exhaustive]
    TooComplex {
        /// The longest size.
        characters: usize,
        /// The deepest nesting.
        depth: usize,
    },
}

/// Why a binding cannot have its `count`, `capacity`, `append` or `overflow`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
#[non_exhaustive]
pub enum OutputProblem {
    /// The binding is read-only.
    #[error("is for a buffer that the shader writes, but this one has `access: read`")]
    ReadOnly,
    /// The binding is a single value.
    #[error("is for an array, but this binding has `array: false`")]
    NotArray,
    /// The binding has both a `count` and a `capacity`.
    #[error("and `count` both give this buffer's size; keep one")]
    TwoSizes,
    /// The binding appends, and has no size.
    #[error("needs a `capacity`, such as `capacity: n`")]
    NoSize,
    /// The binding has an `overflow`, and does not append.
    #[error("is for a buffer with `append: true`")]
    NoAppend,
}

/// Why one of a parameter's `options` is refused.
#[derive(Clone, Debug, PartialEq, Eq, Error)]
#[non_exhaustive]
pub enum OptionProblem {
    /// The option is of another kind than the first.
    #[error("it is {found} and the first option is {first}; all must be of one kind")]
    #[non_exhaustive]
    Mixed {
        /// The kind of the first option.
        first: &'static str,
        /// The kind of this option.
        found: &'static str,
    },
    /// Some options are WGSL's own types and others are not, and no `element` settles it.
    #[error(
        "the list mixes WGSL's types with other names; a struct's name counts as a type \
         only when an `element` uses the parameter"
    )]
    TypesAndNames,
    /// An earlier option, spelt this way, has the same value.
    #[error("it repeats `{0}`")]
    Repeated(String),
    /// The option is not a usable type.
    #[error("{0}")]
    Type(ElementProblem),
    /// A `<` has no `>`.
    #[error("a `<` is never closed; inside `[ ]`, put a type that has a comma in quotes")]
    Unclosed,
    /// The option is a type written with this parameter, which is no number.
    #[error("it uses the parameter `{0}`; write the type out")]
    UsesParameter(String),
    /// The constant `NAME_<option>` would have a name that cannot be used.
    #[error("its constant would be `{constant}`, and {problem}")]
    #[non_exhaustive]
    Constant {
        /// The constant.
        constant: String,
        /// Why the constant's name cannot be used.
        problem: NameProblem,
    },
    /// The name of the constant `NAME_<option>` would be longer than this.
    #[error("the name of its constant would be longer than {0} bytes")]
    TooLong(usize),
    /// The option is a number that a shader cannot hold.
    #[error("a whole number must fit an `i32` or a `u32`, and any other a finite `f32`")]
    OutOfRange,
}
