//! Changes to a valid module, made after every analysis. Each pass is an [`Edit`](crate::ir::Edit)
//! of the functions that need it.

mod checks;
mod fusion;
mod overruns;

pub use checks::{Findings, LogFormat, OtherAccess, Report, ReportKind};
pub(crate) use checks::{
    LOG_VARIABLES, MARKER_TEXT, Values, Wanted, checks_prelude, instrument, log_functions,
};
pub(crate) use fusion::settle_fusion;
pub(crate) use overruns::contain_overruns;
