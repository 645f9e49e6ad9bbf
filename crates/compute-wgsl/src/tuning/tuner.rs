//! Runs the passes that a [`Tuning`] asks for.

use std::sync::Arc;

use compute_schema::SlotKind;
use naga::Module;
use naga::compact::{KeepUnused, compact};
use naga::valid::{ModuleInfo, ValidationFlags, Validator};

use super::cost::Costs;
use super::entry::{Tiling, wrap};
use super::facts::{Facts, Setting};
use super::gather::Gathering;
use super::guards::guard_loops;
use super::plan::{LaunchSize, Tile, Tuning};
use super::unroll::unroll;
use super::vectors::use_vectors;
use crate::parse::{Context, on_compile_stack};
use crate::profile::Profile;
use crate::source::Shader;
use crate::text::MappedText;
use crate::{passes, workarounds};

/// The most ids for one invocation, and the most operations that they may come to together.
const MOST_IDS: u32 = 64;
pub(super) const MOST_OPERATIONS: u32 = 12_000;

/// Makes modules of a valid shader that give the same results as the plain one, and may be faster.
#[derive(Clone, Debug)]
pub struct Tuner {
    /// The module before any pass.
    module: Arc<Module>,
    /// The text that the module's spans refer to.
    pub(super) source: Arc<MappedText>,
    pub(super) shader: Shader,
    pub(super) profile: Profile,
    pub(super) setting: Setting,
}

/// A tuned module. Its entry point has the name and the group 0 of the plain one.
#[derive(Debug)]
#[non_exhaustive]
pub struct Tuned {
    /// The module.
    pub module: Module,
    /// The passes that were asked for, less those whose conditions the shader does not meet. If it
    /// [drops guards](Tuning::drops_guards), every loop ends, and wgpu need not bound any.
    pub tuning: Tuning,
    /// The size of the uniform at group 1, binding 0, if there is one. Its last three words are the
    /// workgroup counts that the plain module would be dispatched with.
    pub counts_bytes: Option<u32>,
    /// Whether workgroup memory must be zeroed before the entry point starts.
    pub needs_zeroing: bool,
}

/// Why a valid shader could not be tuned. It is never the author's mistake: run the plain module.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TuningError {
    /// naga refuses what a pass made.
    #[error("the tuned module is not valid: {0:?}")]
    Invalid(Box<naga::valid::ValidationError>),
    /// A pass panicked, or had no thread to run on.
    #[error("{0}")]
    Crashed(crate::text::Diagnostics),
}

impl Tuner {
    /// `module` is valid, and has one entry point and no overrides.
    pub(crate) fn new(context: &Context<'_>, module: &Module) -> Self {
        let (generated, profile) = (context.generated, context.profile);
        let bindings = context.shader().schema().bindings.iter();
        let names = bindings
            .filter(|it| it.appends())
            .map(|it| it.name.to_string());
        let is_generated = |name: &String| context.syntax.generates(&format!("{name}_append"));
        let uniforms = generated
            .slots()
            .iter()
            .filter(|it| matches!(it.kind, SlotKind::Uniform(_)));
        Self {
            module: Arc::new(module.clone()),
            source: Arc::new(context.syntax.source.clone()),
            shader: context.shader().clone(),
            profile: profile.clone(),
            setting: Setting {
                max_workgroup_bytes: profile.max_workgroup_bytes,
                is_wrapped: generated.is_wrapped(),
                has_a_free_uniform: uniforms.count() < profile.max_uniform_buffers as usize,
                outputs: names.filter(is_generated).collect(),
            },
        }
    }

    /// Whether the shader has a loop. If not, [`Tuning::LOOPS`] changes nothing.
    pub fn has_loops(&self) -> bool {
        let entry = &self.module.entry_points[0].function;
        Costs::of_module(&self.module)
            .of_blocks([&entry.body])
            .has_loops
    }

    /// Makes one tuned module. If it has a tile, it is only for launches up to `size`, and is indirect
    /// only for a program that is given workgroup counts.
    ///
    /// # Errors
    ///
    /// A pass went wrong.
    pub fn tune(&self, tuning: Tuning, size: LaunchSize) -> Result<Tuned, TuningError> {
        self.on_compile_stack(|mut module| {
            let mut tuned = Tuned {
                module: Module::default(),
                tuning: Tuning::default(),
                counts_bytes: None,
                needs_zeroing: !self.shader.mode().fills_workgroup_memory,
            };
            // This comes first, so that inlining shows it no sum that the plain module lacks.
            passes::settle_fusion(&mut module, &self.profile);
            tuned.tuning.unrolls = tuning.unrolls && unroll(&mut module) > 0;
            if tuning.tile.is_some() || tuning.uses_vectors || tuning.gathers {
                self.restructure(&mut module, tuning, size, &mut tuned)?;
            }
            if tuning.drops_guards {
                // This comes last, so that it also answers for the loops of the other passes.
                guard_loops(&mut module);
                tuned.tuning.drops_guards = true;
            }
            let info = self.validate(&module)?;
            passes::contain_overruns(&mut module, &info, &self.shader, &self.profile);
            workarounds::patch_module(&mut module, &self.profile);
            tuned.module = module;
            Ok(tuned)
        })
    }

    /// Gives `work` a copy of the module that has only what the entry point uses.
    pub(super) fn on_compile_stack<T: Send>(
        &self,
        work: impl FnOnce(Module) -> Result<T, TuningError> + Send,
    ) -> Result<T, TuningError> {
        let outcome = on_compile_stack(self.shader.body(), || {
            let mut module = Module::clone(&self.module);
            compact(&mut module, KeepUnused::No);
            Ok(work(module))
        });
        outcome.map_err(TuningError::Crashed)?
    }

    pub(super) fn validate(&self, module: &Module) -> Result<ModuleInfo, TuningError> {
        let mut validator = Validator::new(ValidationFlags::all(), self.profile.capabilities);
        let invalid =
            |error: Box<naga::WithSpan<_>>| TuningError::Invalid(Box::new(error.into_inner()));
        validator.validate(module).map_err(invalid)
    }

    /// Runs the passes beside those of loops, and notes in `tuned` which applied.
    fn restructure(
        &self,
        module: &mut Module,
        wanted: Tuning,
        size: LaunchSize,
        tuned: &mut Tuned,
    ) -> Result<(), TuningError> {
        let facts = Facts::of(&self.setting, module, &self.validate(module)?);
        let tiled = Option::zip(
            facts.kernel.as_ref().ok(),
            wanted.tile.filter(|it| self.fits(it, &facts)),
        );
        let applied = &mut tuned.tuning;
        applied.tile = tiled.map(|it| it.1);
        applied.interleaves = wanted.interleaves && tiled.is_some() && facts.inlining.is_ok();
        applied.uses_vectors = wanted.uses_vectors && !facts.vectors.is_empty();

        let extent = applied
            .tile
            .map_or(module.entry_points[0].workgroup_size, |it| it.extent());
        let (free, ids) = (facts.free_bytes(&self.setting), extent.iter().product());
        let gathering = match wanted.gathers {
            true => Gathering::declare(module, &facts.totals, &facts.appends, free, ids),
            false => Gathering::default(),
        };
        applied.gathers = !gathering.is_empty();
        // What is gathered is written before it is read.
        tuned.needs_zeroing &= facts.workgroup_bytes > 0;
        if let Some((kernel, tile)) = tiled {
            let blind = Vec::from_iter(facts.appends.iter().map(|it| it.append));
            let indirect = size.indirect().filter(|_| kernel.extent.is_none());
            let tiling = Tiling {
                kernel,
                tile,
                indirect,
                is_flat: size
                    .ids()
                    .map_or([false; 3], |[_, y, z]| [false, y == 1, z == 1]),
                is_exact: self.shader.mode().is_exact,
                inlining: facts.inlining.as_ref().ok().filter(|_| applied.interleaves),
                blind: &blind,
                gathering: &gathering,
            };
            tiling.apply(module);
            let words = indirect.map_or(0, |it| it.first_word) + 3;
            tuned.counts_bytes = kernel.extent.is_none().then_some(4 * words);
        } else if applied.gathers {
            wrap(module, &gathering);
        }
        if applied.uses_vectors {
            use_vectors(module, &facts.vectors);
        }
        // naga compacts only valid modules.
        self.validate(module)?;
        compact(module, KeepUnused::No);
        Ok(())
    }

    /// Whether the device can run the tile, and a driver compile it.
    fn fits(&self, tile: &Tile, facts: &Facts) -> bool {
        let profile = &self.profile;
        let most = profile
            .max_workgroup_invocations
            .min(profile.max_workgroup_size[0]);
        let is_short =
            tile.ids == 1 || facts.cost.operations.saturating_mul(tile.ids) <= MOST_OPERATIONS;
        (1..=most).contains(&tile.invocations())
            && (1..=MOST_IDS).contains(&tile.ids)
            && tile.axis < 3
            && is_short
    }
}
