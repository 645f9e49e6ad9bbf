//! Makes valid WGSL give the right answer where naga does not.
//!
//! | module | naga's fault | upstream report |
//! |---|---|---|
//! | [`vectors`] | A constant vector that is made of other vectors gets wrong lanes, invalid SPIR-V or a panic | gfx-rs/wgpu#9940; none is known for `select`, matrix products or a `let` of a constant |
//! | [`overrides`] | Resolving overrides leaves some functions invalid | gfx-rs/wgpu#7793 |
//! | [`aliases`] | An alias is not quite the type that it names, which gives a refusal or invalid SPIR-V | None is known |
//! | [`initializers`] | An element of an abstract constant loses its abstract type in an initializer | None is known |
//! | [`lets`] | A `let` of a constant is confused with that constant | None is known |
//! | [`pointers`] | Passing a pointer to a member or an element panics the SPIR-V writer | gfx-rs/wgpu#9969 |
//! | [`places`] | A parameter cannot point into storage, uniform or workgroup memory | gfx-rs/wgpu#5158 |
//! | [`constants`] | Some built-ins are not evaluated in a `const` | None is known |
//! | [`shifts`] | A shift by the width or more is undefined in SPIR-V | None is known |
//! | [`barriers`] | `subgroupBarrier()` orders no memory in SPIR-V | None is known |
//! | [`inputs`] | In HLSL, an input struct loses `num_workgroups` when copied, and cannot hold a subgroup's built-ins | None is known |
//! | [`stores`] | FXC refuses the HLSL of `vector[i] = x` and `local.array[i] = x` | None is known |
//!
//! `tests/wgsl/naga_faults.rs` shows each fault in naga alone. When the tests of a module fail
//! there, naga is mended and the module can go.

mod aliases;
mod barriers;
mod constants;
mod constness;
mod initializers;
mod inputs;
mod lets;
mod overrides;
mod places;
mod pointers;
mod shifts;
mod stores;
mod vectors;

use std::panic::{AssertUnwindSafe, catch_unwind};

use naga::Module;
use naga::valid::Capabilities;

pub(crate) use places::specialize_callees;
pub(crate) use pointers::Variables;

use crate::parse::{Context, check_text};
use crate::profile::Profile;
use crate::text::{Diagnostic, Diagnostics, MappedText};

/// Runs `compile` on a text that means the same as the context's, and that naga gets right.
///
/// naga folds constants while it parses, so these faults can be avoided only in the text. Most
/// shaders need no edit, and are compiled once, as they are.
pub(crate) fn with_workarounds<T>(
    context: Context<'_>,
    compile: impl Fn(Context<'_>) -> Result<T, Diagnostics>,
) -> Result<T, Diagnostics> {
    let attempt = |context: Context<'_>| match overrides::as_constants(context) {
        // An override may have a bad default if the entry point never uses it. A constant may not.
        Some(text) => context
            .in_text(&text, &compile)
            .or_else(|errors| compile(context).map_err(|unedited| worded_as(unedited, errors))),
        None => compile(context),
    };
    let attempt_twice = |context: Context<'_>| {
        attempt(context).or_else(|unedited| match for_second_attempt(context) {
            Some(text) => context
                .in_text(&text, attempt)
                .map_err(|it| worded_as(unedited, it)),
            None => Err(unedited),
        })
    };
    let Some(text) = for_first_attempt(context)? else {
        return attempt_twice(context);
    };
    // The unedited text is compiled only for the words of its error. Its result could be wrong.
    context.in_text(&text, attempt_twice).map_err(|errors| {
        // naga may panic on that text.
        if cfg!(panic = "abort") {
            return errors;
        }
        match catch_unwind(AssertUnwindSafe(|| compile(context))) {
            Ok(Err(unedited)) => worded_as(unedited, errors),
            _ => errors,
        }
    })
}

/// The text with the edits for what naga would compile wrongly, unless none of them applies.
fn for_first_attempt(context: Context<'_>) -> Result<Option<MappedText>, Diagnostic> {
    let flatten = |context: Context<'_>| vectors::flatten(context.syntax, context.limits());
    if aliases::name_an_array(context.syntax) {
        // The limits hold for what the author wrote, though writing out an alias might get under
        // them.
        check_text(context.syntax, context.limits())?;
        if let Some(text) = aliases::written_out(context.syntax, context.limits()) {
            return Ok(context.in_text(&text, flatten)?.or(Some(text)));
        }
    }
    flatten(context)
}

/// The text with the edits for what naga wrongly refuses, unless none of them applies.
fn for_second_attempt(context: Context<'_>) -> Option<MappedText> {
    check_text(context.syntax, context.limits()).ok()?;
    let edits: [fn(Context<'_>) -> Option<MappedText>; 5] = [
        |context| constants::at_run_time(context.syntax, context.limits()),
        |context| constants::with_typed_arguments(context.syntax),
        |context| aliases::written_out(context.syntax, context.limits()),
        |context| initializers::with_named_elements(context.syntax),
        |context| lets::as_variables(context.syntax),
    ];
    edits.into_iter().fold(None, |text, edit| match text {
        Some(text) => Some(context.in_text(&text, edit).unwrap_or(text)),
        None => edit(context),
    })
}

/// The edited text has the true error. If the unedited one fails on the same line, that error says
/// it in the author's own words. On another line it is naga's fault.
fn worded_as(unedited: Diagnostics, edited: Diagnostics) -> Diagnostics {
    let (this, that) = (unedited.first(), edited.first());
    if (&this.file, this.line) == (&that.file, that.line) {
        unedited
    } else {
        edited
    }
}

/// Rewrites what naga's back ends get wrong in a valid module.
pub(crate) fn patch_module(module: &mut Module, profile: &Profile) -> Variables {
    if profile.is_vulkan {
        barriers::order_workgroup_memory(module);
        shifts::mask_amounts(module);
    }
    let variables = pointers::pass_whole_variables(module);
    if profile.is_dx12 {
        inputs::take_apart(module);
        // A device with subgroups has DXC.
        if !profile.capabilities.contains(Capabilities::SUBGROUP) {
            stores::make_addressable(module);
        }
    }
    variables
}
