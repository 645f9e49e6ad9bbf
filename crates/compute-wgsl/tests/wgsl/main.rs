//! Tests of `compute-wgsl` through its public API.

mod abi;
mod checked;
mod complete;
mod diagnostics;
mod entries;
mod fixtures;
mod includes;
mod known_faults;
mod language;
mod layouts;
mod library;
mod limits;
mod mutations;
mod naga_faults;
mod params;
mod portability;
mod portability_seeds;
mod profiles;
mod run;
mod strides;
mod support;
mod tuned_loops;
mod tuning;
mod usage;
mod workarounds;
