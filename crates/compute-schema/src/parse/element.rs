//! The `element` of a buffer.
//!
//! It ends up in generated WGSL, so it is parsed and written out again, never copied:
//!
//! ```text
//! type     = identifier [ "<" argument { "," argument } [ "," ] ">" ]
//! argument = operand { ( "+" | "-" | "*" | "/" ) operand }
//! operand  = type | whole number
//! ```

use unicode_ident::is_xid_continue;

use super::fields::Field;
use super::{Errors, names};
use crate::error::excerpt;
use crate::{Element, ElementProblem, Scalar, SchemaErrorKind};

const MAX_CHARACTERS: usize = 256;
const MAX_DEPTH: usize = 8;
const TOO_COMPLEX: ElementProblem = ElementProblem::TooComplex {
    characters: MAX_CHARACTERS,
    depth: MAX_DEPTH,
};

/// Each scalar, with the letter that ends its short vector names.
const SCALARS: [(Scalar, &str); 4] = [
    (Scalar::F32, "f"),
    (Scalar::I32, "i"),
    (Scalar::U32, "u"),
    (Scalar::F16, "h"),
];

/// `in_array` says whether the binding is an array of this element.
pub(super) fn read(field: Field<'_>, in_array: bool, errors: &mut Errors) -> Option<Element> {
    let text = field.text("a WGSL type", errors)?;
    parse(text, in_array)
        .map_err(|problem| {
            let element = excerpt(text);
            errors.push(SchemaErrorKind::BadElement { element, problem }.at(field.position()));
        })
        .ok()
}

/// A type that a buffer can hold.
pub(super) fn parse(text: &str, in_array: bool) -> Result<Element, ElementProblem> {
    let parsed = parse_whole(text)?;
    let element = parsed.classify();
    if words(&element).any(|word| word == "bool") {
        Err(ElementProblem::Bool)
    } else if in_array && parsed.name == "array" && parsed.arguments.len() == 1 {
        Err(ElementProblem::ArrayOfArrays)
    } else {
        Ok(element)
    }
}

/// Any type, whether or not a buffer can hold it, in its long spelling.
pub(crate) fn parse_type(text: &str) -> Result<Element, ElementProblem> {
    parse_whole(text).map(|parsed| spelt_out(parsed.classify()))
}

/// The type with each short name in it, such as `mat2x2f`, written the long way.
pub(super) fn spelt_out(element: Element) -> Element {
    let Element::Other(text) = element else {
        return element;
    };
    let pieces = text.split_inclusive(|c| !is_xid_continue(c)).map(|piece| {
        let word = piece.trim_end_matches(|c| !is_xid_continue(c));
        let long = SCALARS.iter().find_map(|(scalar, letter)| {
            let shape = word.strip_suffix(letter)?;
            names::is_vector_or_matrix(word).then(|| format!("{shape}<{scalar}>"))
        });
        long.map_or_else(|| piece.into(), |long| long + &piece[word.len()..])
    });
    Element::Other(pieces.collect())
}

/// The names and numbers that a type other than a scalar or a vector is written with.
pub(super) fn words(element: &Element) -> impl Iterator<Item = &str> {
    let text = match element {
        Element::Other(text) => text,
        _ => "",
    };
    text.split(|c| !is_xid_continue(c))
        .filter(|word| !word.is_empty())
}

/// Whether `text` is spelt as one of WGSL's own types. A bare `array` or `vec3` is none.
pub(super) fn is_predeclared(text: &str) -> bool {
    let name = TypeParser { rest: text }.word();
    match completion(name) {
        Some(_) => text.contains('<'),
        None => {
            matches!(
                name,
                "bool" | "f16" | "f32" | "f64" | "i32" | "i64" | "u32" | "u64"
            ) || names::is_vector_or_matrix(name)
        }
    }
}

fn parse_whole(text: &str) -> Result<Type<'_>, ElementProblem> {
    if text.chars().nth(MAX_CHARACTERS).is_some() {
        return Err(TOO_COMPLEX);
    }
    let mut parser = TypeParser { rest: text };
    let parsed = parser.parse_type(0)?;
    if parser.rest.trim().is_empty() {
        Ok(parsed)
    } else {
        Err(ElementProblem::Syntax)
    }
}

struct Type<'a> {
    name: &'a str,
    arguments: Vec<String>,
}

impl Type<'_> {
    fn classify(&self) -> Element {
        let text = self.wgsl();
        for (scalar, letter) in SCALARS {
            if text == scalar.wgsl() {
                return Element::Scalar(scalar);
            }
            for lanes in 2..=4 {
                if text == format!("vec{lanes}<{scalar}>") || text == format!("vec{lanes}{letter}")
                {
                    return Element::Vector(lanes, scalar);
                }
            }
        }
        Element::Other(text)
    }

    fn wgsl(&self) -> String {
        if self.arguments.is_empty() {
            self.name.into()
        } else {
            format!("{}<{}>", self.name, self.arguments.join(", "))
        }
    }
}

struct TypeParser<'a> {
    rest: &'a str,
}

impl<'a> TypeParser<'a> {
    fn parse_type(&mut self, depth: usize) -> Result<Type<'a>, ElementProblem> {
        let name = self.word();
        names::check_identifier(name).map_err(|_| ElementProblem::Syntax)?;
        let arguments = if self.eat('<') {
            self.arguments(depth + 1)?
        } else if let Some(example) = completion(name) {
            return Err(ElementProblem::Incomplete(example));
        } else {
            Vec::new()
        };
        Ok(Type { name, arguments })
    }

    fn arguments(&mut self, depth: usize) -> Result<Vec<String>, ElementProblem> {
        if depth > MAX_DEPTH {
            return Err(TOO_COMPLEX);
        }
        let mut arguments = Vec::new();
        loop {
            arguments.push(self.argument(depth)?);
            let comma = self.eat(',');
            if self.eat('>') {
                return Ok(arguments);
            } else if self.rest.is_empty() {
                return Err(ElementProblem::Unclosed);
            } else if !comma {
                return Err(ElementProblem::Syntax);
            }
        }
    }

    fn argument(&mut self, depth: usize) -> Result<String, ElementProblem> {
        let mut text = self.operand(depth)?;
        while let Some(operator) = ['+', '-', '*', '/'].into_iter().find(|&c| self.eat(c)) {
            text = format!("{text} {operator} {}", self.operand(depth)?);
        }
        Ok(text)
    }

    fn operand(&mut self, depth: usize) -> Result<String, ElementProblem> {
        let rest = self.rest.trim_start();
        if !rest.starts_with(|c: char| c.is_ascii_digit()) {
            return Ok(self.parse_type(depth)?.wgsl());
        }
        let number = self.word();
        let digits = number.strip_suffix(['u', 'i']).unwrap_or(number);
        let value = match digits.strip_prefix("0x") {
            Some(hex) => u32::from_str_radix(hex, 16),
            None => digits.parse(),
        };
        value.map(|_| number.into()).or(Err(ElementProblem::Syntax))
    }

    fn word(&mut self) -> &'a str {
        let text = self.rest.trim_start();
        let end = text.find(|c| !is_xid_continue(c)).unwrap_or(text.len());
        self.rest = &text[end..];
        &text[..end]
    }

    fn eat(&mut self, symbol: char) -> bool {
        self.rest = self.rest.trim_start();
        let after = self.rest.strip_prefix(symbol);
        self.rest = after.unwrap_or(self.rest);
        after.is_some()
    }
}

/// A complete example, for a name that is no type without its `<...>`.
fn completion(name: &str) -> Option<String> {
    match name {
        "array" => Some("array<f32, 4>".into()),
        "atomic" => Some("atomic<u32>".into()),
        _ if names::is_vector_or_matrix(name) && name.ends_with(['2', '3', '4']) => {
            Some(format!("{name}<f32>"))
        }
        _ => None,
    }
}
