//! The web server behind `compute run --inspect`: read-only, and for this machine alone.

mod connections;
mod files;
mod guard;
mod http;
mod memory;
mod routes;
mod throttle;

use std::io;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, PoisonError, RwLock};
use std::time::Duration;

use compute::{Inspector, Runtime};

use crate::error::{Result, failed};
use crate::terminal;
use connections::{Connection, Connections};
use http::{Request, Response, Status};
use routes::Routes;

/// A port that is ours, and is not served yet.
pub(crate) struct Port {
    listener: TcpListener,
    number: u16,
}

/// Serves until it is dropped, which waits for no client.
pub(crate) struct Server(Arc<Shared>);

struct Shared {
    port: u16,
    /// Read while an answer is made, and never while a socket is waited on.
    inspector: RwLock<Option<Inspector>>,
    routes: Routes,
    is_closing: AtomicBool,
}

impl Port {
    /// With 0, any free one.
    pub(crate) fn open(number: u16) -> Result<Self> {
        let open = || {
            let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, number))?;
            let number = listener.local_addr()?.port();
            Ok(Self { listener, number })
        };
        open().map_err(|error: io::Error| {
            let problem = match error.kind() {
                io::ErrorKind::AddrInUse => "it is in use".into(),
                _ => error.to_string(),
            };
            let advice = "name another, or give --inspect alone for any free one";
            let message = format!("the inspector cannot have port {number}: {problem}; {advice}");
            failed(message)
        })
    }

    pub(crate) fn serve(self, runtime: &Runtime) -> Result<Server> {
        let Self { listener, number } = self;
        let shared = Arc::new(Shared {
            port: number,
            inspector: RwLock::new(Some(Inspector::new(runtime))),
            routes: Routes::new(),
            is_closing: false.into(),
        });
        let server = Server(shared.clone());
        spawn(move || accept(&listener, &shared))
            .map_err(|error| failed(format_args!("cannot start the inspector: {error}")))?;
        terminal::tell(format_args!("inspector: http://127.0.0.1:{number}/"));
        Ok(server)
    }
}

impl Drop for Server {
    /// A thread that is inside the driver when the process exits can crash it, so the answers being
    /// made are finished and the runtime is let go. The threads end with the process.
    fn drop(&mut self) {
        self.0.is_closing.store(true, Ordering::Relaxed);
        *(self.0.inspector.write()).unwrap_or_else(PoisonError::into_inner) = None;
    }
}

fn spawn(work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    let thread = std::thread::Builder::new().name("inspector".into());
    thread.spawn(work).map(drop)
}

fn accept(listener: &TcpListener, shared: &Arc<Shared>) {
    let connections = Arc::new(Connections::default());
    let start = |stream: TcpStream| {
        let (connection, shared) = (connections.admit(stream), shared.clone());
        spawn(move || {
            if let Err(error) = converse(&connection, &shared) {
                tracing::debug!("the inspector lost a client: {error}");
            }
        })
    };
    for stream in listener.incoming() {
        if let Err(error) = stream.and_then(start) {
            // It is out of threads or descriptors, and trying again at once would only spin.
            tracing::debug!("the inspector turned a client away: {error}");
            std::thread::sleep(Duration::from_millis(100));
        }
    }
}

/// One request and its answer.
fn converse(connection: &Connection, shared: &Shared) -> io::Result<()> {
    let request = http::read(connection.stream())?;
    let wants_body = !request.as_ref().is_ok_and(|it| it.method == "HEAD");
    let response = connection.while_busy(|| {
        let request = request?;
        guard::check(&request, shared.port)?;
        shared.answer(&request)
    });
    let response = response.unwrap_or_else(|refusal| refusal);
    http::write(connection.stream(), &response, wants_body)
}

impl Shared {
    fn answer(&self, request: &Request) -> Result<Response, Response> {
        let is_closing = || self.is_closing.load(Ordering::Relaxed);
        let inspector = (self.inspector.read()).unwrap_or_else(PoisonError::into_inner);
        match inspector.as_ref().filter(|_| !is_closing()) {
            Some(inspector) => self.routes.answer(inspector, &request.target, &is_closing),
            None => Err(Response::error(Status::UNAVAILABLE, "the run has ended")),
        }
    }
}
