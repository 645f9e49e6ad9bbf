//! Checked mode: a second compile, of a text with markers where `zero_assert` and `zero_print`
//! stood.

use compute_schema::{Slot, SlotKind};
use naga::Module;
use naga::valid::ModuleInfo;

use super::plain::{Compiled, run_passes, selected_text};
use crate::generate::Generated;
use crate::parse::{Context, on_compile_stack};
use crate::passes::{self, LOG_VARIABLES, LogFormat, MARKER_TEXT, Values, Wanted};
use crate::profile::Profile;
use crate::syntax::Syntax;
use crate::text::Diagnostics;
use crate::workarounds::with_workarounds;
use crate::{analysis, validate};

impl Generated {
    /// The shader with its checks, or nothing if it has nothing to check. `plain` is what
    /// [`validate`](Self::validate) gave, and only its module and its sampling change.
    ///
    /// The log is a storage buffer at group 1, binding 0, with room for `failures` failures. It
    /// starts as zeros, but for [the sizes of storage textures](LogFormat::size_offset). A shader that
    /// is too large for all of the checks gets fewer, and its format [says so](LogFormat::left_out).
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
        let is_sized = |slot: &Slot| matches!(slot.kind, SlotKind::StorageTexture(_));
        let mut wanted = Wanted {
            checks: self.shader.checks()?,
            failures,
            sizes: plain.slots.iter().rposition(is_sized).unwrap_or(0) as u32 + 1,
            workgroup_size: plain.workgroup_size,
        };
        // Such a shader leans on the device for what is out of range.
        wanted.checks.bounds &= !self.shader.mode().fills_workgroup_memory;
        let mut left_out = Vec::new();
        loop {
            let errors = match self.with_checks(plain, profile, &wanted) {
                Ok((mut compiled, mut format)) => {
                    let is_storage = |slot: &&Slot| matches!(slot.kind, SlotKind::Storage(_));
                    let spare = (profile.max_storage_buffers as usize)
                        .saturating_sub(plain.slots.iter().filter(is_storage).count());
                    if format.has_shadow() && spare < 2 {
                        wanted.checks.race = false;
                        left_out.push(
                            "races, since the device has no storage buffer to spare for them"
                                .to_owned(),
                        );
                        continue;
                    }
                    // Cells in workgroup memory must start empty.
                    compiled.needs_zeroing = true;
                    format.left_out.append(&mut left_out);
                    return Ok((!format.is_empty()).then_some((compiled, format)));
                }
                Err(errors) => errors,
            };
            let checks = &mut wanted.checks;
            let costliest = [(&mut checks.race, "races"), (&mut checks.nan, "NaNs")];
            let (is_on, name) = costliest
                .into_iter()
                .find(|it| *it.0)
                .ok_or_else(|| errors.clone())?;
            *is_on = false;
            left_out.push(format!(
                "{name}, since with their checks {}",
                errors.first().message
            ));
        }
    }

    fn with_checks(
        &self,
        plain: &Compiled,
        profile: &Profile,
        wanted: &Wanted,
    ) -> Result<(Compiled, LogFormat), Diagnostics> {
        let compile = |context: Context<'_>, mut module, info, values| {
            let format = passes::instrument(&context, &mut module, &info, &values, wanted);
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
            Ok((compiled, format))
        };
        let prelude = passes::checks_prelude(&self.shader, wanted);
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
        let selected = selected_text(generated, &passes::log_functions());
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
    let is_bound =
        |name: &str| LOG_VARIABLES.contains(&name) || slots.iter().any(|slot| slot.name == name);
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
