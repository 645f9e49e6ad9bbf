//! Runs naga's front end where it can do no harm.

use compute_schema::text::truncate;
use naga::Module;
use naga::front::wgsl::{Frontend, Options, ParseError};
use naga::valid::Capabilities;

use crate::explain::{self, Context};
use crate::guard::{self, zero_values};
use crate::syntax::{DependencyOrder, Syntax};
use crate::{Body, Diagnostic, Diagnostics};

/// Runs `work` on a stack that is large enough for the body's limits. A panic becomes an error.
pub(crate) fn on_compile_stack<T: Send>(
    body: &Body,
    work: impl FnOnce() -> Result<T, Diagnostics> + Send,
) -> Result<T, Diagnostics> {
    let failure = |message| Diagnostic::whole_file(body.code().main(), message);
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new()
            .name("compute-wgsl".to_owned())
            .stack_size(body.limits().stack_bytes())
            .spawn_scoped(scope, work)
            .map_err(|error| {
                failure(format!(
                    "the WGSL compiler's thread could not start: {error}"
                ))
            })?;
        thread.join().unwrap_or_else(|panic| {
            let reason = panic.downcast_ref::<String>().map(String::as_str);
            let reason = reason
                .or_else(|| panic.downcast_ref::<&str>().copied())
                .unwrap_or("no reason given");
            Err(failure(format!(
                "the WGSL compiler crashed on this shader: {}",
                truncate(reason, 200)
            ))
            .into())
        })
    })
}

/// Parses the context's text, once the guards have passed it. Call it [`on_compile_stack`].
pub(crate) fn parse(context: &Context<'_>) -> Result<Module, Diagnostic> {
    let (syntax, limits) = (context.syntax, context.limits());
    guard::check_text(syntax, &DependencyOrder::new(syntax), limits)?;
    let capabilities = context.profile.capabilities;
    if let Some(trial) = zero_values::trial(syntax, limits)
        && let Err(error) = front_end(trial.text(), capabilities)
    {
        let syntax = &Syntax::new(&trial);
        return Err(explain::parse_error(
            &Context { syntax, ..*context },
            &error,
        ));
    }
    front_end(syntax.source.text(), capabilities)
        .map_err(|error| explain::parse_error(context, &error))
}

/// naga's front end, with nothing around it.
pub(crate) fn front_end(text: &str, capabilities: Capabilities) -> Result<Module, ParseError> {
    Frontend::new_with_options(Options {
        capabilities,
        ..Options::new()
    })
    .parse(text)
}
