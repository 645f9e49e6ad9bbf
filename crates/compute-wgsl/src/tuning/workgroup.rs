//! Workgroup memory that a pass adds, and work that a workgroup's invocations share.

use std::num::NonZeroU32;

use naga::{
    AddressSpace, ArraySize, BinaryOperator as Op, GlobalVariable, Handle, MemoryDecorations,
    Module, Span, Type, TypeInner,
};

use crate::ir::{self, Builder, Value};

/// Declares a `var<workgroup>` of this type, or of an array of it with this length and stride.
pub(super) fn declare(
    module: &mut Module,
    base: Handle<Type>,
    array: Option<(u32, u32)>,
) -> Handle<GlobalVariable> {
    let ty = array.map_or(base, |(length, stride)| {
        let size = ArraySize::Constant(NonZeroU32::new(length).unwrap_or(NonZeroU32::MIN));
        ir::intern(&mut module.types, TypeInner::Array { base, size, stride })
    });
    let variable = GlobalVariable {
        name: None,
        space: AddressSpace::WorkGroup,
        binding: None,
        ty,
        init: None,
        memory_decorations: MemoryDecorations::empty(),
    };
    module.global_variables.append(variable, Span::UNDEFINED)
}

/// The workgroup of the entry point that is being built.
#[derive(Clone, Copy)]
pub(super) struct Workgroup {
    pub(super) invocations: u32,
    /// `local_invocation_index`.
    pub(super) lane: Value,
    /// `u32`.
    pub(super) word: Handle<Type>,
}

impl Workgroup {
    /// Has the invocations visit each index that is below both `count` and `most`.
    pub(super) fn share(
        self,
        builder: &mut Builder<'_>,
        count: Value,
        most: u32,
        visit: impl FnOnce(&mut Builder<'_>, Value),
    ) {
        let (next, most) = (builder.variable(self.word), builder.literal(most));
        builder.store(next, self.lane);
        builder.repeat(|builder| {
            let index = builder.load(next);
            for end in [most, count] {
                let is_inside = builder.binary(index, Op::Less, end);
                builder.break_unless(is_inside);
            }
            visit(builder, index);
            let later = builder.with_number(index, Op::Add, self.invocations);
            builder.store(next, later);
        });
    }

    /// Has only the first invocation do something.
    pub(super) fn once(self, builder: &mut Builder<'_>, work: impl FnOnce(&mut Builder<'_>)) {
        let is_first = builder.with_number(self.lane, Op::Equal, 0);
        builder.when(is_first, work);
    }
}
