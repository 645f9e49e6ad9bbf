//! The `count`, `capacity`, `append` and `overflow` of a buffer.

use super::Errors;
use super::fields::{Field, Fields};
use crate::error::excerpt;
use crate::{
    Binding, BindingKind, BufferAccess, Output, OutputProblem, Overflow, Schema, SchemaErrorKind,
    SizeExpr, yaml,
};

/// Gives each binding its output. `entries` holds the fields of each, and `source` is the file.
/// It comes after both lists are read, since a size may name anything in them.
pub(super) fn read_all(
    schema: &mut Schema,
    entries: &[Fields<'_>],
    source: &str,
    errors: &mut Errors,
) {
    for (index, fields) in entries.iter().enumerate() {
        schema.bindings[index].output =
            read(&schema.bindings[index], fields, schema, source, errors);
    }
    refuse_cycles(schema, errors);
}

fn read(
    binding: &Binding,
    fields: &Fields<'_>,
    schema: &Schema,
    source: &str,
    errors: &mut Errors,
) -> Option<Output> {
    let BindingKind::Buffer(buffer) = &binding.kind else {
        return None;
    };
    let [count, capacity, append, overflow] =
        ["count", "capacity", "append", "overflow"].map(|key| fields.get(key));
    let refusal = |field: Field<'_>, problem| {
        let key = field.key;
        SchemaErrorKind::BadOutput { key, problem }.at(field.key_position)
    };
    let first = count.or(capacity).or(append).or(overflow)?;
    if buffer.access == BufferAccess::Read {
        errors.push(refusal(first, OutputProblem::ReadOnly));
        return None;
    } else if !buffer.array {
        errors.push(refusal(first, OutputProblem::NotArray));
        return None;
    }
    if let Some(capacity) = count.and(capacity) {
        errors.push(refusal(capacity, OutputProblem::TwoSizes));
    }
    let append = append.filter(|field| field.boolean(errors) == Some(true));
    if let Some(append) = append
        && !fields.mentions("count")
        && !fields.mentions("capacity")
    {
        errors.push(refusal(append, OutputProblem::NoSize));
    }
    if let (Some(overflow), None) = (overflow, append) {
        errors.push(refusal(overflow, OutputProblem::NoAppend));
    }
    let overflow = overflow.and_then(|field| field.choice(Overflow::ALL, Overflow::tag, errors));
    let field = capacity.or(count)?;
    Some(Output {
        size: size(field, schema, source, errors)?,
        is_capacity: capacity.is_some(),
        append: append.is_some(),
        overflow: overflow.unwrap_or_default(),
        position: field.position(),
    })
}

fn size(field: Field<'_>, schema: &Schema, source: &str, errors: &mut Errors) -> Option<SizeExpr> {
    let text = field.text("a size such as `n * 4`", errors)?;
    SizeExpr::parse(text, schema)
        .map_err(|(offset, problem)| {
            let size = excerpt(text);
            let position = yaml::locate(source, field.value, offset);
            errors.push(SchemaErrorKind::BadSize { size, problem }.at(position));
        })
        .ok()
}

/// Each cycle is reported once, at the first of its outputs.
fn refuse_cycles(schema: &Schema, errors: &mut Errors) {
    let output = |index: usize| schema.bindings[index].output.as_ref();
    let mut stuck: Vec<bool> = schema.bindings.iter().map(|b| b.output.is_some()).collect();
    for index in schema.output_order() {
        stuck[index] = false;
    }
    let mut visited = vec![false; stuck.len()];
    for start in (0..stuck.len()).filter(|&index| stuck[index]) {
        let mut path = Vec::new();
        let mut next = Some(start);
        while let Some(index) = next.filter(|&index| !visited[index]) {
            visited[index] = true;
            path.push(index);
            next = output(index).and_then(|output| output.size.bindings().find(|&b| stuck[b]));
        }
        if let Some(entry) = path.iter().position(|&index| Some(index) == next)
            && let Some(first) = output(path[entry])
        {
            let name = |&index: &usize| excerpt(&schema.bindings[index].name);
            let names = path[entry..].iter().map(name).collect();
            errors.push(SchemaErrorKind::SizeCycle(names).at(first.position));
        }
    }
}
