//! Runs of real shaders on a real adapter, against results worked out on the CPU.

mod algorithm_calls;
mod algorithm_elements;
mod algorithm_expressions;
mod algorithm_histograms;
mod algorithm_oracle;
mod algorithms;
mod chains;
mod failures;
mod gathering;
mod launches;
mod new_device;
mod random;
mod rig;
mod runs;
mod tables;
mod tuning_rig;
mod widening;
