//! The Luau surface and its sandbox, tested by running scripts.

#[cfg(feature = "sandbox")]
mod definitions;
#[cfg(feature = "sandbox")]
mod floods;
mod new_device;
#[cfg(feature = "sandbox")]
mod restarts;
mod sandbox;
#[cfg(feature = "sandbox")]
mod shutdown;
#[cfg(feature = "sandbox")]
mod surface;
