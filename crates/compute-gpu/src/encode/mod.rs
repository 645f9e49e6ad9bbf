//! Validated work, laid out as passes and copies in a command buffer.

mod belt;
mod ends;
mod frame;
mod params_arena;
mod pass;
mod profiler;
mod texture_transfers;
mod timeline;
mod transfer;
mod waves;

pub(crate) use belt::StagingBelt;
pub(crate) use ends::{BufferEnd, StageUse, TextureEnd};
pub(crate) use frame::{FrameEncoder, new_encoder};
pub(crate) use params_arena::{OwnUniform, create_uniform};
pub(crate) use pass::Extras;
pub(crate) use pass::{BoundPipeline, Counts, PassState};
pub(crate) use profiler::Trial;
pub(crate) use timeline::KernelName;
pub(crate) use transfer::{Transfer, new_buffer};
