//! Error values as text.

use mlua::{Error, Table, Value};

/// The longest message kept; a script can raise a string as large as its heap.
const MESSAGE_BYTES: usize = 64 << 10;
const TABLE_FIELDS: usize = 8;
const TABLE_DEPTH: usize = 2;

/// Whatever was given to `error`, in words.
pub(super) fn value(raised: &Value) -> String {
    match raised {
        Value::String(text) => clipped(&text.as_bytes()),
        Value::Error(error) => host_error(error),
        Value::Nil => "an error was raised without a message".to_owned(),
        _ => own_text(raised).unwrap_or_else(|| literal(raised, TABLE_DEPTH)),
    }
}

/// A Rust callback's error, without mlua's labels and tracebacks.
pub(super) fn host_error(error: &Error) -> String {
    match error {
        Error::CallbackError { cause, .. } => host_error(cause),
        Error::RuntimeError(text) | Error::MemoryError(text) => {
            let message = text.split("\nstack traceback:").next().unwrap_or(text);
            clipped(message.as_bytes())
        }
        Error::WithContext { context, cause } => format!("{context}: {}", host_error(cause)),
        Error::BadArgument { to, pos, cause, .. } => {
            let callee = to.as_ref().map(|to| format!(" to '{to}'"));
            let callee = callee.unwrap_or_default();
            format!("invalid argument #{pos}{callee}: {}", host_error(cause))
        }
        other => clipped(other.to_string().as_bytes()),
    }
}

/// `bytes` as text, cut to the length of a message.
pub(super) fn clipped(bytes: &[u8]) -> String {
    match bytes.split_at_checked(MESSAGE_BYTES) {
        Some((kept, rest)) if !rest.is_empty() => {
            let kept = String::from_utf8_lossy(kept);
            format!("{kept}... ({} more bytes)", rest.len())
        }
        _ => String::from_utf8_lossy(bytes).into_owned(),
    }
}

/// What the value's `__tostring` says, if it has one that works.
fn own_text(value: &Value) -> Option<String> {
    let method = match value {
        Value::Table(table) => table.metatable()?.raw_get("__tostring"),
        Value::UserData(data) => data.metatable().ok()?.get("__tostring"),
        _ => return None,
    };
    let method: mlua::Function = method.ok()?;
    let text: mlua::LuaString = method.call(value).ok()?;
    Some(clipped(&text.as_bytes()))
}

fn literal(value: &Value, depth: usize) -> String {
    match value {
        Value::String(text) => format!("{:?}", clipped(&text.as_bytes())),
        Value::Table(_) if depth == 0 => "{...}".to_owned(),
        Value::Table(table) => fields(table, depth - 1),
        Value::Boolean(_) | Value::Integer(_) | Value::Number(_) | Value::Vector(_) => {
            value.to_string().unwrap_or_default()
        }
        other => format!("<{}>", other.type_name()),
    }
}

fn fields(table: &Table, depth: usize) -> String {
    let mut pairs = table.pairs::<Value, Value>().map_while(Result::ok);
    let field = |(key, value): (Value, Value)| match &key {
        Value::String(name) => {
            format!("{} = {}", clipped(&name.as_bytes()), literal(&value, depth))
        }
        _ => format!("[{}] = {}", literal(&key, 0), literal(&value, depth)),
    };
    let mut fields: Vec<String> = pairs.by_ref().take(TABLE_FIELDS).map(field).collect();
    if fields.is_empty() {
        return "{}".to_owned();
    }
    fields.sort();
    if pairs.next().is_some() {
        fields.push("...".to_owned());
    }
    clipped(format!("{{ {} }}", fields.join(", ")).as_bytes())
}
