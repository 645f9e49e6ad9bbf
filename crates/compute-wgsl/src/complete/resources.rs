//! Which variables of a complete shader are its bindings, and in what order.

use compute_schema::text::truncate;
use compute_schema::{BindingKind, Position, RayBackend, Schema};
use naga::{AddressSpace, GlobalVariable, ShaderStage};

use super::kinds::kind_of;
use crate::diagnostic::MAX_REPORTED;
use crate::explain::Subject;
use crate::{Diagnostic, Diagnostics};

/// A variable that is filled from outside the shader.
struct Resource<'a> {
    global: &'a GlobalVariable,
    /// The token of its name.
    name: usize,
    /// Whether the chosen entry point uses it.
    used: bool,
}

/// One binding for each (group, binding) pair that counts, in that order.
pub(super) fn schema(subject: &Subject<'_>, entry_point: &str) -> Result<Schema, Diagnostics> {
    let syntax = subject.syntax;
    let mut resources = candidates(subject, entry_point);
    // Of those that share a number, the one in use stands for the rest.
    resources.sort_by_key(|resource| (resource.global.binding, !resource.used, resource.name));
    resources.dedup_by(|later, first| !later.used && shares_number(first, later));

    let limit = compute_schema::Limits::default().max_bindings;
    if let Some(first_over) = resources.get(limit) {
        let message = format!(
            "the shader has {} bindings, and the limit is {limit}",
            resources.len()
        );
        return Err(syntax.error_at(first_over.name, message).into());
    }

    let mut errors: Vec<Diagnostic> = (resources.windows(2))
        .filter(|pair| shares_number(&pair[0], &pair[1]))
        .map(|pair| collision(subject, entry_point, &pair[0], &pair[1]))
        .collect();
    let mut bindings = Vec::new();
    for resource in &resources {
        match binding(subject, resource) {
            Ok(binding) => bindings.push(binding),
            Err(error) => errors.push(error),
        }
    }
    errors.truncate(MAX_REPORTED);
    Diagnostics::check(errors)?;

    let schema = Schema::reflected(bindings);
    if let Err(errors) = schema.lower(RayBackend::Hardware) {
        // The error's position does not say in which file it is.
        let first_over = std::iter::zip(&resources, &schema.bindings)
            .filter(|(_, binding)| matches!(binding.kind, BindingKind::Buffer(_)))
            .nth(compute_schema::STORAGE_BUDGET);
        let name = first_over.map_or(0, |(resource, _)| resource.name);
        return Err(syntax.error_at(name, errors[0].to_string()).into());
    }
    Ok(schema)
}

/// Every resource but those that only other stages use.
fn candidates<'a>(subject: &Subject<'a>, entry_point: &str) -> Vec<Resource<'a>> {
    let (syntax, module) = (subject.syntax, subject.module);
    let reached_by = |compute: bool| {
        let entries = module.entry_points.iter();
        let entries = entries.filter(|entry| (entry.stage == ShaderStage::Compute) == compute);
        syntax.reached_from(entries.map(|entry| entry.name.as_str()))
    };
    let (by_compute, by_other_stages) = (reached_by(true), reached_by(false));
    let by_chosen = syntax.reached_from([entry_point]);
    (module.global_variables.iter())
        .filter(|(_, global)| {
            !matches!(
                global.space,
                AddressSpace::Private | AddressSpace::WorkGroup
            )
        })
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
    subject: &Subject<'_>,
    entry_point: &str,
    first: &Resource<'_>,
    second: &Resource<'_>,
) -> Diagnostic {
    let syntax = subject.syntax;
    let message = format!(
        "{} has the same `@group` and `@binding` as {}, and `{}` uses both",
        syntax.quote(second.name),
        syntax.quote(first.name),
        truncate(entry_point, 80)
    );
    let note = format!(
        "{} is declared at {}",
        syntax.quote(first.name),
        syntax.error_at(first.name, "").place()
    );
    syntax.error_at(second.name, message).with_note(note)
}

fn binding(
    subject: &Subject<'_>,
    resource: &Resource<'_>,
) -> Result<(String, BindingKind, Position), Diagnostic> {
    let syntax = subject.syntax;
    let quoted = syntax.quote(resource.name);
    let error = |message: String| syntax.error_at(resource.name, message);
    let kind = kind_of(subject.module, resource.global).map_err(|refusal| {
        error(format!("cannot bind {quoted}, which is {}", refusal.what)).with_note(refusal.fix)
    })?;
    if resource.global.binding.is_none() {
        return Err(error(format!("{quoted} needs a `@group` and a `@binding`")));
    }
    let Diagnostic { line, column, .. } = error(String::new());
    Ok((
        syntax.text_at(resource.name).to_owned(),
        kind,
        Position { line, column },
    ))
}
