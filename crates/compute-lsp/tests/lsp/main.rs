//! Speaks the protocol to the server, as an editor does.

mod bindings;
mod client;
mod diagnostics;
mod malformed;
mod names;
mod positions;
