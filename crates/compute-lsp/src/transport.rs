//! Reads and writes the protocol's messages.
//!
//! `lsp-server`'s own reader cannot find the next message after a broken header, and allocates
//! whatever length a header claims. So the frames are cut here.

use std::io::{self, BufRead, Read, Write};

use lsp_server::{ErrorCode, Message};
use parking_lot::Mutex;
use serde_json::{Value, json};

const LENGTH_HEADER: &str = "content-length:";
const MAX_MESSAGE_BYTES: u64 = 64 << 20;

/// What came in place of a message.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Malformed {
    #[error("the message has no Content-Length of at most {MAX_MESSAGE_BYTES}")]
    Header,
    #[error("the message is not JSON: {0}")]
    Json(#[from] serde_json::Error),
    #[error("the message is no request, response or notification")]
    Shape { id: Value },
}

/// The next message, or `None` at the end of the input.
pub(crate) fn read(input: &mut dyn BufRead) -> io::Result<Option<Result<Message, Malformed>>> {
    let mut length = None;
    loop {
        let mut line = Vec::new();
        if input.take(MAX_MESSAGE_BYTES).read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
        let line = String::from_utf8_lossy(&line).to_ascii_lowercase();
        if line.trim().is_empty() {
            break;
        }
        // What is left of a broken message may stand before the header.
        if let Some((_, value)) = line.rsplit_once(LENGTH_HEADER) {
            length = value.trim().parse().ok();
        }
    }
    let Some(length) = length.filter(|&length| length <= MAX_MESSAGE_BYTES) else {
        return Ok(Some(Err(Malformed::Header)));
    };
    let mut body = Vec::new();
    input.take(length).read_to_end(&mut body)?;
    Ok(Some(parse(&body)))
}

fn parse(body: &[u8]) -> Result<Message, Malformed> {
    let json: Value = serde_json::from_slice(body)?;
    let id = json.get("id").cloned().unwrap_or_default();
    match serde_json::from_value(json) {
        // An id that does not fit would make a request pass for a notification, and get no answer.
        Ok(Message::Notification(_)) if !id.is_null() => Err(Malformed::Shape { id }),
        Ok(message) => Ok(message),
        Err(_) => Err(Malformed::Shape { id }),
    }
}

/// Where both threads write. A failed write is only logged: the editor has gone, and the input ends too.
pub(crate) struct Output<'a>(Mutex<Box<dyn Write + Send + 'a>>);

impl<'a> Output<'a> {
    pub(crate) fn new(writer: impl Write + Send + 'a) -> Self {
        Self(Mutex::new(Box::new(writer)))
    }

    pub(crate) fn send(&self, message: impl Into<Message>) {
        log_failure(message.into().write(&mut *self.0.lock()));
    }

    /// Answers what was no message. The library's responses cannot have the null id that this needs.
    pub(crate) fn refuse(&self, malformed: &Malformed) {
        let (id, code) = match malformed {
            Malformed::Shape { id } => (id, ErrorCode::InvalidRequest),
            _ => (&Value::Null, ErrorCode::ParseError),
        };
        let error = json!({ "code": code as i32, "message": malformed.to_string() });
        let body = json!({ "jsonrpc": "2.0", "id": id, "error": error }).to_string();
        let mut writer = self.0.lock();
        let written = write!(writer, "Content-Length: {}\r\n\r\n{body}", body.len());
        log_failure(written.and_then(|()| writer.flush()));
    }
}

fn log_failure(written: io::Result<()>) {
    if let Err(error) = written {
        tracing::debug!("cannot write to the editor: {error}");
    }
}
