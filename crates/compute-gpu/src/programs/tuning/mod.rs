//! Chooses the fastest of a program's tuned pipelines, by timing them on the author's own launches.

mod autotuner;
mod cache;
mod counts;
mod search;
mod size;
mod workshop;

pub(crate) use autotuner::Autotuner;
pub(super) use cache::WinnerCache;
pub(crate) use counts::{CountBindings, CountSource};
pub(super) use workshop::{Recipe, first_passes};
