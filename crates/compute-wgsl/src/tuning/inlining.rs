//! Which calls and branches may be dissolved when ids are [interleaved](super::interleave).
//!
//! A driver chooses which products to fuse with a sum, and which constants to fold, by the way that
//! floats flow through the code. So where a computed float leaves a branch, or a function that has
//! several exits, the branch or the call stays as it is. Otherwise the two programs could round
//! differently.

use std::collections::{HashMap, HashSet};

use naga::valid::{FunctionInfo, ModuleInfo};
use naga::{
    AddressSpace, Block, Expression, Function, Handle, LocalVariable, Module, ScalarKind,
    Statement, Type, TypeInner,
};

use super::counter::written;
use crate::ir::{self, Value};

/// The most bytes of variables in a function that is inlined, since each id gets its own.
const MOST_VARIABLE_BYTES: u32 = 512;

/// What is known of each of a module's functions, and then of its entry point.
pub(super) struct Inlining(Vec<Summary>);

#[derive(Default)]
struct Summary {
    work: Work,
    /// Whether the function's code can stand in the place of its call.
    can_inline: bool,
    /// The conditions of the `if`s that stay.
    branches: HashSet<Value>,
}

/// What some statements do, their calls included.
#[derive(Clone, Copy, Default)]
struct Work {
    computes_floats: bool,
    /// Whether they write a `var<private>`, or through a parameter.
    writes_outside: bool,
}

impl Inlining {
    /// `main` is the index of the author's function.
    ///
    /// # Errors
    ///
    /// Why its ids cannot be interleaved.
    pub(super) fn of(
        module: &Module,
        info: &ModuleInfo,
        main: usize,
    ) -> Result<Self, &'static str> {
        let infos = module.functions.iter().map(|(handle, _)| &info[handle]);
        let mut all = Vec::new();
        for (function, info) in ir::functions(module).zip(infos.chain([info.get_entry_point(0)])) {
            let mut bytes = 0;
            for (_, variable) in function.local_variables.iter() {
                match &module.types[variable.ty].inner {
                    TypeInner::RayQuery { .. } | TypeInner::HitObject => {
                        return Err("the shader has a ray query");
                    }
                    other => bytes += other.size(module.to_ctx()),
                }
            }
            if bytes > MOST_VARIABLE_BYTES {
                return Err(
                    "a function of the shader's, or one that traces rays for it, has over 512 bytes of variables",
                );
            }
            let scope = Scope {
                module,
                function,
                info,
                callees: &all,
                is_main: all.len() == main,
            };
            all.push(scope.summary());
        }
        match all[main].can_inline {
            true => Ok(Self(all)),
            false => Err(
                "the entry point returns from a loop, a `switch`, or a branch that computes floats for later",
            ),
        }
    }

    pub(super) fn can_inline(&self, function: Handle<Function>) -> bool {
        self.0[function.index()].can_inline
    }

    /// Whether the function's `if` with this condition stays a branch.
    pub(super) fn stays(&self, function: Handle<Function>, condition: Value) -> bool {
        self.0[function.index()].branches.contains(&condition)
    }
}

/// Whether a statement's blocks hold a `return`.
pub(super) fn returns(statement: &Statement) -> bool {
    let mut inner = ir::blocks(statement).into_iter().flat_map(ir::statements);
    inner.any(|(it, _)| matches!(it, Statement::Return { .. }))
}

/// Whether a block does nothing but return.
pub(super) fn only_returns(block: &Block) -> bool {
    matches!(block[..], [Statement::Return { .. }])
}

/// How often some code loads from each variable, or lends it to a call.
pub(super) type Reads = HashMap<Handle<LocalVariable>, usize>;

pub(super) fn reads(function: &Function, block: &Block) -> Reads {
    let expressions = &function.expressions;
    let loaded = |value| match expressions[value] {
        Expression::Load { pointer } => Some(pointer),
        _ => None,
    };
    let mut counts = HashMap::new();
    for (statement, _) in ir::statements(block) {
        let pointers = match statement {
            Statement::Emit(range) => range.clone().filter_map(loaded).collect(),
            Statement::Call { arguments, .. } => arguments.clone(),
            _ => Vec::new(),
        };
        for pointer in pointers {
            if let Expression::LocalVariable(variable) = *ir::root(expressions, pointer) {
                *counts.entry(variable).or_default() += 1;
            }
        }
    }
    counts
}

struct Scope<'a> {
    module: &'a Module,
    function: &'a Function,
    info: &'a FunctionInfo,
    callees: &'a [Summary],
    is_main: bool,
}

impl Scope<'_> {
    fn summary(&self) -> Summary {
        let body = &self.function.body;
        let (work, all_reads) = (self.work(body), reads(self.function, body));
        let mut branches = HashSet::new();
        for (statement, _) in ir::statements(body) {
            if let Statement::If {
                condition,
                accept,
                reject,
            } = statement
                && (self.lets_floats_out(accept, reject, &all_reads)
                    || self.lets_floats_out(reject, accept, &all_reads))
            {
                branches.insert(*condition);
            }
        }
        let gives_floats = self
            .function
            .result
            .as_ref()
            .is_some_and(|it| self.holds_floats(it.ty));
        let merges_floats =
            !self.is_main && work.computes_floats && (gives_floats || work.writes_outside);
        let is_obstacle = |(statement, _): (&Statement, _)| match statement {
            Statement::Block(_) => false,
            Statement::If { condition, .. } if !merges_floats && !branches.contains(condition) => {
                false
            }
            _ => returns(statement),
        };
        Summary {
            work,
            can_inline: !ir::statements(body).any(is_obstacle),
            branches,
        }
    }

    /// Whether one side of an `if` computes floats and writes what other code may read. `all_reads`
    /// are those of the whole function.
    fn lets_floats_out(&self, side: &Block, other: &Block, all_reads: &Reads) -> bool {
        let work = self.work(side);
        // An id that does not pass such a guard does nothing more.
        if !work.computes_floats || self.is_main && only_returns(other) {
            return false;
        }
        let own_reads = reads(self.function, side);
        let is_read_later = |variable: Handle<LocalVariable>| {
            self.holds_floats(self.function.local_variables[variable].ty)
                && own_reads.get(&variable) != all_reads.get(&variable)
        };
        let goes_on = !matches!(side.last(), Some(Statement::Return { .. }));
        work.writes_outside
            || goes_on
                && side
                    .iter()
                    .flat_map(|it| written(self.function, it))
                    .any(is_read_later)
    }

    fn work(&self, block: &Block) -> Work {
        let expressions = &self.function.expressions;
        let is_arithmetic = |value: Value| {
            let kind = self.info[value]
                .ty
                .inner_with(&self.module.types)
                .scalar_kind();
            kind == Some(ScalarKind::Float)
                && matches!(
                    expressions[value],
                    Expression::Binary { .. } | Expression::Math { .. }
                )
        };
        let mut work = Work::default();
        for (statement, _) in ir::statements(block) {
            match statement {
                Statement::Emit(range) => work.computes_floats |= range.clone().any(is_arithmetic),
                Statement::Call { function, .. } => {
                    let callee = self.callees[function.index()].work;
                    work.computes_floats |= callee.computes_floats;
                    work.writes_outside |= callee.writes_outside;
                }
                &Statement::Store { pointer, .. } => {
                    work.writes_outside |= match *ir::root(expressions, pointer) {
                        Expression::GlobalVariable(global) => {
                            self.module.global_variables[global].space == AddressSpace::Private
                        }
                        Expression::FunctionArgument(_) => true,
                        _ => false,
                    };
                }
                _ => {}
            }
        }
        work
    }

    fn holds_floats(&self, ty: Handle<Type>) -> bool {
        let is_float =
            |it: Handle<Type>| self.module.types[it].inner.scalar_kind() == Some(ScalarKind::Float);
        ir::type_contains(self.module, ty, &is_float)
    }
}
