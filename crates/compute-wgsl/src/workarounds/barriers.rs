//! naga's SPIR-V for `subgroupBarrier()` names only subgroup memory, which Vulkan does not have.
//! That is invalid (VUID-StandaloneSpirv-MemorySemantics-10870), and orders no access.
//!
//! With the workgroup's flag too, the SPIR-V names workgroup memory and still waits only for the
//! subgroup. naga's other back ends would wait for the whole workgroup, so they do not get it.

use naga::{Barrier, Module, Statement};

use crate::ir;

pub(super) fn order_workgroup_memory(module: &mut Module) {
    for function in ir::functions_mut(module) {
        ir::for_each_statement(&mut function.body, &mut |statement| {
            if let Statement::ControlBarrier(flags) = statement
                && flags.contains(Barrier::SUB_GROUP)
            {
                *flags |= Barrier::WORK_GROUP;
            }
        });
    }
}
