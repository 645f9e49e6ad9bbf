//! Lets one test of a binary at a time use the GPU, while the other tests run in parallel.
//!
//! NVIDIA's driver (580) can deadlock when one thread destroys a device while another exits. Each
//! test has a thread of its own, so a claim lasts until that thread is gone.

#[cfg(all(target_os = "linux", feature = "screen"))]
pub mod screen;

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{fs, thread};

/// The folder under `/proc` of the thread that claimed the GPU last. Only Linux has one.
type Owner = Option<PathBuf>;

static OWNER: Mutex<Owner> = Mutex::new(None);

thread_local! {
    static CLAIM: MutexGuard<'static, Owner> = wait_for_owner();
}

/// Waits until no other test has the GPU, and keeps it until the calling thread has exited.
///
/// Call this on the test's own thread, before opening a device. A second call does nothing.
pub fn claim_device() {
    CLAIM.with(|_| ());
}

fn wait_for_owner() -> MutexGuard<'static, Owner> {
    let mut owner = OWNER.lock().unwrap_or_else(PoisonError::into_inner);
    // An exiting thread drops `CLAIM` first, and runs the driver's destructors afterwards.
    while owner.as_ref().is_some_and(|folder| folder.exists()) {
        thread::yield_now();
    }
    *owner = fs::canonicalize("/proc/thread-self").ok();
    owner
}
