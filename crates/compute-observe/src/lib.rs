//! The inventory of a compute runtime's GPU resources, as plain data.
//!
//! Every resource is filed under a key, and the key says who made it ([`Owner`]).
//! An [`Inventory`] lists the live ones and explains a key that names nothing.

mod diagnosis;
mod inventory;
mod key;
mod memory;
mod resource;

pub use diagnosis::{AbsentReason, Diagnosis};
pub use inventory::{Inventory, Totals};
pub use key::{Owner, owned_key, params_key};
pub use memory::GpuMemory;
pub use resource::{Resource, ResourceKind, Usage};
