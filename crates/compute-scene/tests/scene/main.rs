//! Meshes, channels and rays on a real adapter.

mod bounds;
mod channels;
mod lifetime;
mod oracle;
mod rays;
mod rays_bad_input;
mod rays_changing;
mod refusals;
mod rig;
mod vertices;
