//! Whether an entry point's invocations work together, so that none of a workgroup may be skipped.

use naga::valid::ModuleInfo;
use naga::{AddressSpace, Module, Statement};

use crate::ir::{statements, summarize_calls};

/// Whether the entry point reaches workgroup memory, a barrier or a subgroup operation.
pub(crate) fn cooperates(module: &Module, info: &ModuleInfo) -> bool {
    let shares_memory = module.global_variables.iter().any(|(handle, global)| {
        global.space == AddressSpace::WorkGroup && !info.get_entry_point(0)[handle].is_empty()
    });
    shares_memory
        || summarize_calls(module, info, |function, _, callees: &[bool]| {
            statements(&function.body).any(|(statement, _)| match statement {
                Statement::Call { function, .. } => callees[function.index()],
                other => takes_several_invocations(other),
            })
        })
}

/// Whether a statement is a barrier, a subgroup operation or the like.
pub(crate) fn takes_several_invocations(statement: &Statement) -> bool {
    matches!(
        statement,
        Statement::ControlBarrier(_)
            | Statement::MemoryBarrier(_)
            | Statement::WorkGroupUniformLoad { .. }
            | Statement::SubgroupBallot { .. }
            | Statement::SubgroupGather { .. }
            | Statement::SubgroupCollectiveOperation { .. }
            | Statement::CooperativeStore { .. }
    )
}
