//! Complete WGSL, which declares its own bindings as it would for any WebGPU program.

mod kinds;
mod resources;

pub(crate) use resources::reflect_schema;

use crate::syntax::{Kind, Meaning, Syntax};
use crate::text::MappedText;

/// The extensions that only other stages use, and that a device for compute may well lack.
const RENDER_EXTENSIONS: &[&str] = &["clip_distances", "dual_source_blending", "primitive_index"];

/// The directives that a compute shader needs, the declarations of `roots`, and all that those use.
pub(crate) fn reachable_text<'a>(
    syntax: &Syntax<'_>,
    roots: impl Iterator<Item = &'a str>,
) -> MappedText {
    let reached = syntax.reached_from(roots);
    // A declaration that clashes with a generated one stays, to be refused.
    let redeclares = |name: usize| {
        let first = syntax.declaration(syntax.text_at(name));
        !syntax.is_generated(name) && first.is_some_and(|it| syntax.is_generated(it.anchor()))
    };
    let uses_f16 = std::iter::zip(&syntax.declarations, &reached)
        .filter(|(_, is_reached)| **is_reached)
        .flat_map(|(declaration, _)| declaration.tokens.clone())
        .any(|token| is_f16(syntax, token));
    syntax.filtered(|index, declaration| {
        let word = |offset| syntax.text_at(declaration.tokens.start + offset);
        match word(0) {
            "enable" if word(1) == "f16" => uses_f16,
            "enable" => !RENDER_EXTENSIONS.contains(&word(1)),
            "requires" | "diagnostic" => true,
            _ => reached[index] || declaration.name.is_some_and(redeclares),
        }
    })
}

/// Whether a token is `f16`, a type such as `vec2h`, or a literal such as `1h`.
fn is_f16(syntax: &Syntax<'_>, token: usize) -> bool {
    let text = syntax.text_at(token);
    if syntax.meanings[token] == Meaning::Free {
        let is_shape = text.starts_with("vec") || text.starts_with("mat");
        return text == "f16" || (is_shape && text.ends_with('h'));
    }
    syntax.tokens[token].kind == Kind::Number && text.ends_with('h')
}
