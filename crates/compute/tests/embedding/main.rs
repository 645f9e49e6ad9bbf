//! The facade on a host's device. No test here may install a `tracing` subscriber.

mod hand_out;
mod host;
mod imports;
mod manners;
