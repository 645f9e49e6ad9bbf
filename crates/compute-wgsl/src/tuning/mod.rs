//! Rewrites of a valid module that make it faster and keep its results. Each pass's file states
//! when the pass is exact, and `facts` tries those conditions.

mod accesses;
mod appends;
mod atomics;
mod candidates;
mod cost;
mod counter;
mod entry;
mod facts;
mod gather;
mod guards;
mod indices;
mod inlining;
mod interleave;
mod kernel;
mod loops;
mod plan;
mod survey;
mod tuner;
mod unroll;
mod vectors;
mod workgroup;

pub use plan::{IndirectCounts, LaunchSize, Tile, Tuning};
pub use survey::{Pass, Survey, Verdict};
pub use tuner::{Tuned, Tuner, TuningError};
