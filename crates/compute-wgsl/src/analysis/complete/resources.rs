//! Which variables of a complete shader are its bindings, and in what order.

use compute_schema::{Binding, Position, Schema};
use naga::{GlobalVariable, ShaderStage};

use super::kinds::kind_of;
use crate::parse::Parsed;
use crate::text::{Diagnostic, Diagnostics, MAX_REPORTED, quote};
use crate::validate::is_resource;

/// A variable that is filled from outside the shader.
struct Resource<'a> {
    global: &'a GlobalVariable,
    /// The token of the variable's name.
    name: usize,
    /// Whether the chosen entry point uses the variable.
    used: bool,
}

/// One binding for each (group, binding) pair that counts, in that order.
pub(crate) fn reflect_schema(
    parsed: &Parsed<'_>,
    entry_point: &str,
) -> Result<Schema, Diagnostics> {
    let syntax = parsed.syntax;
    let mut resources = candidates(parsed, entry_point);
    // What cannot be bound is refused only by an entry point that uses it.
    resources.retain(|resource| resource.used || kind_of(parsed.module, resource.global).is_ok());
    // Of those that share a number, the one in use stands for the rest.
    resources.sort_by_key(|resource| (resource.global.binding, !resource.used, resource.name));
    resources.dedup_by(|later, first| !later.used && shares_number(first, later));

    let limit = compute_schema::Limits::default().max_bindings;
    if let Some(first_over) = resources.get(limit) {
        let count = resources.len();
        let message = format!("the shader has {count} bindings, and the limit is {limit}");
        return Err(syntax.error_at(first_over.name, message).into());
    }

    let mut errors: Vec<Diagnostic> = resources
        .windows(2)
        .filter(|pair| shares_number(&pair[0], &pair[1]))
        .map(|pair| collision(parsed, entry_point, &pair[0], &pair[1]))
        .collect();
    let mut bindings = Vec::new();
    for resource in &resources {
        match binding(parsed, resource) {
            Ok(binding) => bindings.push(binding),
            Err(error) => errors.push(error),
        }
    }
    errors.truncate(MAX_REPORTED);
    Diagnostics::check(errors)?;

    let mut schema = Schema::default();
    schema.bindings = bindings;
    Ok(schema)
}

/// Every resource but those that only other stages use.
fn candidates<'a>(parsed: &Parsed<'a>, entry_point: &str) -> Vec<Resource<'a>> {
    let (syntax, module) = (parsed.syntax, parsed.module);
    let reached_by = |compute: bool| {
        let entries = module.entry_points.iter();
        let entries = entries.filter(|entry| (entry.stage == ShaderStage::Compute) == compute);
        syntax.reached_from(entries.map(|entry| entry.name.as_str()))
    };
    let (by_compute, by_other_stages) = (reached_by(true), reached_by(false));
    let by_chosen = syntax.reached_from([entry_point]);
    module
        .global_variables
        .iter()
        .filter(|(_, global)| is_resource(global))
        .filter_map(|(_, global)| {
            let index = *syntax.globals.get(global.name.as_deref()?)?;
            (by_compute[index] || !by_other_stages[index]).then(|| Resource {
                global,
                name: syntax.declarations[index].anchor(),
                used: by_chosen[index],
            })
        })
        .collect()
}

fn shares_number(first: &Resource<'_>, second: &Resource<'_>) -> bool {
    first.global.binding.is_some() && first.global.binding == second.global.binding
}

fn collision(
    parsed: &Parsed<'_>,
    entry_point: &str,
    first: &Resource<'_>,
    second: &Resource<'_>,
) -> Diagnostic {
    let syntax = parsed.syntax;
    let [later, earlier] = [second, first].map(|it| syntax.quote(it.name));
    let message = format!(
        "{later} has the same `@group` and `@binding` as {earlier}, and {} uses both",
        quote(entry_point)
    );
    let note = format!("{earlier} is declared at {}", syntax.place(first.name));
    syntax.error_at(second.name, message).with_note(note)
}

fn binding(parsed: &Parsed<'_>, resource: &Resource<'_>) -> Result<Binding, Diagnostic> {
    let syntax = parsed.syntax;
    let quoted = syntax.quote(resource.name);
    let error = |message: String| syntax.error_at(resource.name, message);
    let kind = kind_of(parsed.module, resource.global).map_err(|refusal| {
        error(format!("cannot bind {quoted}, which is {}", refusal.what)).with_note(refusal.fix)
    })?;
    if resource.global.binding.is_none() {
        return Err(error(format!("{quoted} needs a `@group` and a `@binding`")));
    }
    let Diagnostic { line, column, .. } = error(String::new());
    let name = syntax.text_at(resource.name);
    Ok(Binding::new(name, kind, Position { line, column }))
}
