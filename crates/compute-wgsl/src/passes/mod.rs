//! Changes to a valid module, made after every analysis. Each pass is an [`Edit`](crate::ir::Edit)
//! of the functions that need it.

mod checks;
mod fusion;
mod overruns;

pub(crate) use checks::{
    LOG_FUNCTIONS, LOG_VARIABLE, MARKER_TEXT, Values, checks_prelude, instrument,
};
pub use checks::{LogFormat, Report, ReportKind};
pub(crate) use fusion::settle_fusion;
pub(crate) use overruns::contain_overruns;
