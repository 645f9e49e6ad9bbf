//! A bound on open connections that stalled clients cannot use to keep others out.

use std::net::{Shutdown, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

/// Each has a thread. A browser opens six.
const MAX_CONNECTIONS: usize = 32;

#[derive(Default)]
pub(super) struct Connections {
    /// The oldest first.
    open: Mutex<Vec<Arc<Socket>>>,
    one_closed: Condvar,
}

struct Socket {
    stream: TcpStream,
    /// Whether the client waits for us, and not we for it.
    is_busy: AtomicBool,
}

/// Holds a place until it is dropped.
pub(super) struct Connection {
    socket: Arc<Socket>,
    all: Arc<Connections>,
}

impl Connections {
    /// If every place is taken, the client that has kept us waiting for longest loses its own.
    pub(super) fn admit(self: &Arc<Self>, stream: TcpStream) -> Connection {
        let mut open = self.open.lock().unwrap_or_else(PoisonError::into_inner);
        while open.len() >= MAX_CONNECTIONS {
            if let Some(stalled) = open.iter().find(|it| !it.is_busy.load(Ordering::Relaxed)) {
                // This wakes its thread, and fails only if the client has gone already.
                let _ = stalled.stream.shutdown(Shutdown::Both);
            }
            (open, _) = (self
                .one_closed
                .wait_timeout(open, Duration::from_millis(50)))
            .unwrap_or_else(PoisonError::into_inner);
        }
        let socket = Arc::new(Socket {
            stream,
            is_busy: false.into(),
        });
        open.push(socket.clone());
        Connection {
            socket,
            all: self.clone(),
        }
    }
}

impl Connection {
    pub(super) fn stream(&self) -> &TcpStream {
        &self.socket.stream
    }

    pub(super) fn while_busy<T>(&self, work: impl FnOnce() -> T) -> T {
        self.socket.is_busy.store(true, Ordering::Relaxed);
        let result = work();
        self.socket.is_busy.store(false, Ordering::Relaxed);
        result
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        let mut open = self.all.open.lock().unwrap_or_else(PoisonError::into_inner);
        open.retain(|other| !Arc::ptr_eq(other, &self.socket));
        self.all.one_closed.notify_one();
    }
}
