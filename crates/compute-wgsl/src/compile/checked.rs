//! Checked mode: a second compile, of a text with markers where `zero_assert` and `zero_print`
//! stood.

use naga::Module;
use naga::valid::ModuleInfo;

use super::plain::{Compiled, run_passes, selected_text};
use crate::generate::Generated;
use crate::parse::{Context, on_compile_stack};
use crate::passes::{self, LOG_FUNCTIONS, LOG_VARIABLE, LogFormat, MARKER_TEXT, Values};
use crate::profile::Profile;
use crate::syntax::Syntax;
use crate::text::Diagnostics;
use crate::workarounds::with_workarounds;
use crate::{analysis, validate};

impl Generated {
    /// The shader with its checks, or nothing if it has nothing to check. `plain` is what
    /// [`validate`](Self::validate) gave, and only its module and its sampling change.
    ///
    /// The log is a storage buffer at group 1, binding 0, which starts as zeros and has room for
    /// `failures` failures.
    ///
    /// # Errors
    ///
    /// The checks take the shader past a limit. That is not the author's error: run `plain`.
    pub fn checked(
        &self,
        plain: &Compiled,
        profile: &Profile,
        failures: u32,
    ) -> Result<Option<(Compiled, LogFormat)>, Diagnostics> {
        let compile = |context: Context<'_>, mut module, info, values| {
            let Some(format) = passes::instrument(&context, &mut module, &info, &values, failures)
            else {
                return Ok(None);
            };
            let info = validate::check_module(&context.parsed(&module))?;
            let (module, info) = validate::resolve_overrides(context, module, info)?;
            let compiled = Compiled {
                sampling: analysis::sampled_pairs(&module, &info),
                module: run_passes(context, module, &info)?,
                slots: plain.slots.clone(),
                listed_slots: plain.listed_slots.clone(),
                buffers: plain.buffers.clone(),
                entry_point: context.entry_point().to_owned(),
                unportable: plain.unportable.clone(),
                usage: plain.usage.clone(),
                tuner: plain.tuner.clone(),
                ..*plain
            };
            Ok(Some((compiled, format)))
        };
        let prelude = passes::checks_prelude(&self.shader, failures);
        with_markers(self, &prelude, profile, compile)
    }
}

/// The plain text has lost the calls, so their mistakes show only here. They are errors in any
/// mode.
pub(super) fn check_calls(plain: &Generated, profile: &Profile) -> Result<(), Diagnostics> {
    if plain.shader.calls()?.is_none() {
        return Ok(());
    }
    with_markers(plain, MARKER_TEXT, profile, |context, module, info, _| {
        analysis::check_effects(&context, &module, &info)
    })
}

/// Gives `work` the valid module of the text that has markers, with `prelude` before the author's
/// code.
fn with_markers<T: Send>(
    plain: &Generated,
    prelude: &str,
    profile: &Profile,
    work: impl Fn(Context<'_>, Module, ModuleInfo, Values) -> Result<T, Diagnostics> + Sync,
) -> Result<T, Diagnostics> {
    let shader = &plain.shader;
    on_compile_stack(shader.body(), || {
        let calls = shader.calls()?;
        let code = calls.map_or(shader.code()?, |calls| &calls.marked);
        let slots = plain.declared_slots.clone();
        let generated = &Generated::write(shader, slots, code, prelude);
        let selected = selected_text(generated, &LOG_FUNCTIONS);
        let syntax = Syntax::new(selected.as_ref().unwrap_or(&generated.source));
        let context = Context::new(generated, &syntax, profile);
        Diagnostics::check(validate::check_names(&context))?;
        with_workarounds(context, |context| {
            let module = validate::parse_entry_point(context)?;
            if shader.is_complete() {
                check_bound(&context, &module)?;
            }
            let parsed = context.parsed(&module);
            let values = Values::find(&parsed)?;
            validate::check_variables(&parsed)?;
            let info = validate::check_module(&parsed)?;
            work(context, module, info, values)
        })
    })
}

/// A complete shader's bindings are chosen without its calls, so one of these may name a resource
/// that was left to another entry point.
fn check_bound(context: &Context<'_>, module: &Module) -> Result<(), Diagnostics> {
    let slots = context.generated.slots();
    let is_bound = |name: &str| name == LOG_VARIABLE || slots.iter().any(|slot| slot.name == name);
    let errors = module.global_variables.iter().filter_map(|(handle, global)| {
        let name = global.binding.and(global.name.as_deref())?;
        (!is_bound(name)).then(|| {
            let message = format!(
                "`{name}` is not bound, because this entry point names it only in `zero_assert` or `zero_print`"
            );
            context.error(module.global_variables.get_span(handle), message)
        })
    });
    Diagnostics::check(errors.collect())
}
