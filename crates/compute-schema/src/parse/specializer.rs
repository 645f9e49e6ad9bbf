//! One entry of `specialize:`.

use super::fields::{Field, Fields};
use super::options::{self, Usage};
use super::{Errors, entries, names};
use crate::error::excerpt;
use crate::yaml::{self, Node};
use crate::{Binding, Limits, SchemaErrorKind, Specializer, SpecializerKind};

const KEYS: &[&str] = &["name", "kind", "options", "default"];

/// Stands in for options that are refused. No further error follows from it.
const STAND_IN: SpecializerKind = SpecializerKind::Types(Vec::new());

/// `source` is the text of the file.
pub(super) fn read(
    node: &Node,
    bindings: &[Binding],
    source: &str,
    limits: &Limits,
    errors: &mut Errors,
) -> Option<Specializer> {
    let expected = "a mapping such as `{ name: T, options: [f32, u32] }`";
    let fields = Fields::read(node, "a `specialize` parameter", expected, KEYS, errors)?;
    fields.refuse_unknown(KEYS, errors);
    let (name, position) = names::read(&fields, "parameter", names::check_binding, errors);
    let usage = Usage::of(&name, bindings);
    let kind = if fields.mentions("kind") {
        fields
            .get("kind")
            .and_then(|field| field.choice(&["source"], |tag| tag, errors))
            .and_then(|_| source_text(&fields, source, errors))
    } else {
        listed(&fields, limits, errors).and_then(|nodes| options::read(&name, nodes, usage, errors))
    };
    let mut specializer = Specializer {
        name,
        position,
        kind: kind.unwrap_or(STAND_IN),
        default_option: None,
    };
    refuse_misuse(&specializer, usage, errors);
    if !fields.mentions("kind") && specializer.kind != STAND_IN {
        let default = fields.get("default");
        specializer.default_option = default.and_then(|field| index(&specializer, field, errors));
    }
    Some(specializer)
}

fn listed<'a>(fields: &Fields<'a>, limits: &Limits, errors: &mut Errors) -> Option<&'a [Node]> {
    let field = fields.get("options");
    let before = errors.len();
    let nodes = entries(field, limits.max_options, errors);
    let run_together = field.is_none() && fields.mentions("options");
    if nodes.is_empty() && errors.len() == before && !run_together {
        errors.push(SchemaErrorKind::NoOptions.at(field.map_or(fields.position, Field::position)));
    }
    (!nodes.is_empty()).then_some(nodes)
}

fn source_text(fields: &Fields<'_>, source: &str, errors: &mut Errors) -> Option<SpecializerKind> {
    if let Some(options) = fields.get("options") {
        errors.push(SchemaErrorKind::SourceWithOptions.at(options.key_position));
    } else if !fields.mentions("default") {
        errors.push(SchemaErrorKind::SourceWithoutDefault.at(fields.position));
    }
    let field = fields.get("default")?;
    Some(SpecializerKind::Source {
        default: field.text("WGSL text", errors)?.into(),
        default_position: yaml::locate(source, field.value, 0),
    })
}

fn index(specializer: &Specializer, default: Field<'_>, errors: &mut Errors) -> Option<usize> {
    let text = default.text("one of the options", errors)?;
    let index = specializer.index_of(text);
    if index.is_none() {
        let kind = SchemaErrorKind::UnknownDefault {
            value: excerpt(text),
            known: specializer.known_options(text),
        };
        errors.push(kind.at(default.position()));
    }
    index
}

/// An `element` can use a type, and inside its `<>` a number.
fn refuse_misuse(specializer: &Specializer, usage: Usage, errors: &mut Errors) {
    let (position, found) = match specializer.kind {
        SpecializerKind::Types(_) | SpecializerKind::Names(_) => return,
        SpecializerKind::Numbers(_) => (usage.as_element, "a number"),
        SpecializerKind::Booleans(_) => (usage.anywhere, "a boolean"),
        SpecializerKind::Source { .. } => (usage.anywhere, "source text"),
    };
    if let Some(position) = position {
        let name = excerpt(&specializer.name);
        errors.push(SchemaErrorKind::NotATypeParameter { name, found }.at(position));
    }
}
