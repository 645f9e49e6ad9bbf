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
#[cfg(feature = "images")]
mod images_exr;
#[cfg(feature = "images")]
mod images_png;
mod inspect_failures;
mod inspect_resources;
mod inspect_shaders;
mod live_support;
#[cfg(feature = "models")]
mod models_assets;
#[cfg(feature = "models")]
mod models_data;
#[cfg(feature = "models")]
mod models_errors;
#[cfg(feature = "models")]
mod models_nodes;
#[cfg(feature = "models")]
mod models_poses;
#[cfg(feature = "models")]
mod models_support;
#[cfg(feature = "files")]
mod output;
mod passes;
#[cfg(feature = "files")]
mod portable_wgsl;
mod reload;
mod reload_background;
#[cfg(feature = "watch")]
mod reload_watch;
mod scene_assets;
mod shaders;
#[cfg(feature = "images")]
mod texture_assets;
#[cfg(feature = "files")]
mod vfs;
