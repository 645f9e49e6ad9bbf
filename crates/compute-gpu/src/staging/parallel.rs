//! Long copies, shared among a few threads: one core moves far less than the bus to the GPU does.

use std::num::NonZero;
use std::sync::LazyLock;
use std::thread;

use parking_lot::Mutex;

/// Threads take this much at a time, so one that starts late or is preempted holds nobody up.
pub(super) const BLOCK_BYTES: u64 = 1 << 20;

/// A thread costs about as much to start as a block does to copy, so each must have several.
const BLOCKS_A_THREAD: usize = 4;

/// On a server's slow cores, a download still gains a sixth between eight and twelve.
const MAX_THREADS: usize = 12;

/// Calls `copy` once for each block, and returns when all are done.
pub(super) fn copy_blocks<Block: Send>(blocks: Vec<Block>, copy: impl Fn(Block) + Sync) {
    // Asking reads files on Linux.
    static CORES: LazyLock<usize> =
        LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get));
    let threads = (blocks.len() / BLOCKS_A_THREAD).min(MAX_THREADS.min(*CORES));
    let blocks = Mutex::new(blocks.into_iter());
    let work = || std::iter::from_fn(|| blocks.lock().next()).for_each(&copy);
    thread::scope(|scope| {
        for _ in 1..threads {
            // If the system refuses a thread, the others do its share.
            let builder = thread::Builder::new().name("compute copy".into());
            let _ = builder.spawn_scoped(scope, work);
        }
        work();
    });
}
