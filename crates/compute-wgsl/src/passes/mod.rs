//! Changes to a valid module, made after every analysis. Each pass is an [`Edit`](crate::ir::Edit)
//! of the functions that need it.

mod checks;
mod fusion;
mod overruns;

use naga::Module;
use naga::valid::ModuleInfo;

use crate::profile::{Profile, Robustness};
use crate::source::Shader;
pub(crate) use checks::{
    LOG_FUNCTIONS, LOG_VARIABLE, MARKER_TEXT, Values, checks_prelude, instrument,
};
pub use checks::{LogFormat, Report, ReportKind};

/// The passes that every module gets. `info` describes the module, and is out of date afterwards.
pub(crate) fn finish(module: &mut Module, info: &ModuleInfo, shader: &Shader, profile: &Profile) {
    let robustness = profile.robustness;
    if !(robustness == Robustness::Zeroes && shader.mode().fills_workgroup_memory) {
        overruns::contain_overruns(module, info, robustness);
    }
    if profile.fuses_products {
        fusion::settle_fusion(module);
    }
}
