//! Mistakes that take two entries to make.

use std::collections::HashMap;

use unicode_ident::is_xid_continue;

use super::{Errors, names};
use crate::error::excerpt;
use crate::lower::PARAMS_VARIABLE;
use crate::{Binding, BindingKind, Element, NameProblem, Position, Schema, SchemaErrorKind};

/// Where each name first stands.
type Names<'a> = HashMap<&'a str, Position>;

pub(super) fn check(schema: &Schema, errors: &mut Errors) {
    // Params are members of a struct, so they cannot collide with bindings.
    let params = schema.params.iter();
    refuse_duplicates(params.map(|p| (p.name.as_str(), p.position)), errors);
    let bindings = schema.bindings.iter();
    let mut taken = refuse_duplicates(bindings.map(|b| (b.name.as_str(), b.position)), errors);
    // A name that is refused in itself needs no second error.
    taken.retain(|name, _| names::check_binding(name).is_ok());

    if let Some(&position) = taken.get(PARAMS_VARIABLE)
        && !schema.params.is_empty()
    {
        let kind = SchemaErrorKind::BadName {
            name: PARAMS_VARIABLE.into(),
            problem: NameProblem::Params,
        };
        errors.push(kind.at(position));
    }
    for binding in &schema.bindings {
        refuse_accessor_names(binding, &mut taken, errors);
        refuse_element_names(binding, &mut taken, errors);
    }
    refuse_second_of_kind(&schema.bindings, errors);
}

fn refuse_duplicates<'a>(
    declared: impl Iterator<Item = (&'a str, Position)>,
    errors: &mut Errors,
) -> Names<'a> {
    let mut taken = Names::new();
    for (name, position) in declared.filter(|&(name, _)| name != names::UNNAMED) {
        if let Some(&first) = taken.get(name) {
            let name = excerpt(name);
            errors.push(SchemaErrorKind::DuplicateName { name, first }.at(position));
        } else {
            taken.insert(name, position);
        }
    }
    taken
}

/// A refused name leaves `taken`, so that it is reported once.
fn refuse_accessor_names(binding: &Binding, taken: &mut Names<'_>, errors: &mut Errors) {
    for accessor in binding.accessor_names() {
        if let Some(position) = taken.remove(accessor.as_str()) {
            let kind = SchemaErrorKind::AccessorCollision {
                name: excerpt(&accessor),
                owner: excerpt(&binding.name),
                other: binding.position,
            };
            errors.push(kind.at(position));
        }
    }
}

fn refuse_element_names(binding: &Binding, taken: &mut Names<'_>, errors: &mut Errors) {
    if let BindingKind::Buffer(buffer) = &binding.kind
        && let Element::Other(text) = &buffer.element
        && let Some(other) = binding.element_position
    {
        for word in text.split(|c| !is_xid_continue(c)) {
            if let Some(position) = taken.remove(word) {
                let name = excerpt(word);
                errors.push(SchemaErrorKind::ElementCollision { name, other }.at(position));
            }
        }
    }
}

/// These kinds generate functions with fixed names, so a second would declare them twice.
fn refuse_second_of_kind(bindings: &[Binding], errors: &mut Errors) {
    let mut seen = Names::new();
    for binding in bindings {
        if let BindingKind::Vertices(_) | BindingKind::AccelerationStructure = binding.kind {
            let kind = binding.kind.tag();
            if let Some(&first) = seen.get(kind) {
                errors.push(SchemaErrorKind::SecondOfKind { kind, first }.at(binding.position));
            } else {
                seen.insert(kind, binding.position);
            }
        }
    }
}
