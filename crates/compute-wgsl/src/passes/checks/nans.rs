//! Notes the first operation of each invocation that gives a NaN, and reports it if a NaN is stored.

use std::collections::HashMap;

use naga::valid::{GlobalUse, ModuleInfo};
use naga::{
    AddressSpace, BinaryOperator as Op, Expression, Function, GlobalVariable, Handle, MathFunction,
    Module, Scalar, ScalarKind, Statement, Type,
};

use super::leaves::{Leaves, Part};
use super::log::SiteKind;
use super::places;
use super::sites::{Scope, Sites};
use super::texels::Texel;
use crate::ir::{self, Builder, Place, Value};

const COMPUTED: &str = "zero_log_computed";
const LOADED: &str = "zero_log_loaded";
const HAS_ORIGIN: &str = "zero_log_has_origin";
const STORED: &str = "zero_log_stored";

/// The functions that `nan.wgsl` declares and only the IR calls.
pub(super) const FUNCTIONS: [&str; 4] = [COMPUTED, LOADED, HAS_ORIGIN, STORED];

/// The check of one function.
pub(super) struct Nans<'a> {
    scope: Scope<'a>,
    all: &'a ModuleInfo,
    leaves: Leaves<'a>,
    /// How many sums, products and quotients take each expression.
    operands: HashMap<Value, usize>,
}

/// Whether the entry point writes any binding.
pub(super) fn can_store(module: &Module, info: &ModuleInfo) -> bool {
    let writes = |(handle, global): (Handle<GlobalVariable>, &GlobalVariable)| {
        global.binding.is_some() && info.get_entry_point(0)[handle].contains(GlobalUse::WRITE)
    };
    module.global_variables.iter().any(writes)
}

fn is_arithmetic(op: Op) -> bool {
    matches!(
        op,
        Op::Add | Op::Subtract | Op::Multiply | Op::Divide | Op::Modulo
    )
}

impl<'a> Nans<'a> {
    pub(super) fn new(scope: Scope<'a>, all: &'a ModuleInfo, word: Handle<Type>) -> Self {
        let mut operands = HashMap::new();
        for (_, expression) in scope.function.expressions.iter() {
            if let Expression::Binary { op, left, right } = *expression
                && is_arithmetic(op)
            {
                [left, right]
                    .into_iter()
                    .for_each(|it| *operands.entry(it).or_default() += 1);
            }
        }
        let (module, splits_vectors) = (scope.module, false);
        Self {
            scope,
            all,
            leaves: Leaves {
                module,
                splits_vectors,
                word,
            },
            operands,
        }
    }

    /// Follows an expression that has just been added as `new`.
    pub(super) fn expression(
        &self,
        builder: &mut Builder<'_>,
        sites: &mut Sites<'_>,
        old: Value,
        new: Value,
    ) {
        // A NaN passes through a sum or a product, so a chain of them is tested at its end. That is
        // cheaper, and leaves a driver to fuse the same products as without the test.
        let is_passed_on = self.operands.get(&old) == Some(&self.scope.info[old].ref_count);
        let function = match self.scope.function.expressions[old] {
            Expression::Binary {
                op: Op::Add | Op::Subtract | Op::Multiply,
                ..
            } if is_passed_on => return,
            Expression::Binary { op, .. } if is_arithmetic(op) => COMPUTED,
            Expression::Math {
                fun: MathFunction::Unpack2x16float,
                ..
            } => return,
            Expression::Math { .. } => COMPUTED,
            Expression::Load { pointer } if self.binding_at(pointer).is_some() => LOADED,
            Expression::ImageLoad { .. } | Expression::ImageSample { .. } => LOADED,
            _ => return,
        };
        self.follow(builder, sites, function, old, new);
    }

    /// Follows the result of a generated function, which is an accessor's load or the library's work.
    pub(super) fn result(
        &self,
        builder: &mut Builder<'_>,
        sites: &mut Sites<'_>,
        callee: Handle<Function>,
        old: Value,
    ) {
        let function = match self.binding_used_by(callee, GlobalUse::READ) {
            Some(_) => LOADED,
            None => COMPUTED,
        };
        let new = builder.new_handle(old);
        self.follow(builder, sites, function, old, new);
    }

    fn follow(
        &self,
        builder: &mut Builder<'_>,
        sites: &mut Sites<'_>,
        function: &str,
        old: Value,
        new: Value,
    ) {
        let mut site = None;
        self.for_each_float(builder, old, new, |builder, is_nan| {
            let span = builder.span();
            let site =
                *site.get_or_insert_with(|| sites.add(span, SiteKind::Value(sites.text(span))));
            let site = builder.literal(site);
            sites.call(builder, function, [site, is_nan]);
        });
    }

    /// Checks what a statement is about to store in a binding.
    pub(super) fn statement(
        &self,
        builder: &mut Builder<'_>,
        sites: &mut Sites<'_>,
        statement: &Statement,
    ) {
        let module = self.scope.module;
        let (target, old) = match *statement {
            Statement::Store { pointer, value } | Statement::Atomic { pointer, value, .. } => (
                self.binding_at(pointer)
                    .and_then(|it| module.global_variables[it].name.clone()),
                value,
            ),
            Statement::Call {
                function,
                ref arguments,
                ..
            } if sites.is_generated(&module.functions[function]) => {
                let written = self.binding_used_by(function, GlobalUse::WRITE);
                let Some(&value) = arguments.last() else {
                    return;
                };
                (
                    written.and_then(|it| module.global_variables[it].name.clone()),
                    value,
                )
            }
            _ => match Texel::stored_by(statement) {
                Some((texel, value)) => (places::name_of(self.scope, texel.image), value),
                None => return,
            },
        };
        let Some(target) = target.filter(|_| self.holds_floats(old)) else {
            return;
        };
        let site = sites.add(builder.span(), SiteKind::Value(target));
        let (site, new) = (builder.literal(site), builder.new_handle(old));
        let has_origin = sites.evaluate(builder, HAS_ORIGIN, []);
        builder.when(has_origin, |builder| {
            let boolean = module.functions[sites.generated[STORED]].arguments[1].ty;
            let (any, none) = (
                builder.variable(boolean),
                builder.add(Expression::ZeroValue(boolean)),
            );
            builder.store(any, none);
            self.for_each_float(builder, old, new, |builder, is_nan| {
                builder.when(is_nan, |it| it.store(any, is_nan))
            });
            let any = builder.load(any);
            sites.call(builder, STORED, [site, any]);
        });
    }

    fn holds_floats(&self, old: Value) -> bool {
        let module = self.scope.module;
        let is_float =
            |ty: Handle<Type>| module.types[ty].inner.scalar_kind() == Some(ScalarKind::Float);
        self.scope.type_of(old).scalar_kind() == Some(ScalarKind::Float)
            || self.scope.info[old]
                .ty
                .handle()
                .is_some_and(|ty| ir::type_contains(module, ty, &is_float))
    }

    /// Gives `visit` whether each float scalar or vector of a value has a NaN. A driver may assume that
    /// no comparison meets one, so the bits are tested.
    fn for_each_float(
        &self,
        builder: &mut Builder<'_>,
        old: Value,
        new: Value,
        mut visit: impl FnMut(&mut Builder<'_>, Value),
    ) {
        if !self.holds_floats(old) {
            return;
        }
        let whole = Part {
            first: builder.literal(0),
            value: Some(new),
        };
        let mut test = |builder: &mut Builder<'_>, leaf: Part, lanes, scalar: Scalar| {
            let Some(leaf) = leaf.value.filter(|_| scalar.kind == ScalarKind::Float) else {
                return;
            };
            let mut any = None;
            for word in self.leaves.words(builder, leaf, lanes, scalar) {
                let magnitude = builder.with_number(word, Op::And, 0x7fff_ffff);
                let is_nan = builder.with_number(magnitude, Op::Greater, f32::INFINITY.to_bits());
                any = Some(any.map_or(is_nan, |it| builder.binary(it, Op::LogicalOr, is_nan)));
            }
            any.into_iter().for_each(|it| visit(builder, it));
        };
        self.leaves
            .visit(builder, self.scope.type_of(old), whole, &mut test);
    }

    /// The storage buffer that a pointer leads into.
    fn binding_at(&self, pointer: Value) -> Option<Handle<GlobalVariable>> {
        let global = Place::of(&self.scope.function.expressions, pointer)?.global;
        matches!(
            self.scope.module.global_variables[global].space,
            AddressSpace::Storage { .. }
        )
        .then_some(global)
    }

    /// The first storage buffer that a function uses in this way, other than a counter.
    fn binding_used_by(
        &self,
        function: Handle<Function>,
        how: GlobalUse,
    ) -> Option<Handle<GlobalVariable>> {
        let module = self.scope.module;
        let mut globals = module.global_variables.iter();
        let is_used = |(handle, global): &(Handle<GlobalVariable>, &GlobalVariable)| {
            let is_counter = matches!(module.types[global.ty].inner, naga::TypeInner::Atomic(_));
            matches!(global.space, AddressSpace::Storage { .. })
                && !is_counter
                && self.all[function][*handle].contains(how)
        };
        globals.find(is_used).map(|it| it.0)
    }
}
