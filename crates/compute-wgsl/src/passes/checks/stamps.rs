//! Finds the cells of one access to a watched variable, and has a stamp left in each.

use naga::{BinaryOperator as Op, Expression, Handle, Scalar, Type, TypeInner};

use super::leaves::{Leaves, Part, Visit, element_of};
use super::log::Space;
use super::shadow::{Region, Start};
use super::sites::{Scope, Sites};
use super::texels::Texel;
use crate::ir::{Builder, Value};

const SHARE: &str = "zero_log_share";
const MIX: &str = "zero_log_mix";
const READ: [&str; 2] = ["zero_log_read_near", "zero_log_read_far"];
const WRITE: [&str; 2] = ["zero_log_write_near", "zero_log_write_far"];

/// The functions that the text declares and only the IR calls.
pub(super) const FUNCTIONS: [&str; 6] = [SHARE, MIX, READ[0], READ[1], WRITE[0], WRITE[1]];

pub(super) struct Stamper<'a> {
    pub(super) sites: &'a Sites<'a>,
    pub(super) scope: Scope<'a>,
    pub(super) region: &'a Region,
    /// The region's index.
    pub(super) number: u32,
    /// The number of the access's line.
    pub(super) line: Value,
    pub(super) leaves: Leaves<'a>,
    /// `vec3<u32>`.
    pub(super) triple: Handle<Type>,
}

/// An access, as far as all of its cells go. Its handles are those of the new function.
struct Access {
    first: Value,
    /// The coordinates of a texel. A place in other memory is known by its cell.
    texel: Vec<Value>,
    /// Whether every index is in range, if any could fail to be. Other accesses touch nothing.
    is_inside: Option<Value>,
}

impl Access {
    fn at(first: Value) -> Self {
        Self {
            first,
            texel: Vec::new(),
            is_inside: None,
        }
    }

    fn require(&mut self, builder: &mut Builder<'_>, index: Value, length: Value) {
        let is_inside = builder.binary(index, Op::Less, length);
        let both = self
            .is_inside
            .map(|it| builder.binary(it, Op::LogicalAnd, is_inside));
        self.is_inside = both.or(Some(is_inside));
    }
}

impl Stamper<'_> {
    /// Stamps a load of these `paths` of a value, or the store of the old value `stored`.
    pub(super) fn pointer(
        &self,
        builder: &mut Builder<'_>,
        pointer: Value,
        stored: Option<Value>,
        paths: &[&[u32]],
    ) {
        let (access, ty) = self.locate(builder, pointer);
        let value = stored.map(|it| builder.new_handle(it));
        self.stamp(builder, access, |builder, first, visit| {
            self.leaves
                .visit_some(builder, &ty, Part { first, value }, paths, visit);
        });
    }

    /// Stamps the load of a texel, or the store of the old value `stored`.
    pub(super) fn texel(&self, builder: &mut Builder<'_>, texel: Texel, stored: Option<Value>) {
        let mut access = Access::at(builder.literal(0));
        for axis in texel
            .axes(builder, self.sites, self.scope)
            .into_iter()
            .rev()
        {
            access.require(builder, axis.index, axis.length);
            access.texel.insert(0, axis.index);
            let before = builder.binary(access.first, Op::Multiply, axis.length);
            access.first = builder.binary(before, Op::Add, axis.index);
        }
        let (value, ty) = stored
            .map(|it| texel.kept(builder, self.sites, self.scope, it))
            .unzip();
        let ty = ty.unwrap_or(TypeInner::Scalar(Scalar::U32));
        self.stamp(builder, access, |builder, first, visit| {
            visit(builder, Part { first, value }, &ty)
        });
    }

    /// The whole variable's first cell, and its type.
    fn root(&self, builder: &mut Builder<'_>) -> (Access, TypeInner) {
        let (module, region) = (self.scope.module, self.region);
        let first = match (region.watched.space, region.start) {
            (Space::Workgroup, Start::Far(_)) => {
                let cells = builder.literal(region.watched.cells);
                self.sites.evaluate(builder, SHARE, [cells])
            }
            _ => builder.literal(0),
        };
        let ty = module.global_variables[region.global].ty;
        (Access::at(first), module.types[ty].inner.clone())
    }

    /// Follows an old pointer to its first cell, and gives the type that it points to, or the leaf
    /// that holds that.
    fn locate(&self, builder: &mut Builder<'_>, pointer: Value) -> (Access, TypeInner) {
        let (module, leaves) = (self.scope.module, self.leaves);
        let (base, index) = match self.scope.function.expressions[pointer] {
            Expression::Access { base, index } => (base, Err(index)),
            Expression::AccessIndex { base, index } => (base, Ok(index)),
            _ => return self.root(builder),
        };
        let (mut access, whole) = self.locate(builder, base);
        let (length, element) = match (&whole, element_of(module, &whole), index) {
            _ if leaves.is_leaf(&whole) => return (access, whole),
            (_, Some(found), _) => found,
            (TypeInner::Struct { members, .. }, _, Ok(member)) => {
                let (skipped, ty) = (leaves.before(&whole, member), members[member as usize].ty);
                access.first = builder.with_number(access.first, Op::Add, skipped);
                return (access, module.types[ty].inner.clone());
            }
            _ => return (access, whole),
        };
        let index = match index {
            Ok(constant) => builder.literal(constant),
            Err(computed) => {
                let computed = builder.new_handle(computed);
                builder.convert(computed, Scalar::U32)
            }
        };
        let length = match length {
            Some(length) => builder.literal(length),
            None => {
                let array = builder.new_handle(base);
                builder.add(Expression::ArrayLength(array))
            }
        };
        access.require(builder, index, length);
        let skipped = builder.with_number(index, Op::Multiply, leaves.count(&element));
        access.first = builder.binary(access.first, Op::Add, skipped);
        (access, element)
    }

    /// Stamps each cell that `cells` visits, from the access's first. One with a value is written.
    fn stamp(
        &self,
        builder: &mut Builder<'_>,
        access: Access,
        cells: impl FnOnce(&mut Builder<'_>, Value, &mut Visit<'_>),
    ) {
        let watched = &self.region.watched;
        let what = self.number << 3 | (watched.pairs - 1) << 2 | watched.space as u32;
        let (what, zero) = (builder.literal(what), builder.literal(0));
        let (start, home) = match self.region.start {
            Start::Near(start) => (builder.literal(start), 0),
            Start::Far(start) => {
                let start = builder.global(start);
                (builder.load(start), 1)
            }
        };
        let mut stamp = |builder: &mut Builder<'_>, leaf: Part, ty: &TypeInner| {
            let mut at = access.texel.clone();
            at.extend(at.is_empty().then_some(leaf.first));
            at.resize(3, zero);
            let at = builder.compose(self.triple, at);
            let mut arguments = vec![what, start, leaf.first, self.line, at];
            arguments.extend(leaf.value.map(|it| self.hash(builder, ty, it)));
            let functions = if leaf.value.is_some() { WRITE } else { READ };
            self.sites.call(builder, functions[home], arguments);
        };
        match access.is_inside {
            Some(is_inside) => builder.when(is_inside, |it| cells(it, access.first, &mut stamp)),
            None => cells(builder, access.first, &mut stamp),
        }
    }

    fn hash(&self, builder: &mut Builder<'_>, ty: &TypeInner, value: Value) -> Value {
        let (hash, zero) = (builder.variable(self.leaves.word), builder.literal(0));
        builder.store(hash, zero);
        self.leaves.words(builder, ty, value, |builder, words, _| {
            let before = builder.load(hash);
            let mix = |sum, word| self.sites.evaluate(builder, MIX, [sum, word]);
            let after = words.into_iter().fold(before, mix);
            builder.store(hash, after);
        });
        builder.load(hash)
    }
}
