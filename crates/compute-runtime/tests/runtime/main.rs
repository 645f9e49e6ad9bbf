//! Tests of the runtime.

#[allow(dead_code, reason = "the tests of compute-assets use the rest")]
#[path = "../../../compute-assets/tests/assets/support.rs"]
mod assets_support;
mod discovery;
#[cfg(all(feature = "files", feature = "images"))]
mod formats;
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
mod passes;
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
