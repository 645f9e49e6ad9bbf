//! Tests of the asset layer. None needs a device.

mod check;
#[cfg(feature = "files")]
mod create;
#[cfg(feature = "files")]
mod files;
#[cfg(feature = "images")]
mod images_exr;
#[cfg(feature = "images")]
mod images_formats;
#[cfg(feature = "images")]
mod images_png;
mod library;
#[cfg(feature = "files")]
mod output;
mod pack;
#[cfg(feature = "files")]
mod portable_wgsl;
mod support;
mod text;
mod texture_names;
