//! To resolve overrides, naga folds every function again. Where that turns a lane or an element
//! into an earlier expression, it leaves the function invalid. It also folds each `let`.
//!
//! An override always takes its default here, so it is written as a `const` of the same type, and
//! naga is left with nothing to resolve.

use std::collections::HashMap;

use naga::common::wgsl::TypeContext;

use super::replaced;
use crate::explain::Context;
use crate::map::MappedText;
use crate::parse::parse;
use crate::syntax::{DeclarationKind, DependencyOrder, Meaning};

/// The text with a `const` for each override whose value is known, unless it has no such override
/// or does not parse.
pub(super) fn as_constants(context: Context<'_>) -> Option<MappedText> {
    let syntax = context.syntax;
    let is_override = |&index: &usize| syntax.declarations[index].kind == DeclarationKind::Override;
    (0..syntax.declarations.len()).find(is_override)?;
    // Only naga can tell the types. It also refuses an override where a constant is required.
    let module = parse(&context).ok()?;
    let types: HashMap<_, _> = (module.overrides.iter())
        .filter(|(_, it)| it.init.is_some())
        .filter_map(|(_, it)| Some((it.name.as_deref()?, it.ty)))
        .filter(|&(_, ty)| matches!(module.types[ty].inner, naga::TypeInner::Scalar(_)))
        .collect();

    let mut is_known = vec![false; syntax.declarations.len()];
    let mut edits = Vec::new();
    for index in DependencyOrder::new(syntax)
        .sorted
        .into_iter()
        .filter(is_override)
    {
        let declaration = &syntax.declarations[index];
        let name = declaration.anchor();
        let needs_a_value = |meaning: &Meaning| matches!(meaning, Meaning::Global(used) if is_override(used) && !is_known[*used]);
        let Some(ty) = types.get(syntax.text_at(name)) else {
            continue;
        };
        if syntax.meanings[declaration.tokens.clone()]
            .iter()
            .any(needs_a_value)
        {
            continue;
        }
        is_known[index] = true;
        // An `@id` goes with the keyword.
        edits.push((
            syntax.span(declaration.tokens.start..name),
            "const".to_owned(),
        ));
        if syntax.text_at(name + 1) == "=" {
            let ty = module.to_ctx().type_to_string(*ty);
            edits.push((syntax.tokens[name + 1].span(), format!(": {ty} =")));
        }
    }
    edits.sort_by_key(|(span, _)| span.start);
    replaced(syntax.source, edits)
}
