//! Mistakes that take two entries to make.

use std::collections::{HashMap, HashSet};

use super::{Errors, element, names};
use crate::error::excerpt;
use crate::lower::PARAMS_VARIABLE;
use crate::{
    Binding, BindingKind, Element, NameProblem, OptionProblem, Position, Schema, SchemaErrorKind,
    Specializer, SpecializerKind,
};

/// Where each name first stands.
type Names<'a> = HashMap<&'a str, Position>;

pub(super) fn check(schema: &Schema, errors: &mut Errors) {
    // Params are members of a struct, so they cannot collide with bindings.
    let params = schema.params.iter();
    refuse_duplicates(params.map(|p| (p.name.as_str(), p.position)), errors);
    let (bindings, parameters) = (schema.bindings.iter(), schema.specialize.iter());
    let mut declared = Vec::from_iter(bindings.map(|it| (&*it.name, it.position)));
    declared.extend(parameters.map(|it| (&*it.name, it.position)));
    declared.sort_by_key(|&(_, position)| position);
    let mut taken = refuse_duplicates(declared.into_iter(), errors);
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
    refuse_generated_names(schema, &mut taken, errors);
    // Types are meant to use the parameters.
    for parameter in &schema.specialize {
        taken.remove(parameter.name.as_str());
    }
    refuse_option_names(schema, &mut taken, errors);
    for binding in &schema.bindings {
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

/// A name that the engine declares on behalf of an entry.
struct Generated<'a> {
    name: String,
    role: &'static str,
    owner: &'a str,
    position: Position,
}

/// Every name that any specialization generates.
fn generated_names(schema: &Schema) -> Vec<Generated<'_>> {
    let mut generated = Vec::new();
    let mut add = |names: Vec<String>, role, owner, position| {
        generated.extend(names.into_iter().map(|name| Generated {
            name,
            role,
            owner,
            position,
        }));
    };
    for binding in &schema.bindings {
        let (name, position) = (binding.name.as_str(), binding.position);
        let accessors = binding.accessor_names_if(may_have_accessors(binding, schema));
        add(accessors, "an accessor", name, position);
        let counter = Vec::from_iter(binding.counter_name());
        add(counter, "the counter", name, position);
    }
    for parameter in &schema.specialize {
        let constants = parameter.constant_names();
        add(constants, "a constant", &parameter.name, parameter.position);
    }
    generated
}

fn may_have_accessors(binding: &Binding, schema: &Schema) -> bool {
    let BindingKind::Buffer(buffer) = &binding.kind else {
        return false;
    };
    let Element::Other(name) = &buffer.element else {
        return buffer.has_accessors();
    };
    let is_numeric = |option: &Element| !matches!(option, Element::Other(_));
    let parameters = schema.specialize.iter().filter(|it| it.name == *name);
    buffer.array && parameters.flat_map(types).any(is_numeric)
}

pub(super) fn types(parameter: &Specializer) -> &[Element] {
    match &parameter.kind {
        SpecializerKind::Types(types) => types,
        _ => &[],
    }
}

/// A refused name leaves `taken`, so that it is reported once.
fn refuse_generated_names(schema: &Schema, taken: &mut Names<'_>, errors: &mut Errors) {
    let generated = generated_names(schema);
    let mut seen: HashMap<&str, &Generated<'_>> = HashMap::new();
    let mut clashing = HashSet::new();
    for entry in &generated {
        let name = excerpt(&entry.name);
        if let Some(position) = taken.remove(entry.name.as_str()) {
            let kind = SchemaErrorKind::GeneratedCollision {
                name,
                role: entry.role,
                owner: excerpt(entry.owner),
                other: entry.position,
            };
            errors.push(kind.at(position));
        } else if let Some(first) = seen.get(entry.name.as_str())
            // Entries of one name have their error already.
            && first.owner != entry.owner
            && clashing.insert((first.position, entry.position))
        {
            let (owner, other) = (excerpt(first.owner), first.position);
            errors.push(SchemaErrorKind::GeneratedTwice { name, owner, other }.at(entry.position));
        }
        seen.entry(&entry.name).or_insert(entry);
    }
}

fn refuse_element_names(binding: &Binding, taken: &mut Names<'_>, errors: &mut Errors) {
    if let Some(element) = binding.kind.element()
        && let Some(other) = binding.element_position
    {
        for word in element::words(element) {
            if let Some(position) = taken.remove(word) {
                let (name, user) = (excerpt(word), "the `element`");
                errors.push(SchemaErrorKind::TypeCollision { name, user, other }.at(position));
            }
        }
    }
}

/// A type option may use a numeric parameter, as in `array<f32, N>`, and no other declared name.
fn refuse_option_names(schema: &Schema, taken: &mut Names<'_>, errors: &mut Errors) {
    let parameters = schema.specialize.iter();
    let not_numbers: HashSet<&str> = parameters
        .filter(|parameter| !matches!(parameter.kind, SpecializerKind::Numbers(_)))
        .map(|parameter| parameter.name.as_str())
        .collect();
    for parameter in &schema.specialize {
        let other = parameter.position;
        for option in types(parameter) {
            for word in element::words(option) {
                if let Some(position) = taken.remove(word) {
                    let (name, user) = (excerpt(word), "a type option");
                    errors.push(SchemaErrorKind::TypeCollision { name, user, other }.at(position));
                } else if not_numbers.contains(word) {
                    let option = excerpt(&option.to_string());
                    let problem = OptionProblem::UsesParameter(excerpt(word));
                    errors.push(SchemaErrorKind::BadOption { option, problem }.at(other));
                }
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
