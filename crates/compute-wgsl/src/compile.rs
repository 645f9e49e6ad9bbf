//! From complete WGSL to a module that wgpu will accept.

use std::borrow::Cow;

use compute_schema::Slot;
use naga::back::pipeline_constants::process_overrides;
use naga::valid::{ModuleInfo, ValidationFlags, Validator};
use naga::{Module, ShaderStage};

use crate::explain::{self, Context, Subject};
use crate::guard::memory;
use crate::parse::{on_compile_stack, parse};
use crate::syntax::Syntax;
use crate::usage::{self, ShaderUsage};
use crate::{
    BufferLayout, Diagnostics, Generated, Profile, Robustness, Tuning, complete, interface,
    overruns, reflect, workarounds,
};

/// A shader that is valid for one profile, and what a pipeline needs to know of it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Compiled {
    /// The module. It has one entry point, and every `override` in it holds its default. Each
    /// resource is in group 0 at its slot's index, whatever numbers the author gave it.
    pub module: Module,
    /// The bindings of group 0, by number.
    pub slots: Vec<Slot>,
    /// One for each slot: `Some` for storage and uniform buffers.
    pub buffers: Vec<Option<BufferLayout>>,
    /// Each (texture slot, sampler slot) pair that the entry point samples with, sorted.
    pub sampling: Vec<(usize, usize)>,
    /// The name of the entry point. It is a generated one if the shader uses `zero_n` or is for a run.
    pub entry_point: String,
    /// Its `@workgroup_size`.
    pub workgroup_size: [u32; 3],
    /// Whether its workgroup memory must be zeroed before it starts.
    pub needs_zeroing: bool,
    /// The bindings, params, functions and structs that it really touches.
    pub usage: ShaderUsage,
    /// How it can be made faster over many elements, if it can. See [`Generated::tuned`].
    #[doc(hidden)]
    pub tuning: Option<Tuning>,
}

pub(crate) fn compile(generated: &Generated, profile: &Profile) -> Result<Compiled, Diagnostics> {
    let shader = &generated.shader;
    on_compile_stack(shader.body(), || {
        let selected = shader.selection().map(|selection| &selection.source);
        let syntax = &Syntax::new(selected.unwrap_or(&generated.source));
        let context = Context {
            generated,
            syntax,
            profile,
        };
        let mut errors = interface::check_slots(&context);
        errors.extend(interface::check_names(&context));
        Diagnostics::check(errors)?;
        workarounds::with_mended_text(context, compile_text)
    })
}

fn compile_text(context: Context<'_>) -> Result<Compiled, Diagnostics> {
    let generated = context.generated;
    let shader = &generated.shader;
    let mut module = parse(&context)?;
    module.entry_points.retain(|entry| {
        entry.stage == ShaderStage::Compute && entry.name == generated.entry_point()
    });
    if shader.is_complete() {
        complete::renumber(&mut module, generated.slots());
    }
    let subject = Subject {
        context,
        module: &module,
    };
    interface::check_entry_point(&subject)?;
    Diagnostics::check(interface::check_globals(&subject))?;
    Diagnostics::check(interface::check_atomics(&subject))?;
    memory::check_variables(&subject)?;
    let unresolved_info = validate(&subject)?;
    // Resolving overrides drops the globals that the entry point does not use.
    let buffers = reflect::buffers(generated, &module);
    Diagnostics::check(interface::check_uniform_sizes(&context, &buffers))?;

    let (resolved, info) = process_overrides(&module, &unresolved_info, None, &Default::default())
        .map_err(|error| explain::override_error(&subject, &error))?;
    let subject = Subject {
        context,
        module: &resolved,
    };
    Diagnostics::check(interface::check_workgroup(&subject, &info))?;
    memory::check_invocation(&subject, &info)?;
    let sampling = reflect::sampling(&resolved, &info);
    let usage = usage::analyze(&context, &resolved, &info);
    let tuning = Tuning::choose(&context, &resolved, &info);
    // What a tuned text stages, it writes before it reads.
    let only_stages =
        (generated.tuning.as_ref()).is_some_and(|tuning| !tuning.has_authors_workgroup_memory);

    let (module, info) = match (resolved, info) {
        (Cow::Owned(resolved), info) => (resolved, info.into_owned()),
        (Cow::Borrowed(_), _) => (module, unresolved_info),
    };
    let module = finish(context, module, &info)?;
    Ok(Compiled {
        workgroup_size: module.entry_points[0].workgroup_size,
        module,
        slots: generated.slots().to_vec(),
        buffers,
        sampling,
        usage,
        tuning,
        needs_zeroing: !(shader.fills_workgroup_memory() || only_stages),
        entry_point: generated.entry_point().to_owned(),
    })
}

pub(crate) fn validate(subject: &Subject<'_>) -> Result<ModuleInfo, Diagnostics> {
    Validator::new(ValidationFlags::all(), subject.profile.capabilities)
        .validate(subject.module)
        .map_err(|error| explain::validation_error(subject, &error).into())
}

/// Makes the last changes to a valid module that has no overrides. They come after every analysis,
/// which so describes what the author wrote.
pub(crate) fn finish(
    context: Context<'_>,
    mut module: Module,
    info: &ModuleInfo,
) -> Result<Module, Diagnostics> {
    let robustness = context.profile.robustness;
    if !(robustness == Robustness::Zeroes && context.generated.shader.fills_workgroup_memory()) {
        overruns::contain(&mut module, info, robustness);
    }
    if workarounds::mend_module(&mut module, context.profile) {
        let subject = Subject {
            context,
            module: &module,
        };
        memory::check_invocation(&subject, &validate(&subject)?)?;
    }
    Ok(module)
}
