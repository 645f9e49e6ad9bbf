//! A claim keeps other threads out until its own has exited.

use std::sync::atomic::{AtomicU32, Ordering};
use std::thread;

static USERS: AtomicU32 = AtomicU32::new(0);

/// Stands for a driver, which has work to do while a thread exits.
struct Driver;

impl Drop for Driver {
    fn drop(&mut self) {
        for _ in 0..100 {
            thread::yield_now();
        }
        USERS.fetch_sub(1, Ordering::SeqCst);
    }
}

thread_local!(static DRIVER: Driver = const { Driver });

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "only Linux shows a thread's exit")]
fn a_claim_outlasts_its_threads_destructors_and_a_panic() {
    let test = |number: u32| {
        // Destructors run last to first, so the driver's runs once the claim has been dropped.
        DRIVER.with(|_| ());
        compute_testing::claim_device();
        compute_testing::claim_device();
        let others = USERS.fetch_add(1, Ordering::SeqCst);
        assert_ne!(number, 0, "the first test fails on purpose");
        others
    };
    let threads = Vec::from_iter((0..32).map(|number| thread::spawn(move || test(number))));
    let others = Vec::from_iter(threads.into_iter().flat_map(thread::JoinHandle::join));
    assert_eq!(others, [0; 31]);
}
