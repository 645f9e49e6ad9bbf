//! A launch: arguments by name, outputs made, and exactly the ids asked for.
//!
//! All is settled at the call. `text` chooses the `entry`, `plan` checks the arguments against
//! it, `extent` finds the ids, and `queue` makes the dispatch.

mod args;
mod entry;
mod error;
mod extent;
mod plan;
mod queue;
mod text;
mod uniform;

use std::sync::Arc;

use compute_gpu::{CallError, Dispatch, JobTicket, Program};
use compute_wgsl::{Diagnostic, Diagnostics, Shader, ShaderUsage};
use parking_lot::Mutex;
use smol_str::SmolStr;

pub use args::{Arg, LaunchArgs, Vertices};
pub use error::ArgumentError;

use crate::interface::Interface;
use crate::{AbiError, Run};
use entry::Entry;
use plan::Plan;
use text::Text;

/// How many earlier texts may stand by for launches whose latest text is broken.
const MOST_EARLIER_TEXTS: usize = 8;

/// Launches one shader by name, through all its edits.
///
/// ```
/// use compute_abi::{LaunchArgs, Launcher};
/// use compute_gpu::{DeviceOptions, Headless};
/// use compute_wgsl::Shader;
///
/// let mut gpu = Headless::open(DeviceOptions::default())?;
/// let launcher = Launcher::new(gpu.client().create_program("squares", "example"));
/// launcher.set_source(Shader::from_text(
///     "bindings: [{ name: squares, element: u32, count: n }]",
///     "@compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
///          squares[id.x] = id.x * id.x;
///      }",
/// ));
/// let outputs = launcher.launch(LaunchArgs::new().over(4))?;
/// assert_eq!(gpu.wait(&outputs["squares"].read()?)?.numbers(), [0.0, 1.0, 4.0, 9.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Launcher {
    owner: Program,
    state: Mutex<State>,
}

#[derive(Debug, Default)]
struct State {
    latest: Option<Result<Text, Diagnostics>>,
    /// Counts the texts that have been the latest.
    revision: u64,
    /// The texts that may yet stand in for the latest, the oldest first.
    earlier: Vec<Text>,
    /// What launches fail on if the latest text is broken and no earlier one serves.
    broken: Option<Broken>,
}

#[derive(Debug)]
struct Broken {
    /// The `entry` of the launch that failed.
    entry: Option<SmolStr>,
    errors: Diagnostics,
    program: Program,
}

/// What a scene supplies to launches.
pub trait Supplier {
    /// The mesh that `name` stands for, if any. If `name` is a channel, this brings that up to date.
    ///
    /// # Errors
    ///
    /// The name is that of a channel which cannot be supplied.
    fn look_up(&self, name: &str) -> Result<Option<Arc<dyn Vertices>>, ArgumentError>;

    /// Fills the slots of an `acceleration_structure` binding.
    fn supply_rays(&self, call: &mut Dispatch);
}

/// Where a launch is made from.
#[derive(Clone, Copy, Default)]
#[non_exhaustive]
pub struct Caller<'a> {
    /// The scene, for meshes by guid, channels and rays.
    pub scene: Option<&'a dyn Supplier>,
    /// The [job](Program::make_rebuilt_job) that the launch is one of.
    pub job: Option<&'a JobTicket>,
    /// Whether the launch runs the text before an edit until that edit has compiled.
    pub never_waits: bool,
    /// The launch's name in the shader's status, in place of its entry point's.
    pub target: Option<&'a Arc<str>>,
}

/// The entry that a launch runs. If it is of an earlier text, with the latest's revision and errors.
type Chosen = (Arc<Entry>, Option<(u64, Diagnostics)>);

impl Launcher {
    /// Makes a launcher with no text yet. Its launches report through `owner`'s status and state,
    /// read the params set on it, and make their outputs in its name. `owner` need not be compiled.
    pub fn new(owner: Program) -> Self {
        let state = Mutex::default();
        Self { owner, state }
    }

    /// Makes this the text of later launches. Nothing is compiled here.
    ///
    /// While the text is broken for an entry point, the last good text runs.
    pub fn set_source(&self, source: Result<Shader, Diagnostics>) {
        let state = &mut *self.state.lock();
        if let Ok(shader) = &source {
            if matches!(&state.latest, Some(Ok(text)) if text.shader.is_clone_of(shader)) {
                return;
            }
            self.owner.declare(shader.schema().clone());
        }
        let replaced = state.latest.replace(source.map(Text::new));
        let earlier = &mut state.earlier;
        earlier.extend(replaced.and_then(Result::ok));
        earlier.retain(|text| !text.is_broken());
        if earlier.len() > MOST_EARLIER_TEXTS {
            // A text that was launched is known to be good, and the others are not.
            earlier.remove(earlier.iter().position(|it| !it.has_entries()).unwrap_or(0));
        }
        state.revision += 1;
        state.broken = None;
    }

    /// Frees every program once the launches so far have run, and forgets the text.
    pub fn release(&self) {
        *self.state.lock() = State::default();
    }

    /// Queues a launch, and gives its outputs at once. The first launch of each entry point and
    /// variant, after each edit, has naga read the text during the call.
    ///
    /// A shader that does not compile, and never has, makes the launch a failure, as it would a
    /// dispatch. Its outputs then cannot be read.
    ///
    /// # Errors
    ///
    /// An argument is unknown, missing or of the wrong type, the extent is unclear, an output cannot
    /// be sized or made, a limit is reached, or there is no text that says what the shader takes.
    pub fn launch(&self, args: &LaunchArgs) -> Result<Run, AbiError> {
        self.launch_from(Caller::default(), args)
    }

    /// Queues a launch as [`launch`](Self::launch) does, from a scene or a job.
    ///
    /// # Errors
    ///
    /// As for [`launch`](Self::launch).
    #[inline]
    pub fn launch_from(&self, caller: Caller<'_>, args: &LaunchArgs) -> Result<Run, AbiError> {
        let mut call = caller.start(args);
        let (entry, stale) = match self.choose(args, caller.never_waits) {
            Ok(chosen) => chosen,
            Err(AbiError::Source(errors)) => return self.fail_compile(errors, args, &mut call),
            Err(error) => return Err(error),
        };
        let mut plan = Plan::new(&entry, args, caller.scene);
        plan.check(&mut call)?;
        if let Some((revision, errors)) = &stale {
            entry.note_stale(plan.ids, *revision, errors);
        }
        plan.queue(entry.program(plan.ids), &mut call)
    }

    /// Checks a launch that is to be made later, and queues nothing. Resources that are given by
    /// name need not exist yet, and the text may be broken.
    ///
    /// # Errors
    ///
    /// As for [`launch`](Self::launch).
    pub fn check(&self, caller: Caller<'_>, args: &LaunchArgs) -> Result<(), AbiError> {
        let checked = self.choose(args, false).and_then(|(entry, _)| {
            entry.check_names(args)?;
            Plan::new(&entry, args, caller.scene).check(&mut Dispatch::new(1))
        });
        match checked {
            Err(AbiError::Source(_) | AbiError::Call(CallError::UnknownName { .. })) => Ok(()),
            Err(AbiError::Launch(error)) if matches!(*error, ArgumentError::Unsupplied { .. }) => {
                Ok(())
            }
            other => other,
        }
    }

    /// Queues a launch that fails for this reason, for a job that has no caller to raise to. Its
    /// outputs cannot be read.
    ///
    /// # Errors
    ///
    /// The queue is full.
    pub fn fail(
        &self,
        caller: Caller<'_>,
        args: &LaunchArgs,
        reason: &AbiError,
    ) -> Result<Run, CallError> {
        let mut call = caller.start(args);
        call.refuse(reason.to_string());
        let chosen = self.choose(args, caller.never_waits).ok();
        if caller.target.is_none() {
            let name = chosen.as_ref().map(|(entry, _)| entry.name.as_str());
            call.set_target(name.or(args.entry.as_deref()).unwrap_or("main").into());
        }
        let marking = |(entry, _): Chosen| {
            queue::queue_failing(&entry.interface, &self.owner, args, &mut call.clone()).ok()
        };
        match chosen.and_then(marking) {
            Some(unfilled) => Ok(unfilled),
            None => self.owner.dispatch(&call).map(|()| Run::default()),
        }
    }

    /// Each binding in the order of `bindings.yaml`, and whether the entry point that `args` choose
    /// needs it. A caller can then skip the work of making what is not used. If the text does not
    /// compile, every binding is needed, since the launch marks what it was given.
    ///
    /// # Errors
    ///
    /// A name or a choice among `args` is wrong, or there is no text that says what the shader takes.
    pub fn needs(&self, args: &LaunchArgs) -> Result<Vec<(String, bool)>, AbiError> {
        let (entry, _) = match self.choose(args, false) {
            Err(AbiError::Source(errors)) => {
                let Some(Ok(text)) = &self.state.lock().latest else {
                    return Err(errors.into());
                };
                let bindings = text.shader.schema().bindings.iter();
                return Ok(bindings.map(|it| (it.name.clone(), true)).collect());
            }
            chosen => chosen?,
        };
        entry.check_names(args)?;
        let names = entry.interface.names.iter().map(SmolStr::to_string);
        let needed = entry
            .bindings
            .iter()
            .map(|it| it.usage.used || it.is_measured);
        Ok(names.zip(needed).collect())
    }

    /// What the entry point that `args` choose really uses.
    ///
    /// # Errors
    ///
    /// A choice among `args` is wrong, or no text compiles.
    pub fn usage(&self, args: &LaunchArgs) -> Result<ShaderUsage, AbiError> {
        Ok(self.choose(args, false)?.0.signature.usage.clone())
    }

    #[inline]
    fn choose(&self, args: &LaunchArgs, never_waits: bool) -> Result<Chosen, AbiError> {
        let state = &mut *self.state.lock();
        let latest = match &mut state.latest {
            Some(Ok(text)) => text.entry(&self.owner, args),
            Some(Err(errors)) => Err(errors.clone().into()),
            None => return Err(AbiError::NoText),
        };
        if state.broken.is_some() && latest.is_ok() {
            // The mistake was in an earlier launch's choices.
            state.broken.take_if(|broken| broken.entry == args.entry);
        }
        if state.earlier.is_empty() {
            return Ok((latest?, None));
        }
        state.choose_among_texts(&self.owner, latest, args, never_waits)
    }

    /// Queues a launch of a text that does not compile, and that nothing stands in for.
    #[cold]
    fn fail_compile(
        &self,
        errors: Diagnostics,
        args: &LaunchArgs,
        call: &mut Dispatch,
    ) -> Result<Run, AbiError> {
        let state = &mut *self.state.lock();
        let Some(Ok(text)) = &state.latest else {
            return Err(errors.into());
        };
        state.broken.take_if(|known| known.errors != errors);
        let Broken {
            errors, program, ..
        } = state.broken.get_or_insert_with(|| {
            let entry = args.entry.as_deref().unwrap_or(text.shader.entry_point());
            let program = self.owner.create_reported_variant(entry);
            program.fail_compile(errors.clone(), Some(text.shader.schema().clone()));
            let entry = args.entry.clone();
            Broken {
                entry,
                errors,
                program,
            }
        });
        let interface = Interface::declared(&self.owner, &text.shader);
        let queued = queue::queue_failing(&interface, program, args, call);
        queued.map_err(|_| errors.clone().into())
    }
}

impl State {
    /// Chooses between what the latest text gave and the same entry of an earlier text.
    fn choose_among_texts(
        &mut self,
        owner: &Program,
        latest: Result<Arc<Entry>, AbiError>,
        args: &LaunchArgs,
        never_waits: bool,
    ) -> Result<Chosen, AbiError> {
        let error = match latest {
            Ok(latest) => {
                let mut known = self.earlier.iter().rev().filter_map(|it| it.known(args));
                let earlier = known.find(|entry| entry.refusal().is_none());
                if let Some(earlier) = earlier.filter(|it| latest.is_catching_up_with(it)) {
                    return Ok((if never_waits { earlier.clone() } else { latest }, None));
                }
                if let Some(earlier) = earlier
                    && let Some(errors) = latest.refusal()
                {
                    return Ok((earlier.clone(), Some((self.revision, errors))));
                }
                self.earlier.iter_mut().for_each(|text| text.forget(args));
                self.earlier.retain(Text::has_entries);
                return Ok((latest, None));
            }
            // A half-typed text may have lost the entry point.
            Err(error @ (AbiError::Source(_) | AbiError::Call(CallError::Entry(_)))) => error,
            Err(error) => return Err(error),
        };
        let texts = self.earlier.iter_mut().rev();
        let mut entries = texts.filter_map(|text| text.entry(owner, args).ok());
        let Some(earlier) = entries.find(|entry| entry.refusal().is_none()) else {
            return Err(error);
        };
        let errors = match error {
            AbiError::Source(errors) => errors,
            lost => {
                Diagnostic::whole_file(&earlier.shader.body().files()[0], lost.to_string()).into()
            }
        };
        Ok((earlier, Some((self.revision, errors))))
    }
}

impl Caller<'_> {
    #[inline]
    fn start(&self, args: &LaunchArgs) -> Dispatch {
        let mut call = Dispatch::new(1);
        if let Some(label) = &args.label {
            call.set_label(label.clone());
        }
        if let Some(target) = self.target {
            call.set_target(target.clone());
        }
        if let Some(job) = self.job {
            job.claim(&mut call);
        }
        call
    }
}

impl std::fmt::Debug for Caller<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Caller")
            .field("target", &self.target)
            .finish_non_exhaustive()
    }
}
