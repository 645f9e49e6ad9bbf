//! What the render side reports: status, notices, messages, timings and memory.

mod change_log;
mod failure_history;
mod feedback;
mod messages;
mod notices;
mod outcomes;
mod peek;
mod report;
mod status;
mod timings;
mod tuning;
mod unseen;
mod wording;

pub use change_log::{Change, MemoryChanges};
pub use failure_history::PastFailure;
pub(crate) use feedback::{CompileOutcome, Feedback, Published};
pub use notices::{Notice, NoticeKind};
pub(crate) use outcomes::Outcomes;
pub use peek::{Peek, PeekError, TexturePeek};
pub(crate) use peek::{PeekPart, PeekRequest};
pub(crate) use report::{ParamsUniform, ReportPart, ReportRequest, ReportRow, ReportSubject};
pub use report::{ReportDepth, ReportReadback};
pub(crate) use status::{ShaderStatus, Tally};
pub use status::{StatusRecord, StatusSummary, StatusTotals};
pub use timings::{GpuTiming, Profiling, TimedFrame};
pub(crate) use timings::{TimedPart, TimingRows};
pub(crate) use tuning::SharedTuningReport;
pub use tuning::{TuningBasis, TuningChoice, TuningReport};
pub(crate) use unseen::NewFailures;
pub(crate) use wording::Wording;
