//! GPU memory by category.

use serde::ser::{Serialize, SerializeStruct, Serializer};

/// The bytes of GPU memory a runtime holds. Serializes with its [`total`](Self::total).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct GpuMemory {
    /// The resources in the inventory.
    pub compute: u64,
    /// Buffers the runtime keeps for reuse.
    pub pools: u64,
    /// Buffers that carry uploads and readbacks.
    pub staging: u64,
}

impl GpuMemory {
    /// A reading of the three categories.
    pub fn new(compute: u64, pools: u64, staging: u64) -> Self {
        Self {
            compute,
            pools,
            staging,
        }
    }

    /// The sum of the categories.
    pub fn total(&self) -> u64 {
        self.compute + self.pools + self.staging
    }
}

impl Serialize for GpuMemory {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut memory = serializer.serialize_struct("GpuMemory", 4)?;
        memory.serialize_field("compute", &self.compute)?;
        memory.serialize_field("pools", &self.pools)?;
        memory.serialize_field("staging", &self.staging)?;
        memory.serialize_field("total", &self.total())?;
        memory.end()
    }
}
