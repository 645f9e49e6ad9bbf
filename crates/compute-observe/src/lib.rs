//! The inventory of a compute runtime's GPU resources, as plain data.
//!
//! Every resource is filed under a key, and the key says who made it ([`Owner`]).
//! An [`Inventory`] lists the live ones and explains a key that names nothing. A
//! [`MemoryReport`] says what they need, and a [`log`] follows them over a run.
//!
//! ```
//! use compute_observe::{AbsentReason, Inventory, Resource, ResourceKind, Usage, owned_key};
//!
//! let mut inventory = Inventory::default();
//! let key = owned_key("blur", "scratch", 2).into();
//! inventory.insert(Resource::new(key, ResourceKind::Buffer, 4096, Usage::STORAGE, 0));
//! inventory.mark_published();
//! assert_eq!(inventory.totals().bytes, 4096);
//!
//! let diagnosis = inventory.diagnose("blur::scratch#1");
//! assert_eq!(diagnosis.reason, AbsentReason::Replaced);
//! assert_eq!(diagnosis.current.as_deref(), Some("blur::scratch#2"));
//! ```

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
    Reclaimable, ReclaimableGroup, UNOWNED,
};
pub use resource::{Resource, ResourceKind, Usage};
