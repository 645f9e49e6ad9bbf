//! Compile-time parameters, and the values chosen for them.

mod choose;
mod number;

use std::fmt;

pub use choose::SpecializeError;
pub use number::{Number, spell_number};

use crate::error::excerpt;
use crate::text::truncate;
use crate::{Element, Position};

/// Source text longer than this is abridged in the name of a specialization.
const LONGEST_SOURCE_SHOWN: usize = 32;

/// One entry of `specialize:`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Specializer {
    /// The parameter's name in the shader.
    pub name: String,
    /// Where the name stands.
    pub position: Position,
    /// What may be chosen for the parameter.
    pub kind: SpecializerKind,
    /// The index of the option that `default` names. Without it the first is the default.
    pub default_option: Option<usize>,
}

/// What a parameter stands for. A list of options is never empty.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum SpecializerKind {
    /// One of these types, as `alias NAME`.
    Types(Vec<Element>),
    /// One of these words, as `const NAME` beside a `NAME_<option>` for each.
    Names(Vec<String>),
    /// One of these numbers, as `const NAME`. They are all integers or all floats.
    Numbers(Vec<Number>),
    /// One of these booleans, as `const NAME`.
    Booleans(Vec<bool>),
    /// Any text, which replaces the name in the body.
    Source {
        /// The text when none is chosen.
        default: String,
        /// Where the default's first character stands.
        default_position: Position,
    },
}

/// The value of one parameter. It displays as the text that chooses it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Choice {
    /// A type.
    Type(Element),
    /// A named option.
    Name {
        /// The option's place in the list.
        index: usize,
        /// The option.
        name: String,
    },
    /// A number.
    Number(Number),
    /// A boolean.
    Boolean(bool),
    /// Source text.
    Source(String),
}

/// A value for every parameter of a schema. Equal choices are equal however they were spelt.
///
/// It displays as a name of one line, such as `T=vec3<f32>, FOLD=add`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Specialization(Vec<(String, Choice)>);

impl Specializer {
    /// The parameter's options, in file order. A source parameter gives its default alone.
    pub fn choices(&self) -> Vec<Choice> {
        (0..).map_while(|index| self.option(index)).collect()
    }

    /// The constants `NAME_<option>` of named options, in their order.
    pub fn constant_names(&self) -> Vec<String> {
        let SpecializerKind::Names(names) = &self.kind else {
            return Vec::new();
        };
        let constant = |option| format!("{}_{option}", self.name);
        names.iter().map(constant).collect()
    }

    pub(crate) fn option(&self, index: usize) -> Option<Choice> {
        Some(match &self.kind {
            SpecializerKind::Types(types) => Choice::Type(types.get(index)?.clone()),
            SpecializerKind::Names(names) => {
                let name = names.get(index)?.clone();
                Choice::Name { index, name }
            }
            SpecializerKind::Numbers(numbers) => Choice::Number(*numbers.get(index)?),
            SpecializerKind::Booleans(booleans) => Choice::Boolean(*booleans.get(index)?),
            SpecializerKind::Source { default, .. } if index == 0 => {
                Choice::Source(default.clone())
            }
            SpecializerKind::Source { .. } => return None,
        })
    }
}

impl Specialization {
    /// Each parameter's name and value, in declaration order.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Choice)> {
        self.0.iter().map(|(name, choice)| (name.as_str(), choice))
    }

    /// The value of the parameter with this name.
    pub fn get(&self, name: &str) -> Option<&Choice> {
        let (_, choice) = self.iter().find(|(known, _)| *known == name)?;
        Some(choice)
    }

    /// Whether the schema has no parameters.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl fmt::Display for Choice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Type(element) => element.fmt(f),
            Self::Name { name: text, .. } | Self::Source(text) => f.write_str(text),
            Self::Number(number) => number.fmt(f),
            Self::Boolean(boolean) => boolean.fmt(f),
        }
    }
}

impl fmt::Display for Specialization {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut separator = "";
        for (name, choice) in self.iter() {
            write!(f, "{separator}{name}=")?;
            separator = ", ";
            match choice {
                Choice::Source(text) => {
                    let start = truncate(text, LONGEST_SOURCE_SHOWN);
                    write!(f, "`{}`", excerpt(&start))?;
                    if start != *text {
                        write!(f, "#{:016x}", fnv(text))?;
                    }
                }
                _ => choice.fmt(f)?,
            }
        }
        Ok(())
    }
}

/// FNV-1a. The standard hasher may change between releases, and these names end up in records.
fn fnv(text: &str) -> u64 {
    text.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)
    })
}
