//! The `options` of a `specialize` parameter, whose kind follows from how they are spelt.

use super::{Errors, element, names, parse_boolean, parse_number};
use crate::error::excerpt;
use crate::yaml::Node;
use crate::{
    Binding, BindingKind, Element, ElementProblem, Number, OptionProblem, Position, SchemaError,
    SchemaErrorKind, SpecializerKind,
};

/// Every option repeats its parameter's name, so a long one would cost its length many times.
const LONGEST_CONSTANT: usize = 256;

/// How the bindings' elements use a parameter.
#[derive(Clone, Copy, Default)]
pub(super) struct Usage {
    /// The first `element` that mentions the parameter.
    pub(super) anywhere: Option<Position>,
    /// The first `element` that is the parameter alone.
    pub(super) as_element: Option<Position>,
    in_array: bool,
}

impl Usage {
    pub(super) fn of(name: &str, bindings: &[Binding]) -> Self {
        let mut usage = Self::default();
        for binding in bindings {
            if let Some(element) = binding.kind.element()
                && element::words(element).any(|word| word == name)
            {
                usage.anywhere = usage.anywhere.or(binding.element_position);
                if matches!(element, Element::Other(text) if text == name) {
                    usage.as_element = usage.as_element.or(binding.element_position);
                    usage.in_array |= matches!(&binding.kind, BindingKind::Buffer(it) if it.array);
                }
            }
        }
        usage
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Type,
    Name,
    Number,
    Boolean,
}

impl Class {
    fn of(text: &str, usage: Usage) -> Self {
        if parse_boolean(text).is_some() {
            Self::Boolean
        // `inf` and `nan` are names here.
        } else if !text.starts_with(char::is_alphabetic) && parse_number(text).is_some() {
            Self::Number
        } else if usage.anywhere.is_some() || element::is_predeclared(text) {
            Self::Type
        } else {
            Self::Name
        }
    }

    fn noun(self) -> &'static str {
        match self {
            Self::Type => "a type",
            Self::Name => "a name",
            Self::Number => "a number",
            Self::Boolean => "a boolean",
        }
    }
}

#[derive(Clone, Copy)]
struct Written<'a> {
    text: &'a str,
    position: Position,
}

impl Written<'_> {
    fn refuse(self, problem: OptionProblem) -> SchemaError {
        let option = excerpt(self.text);
        SchemaErrorKind::BadOption { option, problem }.at(self.position)
    }
}

/// The options of the parameter `name`, unless any is refused.
pub(super) fn read(
    name: &str,
    nodes: &[Node],
    usage: Usage,
    errors: &mut Errors,
) -> Option<SpecializerKind> {
    let before = errors.len();
    let mut options = written(nodes, errors);
    let class = Class::of(options.first()?.text, usage);
    options.retain(|option| {
        let own = Class::of(option.text, usage);
        if let (Class::Type, Class::Name) | (Class::Name, Class::Type) = (class, own) {
            errors.push(option.refuse(OptionProblem::TypesAndNames));
        } else if own != class {
            let (first, found) = (class.noun(), own.noun());
            errors.push(option.refuse(OptionProblem::Mixed { first, found }));
        }
        own == class
    });
    let kind = match class {
        Class::Type => SpecializerKind::Types(values(&options, errors, |text| {
            match usage.anywhere {
                Some(_) => element::parse(text, usage.in_array).map(element::spelt_out),
                None => element::parse_type(text),
            }
            .map_err(OptionProblem::Type)
        })),
        Class::Name => SpecializerKind::Names(values(&options, errors, |text| named(name, text))),
        Class::Number => {
            let whole = options.iter().all(|option| is_integer(option.text));
            SpecializerKind::Numbers(values(&options, errors, |text| number(text, whole)))
        }
        Class::Boolean => SpecializerKind::Booleans(values(&options, errors, |text| {
            Ok(parse_boolean(text) == Some(true))
        })),
    };
    (errors.len() == before).then_some(kind)
}

fn written<'a>(nodes: &'a [Node], errors: &mut Errors) -> Vec<Written<'a>> {
    let mut options = Vec::new();
    for node in nodes {
        let position = node.position;
        let Some(text) = node.text().map(str::trim).filter(|text| !text.is_empty()) else {
            let kind = SchemaErrorKind::WrongType {
                subject: "an option".into(),
                expected: "a type, a name, a number or a boolean".into(),
                found: node.describe(),
            };
            errors.push(kind.at(position));
            continue;
        };
        let option = Written { text, position };
        // YAML cut `array<f32, 4>` at its comma, so what follows is no option.
        if element::parse_type(text) == Err(ElementProblem::Unclosed) {
            errors.push(option.refuse(OptionProblem::Unclosed));
            break;
        }
        options.push(option);
    }
    options
}

fn values<T: PartialEq>(
    options: &[Written<'_>],
    errors: &mut Errors,
    parse: impl Fn(&str) -> Result<T, OptionProblem>,
) -> Vec<T> {
    let mut accepted: Vec<(&str, T)> = Vec::new();
    for option in options {
        match parse(option.text) {
            Ok(value) => match accepted.iter().find(|(_, earlier)| *earlier == value) {
                Some((text, _)) => {
                    errors.push(option.refuse(OptionProblem::Repeated(excerpt(text))));
                }
                None => accepted.push((option.text, value)),
            },
            Err(problem) => errors.push(option.refuse(problem)),
        }
    }
    accepted.into_iter().map(|(_, value)| value).collect()
}

/// The option is only ever the end of an identifier, so `loop` and `2d` will do.
fn named(parameter: &str, option: &str) -> Result<String, OptionProblem> {
    if parameter.len() + 1 + option.len() > LONGEST_CONSTANT {
        return Err(OptionProblem::TooLong(LONGEST_CONSTANT));
    }
    let constant = format!("{parameter}_{option}");
    match names::check_binding(&constant) {
        // A parameter whose own name is refused has its error already.
        Err(problem) if names::check_binding(parameter).is_ok() => {
            let constant = excerpt(&constant);
            Err(OptionProblem::Constant { constant, problem })
        }
        _ => Ok(option.into()),
    }
}

fn is_integer(text: &str) -> bool {
    text.starts_with("0x") || !text.contains(['.', 'e', 'E'])
}

fn number(text: &str, whole: bool) -> Result<Number, OptionProblem> {
    let integers = f64::from(i32::MIN)..=f64::from(u32::MAX);
    match parse_number(text) {
        Some(value) if whole && integers.contains(&value) => Ok(Number::Int(value as i64)),
        // Adding zero turns -0.0 into 0.0, which the same text would choose.
        Some(value) if !whole && (value as f32).is_finite() => Ok(Number::Float(value + 0.0)),
        _ => Err(OptionProblem::OutOfRange),
    }
}
