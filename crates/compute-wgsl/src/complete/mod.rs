//! Complete WGSL, which declares its own bindings as it would for any WebGPU program.

mod entry;
mod kinds;
mod resources;

use std::collections::HashMap;

use compute_schema::{Schema, Slot};
use naga::valid::Capabilities;
use naga::{Module, ResourceBinding};

use crate::explain::{Context, Subject};
use crate::map::MappedText;
use crate::parse::{on_compile_stack, parse};
use crate::syntax::Syntax;
use crate::workarounds::with_mended_text;
use crate::{Diagnostics, Generated, Profile, Shader};

/// The extensions that only other stages use, and that a device for compute may well lack.
const RENDER_EXTENSIONS: &[&str] = &["clip_distances", "dual_source_blending", "primitive_index"];

/// The part of a complete shader that is compiled.
#[derive(Clone, Debug)]
pub(crate) struct Selection {
    pub(crate) entry_point: String,
    /// The directives, the entry point, the bindings, and all that those use.
    pub(crate) source: MappedText,
}

/// The word after the first `// @domain:` that begins a line.
#[doc(hidden)]
pub fn domain_of(text: &str) -> Option<&str> {
    let mut lines = text.trim_start_matches('\u{feff}').split(['\n', '\r']);
    lines.find_map(|line| {
        let (key, value) = line.trim_start().strip_prefix("//")?.split_once(':')?;
        let domain = value.split_whitespace().next()?;
        key.trim().eq_ignore_ascii_case("@domain").then_some(domain)
    })
}

/// Parses all of a shader that has no schema yet, and chooses its entry point and bindings.
pub(crate) fn reflect(
    shader: &Shader,
    requested: Option<&str>,
) -> Result<(Schema, Selection), Diagnostics> {
    on_compile_stack(shader.body(), || {
        let generated = &Generated::new(shader, Vec::new(), None)?;
        let syntax = &Syntax::new(&generated.source);
        let context = Context {
            generated,
            syntax,
            profile: &Profile {
                capabilities: Capabilities::all(),
                ..Profile::portable()
            },
        };
        with_mended_text(context, |context| {
            let module = &parse(&context)?;
            let subject = Subject { context, module };
            let entry_point = entry::choose(&subject, requested)?;
            let schema = resources::schema(&subject, entry_point)?;
            let bindings = schema.bindings.iter().map(|binding| &*binding.name);
            let selection = Selection {
                entry_point: entry_point.to_owned(),
                source: reachable_text(syntax, bindings.chain([entry_point])),
            };
            Ok((schema, selection))
        })
    })
}

pub(crate) fn reachable_text<'a>(
    syntax: &Syntax<'_>,
    roots: impl Iterator<Item = &'a str>,
) -> MappedText {
    let mut text = MappedText::new(syntax.source.main());
    for (declaration, reached) in std::iter::zip(&syntax.declarations, syntax.reached_from(roots)) {
        let word = |index| syntax.text_at(declaration.tokens.start + index);
        let is_kept = match word(0) {
            "enable" => !RENDER_EXTENSIONS.contains(&word(1)),
            "requires" | "diagnostic" => true,
            _ => reached,
        };
        if is_kept {
            text.push_slice(syntax.source, syntax.span(declaration.tokens.clone()));
            text.push_glue("\n");
        }
    }
    text
}

/// Moves each resource to group 0, with its slot's index for a binding number.
pub(crate) fn renumber(module: &mut Module, slots: &[Slot]) {
    let numbers: HashMap<&str, u32> = slots.iter().map(|slot| &*slot.name).zip(0..).collect();
    for (_, global) in module.global_variables.iter_mut() {
        if let Some(&binding) = global.name.as_deref().and_then(|name| numbers.get(name)) {
            global.binding = Some(ResourceBinding { group: 0, binding });
        }
    }
}
