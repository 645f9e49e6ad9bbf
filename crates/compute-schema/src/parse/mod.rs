//! From text to a [`Schema`].
//!
//! A mistake is recorded and reading goes on with a stand-in, so that one pass finds them all.
//! A schema that holds a stand-in never leaves this module.

mod binding;
mod checks;
mod collisions;
mod element;
mod fields;
mod names;
mod options;
mod output;
mod param;
mod specializer;
mod workgroup;

pub(crate) use element::parse_type;
pub(crate) use fields::parse_boolean;
use fields::{Field, Fields};
pub(crate) use param::parse_number;

use crate::yaml::{self, Node, Value};
use crate::{Determinism, Limits, Position, Schema, SchemaError, SchemaErrorKind, SchemaErrors};

type Errors = Vec<SchemaError>;

const FILE_KEYS: &[&str] = &[
    "bindings",
    "params",
    "workgroup",
    "specialize",
    "determinism",
    "checks",
];

impl Schema {
    /// Parses the text of a `bindings.yaml`, within the default [`Limits`].
    ///
    /// # Errors
    ///
    /// Every mistake in the file. Text that is not YAML gives one error, where it stops being YAML.
    pub fn parse(text: &str) -> Result<Self, SchemaErrors> {
        Self::parse_with(text, &Limits::default())
    }

    /// Parses the text of a `bindings.yaml`, within a host's own limits.
    ///
    /// # Errors
    ///
    /// As for [`Schema::parse`].
    pub fn parse_with(text: &str, limits: &Limits) -> Result<Self, SchemaErrors> {
        if text.len() > limits.max_bytes {
            let kind = SchemaErrorKind::TooLarge {
                bytes: text.len(),
                limit: limits.max_bytes,
            };
            return Err(kind.at(Position::START).into());
        }
        let root = yaml::read(text, limits.max_bytes)?;
        if root.is_null() {
            return Err(SchemaErrorKind::NoBindings.at(Position::START).into());
        }
        let mut errors = Errors::new();
        let schema = read_file(&root, text, limits, &mut errors).unwrap_or_default();
        collisions::check(&schema, &mut errors);
        SchemaErrors::check(errors).map(|()| schema)
    }
}

fn read_file(root: &Node, source: &str, limits: &Limits, errors: &mut Errors) -> Option<Schema> {
    let expected = "a mapping that starts with `bindings:`";
    let fields = Fields::read(root, "the file", expected, FILE_KEYS, errors)?;
    fields.refuse_unknown(FILE_KEYS, errors);
    match fields.get("bindings") {
        Some(list) if list.value.is_null() => {
            errors.push(SchemaErrorKind::NoBindings.at(list.key_position));
        }
        None if !fields.mentions("bindings") => {
            errors.push(SchemaErrorKind::NoBindings.at(root.position));
        }
        _ => {}
    }
    let (bindings, binding_fields): (Vec<_>, Vec<_>) =
        entries(fields.get("bindings"), limits.max_bindings, errors)
            .iter()
            .filter_map(|entry| binding::read(entry, errors))
            .unzip();
    let determinism = fields.get("determinism").and_then(|field| {
        let both = [Determinism::Exact, Determinism::FloatOrder];
        field.choice(&both, Determinism::tag, errors)
    });
    let mut params = Vec::new();
    for entry in entries(fields.get("params"), limits.max_params, errors) {
        params.extend(param::read(entry, &params, errors));
    }
    let mut schema = Schema {
        specialize: entries(fields.get("specialize"), limits.max_specializers, errors)
            .iter()
            .filter_map(|entry| specializer::read(entry, &bindings, source, limits, errors))
            .collect(),
        bindings,
        params,
        workgroup: fields
            .get("workgroup")
            .and_then(|field| workgroup::read(field, errors)),
        determinism: determinism.unwrap_or_default(),
        checks: fields
            .get("checks")
            .and_then(|field| checks::read(field, errors))
            .unwrap_or_default(),
        states_determinism: determinism.is_some(),
    };
    binding::check_strides(&schema, &binding_fields, errors);
    output::read_all(&mut schema, &binding_fields, source, errors);
    Some(schema)
}

/// The entries of a list, as far as its limit.
fn entries<'a>(field: Option<Field<'a>>, limit: usize, errors: &mut Errors) -> &'a [Node] {
    let Some(field) = field.filter(|field| !field.value.is_null()) else {
        return &[];
    };
    let Value::List(entries) = &field.value.value else {
        errors.push(field.wrong_type("a list, with `- ` before each entry"));
        return &[];
    };
    let Some(first_over) = entries.get(limit) else {
        return entries;
    };
    let kind = SchemaErrorKind::TooMany {
        key: field.key,
        count: entries.len(),
        limit,
    };
    errors.push(kind.at(first_over.position));
    &entries[..limit]
}
