//! From complete WGSL to a module that wgpu will accept.

use compute_schema::Slot;
use naga::Module;
use naga::valid::ModuleInfo;

use crate::analysis::{self, ShaderUsage};
use crate::generate::Generated;
use crate::layout::BufferLayout;
use crate::parse::{Context, on_compile_stack};
use crate::profile::Profile;
use crate::syntax::Syntax;
use crate::text::{Diagnostic, Diagnostics, MappedText};
use crate::tuning::Tuner;
use crate::workarounds::{self, Variables, with_workarounds};
use crate::{passes, validate};

/// A shader that is valid for one profile, and what a pipeline needs to know of it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Compiled {
    /// The module. It has one entry point, and every `override` in it holds its default. Each
    /// resource is in group 0 at its slot's index, whatever numbers the author gave it.
    pub module: Module,
    /// The bindings of group 0, by number.
    pub slots: Vec<Slot>,
    /// The slots that a call lists, if it lists more than the entry point binds. One list fits
    /// every entry point of a shader.
    pub listed_slots: Option<Vec<Slot>>,
    /// One for each slot: `Some` for storage and uniform buffers.
    pub buffers: Vec<Option<BufferLayout>>,
    /// Each (texture slot, sampler slot) pair that the entry point samples with, sorted.
    pub sampling: Vec<(usize, usize)>,
    /// The name of the entry point. It is a generated one if the shader has an extent, or asks
    /// for one.
    pub entry_point: String,
    /// The entry point's `@workgroup_size`.
    pub workgroup_size: [u32; 3],
    /// Whether workgroup memory must be zeroed before the entry point starts.
    pub needs_zeroing: bool,
    /// The bindings, params, functions and structs that the entry point really touches.
    pub usage: ShaderUsage,
    /// The errors that WebGPU would give, though the module runs here: barriers and subgroup
    /// operations in control flow that is not uniform, and aliased pointer arguments.
    pub unportable: Vec<Diagnostic>,
    /// Makes faster modules that give the same results.
    pub tuner: Tuner,
    /// Whether the entry point needs all of a workgroup's invocations.
    pub(crate) cooperates: bool,
}

/// Parses, validates, analyses and runs the passes.
pub(super) fn compile_plain(
    generated: &Generated,
    profile: &Profile,
) -> Result<Compiled, Diagnostics> {
    let shader = &generated.shader;
    on_compile_stack(shader.body(), || {
        let selected = selected_text(generated, &[]);
        let syntax = Syntax::new(selected.as_ref().unwrap_or(&generated.source));
        let context = Context::new(generated, &syntax, profile);
        let mut errors = validate::check_slots(&context);
        errors.extend(validate::check_names(&context));
        Diagnostics::check(errors)?;
        with_workarounds(context, compile_text)
    })
}

/// The part of complete WGSL that is compiled: the directives, the entry point, its bindings, the
/// declarations of `also`, and all that those use.
pub(super) fn selected_text(generated: &Generated, also: &[&str]) -> Option<MappedText> {
    generated.shader.is_complete().then(|| {
        let bindings = generated.slots().iter().map(|slot| &*slot.name);
        let roots = bindings.chain(also.iter().copied());
        let roots = roots.chain([generated.entry_point()]);
        analysis::reachable_text(&Syntax::new(&generated.source), roots)
    })
}

fn compile_text(context: Context<'_>) -> Result<Compiled, Diagnostics> {
    let generated = context.generated;
    let mut module = validate::parse_as_written(context)?;
    let unportable = analysis::unportable(&context.parsed(&module));
    if context.profile.refuses_unportable {
        Diagnostics::check(unportable.clone())?;
    }
    workarounds::specialize_callees(context, &mut module)?;
    let parsed = context.parsed(&module);
    validate::check_globals(&parsed)?;
    validate::check_atomics(&parsed)?;
    validate::check_variables(&parsed)?;
    let info = validate::check_module(&parsed)?;
    // Resolving overrides drops the globals that the entry point does not use.
    let buffers = analysis::buffer_layouts(generated, &module);
    validate::check_uniform_sizes(&context, &buffers)?;
    let (module, info) = validate::resolve_overrides(context, module, info)?;

    let lists_more = generated.leaves_slots_out() && !generated.shader.mode().is_for_launch;
    Ok(Compiled {
        slots: generated.slots().to_vec(),
        listed_slots: lists_more.then(|| generated.declared_slots.clone()),
        cooperates: analysis::cooperates(&module, &info),
        buffers,
        unportable,
        entry_point: generated.entry_point().to_owned(),
        workgroup_size: module.entry_points[0].workgroup_size,
        needs_zeroing: !generated.shader.mode().fills_workgroup_memory,
        sampling: analysis::sampled_pairs(&module, &info),
        usage: analysis::analyze_usage(&context, &module, &info),
        tuner: Tuner::new(&context, &module),
        module: run_passes(context, module, &info)?,
    })
}

/// Makes the last changes to a valid module that has no overrides.
pub(super) fn run_passes(
    context: Context<'_>,
    mut module: Module,
    info: &ModuleInfo,
) -> Result<Module, Diagnostics> {
    passes::contain_overruns(&mut module, info, context.shader(), context.profile);
    passes::settle_fusion(&mut module, context.profile);
    if workarounds::patch_module(&mut module, context.profile) == Variables::Added {
        let parsed = context.parsed(&module);
        validate::check_invocation(&parsed, &validate::check_module(&parsed)?)?;
    }
    if context.generated.leaves_slots_out() {
        naga::compact::compact(&mut module, naga::compact::KeepUnused::No);
    }
    Ok(module)
}
