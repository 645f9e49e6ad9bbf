//! Has appended elements wait in workgroup memory, so that a workgroup raises the counter once.
//!
//! That is exact if the shader uses no slot that `NAME_append` returns, and reaches the output's
//! contents and its counter in no other way. Appends land in no fixed order as it is.

use naga::proc::Layouter;
use naga::{
    AtomicFunction, BinaryOperator as Op, Function, GlobalVariable, Handle, Module, Scalar,
    Statement, Type, TypeInner,
};

use super::accesses::accesses;
use super::workgroup::{Workgroup, declare};
use crate::ir::{self, Builder, Edit};

/// Where appends stop raising a counter, as in `append_unordered.wgsl`.
const COUNTER_LIMIT: u32 = 0xf000_0000;

/// A guess at how many elements an id appends, if it appends in a loop. It only sizes memory.
const LOOP_WEIGHT: u32 = 4;

/// An output that the shader appends to.
#[derive(Clone)]
pub(super) struct Appends {
    pub(super) name: String,
    /// `NAME_append`.
    pub(super) append: Handle<Function>,
    store: Handle<Function>,
    pub(super) counter: Handle<GlobalVariable>,
    element: Handle<Type>,
    pub(super) stride: u32,
    /// A guess at how many elements one id appends. `None` if the shader could tell them gathered.
    pub(super) expected: Option<u32>,
}

impl Appends {
    /// `None` unless the module, which has no unused functions, appends to the output.
    pub(super) fn find(module: &Module, name: &str) -> Option<Self> {
        let function = |suffix: &str| {
            let wanted = Some(format!("{name}_{suffix}"));
            module.functions.fetch_if(|it| it.name == wanted)
        };
        let global = |name: &str| {
            module
                .global_variables
                .fetch_if(|it| it.name.as_deref() == Some(name))
        };
        let (append, store) = (function("append")?, function("store")?);
        let (output, counter) = (global(name)?, global(&format!("{name}_count"))?);

        // For each function, how often it appends, unless it does something else to the output.
        let mut counts: Vec<Option<u32>> = Vec::new();
        for function in ir::functions(module) {
            let mut touched = accesses(module, function)
                .into_iter()
                .map(|it| it.place.global);
            let mut count = (!touched.any(|it| it == output || it == counter)).then_some(0);
            let (used, mut weight) = (ir::used_values(function), 1);
            for (statement, _) in ir::statements(&function.body) {
                let more = match *statement {
                    Statement::Call {
                        function, result, ..
                    } if function == append => {
                        result.is_none_or(|it| !used.contains(&it)).then_some(1)
                    }
                    Statement::Call { function, .. } => counts[function.index()],
                    Statement::Loop { .. } => {
                        weight = LOOP_WEIGHT;
                        continue;
                    }
                    _ => continue,
                };
                count = count
                    .zip(more)
                    .map(|(count, more)| LOOP_WEIGHT.min(count + more * weight));
            }
            counts.push(count);
        }
        let element = module.functions[append].arguments[0].ty;
        let mut layouts = Layouter::default();
        layouts.update(module.to_ctx()).ok()?;
        Some(Self {
            name: name.to_owned(),
            append,
            store,
            counter,
            element,
            stride: layouts[element].to_stride(),
            expected: counts.pop().flatten(),
        })
    }

    /// Declares room for `capacity` elements.
    pub(super) fn declare(self, module: &mut Module, capacity: u32) -> Staging {
        let word = ir::intern(&mut module.types, TypeInner::Scalar(Scalar::U32));
        let atomic = ir::intern(&mut module.types, TypeInner::Atomic(Scalar::U32));
        Staging {
            elements: declare(module, self.element, Some((capacity, self.stride))),
            taken: declare(module, atomic, None),
            slots: declare(module, word, Some((2, 4))),
            appends: self,
            capacity,
            word,
        }
    }
}

/// Where a workgroup's elements wait. Any that do not fit go straight to the buffer.
pub(super) struct Staging {
    appends: Appends,
    capacity: u32,
    word: Handle<Type>,
    elements: Handle<GlobalVariable>,
    taken: Handle<GlobalVariable>,
    /// The first slot that the workgroup got in the output, and how many.
    slots: Handle<GlobalVariable>,
}

impl Staging {
    /// Empties the staging. It is for one invocation, and a barrier must follow.
    pub(super) fn empty(&self, builder: &mut Builder<'_>) {
        let (taken, zero) = (builder.global(self.taken), builder.literal(0));
        builder.store(taken, zero);
    }

    /// Takes slots for the elements that wait. It is for one invocation, between two barriers.
    pub(super) fn reserve(&self, builder: &mut Builder<'_>) {
        let [taken, slots, counter] =
            [self.taken, self.slots, self.appends.counter].map(|it| builder.global(it));
        let [first_slot, slot_count] = [0, 1].map(|it| builder.part(slots, it));
        let wanted = builder.load(taken);
        self.empty(builder);
        builder.store(slot_count, wanted);
        let wants_any = builder.with_number(wanted, Op::Greater, 0);
        builder.when(wants_any, |builder| {
            let first = builder.atomic(counter, AtomicFunction::Add, wanted, self.word);
            builder.store(first_slot, first);
            let limit = builder.literal(COUNTER_LIMIT);
            let counted = builder.min(first, limit);
            let left = builder.binary(limit, Op::Subtract, counted);
            let is_short = builder.binary(left, Op::Less, wanted);
            builder.when(is_short, |builder| {
                let excess = builder.binary(wanted, Op::Subtract, left);
                builder.atomic(counter, AtomicFunction::Subtract, excess, self.word);
                builder.store(slot_count, left);
            });
        });
    }

    /// Stores the elements in their slots.
    pub(super) fn flush(&self, builder: &mut Builder<'_>, workgroup: Workgroup) {
        let [slots, elements] = [self.slots, self.elements].map(|it| builder.global(it));
        let [first, count] = [0, 1].map(|it| {
            let pointer = builder.part(slots, it);
            builder.load(pointer)
        });
        workgroup.share(builder, count, self.capacity, |builder, index| {
            let (slot, element) = (
                builder.binary(first, Op::Add, index),
                builder.element(elements, index),
            );
            let element = builder.load(element);
            builder.call(self.appends.store, [slot, element]);
        });
    }
}

/// Sends the appends of a function to the workgroup's staging.
pub(super) struct Redirect<'a>(pub(super) &'a [Staging]);

impl Edit for Redirect<'_> {
    fn statement(&mut self, builder: &mut Builder<'_>, mut statement: Statement) {
        builder.translate(&mut statement);
        let Statement::Call {
            function,
            ref arguments,
            ..
        } = statement
        else {
            return builder.push(statement);
        };
        let Some(staging) = self.0.iter().find(|it| it.appends.append == function) else {
            return builder.push(statement);
        };
        let (value, taken) = (arguments[0], builder.global(staging.taken));
        let (one, capacity) = (builder.literal(1), builder.literal(staging.capacity));
        let index = builder.atomic(taken, AtomicFunction::Add, one, staging.word);
        let fits = builder.binary(index, Op::Less, capacity);
        let stage = |builder: &mut Builder<'_>| {
            let elements = builder.global(staging.elements);
            let element = builder.element(elements, index);
            builder.store(element, value);
        };
        builder.either(fits, stage, |builder| {
            // Whichever invocation finds the staging full last leaves the count at its capacity.
            builder.store(taken, capacity);
            builder.push(statement);
        });
    }
}
