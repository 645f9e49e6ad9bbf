//! Runs naga's front end where it can do no harm, and words its errors for the author.

mod context;
mod explain;
mod front_end;
mod guard;

use naga::Module;

pub(crate) use context::{Context, Parsed};
pub(crate) use explain::{change_access, replace_handles, restyle, unsupported};
pub(crate) use guard::{USE_A_BUFFER, check_text};

use crate::source::Body;
use crate::text::{Diagnostic, Diagnostics};
use explain::parse_error;
use front_end::parse_unguarded;
use guard::zero_value_trial;

/// Runs `work` on a stack that is large enough for the body's limits.
#[cfg(target_family = "wasm")]
pub(crate) fn on_compile_stack<T>(
    body: &Body,
    work: impl FnOnce() -> Result<T, Diagnostics>,
) -> Result<T, Diagnostics> {
    stacker::grow(body.limits().stack_bytes(), work)
}

/// Runs `work` on a stack that is large enough for the body's limits. A panic becomes an error.
#[cfg(not(target_family = "wasm"))]
pub(crate) fn on_compile_stack<T: Send>(
    body: &Body,
    work: impl FnOnce() -> Result<T, Diagnostics> + Send,
) -> Result<T, Diagnostics> {
    let thread = std::thread::Builder::new()
        .name("compute-wgsl".to_owned())
        .stack_size(body.limits().stack_bytes());
    let outcome = std::thread::scope(|scope| thread.spawn_scoped(scope, work).map(|it| it.join()));
    let message = match outcome {
        Ok(Ok(result)) => return result,
        Ok(Err(panic)) => {
            let reason = panic.downcast_ref::<String>().map(String::as_str);
            let reason = reason.or_else(|| panic.downcast_ref::<&str>().copied());
            let reason = compute_schema::text::truncate(reason.unwrap_or("no reason given"), 200);
            format!("the WGSL compiler crashed on this shader: {reason}")
        }
        Err(error) => format!("the WGSL compiler's thread could not start: {error}"),
    };
    Err(body.code().file_error(message).into())
}

/// Parses the context's text, once the guards have passed it. Call it [`on_compile_stack`].
pub(crate) fn parse(context: &Context<'_>) -> Result<Module, Diagnostic> {
    let (syntax, limits) = (context.syntax, context.limits());
    check_text(syntax, limits)?;
    let capabilities = context.profile.capabilities;
    if let Some(trial) = zero_value_trial(syntax, limits)
        && let Err(error) = parse_unguarded(trial.text(), capabilities)
    {
        return Err(context.in_text(&trial, |context| parse_error(&context, &error)));
    }
    parse_unguarded(syntax.source.text(), capabilities)
        .map_err(|error| parse_error(context, &error))
}
