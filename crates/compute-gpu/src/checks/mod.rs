//! Failures that follow the data: late checks, checked mode's logs, and failure marks.

mod checker;
mod logs;
mod mark_table;
mod marks;
mod shadow;
mod verdict;

pub(crate) use checker::Checker;
pub(crate) use marks::{FailedLaunch, FailureMarks};
pub(crate) use verdict::LateCheck;
