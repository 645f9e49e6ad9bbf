//! Tests of the asset layer and the runtime.

mod assets_check;
#[cfg(feature = "files")]
mod assets_create;
#[cfg(feature = "files")]
mod assets_files;
mod assets_library;
mod assets_support;
mod assets_text;
mod discovery;
mod live_support;
mod reload;
#[cfg(feature = "watch")]
mod reload_watch;
#[cfg(feature = "images")]
mod texture_assets;
#[cfg(feature = "files")]
mod vfs;
#[cfg(feature = "images")]
mod images_exr;
#[cfg(feature = "images")]
mod images_png;
#[cfg(feature = "files")]
mod output;
mod shaders;
