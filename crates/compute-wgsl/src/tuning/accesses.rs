//! What a function's own code does with storage buffers.

use naga::{AddressSpace, AtomicFunction, Expression, Function, Module, Statement};

use crate::ir::{self, Place};

pub(super) struct Access {
    pub(super) place: Place,
    /// The operation, if this is an atomic one whose result is not used.
    pub(super) blind: Option<AtomicFunction>,
}

pub(super) fn accesses(module: &Module, function: &Function) -> Vec<Access> {
    let used = ir::used_values(function);
    let loads = function.expressions.iter().filter_map(|(_, it)| match *it {
        Expression::Load { pointer } => Some((pointer, None)),
        Expression::CooperativeLoad { ref data, .. } => Some((data.pointer, None)),
        _ => None,
    });
    let writes = ir::statements(&function.body).filter_map(|(it, _)| match *it {
        Statement::Store { pointer, .. } => Some((pointer, None)),
        Statement::CooperativeStore { ref data, .. } => Some((data.pointer, None)),
        Statement::Atomic {
            pointer,
            fun,
            result,
            ..
        } => Some((
            pointer,
            result.is_none_or(|it| !used.contains(&it)).then_some(fun),
        )),
        _ => None,
    });
    let access = |(pointer, blind)| {
        let place = Place::of(&function.expressions, pointer)?;
        let space = module.global_variables[place.global].space;
        matches!(space, AddressSpace::Storage { .. }).then_some(Access { place, blind })
    };
    loads.chain(writes).filter_map(access).collect()
}
