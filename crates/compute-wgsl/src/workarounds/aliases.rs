//! naga makes an alias a type of its own. After `alias V = vec3f;` it refuses `array<V, 2>` in
//! place of `array<vec3f, 2>`, and likewise a pointer. An alias of an array it accepts in place of
//! that array, and then writes SPIR-V whose types do not match.
//!
//! With each alias written out, the types are the same.

use std::collections::{HashMap, HashSet};

use crate::limits::Limits;
use crate::syntax::{DeclarationKind, DependencyOrder, Meaning, Syntax};
use crate::text::MappedText;

/// Whether the text needs the edit even if naga accepts it.
pub(super) fn name_an_array(syntax: &Syntax<'_>) -> bool {
    let mut aliases = syntax.of_kind(DeclarationKind::Alias);
    aliases.any(|alias| syntax.text_at(alias.anchor() + 2) == "array")
}

/// The text with each use of an alias written out, unless it has none or would grow past the limit.
pub(super) fn written_out(syntax: &Syntax<'_>, limits: &Limits) -> Option<MappedText> {
    let aliases = DependencyOrder::of_kind(syntax, DeclarationKind::Alias);
    aliases.first()?;
    let mut room = limits.max_bytes;
    let mut spend = |text: &str| {
        room = room.checked_sub(text.len())?;
        Some(text.to_owned())
    };

    let mut types: HashMap<usize, String> = HashMap::new();
    for index in aliases {
        let declaration = &syntax.declarations[index];
        // `alias NAME = TYPE ;`
        let tokens = declaration.anchor() + 2..declaration.tokens.end - 1;
        let parts = tokens.map(|token| match syntax.meanings[token] {
            Meaning::Global(used) if types.contains_key(&used) => spend(&types[&used]),
            _ => spend(syntax.text_at(token)),
        });
        let text = parts.collect::<Option<Vec<_>>>()?.join(" ");
        types.insert(index, text);
    }

    let mut edits = Vec::new();
    for declaration in &syntax.declarations {
        let tokens = syntax.tokens[declaration.tokens.clone()].iter();
        let words = tokens.zip(&syntax.meanings[declaration.tokens.clone()]);
        let locals: HashSet<&str> = words
            .clone()
            .filter(|(_, meaning)| matches!(meaning, Meaning::Local(_)))
            .map(|(token, _)| token.text)
            .collect();
        for (token, &meaning) in words {
            if let Meaning::Global(used) = meaning
                && let Some(text) = types.get(&used)
            {
                // The space keeps a closing `>` apart from a `=` that follows.
                let text = spend(text)? + " ";
                // A local could hide one of the type's words.
                if !text.split(' ').any(|word| locals.contains(word)) {
                    edits.push((token.span(), text));
                }
            }
        }
    }
    syntax.source.replaced(edits)
}
