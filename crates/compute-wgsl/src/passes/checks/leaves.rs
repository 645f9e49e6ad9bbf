//! The leaves that a value is made of, each of which has a cell in shadow memory.

use naga::{ArraySize, BinaryOperator as Op, Handle, Module, Scalar, Type, TypeInner};

use crate::ir::{Builder, Value};

/// Numbers the leaves of a type in order. Atomics are no leaves, since they cannot race.
#[derive(Clone, Copy)]
pub(super) struct Leaves<'a> {
    pub(super) module: &'a Module,
    /// The types whose parts are told apart. With `None`, the leaves are the scalars and the vectors.
    pub(super) splits: Option<&'a [TypeInner]>,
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

impl<'a> Leaves<'a> {
    pub(super) fn scalars_and_vectors(module: &'a Module, word: Handle<Type>) -> Self {
        let splits = None;
        Self {
            module,
            splits,
            word,
        }
    }

    pub(super) fn is_leaf(&self, ty: &TypeInner) -> bool {
        match (ty, self.splits) {
            (
                TypeInner::Atomic(_)
                | TypeInner::Array {
                    size: ArraySize::Dynamic,
                    ..
                },
                _,
            ) => false,
            (_, Some(splits)) => !splits.contains(ty),
            (_, None) => matches!(ty, TypeInner::Scalar(_) | TypeInner::Vector { .. }),
        }
    }

    /// How many leaves a type has, less those in an array whose length is not fixed.
    pub(super) fn count(&self, ty: &TypeInner) -> u32 {
        match ty {
            _ if self.is_leaf(ty) => 1,
            TypeInner::Struct { members, .. } => self.before(ty, members.len() as u32),
            _ => element_of(self.module, ty).map_or(0, |(length, element)| {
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
                let (_, element) = element_of(self.module, ty)?;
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

    /// Visits each leaf of a value that lies on one of these paths, or below one.
    pub(super) fn visit_some(
        &self,
        builder: &mut Builder<'_>,
        ty: &TypeInner,
        whole: Part,
        paths: &[&[u32]],
        visit: &mut Visit<'_>,
    ) {
        if paths.iter().any(|it| it.is_empty() || self.is_leaf(ty)) {
            return self.visit(builder, ty, whole, visit);
        }
        for same in paths.chunk_by(|a, b| a[0] == b[0]) {
            if let Some((inner, part)) = self.part(builder, ty, whole, same[0][0]) {
                let rests = Vec::from_iter(same.iter().map(|it| &it[1..]));
                self.visit_some(builder, &inner, part, &rests, visit);
            }
        }
    }

    /// Visits each leaf of a value, with its type.
    pub(super) fn visit(
        &self,
        builder: &mut Builder<'_>,
        ty: &TypeInner,
        whole: Part,
        visit: &mut Visit<'_>,
    ) {
        let parts = match *ty {
            _ if self.is_leaf(ty) => return visit(builder, whole, ty),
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
        let Some((Some(length), element)) = element_of(self.module, ty) else {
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

    /// Gives `visit` the lanes of each scalar and vector of a value as the bits of `u32`s, and their
    /// type. A wider number loses some of its own bits.
    pub(super) fn words(
        &self,
        builder: &mut Builder<'_>,
        ty: &TypeInner,
        value: Value,
        mut visit: impl FnMut(&mut Builder<'_>, Vec<Value>, Scalar),
    ) {
        let whole = Part {
            first: builder.literal(0),
            value: Some(value),
        };
        let smallest = Self::scalars_and_vectors(self.module, self.word);
        smallest.visit(builder, ty, whole, &mut |builder, leaf, ty| {
            let (Some(leaf), Some((size, scalar))) = (leaf.value, ty.vector_size_and_scalar())
            else {
                return;
            };
            let word = |lane| {
                let value = size.map_or(leaf, |_| builder.part(leaf, lane));
                if scalar.kind != naga::ScalarKind::Float {
                    return builder.convert(value, Scalar::U32);
                }
                let (expr, ty) = (builder.convert(value, Scalar::F32), self.word);
                builder.add(naga::Expression::Bitcast { expr, ty })
            };
            let words = (0..size.map_or(1, u32::from)).map(word).collect();
            visit(builder, words, scalar);
        });
    }
}

pub(super) type Visit<'a> = dyn FnMut(&mut Builder<'_>, Part, &TypeInner) + 'a;

/// The length, if that is fixed, and the element of an array, a matrix or a vector.
pub(super) fn element_of(module: &Module, ty: &TypeInner) -> Option<(Option<u32>, TypeInner)> {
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
            (length, module.types[base].inner.clone())
        }
        _ => return None,
    })
}
