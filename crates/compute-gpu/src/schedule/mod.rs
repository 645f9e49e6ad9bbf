//! The render side's frame: which command runs when, and the way of a launch.

mod blocked;
mod engine;
mod executor;
mod failed_launch;
mod hand_out;
mod headless;
mod launch;
mod loss;
mod order;
mod parts;
mod peeks;
mod renderer;
mod reports;
mod transfers;
mod tune;

pub use engine::RenderStats;
pub use headless::Headless;
pub use renderer::{Renderer, connect};
