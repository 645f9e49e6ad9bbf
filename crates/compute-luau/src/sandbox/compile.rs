//! The author's text to bytecode.

use std::thread;

use mlua::chunk::Compiler;

use super::error::{Location, ScriptError, ScriptErrorKind};

/// The longest script or module.
pub(super) const MAX_SOURCE_BYTES: usize = 16 << 20;

/// The globals whose fields change from frame to frame. Luau reads any other's once, at the load.
const CHANGING_GLOBALS: [&str; 2] = ["view", "input"];

/// Compiles `source`, which is always read as text: Luau does not verify bytecode.
pub(super) fn compile(path: &str, source: &str) -> Result<Vec<u8>, ScriptError> {
    let refuse = |line: u32, message: String| ScriptError {
        location: Some(Location {
            file: path.to_owned(),
            line,
        }),
        ..ScriptError::new(ScriptErrorKind::Syntax, message, Vec::new())
    };
    if source.len() > MAX_SOURCE_BYTES {
        let message = format!("a script may be at most {MAX_SOURCE_BYTES} bytes");
        return Err(refuse(1, message));
    }
    // Luau would take it for the end of the file, and run the part before it.
    if let Some(at) = source.find('\0') {
        let line = source[..at].matches('\n').count() as u32 + 1;
        let message = "found a NUL byte; a script must be Luau source text, not bytecode";
        return Err(refuse(line, message.to_owned()));
    }
    let source = source.strip_prefix('\u{feff}').unwrap_or(source);
    // A `#!` line is for the shell. Its line end stays, so that lines keep their numbers.
    let source = match source.strip_prefix("#!") {
        Some(rest) => rest.trim_start_matches(|c| c != '\n'),
        None => source,
    };

    compile_on_a_deep_stack(source).map_err(|report| {
        let located = report
            .split_once(": ")
            .and_then(|(line, message)| Some((line.parse().ok()?, message)));
        let (line, message) = located.unwrap_or((1, &report));
        refuse(line, message.to_owned())
    })
}

/// The compiler recurses over the syntax tree, which can be a million levels deep within the
/// parser's own limits. So it gets a thread whose stack grows with the source; only the pages that
/// it touches cost memory.
fn compile_on_a_deep_stack(source: &str) -> Result<Vec<u8>, String> {
    // A level takes two bytes of source or more, and up to 1 KiB of stack in an unoptimised build.
    let stack_bytes = (32 << 20) + source.len().min(2 << 20) * 640;
    // Level 2 inlines functions, which loses frames and moves the line of `error(message, 2)`.
    let compiler = Compiler::new()
        .set_optimization_level(1)
        .set_mutable_globals(CHANGING_GLOBALS);
    let job = || {
        compiler.compile(source).map_err(|error| match error {
            mlua::Error::SyntaxError { message, .. } => message,
            other => other.to_string(),
        })
    };
    thread::scope(|scope| {
        thread::Builder::new()
            .name("luau-compile".to_owned())
            .stack_size(stack_bytes)
            .spawn_scoped(scope, job)
            .map_err(|error| format!("cannot start the compiler's thread: {error}"))?
            .join()
            .unwrap_or_else(|_| Err("the compiler failed unexpectedly".to_owned()))
    })
}
