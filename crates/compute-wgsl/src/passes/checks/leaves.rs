//! The scalars and vectors that a value is made of, and the cells that those have in shadow memory.

use naga::{ArraySize, BinaryOperator as Op, Handle, Module, Scalar, Type, TypeInner};

use crate::ir::{Builder, Value};

/// Numbers the leaves of a type in order. Atomics are no leaves, since they cannot race.
#[derive(Clone, Copy)]
pub(super) struct Leaves<'a> {
    pub(super) module: &'a Module,
    /// Whether each lane of a vector is a leaf, and not the whole vector.
    pub(super) splits_vectors: bool,
    /// `u32`.
    pub(super) word: Handle<Type>,
}

/// A part of a value. Its handles are those of the new function.
#[derive(Clone, Copy)]
pub(super) struct Part {
    /// The number of the part's first leaf.
    pub(super) first: Value,
    pub(super) value: Option<Value>,
}

impl Leaves<'_> {
    /// How many leaves a type has, less those in an array whose length is not fixed.
    pub(super) fn count(&self, ty: &TypeInner) -> u32 {
        match ty {
            TypeInner::Scalar(_) => 1,
            TypeInner::Vector { .. } if !self.splits_vectors => 1,
            TypeInner::Struct { members, .. } => self.before(ty, members.len() as u32),
            _ => self.element(ty).map_or(0, |(length, element)| {
                length.unwrap_or(0) * self.count(&element)
            }),
        }
    }

    /// How many leaves a struct has before one of its members.
    pub(super) fn before(&self, ty: &TypeInner, member: u32) -> u32 {
        let TypeInner::Struct { members, .. } = ty else {
            return 0;
        };
        let earlier = members[..member as usize].iter();
        earlier
            .map(|it| self.count(&self.module.types[it.ty].inner))
            .sum()
    }

    /// The length, if that is fixed, and the element of an array, a matrix or a vector.
    pub(super) fn element(&self, ty: &TypeInner) -> Option<(Option<u32>, TypeInner)> {
        Some(match *ty {
            TypeInner::Vector { size, scalar } => (Some(size.into()), TypeInner::Scalar(scalar)),
            TypeInner::Matrix {
                columns,
                rows: size,
                scalar,
            } => (Some(columns.into()), TypeInner::Vector { size, scalar }),
            TypeInner::Array { base, size, .. } => {
                let length = match size {
                    ArraySize::Constant(length) => Some(length.get()),
                    _ => None,
                };
                (length, self.module.types[base].inner.clone())
            }
            _ => return None,
        })
    }

    /// A member, an element or a lane of `whole`, with its type.
    pub(super) fn part(
        &self,
        builder: &mut Builder<'_>,
        ty: &TypeInner,
        whole: Part,
        index: u32,
    ) -> Option<(TypeInner, Part)> {
        let (inner, skipped) = match ty {
            TypeInner::Struct { members, .. } => (
                self.module.types[members[index as usize].ty].inner.clone(),
                self.before(ty, index),
            ),
            _ => {
                let (_, element) = self.element(ty)?;
                let skipped = index * self.count(&element);
                (element, skipped)
            }
        };
        let part = Part {
            first: builder.with_number(whole.first, Op::Add, skipped),
            value: whole.value.map(|it| builder.part(it, index)),
        };
        Some((inner, part))
    }

    /// Visits each leaf of a value, with its number of lanes, if it is a vector, and their type.
    pub(super) fn visit(
        &self,
        builder: &mut Builder<'_>,
        ty: &TypeInner,
        whole: Part,
        visit: &mut Visit<'_>,
    ) {
        let parts = match *ty {
            TypeInner::Scalar(scalar) => return visit(builder, whole, None, scalar),
            TypeInner::Vector { size, scalar } if !self.splits_vectors => {
                return visit(builder, whole, Some(size.into()), scalar);
            }
            TypeInner::Vector { size, .. } | TypeInner::Matrix { columns: size, .. } => size.into(),
            TypeInner::Struct { ref members, .. } => members.len() as u32,
            _ => return self.visit_elements(builder, ty, whole, visit),
        };
        for index in 0..parts {
            if let Some((inner, part)) = self.part(builder, ty, whole, index) {
                self.visit(builder, &inner, part, visit);
            }
        }
    }

    fn visit_elements(
        &self,
        builder: &mut Builder<'_>,
        ty: &TypeInner,
        whole: Part,
        visit: &mut Visit<'_>,
    ) {
        let Some((Some(length), element)) = self.element(ty) else {
            return;
        };
        let (next, zero) = (builder.variable(self.word), builder.literal(0));
        builder.store(next, zero);
        builder.repeat(|builder| {
            let index = builder.load(next);
            let is_inside = builder.with_number(index, Op::Less, length);
            builder.break_unless(is_inside);
            let skipped = builder.with_number(index, Op::Multiply, self.count(&element));
            let part = Part {
                first: builder.binary(whole.first, Op::Add, skipped),
                value: whole.value.map(|it| builder.element(it, index)),
            };
            self.visit(builder, &element, part, visit);
            let later = builder.with_number(index, Op::Add, 1);
            builder.store(next, later);
        });
    }

    /// Each lane of a leaf as the bits of a `u32`. A wider number loses some of its own.
    pub(super) fn words(
        &self,
        builder: &mut Builder<'_>,
        leaf: Value,
        lanes: Option<u32>,
        scalar: Scalar,
    ) -> Vec<Value> {
        let word = |lane| {
            let value = if lanes.is_some() {
                builder.part(leaf, lane)
            } else {
                leaf
            };
            if scalar.kind != naga::ScalarKind::Float {
                return builder.convert(value, Scalar::U32);
            }
            let (expr, ty) = (builder.convert(value, Scalar::F32), self.word);
            builder.add(naga::Expression::Bitcast { expr, ty })
        };
        (0..lanes.unwrap_or(1)).map(word).collect()
    }
}

pub(super) type Visit<'a> = dyn FnMut(&mut Builder<'_>, Part, Option<u32>, Scalar) + 'a;
