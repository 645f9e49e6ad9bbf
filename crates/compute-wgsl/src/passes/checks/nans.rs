//! Notes the first operation of each invocation that gives a NaN, and reports it if a NaN is stored.

use std::collections::{BTreeSet, HashSet};

use naga::valid::{GlobalUse, ModuleInfo};
use naga::{
    AddressSpace, BinaryOperator as Op, Expression, Function, GlobalVariable, Handle, Literal,
    MathFunction, Module, ScalarKind, Statement, Type, TypeInner,
};

use super::leaves::Leaves;
use super::log::SiteKind;
use super::places;
use super::sites::{Scope, Sites};
use super::texels::Texel;
use crate::ir::{self, Builder, Place, User, Value};

const COMPUTED: &str = "zero_log_computed";
const LOADED: &str = "zero_log_loaded";
const SHARED: &str = "zero_log_shared";
pub(super) const END: &str = "zero_log_end_nans";
const STORED: &str = "zero_log_stored";

/// The functions that `nan.wgsl` declares and only the IR calls.
pub(super) const FUNCTIONS: [&str; 5] = [COMPUTED, LOADED, SHARED, STORED, END];

/// The check of one function.
pub(super) struct Nans<'a> {
    scope: Scope<'a>,
    all: &'a ModuleInfo,
    leaves: Leaves<'a>,
    /// The values that only reach a `select`, as in `select(0.0, a / b, b != 0.0)`. A NaN among them
    /// counts once it is chosen.
    guarded: HashSet<Value>,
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
        let (expressions, mut guarded) = (&scope.function.expressions, HashSet::new());
        for (value, _) in expressions.iter().rev() {
            let is_guard = |user: &User<'_>| match *user {
                User::Expression(user) => match expressions[user] {
                    Expression::Select { condition, .. } => condition != value,
                    _ => guarded.contains(&user),
                },
                User::Statement(..) => false,
            };
            let is_float = scope.type_of(value).scalar_kind() == Some(ScalarKind::Float);
            let is_select = matches!(expressions[value], Expression::Select { .. });
            if is_float
                && !is_select
                && scope
                    .users
                    .get(&value)
                    .is_some_and(|it| it.iter().all(is_guard))
            {
                guarded.insert(value);
            }
        }
        Self {
            scope,
            all,
            leaves: Leaves::scalars_and_vectors(scope.module, word),
            guarded,
        }
    }

    /// Whether an expression is arithmetic whose result is tested.
    fn computes(&self, old: Value) -> bool {
        let expressions = &self.scope.function.expressions;
        let passes_on = |user: &User<'_>| match *user {
            User::Expression(user) => {
                matches!(expressions[user], Expression::Binary { op, .. } if is_arithmetic(op))
            }
            User::Statement(..) => false,
        };
        match expressions[old] {
            // A NaN passes through a sum or a product, so a chain of them is tested at its end. That
            // is cheaper, and leaves a driver to fuse the same products as without the test.
            Expression::Binary {
                op: Op::Add | Op::Subtract | Op::Multiply,
                ..
            } => !self
                .scope
                .users
                .get(&old)
                .is_some_and(|it| it.iter().all(passes_on)),
            Expression::Binary { op, .. } => is_arithmetic(op),
            Expression::Math { fun, .. } => fun != MathFunction::Unpack2x16float,
            _ => false,
        }
    }

    fn is_loaded(&self, old: Value) -> bool {
        match self.scope.function.expressions[old] {
            Expression::Load { pointer } => self.binding_at(pointer).is_some(),
            Expression::ImageLoad { .. } | Expression::ImageSample { .. } => true,
            _ => false,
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
        if let Expression::Select {
            condition,
            accept,
            reject,
        } = self.scope.function.expressions[old]
        {
            self.choice(builder, sites, condition, accept, true);
            self.choice(builder, sites, condition, reject, false);
        } else if self.is_loaded(old) {
            self.follow(builder, sites, LOADED, old, new);
        } else if self.computes(old) && !self.guarded.contains(&old) {
            self.follow(builder, sites, COMPUTED, old, new);
        }
    }

    /// Follows the guarded operations behind one side of a `select`, if that side gave it a NaN.
    fn choice(
        &self,
        builder: &mut Builder<'_>,
        sites: &mut Sites<'_>,
        condition: Value,
        side: Value,
        is_accepted: bool,
    ) {
        let (expressions, ty) = (&self.scope.function.expressions, self.scope.type_of(side));
        let (mut behind, mut next) = (BTreeSet::new(), vec![side]);
        while let Some(value) = next.pop() {
            if self.guarded.contains(&value) && behind.insert(value) {
                ir::visit_operands(&mut expressions[value].clone(), |it| next.push(*it));
            }
        }
        behind.retain(|&it| self.computes(it));
        let Some((size, zero)) = ty
            .vector_size_and_scalar()
            .and_then(|it| Some((it.0, Literal::zero(it.1)?)))
            .filter(|_| !behind.is_empty())
        else {
            return;
        };
        let value = builder.add(Expression::Literal(zero));
        let zero = size.map_or(value, |size| builder.add(Expression::Splat { size, value }));
        let [condition, side] = [condition, side].map(|it| builder.new_handle(it));
        let [accept, reject] = if is_accepted {
            [side, zero]
        } else {
            [zero, side]
        };
        let (chosen, span) = (builder.select(condition, accept, reject), builder.span());
        self.for_each_float(builder, ty, chosen, |builder, is_nan| {
            builder.when(is_nan, |builder| {
                for &old in &behind {
                    builder.set_span(expressions.get_span(old));
                    let new = builder.new_handle(old);
                    self.follow(builder, sites, COMPUTED, old, new);
                }
            });
        });
        builder.set_span(span);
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
        self.for_each_float(builder, self.scope.type_of(old), new, |builder, is_nan| {
            let span = builder.span();
            let site =
                *site.get_or_insert_with(|| sites.add(span, SiteKind::Value(sites.text(span))));
            let site = builder.literal(site);
            sites.call(builder, function, [site, is_nan]);
        });
    }

    /// Checks what a statement is about to store in a binding, or to give to other invocations.
    pub(super) fn statement(
        &self,
        builder: &mut Builder<'_>,
        sites: &mut Sites<'_>,
        statement: &Statement,
    ) {
        let (module, texel) = (self.scope.module, Texel::stored_by(statement));
        let name_of = |global: Handle<GlobalVariable>| module.global_variables[global].name.clone();
        let (target, old) = match *statement {
            Statement::Store { pointer, value }
                if self.scope.type_of(pointer).pointer_space() == Some(AddressSpace::WorkGroup) =>
            {
                return self.share(builder, sites, value);
            }
            Statement::SubgroupCollectiveOperation { argument, .. }
            | Statement::SubgroupGather { argument, .. } => {
                return self.share(builder, sites, argument);
            }
            Statement::Store { pointer, value } | Statement::Atomic { pointer, value, .. } => {
                (self.binding_at(pointer).and_then(name_of), value)
            }
            Statement::Call {
                function,
                ref arguments,
                ..
            } if sites.is_generated(&module.functions[function]) => {
                let Some(&value) = arguments.last() else {
                    return;
                };
                (
                    self.binding_used_by(function, GlobalUse::WRITE)
                        .and_then(name_of),
                    value,
                )
            }
            _ => match texel {
                Some((texel, value)) => (places::name_of(self.scope, texel.image), value),
                None => return,
            },
        };
        let is_bitcast = matches!(
            self.scope.function.expressions[old],
            Expression::Bitcast { .. }
        );
        let Some(target) = target.filter(|_| !is_bitcast && !self.is_loaded(old)) else {
            return;
        };
        let (new, ty) = match texel {
            Some((texel, _)) => texel.kept(builder, sites, self.scope, old),
            None => (builder.new_handle(old), self.scope.type_of(old).clone()),
        };
        let mut site = None;
        self.for_each_float(builder, &ty, new, |builder, is_nan| {
            let site = *site
                .get_or_insert_with(|| sites.add(builder.span(), SiteKind::Value(target.clone())));
            let site = builder.literal(site);
            sites.call(builder, STORED, [site, is_nan]);
        });
    }

    fn share(&self, builder: &mut Builder<'_>, sites: &Sites<'_>, old: Value) {
        if !self.is_loaded(old) {
            let new = builder.new_handle(old);
            self.for_each_float(builder, self.scope.type_of(old), new, |builder, is_nan| {
                sites.call(builder, SHARED, [is_nan])
            });
        }
    }

    /// Gives `visit` whether each float scalar or vector of a value has a NaN. A driver may assume that
    /// no comparison meets one, so the bits are tested.
    fn for_each_float(
        &self,
        builder: &mut Builder<'_>,
        ty: &TypeInner,
        new: Value,
        mut visit: impl FnMut(&mut Builder<'_>, Value),
    ) {
        let module = self.scope.module;
        let is_float =
            |ty: Handle<Type>| module.types[ty].inner.scalar_kind() == Some(ScalarKind::Float);
        let holds_floats = match *ty {
            TypeInner::Array { base, .. } => ir::type_contains(module, base, &is_float),
            TypeInner::Struct { ref members, .. } => members
                .iter()
                .any(|it| ir::type_contains(module, it.ty, &is_float)),
            _ => ty.scalar_kind() == Some(ScalarKind::Float),
        };
        if !holds_floats {
            return;
        }
        self.leaves
            .words(builder, ty, new, |builder, words, scalar| {
                let mut any = None;
                for word in words
                    .into_iter()
                    .filter(|_| scalar.kind == ScalarKind::Float)
                {
                    let magnitude = builder.with_number(word, Op::And, 0x7fff_ffff);
                    let is_nan =
                        builder.with_number(magnitude, Op::Greater, f32::INFINITY.to_bits());
                    any = Some(any.map_or(is_nan, |it| builder.binary(it, Op::LogicalOr, is_nan)));
                }
                any.into_iter().for_each(|it| visit(builder, it));
            });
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
