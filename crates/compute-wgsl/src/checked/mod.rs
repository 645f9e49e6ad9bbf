//! Checked mode: a second compile of a shader, which writes prints, failed assertions and
//! out-of-range indices to a log.
//!
//! The text gains the log's functions, and a marker for each `zero_assert` and `zero_print`. The
//! calls of those functions are then put into naga's IR, where types and pointers are known.

mod accessors;
pub(crate) mod calls;
mod effects;
mod format;
mod instrument;
mod log;
mod places;
mod values;

use naga::back::pipeline_constants::process_overrides;
use naga::valid::ModuleInfo;
use naga::{Module, ShaderStage};

use crate::compile::{finish, validate};
use crate::explain::{self, Context, Subject};
use crate::guard::memory;
use crate::parse::{on_compile_stack, parse};
use crate::syntax::Syntax;
use crate::{Compiled, Diagnostics, Generated, Profile, complete, interface, reflect, workarounds};
pub use log::{LogFormat, Report, ReportKind};
use values::Values;

/// Stands where a call stood, until the IR is instrumented.
const MARKER: &str = "zero_log_mark";
const MARKER_TEXT: &str = include_str!("marker.wgsl");
const LOG_TEXT: &str = include_str!("log.wgsl");
const LOG_VARIABLE: &str = "zero_log";

impl Generated {
    /// The shader with its checks, or nothing if it has nothing to check. `plain` is what
    /// [`validate`](Self::validate) gave, and only its module and its sampling change.
    ///
    /// The log is a storage buffer at group 1, binding 0, which starts as zeros and has room for
    /// `failures` failures. An error here is not the author's: run `plain` instead.
    #[doc(hidden)]
    pub fn checked(
        &self,
        plain: &Compiled,
        profile: &Profile,
        failures: u32,
    ) -> Result<Option<(Compiled, LogFormat)>, Diagnostics> {
        let prelude = [MARKER_TEXT, LOG_TEXT, &accessors::checks(&self.shader)]
            .concat()
            .replace("$FAILURES", &format!("{failures}u"))
            .replace("$FAILURE_WORDS", &format!("{}u", log::FAILURE_WORDS));
        with_markers(
            self,
            &prelude,
            profile,
            |context, mut module, info, values| {
                let sites = instrument::instrument(&context, &mut module, &info, &values);
                if sites.is_empty() {
                    return Ok(None);
                }
                let subject = Subject {
                    context,
                    module: &module,
                };
                let info = validate(&subject)?;
                let (module, info) = process_overrides(&module, &info, None, &Default::default())
                    .map_err(|error| explain::override_error(&subject, &error))?;
                let subject = Subject {
                    context,
                    module: &module,
                };
                Diagnostics::check(interface::check_workgroup(&subject, &info))?;
                memory::check_invocation(&subject, &info)?;
                let compiled = Compiled {
                    sampling: reflect::sampling(&module, &info),
                    module: finish(context, module.into_owned(), &info)?,
                    slots: plain.slots.clone(),
                    buffers: plain.buffers.clone(),
                    entry_point: context.entry_point().to_owned(),
                    usage: plain.usage.clone(),
                    tuning: None,
                    ..*plain
                };
                let format = LogFormat::new(sites, failures, values.print_words());
                Ok(Some((compiled, format)))
            },
        )
    }
}

/// The plain text has lost the calls, so their mistakes show only here. They are errors in any mode.
pub(crate) fn check_calls(generated: &Generated, profile: &Profile) -> Result<(), Diagnostics> {
    match generated.shader.calls()? {
        Some(_) => with_markers(
            generated,
            MARKER_TEXT,
            profile,
            |context, module, info, _| effects::check(&context, &module, &info),
        ),
        None => Ok(()),
    }
}

/// Gives `work` the valid module of the text that has markers, with `prelude` before the author's code.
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
        let generated = &Generated::write(shader, plain.slots().to_vec(), None, code, prelude);
        let selected = shader.is_complete().then(|| {
            let bindings = generated.slots().iter().map(|slot| &*slot.name);
            let ours = instrument::LOG_FUNCTIONS.into_iter();
            let roots = bindings.chain(ours).chain([shader.entry_point()]);
            complete::reachable_text(&Syntax::new(&generated.source), roots)
        });
        let context = Context {
            generated,
            syntax: &Syntax::new(selected.as_ref().unwrap_or(&generated.source)),
            profile,
        };
        Diagnostics::check(interface::check_names(&context))?;
        workarounds::with_mended_text(context, |context| {
            let mut module = parse(&context)?;
            module.entry_points.retain(|entry| {
                entry.stage == ShaderStage::Compute && entry.name == generated.entry_point()
            });
            if shader.is_complete() {
                check_bound(&context, &module)?;
                complete::renumber(&mut module, generated.slots());
            }
            let subject = Subject {
                context,
                module: &module,
            };
            interface::check_entry_point(&subject)?;
            let values = Values::find(&subject)?;
            memory::check_variables(&subject)?;
            let info = validate(&subject)?;
            work(context, module, info, values)
        })
    })
}

/// A complete shader's bindings are chosen without its calls, so one of these may name a resource
/// that was left to another entry point.
fn check_bound(context: &Context<'_>, module: &Module) -> Result<(), Diagnostics> {
    let is_bound = |name: &str| name == LOG_VARIABLE || context.generated.binding(name).is_some();
    let errors = (module.global_variables.iter()).filter_map(|(handle, global)| {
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
