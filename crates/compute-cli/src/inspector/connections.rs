//! A bound on open connections that stalled clients cannot use to keep others out.

use std::net::{Shutdown, TcpStream};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// Each has a thread. A browser opens six.
const MAX_CONNECTIONS: usize = 32;

/// A client has stalled once it has kept us waiting this long. In a crowd, the others only await
/// their own threads.
const GRACE: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Connections {
    /// The oldest first.
    open: Mutex<Vec<Arc<Socket>>>,
    one_closed: Condvar,
}

struct Socket {
    stream: TcpStream,
    /// Since when we have waited for the client. `None` while it waits for us.
    idle_since: Mutex<Option<Instant>>,
}

impl Socket {
    fn idle_since(&self) -> MutexGuard<'_, Option<Instant>> {
        self.idle_since
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    fn has_stalled(&self) -> bool {
        self.idle_since()
            .is_some_and(|since| since.elapsed() >= GRACE)
    }
}

/// Holds a place until it is dropped.
pub(super) struct Connection {
    socket: Arc<Socket>,
    all: Arc<Connections>,
}

impl Connections {
    /// If every place is taken, the oldest client that has stalled loses its own.
    pub(super) fn admit(self: &Arc<Self>, stream: TcpStream) -> Connection {
        let mut open = self.open.lock().unwrap_or_else(PoisonError::into_inner);
        while open.len() >= MAX_CONNECTIONS {
            if let Some(stalled) = open.iter().find(|it| it.has_stalled()) {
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
            idle_since: Some(Instant::now()).into(),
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
        *self.socket.idle_since() = None;
        let result = work();
        *self.socket.idle_since() = Some(Instant::now());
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
