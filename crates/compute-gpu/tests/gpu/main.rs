//! Real shaders on a real adapter. Without one these tests fail; `cargo xtask test` provides one.

mod abi_text;
mod awkward_moments;
mod bounds;
mod buffers;
mod checked;
mod checked_status;
mod complete;
mod device_faults;
mod failure_marks;
mod failures;
mod generated;
mod host;
mod jobs;
mod language;
mod large_transfers;
mod library;
mod lifetime;
mod live_counts;
mod long_frames;
mod memory_reports;
mod numbers;
mod ordering;
mod overruns;
mod param_types;
mod params;
mod ranges;
mod rig;
mod status;
mod texture_failures;
mod textures;
mod timings;
mod tuning;
mod usage;
#[cfg(target_os = "linux")]
mod validation;
mod workarounds;
