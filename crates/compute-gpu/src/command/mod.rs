//! The plain data that crosses from the call side to the render side.

mod commands;
mod declared;
mod launch;
mod link;

pub(crate) use commands::{
    Author, Command, CompileCommand, Encoding, HostWork, Part, Payload, ProgramDesc,
};
pub(crate) use declared::SlotNames;
pub use launch::Output;
pub(crate) use launch::{
    Binding, Bindings, Extent, JobState, Launch, LaunchOptions, Params, Refusal, SlotName, View,
};
pub(crate) use link::{Batch, Link};
