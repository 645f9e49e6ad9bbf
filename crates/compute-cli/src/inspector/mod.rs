//! The web server behind `compute run --inspect`: read-only, and for this machine alone.

mod answer;
mod files;
mod guard;
mod memory;
mod routes;
mod server;
mod throttle;

use std::net::{Ipv4Addr, TcpListener};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, PoisonError, RwLock};
use std::{io, thread};

use compute::{Inspector, Runtime};
use hyper::Request;
use hyper::body::Incoming;
use tokio::task::LocalSet;

use crate::error::{Result, failed};
use crate::terminal;
use answer::Answer;
use routes::Routes;

/// A port that is bound, and not served yet.
pub(crate) struct Port {
    listener: TcpListener,
    number: u16,
}

/// A running inspector. Dropping it ends the answers, and waits for no client.
pub(crate) struct Server(Arc<Site>);

/// The state that every connection answers from.
struct Site {
    port: u16,
    /// The model, locked while an answer is made and never while a socket is waited on.
    inspector: RwLock<Option<Inspector>>,
    routes: Routes,
    is_closing: AtomicBool,
}

impl Port {
    /// Binds the port `number`, or any free one for 0.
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

    /// Starts to serve the inspector of `runtime`, and prints its address.
    pub(crate) fn serve(self, runtime: &Runtime) -> Result<Server> {
        let port = self.number;
        let site = Arc::new(Site {
            port,
            inspector: RwLock::new(Some(Inspector::new(runtime))),
            routes: Routes::new(),
            is_closing: false.into(),
        });
        spawn(self.listener, site.clone())
            .map_err(|error| failed(format_args!("cannot start the inspector: {error}")))?;
        terminal::tell(format_args!("inspector: http://127.0.0.1:{port}/"));
        Ok(Server(site))
    }
}

fn spawn(listener: TcpListener, site: Arc<Site>) -> io::Result<()> {
    let mut builder = tokio::runtime::Builder::new_current_thread();
    let runtime = builder.enable_all().thread_name("inspector").build()?;
    listener.set_nonblocking(true)?;
    let listener = runtime.block_on(async { tokio::net::TcpListener::from_std(listener) })?;
    let serve = move || LocalSet::new().block_on(&runtime, server::accept(listener, site));
    thread::Builder::new()
        .name("inspector".into())
        .spawn(serve)?;
    Ok(())
}

impl Drop for Server {
    /// Finishes the answers being made and lets go of the runtime, since a thread that is inside the
    /// driver when the process exits can crash it. The threads end with the process.
    fn drop(&mut self) {
        self.0.is_closing.store(true, Ordering::Relaxed);
        let inspector = self.0.inspector.write();
        *inspector.unwrap_or_else(PoisonError::into_inner) = None;
    }
}

impl Site {
    fn answer(&self, request: &Request<Incoming>) -> Answer {
        guard::check(request, self.port)?;
        let is_closing = || self.is_closing.load(Ordering::Relaxed);
        let inspector = self.inspector.read();
        let inspector = inspector.unwrap_or_else(PoisonError::into_inner);
        match inspector.as_ref().filter(|_| !is_closing()) {
            Some(inspector) => self.routes.answer(inspector, request.uri(), &is_closing),
            None => Err(routes::unavailable("the run has ended")),
        }
    }
}
