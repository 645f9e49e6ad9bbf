//! As much HTTP as one request a connection needs, with a bound on every size and every wait.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::time::{Duration, Instant};

/// Room for the longest key, and for the cookies that other servers on `localhost` have set.
const MAX_REQUEST_BYTES: usize = 32 << 10;
const MAX_HEADERS: usize = 64;

/// For all of a request, and again for all of its answer.
const PATIENCE: Duration = Duration::from_secs(10);
/// For the client to close, once it has its answer.
const LINGER: Duration = Duration::from_secs(1);

const HEADERS_OF_EVERY_ANSWER: &str = "\
    Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; \
    img-src 'self' data:; connect-src 'self'\r\n\
    X-Content-Type-Options: nosniff\r\n\
    X-Frame-Options: DENY\r\n\
    Cross-Origin-Resource-Policy: same-origin\r\n\
    Referrer-Policy: no-referrer\r\n\
    Cache-Control: no-store\r\n\
    Allow: GET, HEAD\r\n\
    Connection: close\r\n";

pub(super) const JSON: &str = "application/json";

pub(super) struct Request {
    pub(super) method: String,
    pub(super) target: String,
    headers: Vec<(String, String)>,
}

impl Request {
    /// The value of each header of this name.
    pub(super) fn headers(&self, name: &str) -> impl Iterator<Item = &str> {
        (self.headers.iter())
            .filter(move |(given, _)| given.eq_ignore_ascii_case(name))
            .map(|(_, value)| value.as_str())
    }
}

#[derive(Clone, Copy)]
pub(super) struct Status(&'static str);

impl Status {
    const OK: Self = Self("200 OK");
    pub(super) const BAD_REQUEST: Self = Self("400 Bad Request");
    pub(super) const FORBIDDEN: Self = Self("403 Forbidden");
    pub(super) const NOT_FOUND: Self = Self("404 Not Found");
    pub(super) const WRONG_METHOD: Self = Self("405 Method Not Allowed");
    pub(super) const UNPROCESSABLE: Self = Self("422 Unprocessable Content");
    const TOO_LARGE: Self = Self("431 Request Header Fields Too Large");
    pub(super) const FAILED: Self = Self("500 Internal Server Error");
    pub(super) const UNAVAILABLE: Self = Self("503 Service Unavailable");
}

#[derive(Clone)]
pub(super) struct Response {
    status: Status,
    content_type: &'static str,
    body: Cow<'static, str>,
}

impl Response {
    pub(super) fn ok(content_type: &'static str, body: impl Into<Cow<'static, str>>) -> Self {
        Self {
            status: Status::OK,
            content_type,
            body: body.into(),
        }
    }

    pub(super) fn error(status: Status, message: impl Display) -> Self {
        let body = serde_json::json!({ "error": message.to_string() });
        Self {
            status,
            ..Self::ok(JSON, body.to_string())
        }
    }
}

/// Gives the request, or the answer to one that makes no sense.
pub(super) fn read(stream: &TcpStream) -> io::Result<Result<Request, Response>> {
    let mut stream = Until::new(stream, PATIENCE);
    let (mut bytes, mut filled) = (vec![0; MAX_REQUEST_BYTES], 0);
    while filled < bytes.len() {
        filled += match stream.read(&mut bytes[filled..])? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            count => count,
        };
        let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
        let mut parsed = httparse::Request::new(&mut headers);
        match parsed.parse(&bytes[..filled]) {
            Ok(httparse::Status::Partial) => {}
            Ok(httparse::Status::Complete(_)) => {
                let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
                return Ok(Ok(Request {
                    method: parsed.method.unwrap_or_default().into(),
                    target: parsed.path.unwrap_or_default().into(),
                    headers: (parsed.headers.iter())
                        .map(|header| (header.name.into(), text(header.value)))
                        .collect(),
                }));
            }
            Err(httparse::Error::TooManyHeaders) => break,
            Err(error) => {
                let message = format!("this is not an HTTP request: {error}");
                return Ok(Err(Response::error(Status::BAD_REQUEST, message)));
            }
        }
    }
    let message = format!("a request may have {MAX_REQUEST_BYTES} bytes and {MAX_HEADERS} headers");
    Ok(Err(Response::error(Status::TOO_LARGE, message)))
}

pub(super) fn write(stream: &TcpStream, response: &Response, with_body: bool) -> io::Result<()> {
    let head = format!(
        "HTTP/1.1 {}\r\nContent-Type: {}\r\nContent-Length: {}\r\n{HEADERS_OF_EVERY_ANSWER}\r\n",
        response.status.0,
        response.content_type,
        response.body.len(),
    );
    stream.set_nodelay(true)?;
    let mut out = Until::new(stream, PATIENCE);
    out.write_all(head.as_bytes())?;
    if with_body {
        out.write_all(response.body.as_bytes())?;
    }
    stream.shutdown(Shutdown::Write)?;
    // Closing on unread bytes resets the connection, which can cost the client its answer.
    io::copy(
        &mut Until::new(stream, LINGER).take(1 << 20),
        &mut io::sink(),
    )
    .map(drop)
}

/// A socket with one deadline for all its calls, which a client cannot put off by trickling.
struct Until<'a> {
    stream: &'a TcpStream,
    deadline: Instant,
}

impl<'a> Until<'a> {
    fn new(stream: &'a TcpStream, time: Duration) -> Self {
        let deadline = Instant::now() + time;
        Self { stream, deadline }
    }

    fn left(&self) -> io::Result<Option<Duration>> {
        match self.deadline.saturating_duration_since(Instant::now()) {
            Duration::ZERO => Err(io::ErrorKind::TimedOut.into()),
            left => Ok(Some(left)),
        }
    }
}

impl Read for Until<'_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        self.stream.set_read_timeout(self.left()?)?;
        self.stream.read(into)
    }
}

impl Write for Until<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.stream.set_write_timeout(self.left()?)?;
        self.stream.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stream.flush()
    }
}
