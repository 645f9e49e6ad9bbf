//! In the initializer of an `override` or a `var<private>`, naga takes no index for a constant. It
//! therefore makes an abstract value concrete before indexing it, and refuses
//! `var<private> x: f32 = vec2(1, 2)[0];` as an `i32`.
//!
//! In a `const` it does not, so each such element becomes a constant of its own. This edit is only
//! for a text that naga has refused.

use std::ops::Range;

use crate::syntax::{DeclarationKind, Kind, Syntax};
use crate::text::MappedText;

/// The text with a `const` for each such element, unless it has none.
pub(super) fn with_named_elements(syntax: &Syntax<'_>) -> Option<MappedText> {
    let elements: Vec<_> = syntax
        .declarations
        .iter()
        .filter(|it| matches!(it.kind, DeclarationKind::Override | DeclarationKind::Var))
        .flat_map(|declaration| constant_elements(syntax, declaration.tokens.clone()))
        .map(|tokens| syntax.span(tokens))
        .collect();
    let name = |span: &Range<usize>| format!("zero_element_{}", span.start);
    let edits = elements.iter().map(|span| (span.clone(), name(span)));
    let mut text = syntax.source.replaced(edits.collect())?;
    for span in elements {
        text.push_glue(&format!("\nconst {} = ", name(&span)));
        text.push_slice(syntax.source, span);
        text.push_glue(";");
    }
    Some(text)
}

/// The outermost operands that end in an index and name no override, such as `TABLE[1].v[0]`.
fn constant_elements(syntax: &Syntax<'_>, tokens: Range<usize>) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> = Vec::new();
    // The first token of the operand being read, and of each one whose brackets are open.
    let (mut start, mut outer) = (tokens.start, Vec::new());
    let mut last_override = None;
    for index in tokens.skip(1) {
        let before = syntax.tokens[index - 1];
        if syntax.kind_used(index) == Some(DeclarationKind::Override) {
            last_override = Some(index);
        }
        match syntax.tokens[index].kind {
            Kind::Word if before.text != "." => start = index,
            Kind::Open(_) if matches!(before.kind, Kind::Word | Kind::Close(_)) => {
                outer.push(start)
            }
            Kind::Open(_) => outer.push(index),
            Kind::Close(bracket) => {
                start = outer.pop().unwrap_or(index);
                if bracket == b']' && last_override < Some(start) {
                    while found.pop_if(|inner| inner.end > start).is_some() {}
                    found.push(start..index + 1);
                }
            }
            _ => {}
        }
    }
    found
}
