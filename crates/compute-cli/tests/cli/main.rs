//! Tests that run the `compute` binary as a user does.

mod browser;
mod budget;
mod check;
mod checked;
mod failures;
mod inspected;
mod inspector_guards;
mod inspector_routes;
mod launch;
#[cfg(target_os = "linux")]
mod limits;
mod manual;
mod nbody;
mod neovim;
mod new;
mod pack;
mod pictures;
mod platform;
#[cfg(all(target_os = "linux", feature = "window"))]
mod play_window;
mod portability;
mod rasterizer;
mod report;
mod resources;
mod run;
#[cfg(unix)]
mod signals;
mod stored;
mod support;
mod terminal;
mod test;
mod texture_views;
mod trace;
mod watch;
mod wgsl;
#[cfg(windows)]
mod windows;
mod worlds_bloom;
mod worlds_clouds;
mod worlds_clouds_reference;
mod worlds_filter;
mod worlds_fluid;
mod worlds_library;
mod worlds_neighbours;
mod worlds_occlusion;
mod worlds_particles;
mod worlds_path_tracer;
mod worlds_picture;
mod worlds_terrain;
mod worlds_terrain_reference;
