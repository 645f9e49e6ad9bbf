//! Bytes between the CPU and the GPU: staging memory that both sides share, and readbacks.

mod large;
mod parallel;
mod pool;
mod read_data;
mod readback;
mod readback_error;

pub(crate) use large::{LARGE_BYTES, Upload};
pub(crate) use pool::{Chunk, MAX_PIECE_BYTES, Pool};
pub(crate) use read_data::Contents;
pub use read_data::ReadData;
pub(crate) use readback::ReadbackSender;
pub use readback::{Readback, ReadbackState};
pub use readback_error::ReadbackError;
