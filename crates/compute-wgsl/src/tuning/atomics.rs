//! Has integer atomics work on a copy in workgroup memory, which is folded into the buffer once.
//!
//! That is exact if no result is used, and all that the shader does to those words is one of these:
//! adding and subtracting, `min`, `max`, `and`, `or`, `xor`. The order of such operations does not
//! matter, and nothing can see the words before the dispatch ends.

use naga::{
    ArraySize, AtomicFunction, BinaryOperator as Op, Expression, GlobalVariable, Handle, Literal,
    Module, Scalar, Statement, Type, TypeInner,
};

use super::accesses::{Access, accesses};
use super::workgroup::{Workgroup, declare};
use crate::ir::{self, Builder, Edit, Place, Value};

/// Words of a buffer that one kind of operation changes: one word, or one in each element of an array.
#[derive(Clone, PartialEq)]
pub(super) struct Totals {
    pub(super) place: Place,
    /// The operation that folds the copy in.
    fun: AtomicFunction,
    scalar: Scalar,
}

/// The words that can be gathered, and the other atomic ones, each with the reason against it.
pub(super) fn find_totals(module: &Module) -> (Vec<Totals>, Vec<(Place, &'static str)>) {
    let all = Vec::from_iter(ir::functions(module).flat_map(|it| accesses(module, it)));
    let mut distinct: Vec<(&Place, _)> = Vec::new();
    for Access { place, blind } in &all {
        let kind = (place, blind.and_then(folding));
        if scalar_of(module, place).is_some() && !distinct.contains(&kind) {
            distinct.push(kind);
        }
    }
    let (mut found, mut refused) = (Vec::new(), Vec::new());
    for &(place, fun) in &distinct {
        let commutes = distinct
            .iter()
            .all(|it| it.1 == fun || !it.0.may_overlap(place));
        let indices = place.steps.iter().filter(|it| it.is_none()).count();
        let reason = match (fun, scalar_of(module, place)) {
            (None, _) => "the shader loads it, stores it, or uses an operation's result",
            _ if !commutes => "the shader may do something of another kind to the same word",
            _ if indices > 1 => "more than one computed index leads to it",
            (Some(fun), Some(scalar @ (Scalar::U32 | Scalar::I32))) => {
                let place = place.clone();
                found.push(Totals { place, fun, scalar });
                continue;
            }
            _ => "it is no 32-bit integer",
        };
        if refused.iter().all(|(known, _)| known != place) {
            refused.push((place.clone(), reason));
        }
    }
    (found, refused)
}

/// Whether the module loads an atomic, in any memory, or uses the result of an operation on one. The
/// generated appends to `outputs` do not count.
pub(super) fn reads_atomics(module: &Module, outputs: &[String]) -> bool {
    let is_append = |name: &str| {
        outputs
            .iter()
            .any(|it| name.strip_suffix("_append") == Some(it))
    };
    let mut authors = ir::functions(module).filter(|it| !it.name.as_deref().is_some_and(is_append));
    authors.any(|function| {
        let used = ir::used_values(function);
        function
            .expressions
            .iter()
            .any(|(handle, expression)| match *expression {
                Expression::AtomicResult { .. } => used.contains(&handle),
                Expression::Load { pointer } => Place::of(&function.expressions, pointer)
                    .is_some_and(|it| scalar_of(module, &it).is_some()),
                _ => false,
            })
    })
}

/// The type of the atomic at a place. WGSL can load or store nothing larger that holds one.
fn scalar_of(module: &Module, place: &Place) -> Option<Scalar> {
    match module.types[place.type_at(module, place.steps.len())?].inner {
        TypeInner::Atomic(scalar) => Some(scalar),
        _ => None,
    }
}

fn folding(fun: AtomicFunction) -> Option<AtomicFunction> {
    match fun {
        AtomicFunction::Subtract => Some(AtomicFunction::Add),
        AtomicFunction::Exchange { .. } => None,
        other => Some(other),
    }
}

/// The workgroup's copy of the first words of some [`Totals`]. Operations on later ones go straight
/// to the buffer.
pub(super) struct Partials {
    totals: Totals,
    word: Handle<Type>,
    copy: Handle<GlobalVariable>,
    capacity: u32,
    /// Whether the array's length is the buffer's to say.
    is_open: bool,
}

impl Totals {
    /// The size of the array, if there is one.
    pub(super) fn array(&self, module: &Module) -> Option<ArraySize> {
        let depth = self.place.steps.iter().position(Option::is_none)?;
        match module.types[self.place.type_at(module, depth)?].inner {
            TypeInner::Array { size, .. } => Some(size),
            _ => None,
        }
    }

    /// Declares a copy of at most `room` words.
    pub(super) fn declare(self, module: &mut Module, room: u32) -> Partials {
        let array = self.array(module);
        let capacity = match array {
            Some(ArraySize::Constant(length)) => length.get().min(room),
            Some(_) => room,
            None => 1,
        };
        let atomic = ir::intern(&mut module.types, TypeInner::Atomic(self.scalar));
        Partials {
            word: ir::intern(&mut module.types, TypeInner::Scalar(self.scalar)),
            copy: declare(module, atomic, Some((capacity, 4))),
            capacity,
            is_open: array == Some(ArraySize::Dynamic),
            totals: self,
        }
    }

    /// The value that the operation leaves any other as it is with.
    fn identity(&self, builder: &mut Builder<'_>) -> Value {
        let (unsigned, signed) = match self.fun {
            AtomicFunction::Min => (u32::MAX, i32::MAX),
            AtomicFunction::Max => (u32::MIN, i32::MIN),
            AtomicFunction::And => (!0, !0),
            _ => (0, 0),
        };
        builder.add(Expression::Literal(match self.scalar {
            Scalar::I32 => Literal::I32(signed),
            _ => Literal::U32(unsigned),
        }))
    }
}

impl Partials {
    /// Visits the words of the copy that the buffer has too.
    fn for_each(
        &self,
        builder: &mut Builder<'_>,
        workgroup: Workgroup,
        visit: impl FnOnce(&mut Builder<'_>, Value, Value),
    ) {
        let count = if self.is_open {
            let mut array = builder.global(self.totals.place.global);
            for member in self.totals.place.steps.iter().map_while(|step| *step) {
                array = builder.part(array, member);
            }
            builder.add(Expression::ArrayLength(array))
        } else {
            builder.literal(self.capacity)
        };
        workgroup.share(builder, count, self.capacity, |builder, index| {
            let copy = builder.global(self.copy);
            let word = builder.element(copy, index);
            visit(builder, index, word);
        });
    }

    /// Readies the copy. A barrier must follow.
    pub(super) fn begin(&self, builder: &mut Builder<'_>, workgroup: Workgroup) {
        let identity = self.totals.identity(builder);
        self.for_each(builder, workgroup, |builder, _, word| {
            builder.store(word, identity)
        });
    }

    /// Folds the copy into the buffer. A barrier must come before.
    pub(super) fn end(&self, builder: &mut Builder<'_>, workgroup: Workgroup) {
        let Totals { place, fun, .. } = &self.totals;
        self.for_each(builder, workgroup, |builder, index, word| {
            let (partial, identity) = (builder.load(word), self.totals.identity(builder));
            let counts = builder.binary(partial, Op::NotEqual, identity);
            builder.when(counts, |builder| {
                let mut pointer = builder.global(place.global);
                for step in &place.steps {
                    pointer = match *step {
                        Some(member) => builder.part(pointer, member),
                        None => builder.element(pointer, index),
                    };
                }
                builder.atomic(pointer, *fun, partial, self.word);
            });
        });
    }
}

/// Sends the atomic operations of a function to the workgroup's copies.
pub(super) struct Redirect<'a>(pub(super) &'a [Partials]);

impl Edit for Redirect<'_> {
    fn statement(&mut self, builder: &mut Builder<'_>, mut statement: Statement) {
        builder.translate(&mut statement);
        let Statement::Atomic {
            pointer,
            fun,
            value,
            ..
        } = statement
        else {
            return builder.push(statement);
        };
        let place = Place::of(builder.expressions(), pointer);
        let Some(partials) = self
            .0
            .iter()
            .find(|it| Some(&it.totals.place) == place.as_ref())
        else {
            return builder.push(statement);
        };
        let index = match Place::computed_index(builder.expressions(), pointer) {
            Some((_, index)) => builder.convert(index, Scalar::U32),
            None => builder.literal(0),
        };
        let is_copied = builder.with_number(index, Op::Less, partials.capacity);
        let to_the_copy = |builder: &mut Builder<'_>| {
            let copy = builder.global(partials.copy);
            let word = builder.element(copy, index);
            builder.atomic(word, fun, value, partials.word);
        };
        builder.either(is_copied, to_the_copy, |builder| builder.push(statement));
    }
}
