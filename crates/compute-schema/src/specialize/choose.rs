//! From a caller's names and values to a specialization, and from that to a plain schema.

use super::{Choice, Specialization, Specializer, SpecializerKind};
use crate::error::excerpt;
use crate::parse::{parse_boolean, parse_number, parse_type};
use crate::{Alternatives, BindingKind, Element, Schema};

/// A choice that the schema does not offer.
///
/// The caller's text is already cut short and has its control characters escaped.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SpecializeError {
    /// No parameter has this name.
    #[error("unknown `specialize` parameter `{name}`; {known}")]
    #[non_exhaustive]
    UnknownName {
        /// The name.
        name: String,
        /// The parameters.
        known: Alternatives,
    },
    /// A value is none of its parameter's options.
    #[error("`{value}` is not an option of `{name}`; {known}")]
    #[non_exhaustive]
    UnknownOption {
        /// The parameter.
        name: String,
        /// The value.
        value: String,
        /// The options.
        known: Alternatives,
    },
    /// This parameter is given more than once.
    #[error("`{0}` is chosen twice; give it one value")]
    ChosenTwice(String),
}

impl Schema {
    /// The specialization with these values by parameter name, and defaults for the rest.
    ///
    /// Any spelling of an option chooses it: `vec3f` for `vec3<f32>`, or `4` for `4.0`.
    ///
    /// # Errors
    ///
    /// A name or an option is unknown, or a name is repeated.
    pub fn specialization<'a>(
        &self,
        choices: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Result<Specialization, SpecializeError> {
        let names = || self.specialize.iter().map(|known| known.name.as_str());
        let mut chosen = vec![None; self.specialize.len()];
        for (name, value) in choices {
            let Some(index) = names().position(|known| known == name) else {
                return Err(SpecializeError::UnknownName {
                    name: excerpt(name),
                    known: Alternatives::new(name, names()),
                });
            };
            let choice = self.specialize[index].choose(value)?;
            if chosen[index].replace(choice).is_some() {
                return Err(SpecializeError::ChosenTwice(excerpt(name)));
            }
        }
        Ok(self.with_defaults(chosen))
    }

    /// The specialization in which every parameter has its default.
    pub fn default_specialization(&self) -> Specialization {
        self.with_defaults(std::iter::repeat(None))
    }

    /// This schema with the chosen type in each `element` that is a type parameter. A parameter
    /// inside another type, as in `atomic<T>`, stays: the shader has it as an alias.
    #[must_use]
    pub fn specialized(&self, specialization: &Specialization) -> Self {
        let mut schema = self.clone();
        for binding in &mut schema.bindings {
            if let BindingKind::Buffer(buffer) = &mut binding.kind
                && let Element::Other(name) = &buffer.element
                && let Some(Choice::Type(element)) = specialization.get(name)
            {
                buffer.element = element.clone();
                buffer.is_specialized = true;
                buffer.stride = buffer
                    .stride
                    .filter(|_| matches!(element, Element::Vector(3, _)));
            }
        }
        schema
    }

    fn with_defaults(&self, chosen: impl IntoIterator<Item = Option<Choice>>) -> Specialization {
        let values = std::iter::zip(&self.specialize, chosen).filter_map(|(parameter, choice)| {
            let default = || parameter.option(parameter.default_option.unwrap_or(0));
            Some((parameter.name.clone(), choice.or_else(default)?))
        });
        Specialization(values.collect())
    }
}

impl Specializer {
    fn choose(&self, value: &str) -> Result<Choice, SpecializeError> {
        if let SpecializerKind::Source { .. } = self.kind {
            return Ok(Choice::Source(value.into()));
        }
        let choice = self.index_of(value).and_then(|index| self.option(index));
        choice.ok_or_else(|| SpecializeError::UnknownOption {
            name: excerpt(&self.name),
            value: excerpt(value),
            known: self.known_options(value),
        })
    }

    /// The option that `value` is a spelling of.
    pub(crate) fn index_of(&self, value: &str) -> Option<usize> {
        let value = value.trim();
        match &self.kind {
            SpecializerKind::Types(types) => {
                let wanted = parse_type(value).ok()?;
                types.iter().position(|option| *option == wanted)
            }
            SpecializerKind::Names(names) => names.iter().position(|option| option == value),
            SpecializerKind::Numbers(numbers) => {
                let wanted = parse_number(value)?;
                numbers.iter().position(|option| option.value() == wanted)
            }
            SpecializerKind::Booleans(booleans) => {
                let wanted = parse_boolean(value)?;
                booleans.iter().position(|&option| option == wanted)
            }
            SpecializerKind::Source { .. } => None,
        }
    }

    pub(crate) fn known_options(&self, value: &str) -> Alternatives {
        let options: Vec<String> = self.choices().iter().map(Choice::to_string).collect();
        let mut known = Alternatives::new(value, options.iter().map(String::as_str));
        // Numbers that look alike are not near each other.
        if let SpecializerKind::Numbers(_) = self.kind {
            known.nearest = None;
        }
        known
    }
}
