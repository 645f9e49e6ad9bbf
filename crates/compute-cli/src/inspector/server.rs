//! Serves one request a connection through hyper, with a bound on every size and every wait.

use std::cell::Cell;
use std::convert::Infallible;
use std::io;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{JoinHandle, spawn_blocking, spawn_local};
use tokio::time::{sleep, timeout};

use super::Site;
use super::answer::{Answer, Refusal, into_response};

/// The most connections that are open at once. A browser opens six.
const MAX_CONNECTIONS: usize = 32;
/// Room for the longest key, and for the cookies that other servers on `localhost` have set.
const MAX_REQUEST_BYTES: usize = 32 << 10;
const MAX_HEADERS: usize = 64;

/// The time for all of a request, and again for all of its answer.
const TIMEOUT: Duration = Duration::from_secs(10);
/// How long a client may keep the server waiting, before a new one may take its place.
const STALL_TIME: Duration = Duration::from_secs(1);
/// How long a client has to close the connection, once it has its answer.
const LINGER: Duration = Duration::from_secs(1);
const RETRY_DELAY: Duration = Duration::from_millis(50);

/// Since when the server has waited for a client. `None` while that client waits for its answer.
type IdleSince = Rc<Cell<Option<Instant>>>;

struct Connection {
    task: JoinHandle<io::Result<()>>,
    idle_since: IdleSince,
}

impl Connection {
    fn has_stalled(&self) -> bool {
        let since = self.idle_since.get();
        since.is_some_and(|since| since.elapsed() >= STALL_TIME)
    }
}

/// Accepts clients for ever. If every place is taken, the oldest that has stalled loses its own.
pub(super) async fn accept(listener: TcpListener, site: Arc<Site>) {
    let mut open = Vec::<Connection>::new();
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            // The process is out of descriptors, and trying again at once would only spin.
            sleep(RETRY_DELAY).await;
            continue;
        };
        loop {
            open.retain(|connection| !connection.task.is_finished());
            match open.iter().position(Connection::has_stalled) {
                _ if open.len() < MAX_CONNECTIONS => break,
                Some(stalled) => open.remove(stalled).task.abort(),
                None => sleep(RETRY_DELAY).await,
            }
        }
        let idle_since = Rc::new(Cell::new(Some(Instant::now())));
        let task = spawn_local(serve(stream, site.clone(), idle_since.clone()));
        open.push(Connection { task, idle_since });
    }
}

async fn serve(mut stream: TcpStream, site: Arc<Site>, idle_since: IdleSince) -> io::Result<()> {
    let answer = async |request| {
        let site = site.clone();
        idle_since.set(None);
        let answer = spawn_blocking(move || site.answer(&request)).await;
        idle_since.set(Some(Instant::now()));
        answer.map_err(|error| Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, error))?
    };
    let reply = match exchange(&mut stream, answer).await {
        // hyper's own reply to this has no reason and none of our headers, so a stand-in is answered.
        Err(error) if error.is_parse() => {
            let stand_in = &b"GET / HTTP/1.1\r\n\r\n"[..];
            exchange(stand_in, async |_| Err(unreadable(&error))).await
        }
        reply => reply,
    };
    let reply = reply.map_err(io::Error::other)?;

    stream.set_nodelay(true)?;
    timeout(TIMEOUT, stream.write_all(&reply)).await??;
    stream.shutdown().await?;
    // Closing on unread bytes resets the connection, which can cost the client its answer.
    let (mut unread, mut sink) = (stream.take(1 << 20), tokio::io::sink());
    timeout(LINGER, tokio::io::copy(&mut unread, &mut sink)).await??;
    Ok(())
}

/// Reads one request, and gives the bytes of its reply: hyper has no time limit for sending them.
async fn exchange(
    input: impl AsyncRead + Unpin,
    answer: impl AsyncFn(Request<Incoming>) -> Answer,
) -> hyper::Result<Vec<u8>> {
    let mut reply = Vec::new();
    let io = TokioIo::new(tokio::io::join(input, &mut reply));
    let respond = |request| async { Ok::<_, Infallible>(into_response(answer(request).await)) };
    http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(TIMEOUT)
        .max_header_size(MAX_REQUEST_BYTES)
        .max_headers(MAX_HEADERS)
        .keep_alive(false)
        .half_close(true)
        .title_case_headers(true)
        .auto_date_header(false)
        .serve_connection(io, service_fn(respond))
        .await?;
    Ok(reply)
}

fn unreadable(error: &hyper::Error) -> Refusal {
    if error.is_parse_too_large() {
        let limits =
            format!("a request may have {MAX_REQUEST_BYTES} bytes and {MAX_HEADERS} headers");
        return Refusal::new(StatusCode::REQUEST_HEADER_FIELDS_TOO_LARGE, limits);
    }
    let message = format!("this is not an HTTP request: {error}");
    Refusal::new(StatusCode::BAD_REQUEST, message)
}
