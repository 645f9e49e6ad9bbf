//! To resolve overrides, naga folds every function again. Where that turns a lane or an element
//! into an earlier expression, it leaves the function invalid. It also folds each `let`.
//!
//! An override always takes its default here, so it is written as a `const` of the same type, and
//! naga is left with nothing to resolve.

use std::collections::{HashMap, HashSet};

use naga::common::wgsl::TypeContext;

use crate::parse::{Context, parse};
use crate::syntax::{DeclarationKind, DependencyOrder, Meaning};
use crate::text::MappedText;

/// The text with a `const` for each override whose value is known, unless it has no such override
/// or does not parse.
pub(super) fn as_constants(context: Context<'_>) -> Option<MappedText> {
    let syntax = context.syntax;
    let overrides = DependencyOrder::of_kind(syntax, DeclarationKind::Override);
    overrides.first()?;
    // Only naga can tell the types. It also refuses an override where a constant is required.
    let module = parse(&context).ok()?;
    let types: HashMap<_, _> = module
        .overrides
        .iter()
        .filter(|(_, it)| it.init.is_some())
        .filter_map(|(_, it)| Some((it.name.as_deref()?, it.ty)))
        .filter(|&(_, ty)| matches!(module.types[ty].inner, naga::TypeInner::Scalar(_)))
        .collect();

    let mut unknown: HashSet<_> = overrides.iter().map(|&it| Meaning::Global(it)).collect();
    let mut edits = Vec::new();
    for index in overrides {
        let declaration = &syntax.declarations[index];
        let (name, uses) = (
            declaration.anchor(),
            &syntax.meanings[declaration.tokens.clone()],
        );
        let Some(ty) = types.get(syntax.text_at(name)) else {
            continue;
        };
        if uses.iter().any(|used| unknown.contains(used)) {
            continue;
        }
        unknown.remove(&Meaning::Global(index));
        // An `@id` goes with the keyword.
        let keyword = syntax.span(declaration.tokens.start..name);
        edits.push((keyword, "const".to_owned()));
        if syntax.text_at(name + 1) == "=" {
            let ty = module.to_ctx().type_to_string(*ty);
            edits.push((syntax.tokens[name + 1].span(), format!(": {ty} =")));
        }
    }
    syntax.source.replaced(edits)
}
