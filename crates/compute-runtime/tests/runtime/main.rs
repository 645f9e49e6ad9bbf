//! Tests of the asset layer and the runtime.

mod assets_check;
#[cfg(feature = "files")]
mod assets_create;
#[cfg(feature = "files")]
mod assets_files;
mod assets_library;
mod assets_support;
mod assets_text;
#[cfg(feature = "images")]
mod images_exr;
#[cfg(feature = "images")]
mod images_png;
#[cfg(feature = "files")]
mod output;
mod shaders;
