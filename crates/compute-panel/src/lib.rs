//! The picture and the panel of `compute play`, drawn with egui into any wgpu texture.
//!
//! After each frame of its scripts, a host takes a [`Picture`] of what they show. It then has the
//! [`Panel`] draw that, and carries out the [`Action`]s that the user has asked for. The two may be
//! on different threads.

mod controls;
mod display;
mod input;
mod painter;
mod panel;
mod picture;
#[cfg(test)]
mod tests;
mod yaml;

pub use egui;
pub use panel::{Action, Panel, Response, Status};
pub use picture::{Picture, PictureError};
