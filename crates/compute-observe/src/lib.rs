//! The inventory of a compute runtime's GPU resources, as plain data.
//!
//! Every resource is filed under a key, and the key says who made it ([`Owner`]).
//! An [`Inventory`] lists the live ones and explains a key that names nothing. A
//! [`MemoryReport`] says what they need, and a [`log`] follows them over a run.

mod diagnosis;
mod inventory;
mod key;
pub mod log;
mod memory;
mod report;
mod resource;

pub use diagnosis::{AbsentReason, Diagnosis};
pub use inventory::{Inventory, Totals};
pub use key::{Owner, owned_key, params_key};
pub use memory::GpuMemory;
pub use report::{
    Activity, AllocatorCheck, Holding, MemoryReport, MemoryRow, MemorySums, OwnerSums, Placement,
    Reclaimable, UNOWNED,
};
pub use resource::{Resource, ResourceKind, Usage};
