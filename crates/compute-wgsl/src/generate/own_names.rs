//! Keeps the author's declarations apart from those that only a launch generates, so that what runs
//! as a dispatch also runs as a launch.

use compute_schema::Slot;

use crate::source::Shader;
use crate::syntax::{DeclarationKind, Meaning, Syntax};
use crate::text::MappedText;

const PARAMS_STRUCT: &str = "ZeroComputeParams";

/// The code with a suffix on each name of the author's that a launch may generate too. `None` if it
/// has no such name.
pub(super) fn rename(code: &MappedText, shader: &Shader, slots: &[Slot]) -> Option<MappedText> {
    shader.mode().is_for_launch.then_some(())?;
    let syntax = Syntax::new(code);
    // The host knows bindings, overrides and entry points by their names.
    let is_private = |name: &str| {
        let is_binding = |slot: &Slot| slot.declared_by.is_some() && slot.name == name;
        let is_override =
            syntax.declaration(name).map(|it| it.kind) == Some(DeclarationKind::Override);
        !slots.iter().any(is_binding) && !is_override && name != shader.entry_point()
    };
    let may_clash = |name: &str| {
        let is_ours = name == PARAMS_STRUCT && shader.authors_params().is_empty();
        (is_ours || name.starts_with("zero_")) && is_private(name)
    };
    let declared = syntax.declarations.iter().filter_map(|it| it.name);
    let is_global = |&token: &usize| matches!(syntax.meanings[token], Meaning::Global(_));
    let mut tokens = Vec::from_iter((0..syntax.tokens.len()).filter(is_global).chain(declared));
    tokens.retain(|&token| may_clash(syntax.text_at(token)));
    tokens.sort_unstable();
    tokens.dedup();
    let edit = |token: usize| {
        (
            syntax.tokens[token].span(),
            format!("{}_own", syntax.text_at(token)),
        )
    };
    code.replaced(tokens.into_iter().map(edit).collect())
}
