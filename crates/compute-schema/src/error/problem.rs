//! The second halves of messages: why something was refused, and what to write instead.

use thiserror::Error;

use super::wording::list;

/// What to write instead of an unknown key or value.
#[derive(Clone, Debug, PartialEq, Eq, Error)]
#[non_exhaustive]
pub enum Hint {
    /// The known word that the unknown one resembles.
    #[error("did you mean `{0}`?")]
    Nearest(&'static str),
    /// Everything allowed there, when nothing is near.
    #[error("expected {}", list(.0, "or"))]
    OneOf(Vec<&'static str>),
    /// This key and its value ran together, as in `name:data`.
    #[error("put a space after `{0}:`")]
    SpaceAfter(&'static str),
}

/// Why a name is refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
#[non_exhaustive]
pub enum NameProblem {
    /// The name is empty, or its first character cannot begin an identifier.
    #[error("a WGSL identifier starts with a letter or `_`")]
    Start,
    /// The name holds this character.
    #[error("a WGSL identifier holds letters, digits and `_`, not {0:?}")]
    Character(char),
    /// The name is `_`, or starts with `__`.
    #[error("a WGSL identifier is not `_` alone and does not start with `__`")]
    Underscores,
    /// The name is a keyword or a reserved word.
    #[error("WGSL reserves that word")]
    Reserved,
    /// The name is predeclared, and declarations or accessors are written with it.
    #[error("it would hide WGSL's own, which the shader needs")]
    Predeclared,
    /// The name is `main`.
    #[error("that is the shader's entry point")]
    EntryPoint,
    /// The name is `params`, in a file that declares some.
    #[error("that is the uniform that holds this file's `params`")]
    Params,
    /// The name is in the engine's namespace.
    #[error("names like `zero_x`, `zeroX` and `ZeroX` belong to the engine")]
    Engine,
}

/// Why an `element` is refused.
#[derive(Clone, Debug, PartialEq, Eq, Error)]
#[non_exhaustive]
pub enum ElementProblem {
    /// The text is not one type expression.
    #[error("write one WGSL type, such as `f32`, `vec4<f32>` or a struct's name")]
    Syntax,
    /// A `<` has no `>`.
    #[error("a `<` is never closed; inside `{{ }}`, put a type that has a comma in quotes")]
    Unclosed,
    /// The type is too long, or nests too deep.
    #[error(
        "it is past {characters} characters or {depth} levels of `<>`; \
         give the type an `alias` in the shader"
    )]
    #[non_exhaustive]
    TooComplex {
        /// The longest element.
        characters: usize,
        /// The deepest nesting.
        depth: usize,
    },
    /// The type lacks its `<...>`. This is a complete example.
    #[error("say what it holds, as in `{0}`")]
    Incomplete(String),
    /// The type holds a `bool`.
    #[error("a buffer cannot hold `bool`; use `u32`")]
    Bool,
    /// The type is an array of no fixed size, in a binding that is an array itself.
    #[error("the binding is an array already; write the type of one element")]
    ArrayOfArrays,
}

/// Why a param's `default` is refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
#[non_exhaustive]
pub enum DefaultProblem {
    /// An `int` or a `uint` has a fraction.
    #[error("an `int` is a whole number; use `type: float` for fractions")]
    NotWhole,
    /// An `int` does not fit an `i32`.
    #[error("an `int` runs from {} to {}", i32::MIN, i32::MAX)]
    OutOfRange,
    /// A `uint` does not fit a `u32`.
    #[error("a `uint` runs from 0 to {}", u32::MAX)]
    OutOfUnsignedRange,
    /// A `float` is not finite as an `f32`.
    #[error("a `float` is a finite number from {:e} to {:e}", f32::MIN, f32::MAX)]
    NotFinite,
}
