//! The Luau surface and its sandbox, tested by running scripts.

#[cfg(feature = "sandbox")]
mod definitions;
mod new_device;
mod sandbox;
#[cfg(feature = "sandbox")]
mod surface;
