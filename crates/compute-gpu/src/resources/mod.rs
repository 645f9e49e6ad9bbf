//! The GPU objects behind resource ids.

mod activity;
mod free_list;
mod histories;
mod registry;
mod texture_copies;

pub(crate) use activity::{note_host_work, note_transfer};
pub(crate) use histories::Histories;
pub(crate) use registry::{Memory, ResourceEntry, Resources};
pub(crate) use texture_copies::TextureCopies;
