//! Puts the calls of the log's functions into the author's, and into the accessors. The log's functions
//! come first in the text, and so in the module.

use std::collections::HashMap;
use std::num::NonZeroU32;

use compute_schema::Checks;
use naga::valid::ModuleInfo;
use naga::{
    ArraySize, Expression, Function, Handle, Literal, Module, Statement, Type, TypeInner,
    VectorSize,
};

use super::accessors::{self, Check};
use super::bounds::Bounds;
use super::demand::Demand;
use super::entry::{ENTER, Entry};
use super::leaves::Leaves;
use super::log::{LogFormat, Site, SiteKind};
use super::nans::{self, Nans};
use super::races::{self, Races};
use super::shadow::reached;
use super::sites::{Scope, Sites};
use super::stamps;
use super::texels::{self, Texel};
use super::values::{Value as CallValue, Values};
use crate::ir::{self, Builder, Edit, Value};
use crate::parse::Context;
use crate::source::{Call, CallKind, MARKER};

const WORD: &str = "zero_log_word";
const PRINT: &str = "zero_log_print";
const ASSERT: &str = "zero_log_assert";

/// The functions that the text may declare, and that only the IR calls.
pub(crate) fn log_functions() -> Vec<&'static str> {
    let own = [ENTER, WORD, PRINT, "zero_log_index", ASSERT, texels::SIZE];
    [
        &own[..],
        &races::FUNCTIONS,
        &stamps::FUNCTIONS,
        &nans::FUNCTIONS,
    ]
    .concat()
}

/// What is the same for every function.
struct Shared<'a> {
    info: &'a ModuleInfo,
    checks: Checks,
    accessors: HashMap<Handle<Function>, Check>,
    calls: &'a [Call],
    values: &'a Values,
    word: Handle<Type>,
}

/// What a module is to be checked for.
pub(crate) struct Wanted {
    pub(crate) checks: Checks,
    /// The room for failures in the log.
    pub(crate) failures: u32,
    /// The room for sizes in the log: one for each slot up to the last storage texture's, and at
    /// least one. So the slots of live counts do not change the log's layout.
    pub(crate) sizes: u32,
    /// The entry point's workgroup size, with its overrides resolved.
    pub(crate) workgroup_size: [u32; 3],
}

/// Adds the checks, and says how to read their log.
pub(crate) fn instrument(
    context: &Context<'_>,
    module: &mut Module,
    info: &ModuleInfo,
    values: &Values,
    wanted: &Wanted,
) -> LogFormat {
    let named = module
        .functions
        .iter()
        .filter_map(|(handle, it)| Some((it.name.clone()?, handle)));
    let mut sites = Sites {
        context,
        generated: named
            .filter(|(name, _)| context.syntax.generates(name))
            .collect(),
        list: Vec::new(),
    };
    let accessors = accessors::by_accessor(context.shader()).into_iter();
    let accessors =
        accessors.filter_map(|(name, check)| Some((*sites.generated.get(&name)?, check)));
    let calls = context.shader().calls().ok().flatten();
    let mut shared = Shared {
        info,
        checks: wanted.checks,
        accessors: accessors.collect(),
        calls: calls.map_or(&[], |calls| &calls.list),
        values,
        word: module.functions[sites.generated[WORD]].arguments[0].ty,
    };
    shared.checks.nan &= nans::can_store(module, info);
    let mut races = wanted.checks.race.then(|| Races::new(module, &sites));

    let mut edited = Vec::new();
    let functions = reached(module);
    let mut demand = Demand::new(&functions);
    for &(handle, function) in &functions {
        let info = handle.map_or(info.get_entry_point(0), |it| &info[it]);
        let scope = Scope {
            module,
            handle,
            function,
            users: &ir::users(function),
            info,
        };
        let is_authors = !sites.is_generated(function);
        let mut editor = Editor {
            shared: &shared,
            scope,
            is_authors,
            nans: (is_authors && shared.checks.nan)
                .then(|| Nans::new(scope, shared.info, shared.word)),
            demand: &mut demand,
            races: races.as_mut(),
            sites: &mut sites,
        };
        let mut function = function.clone();
        ir::rebuild(&mut function, &mut editor);
        edited.push((handle, function));
    }
    let mut entry = Function::default();
    for (handle, function) in edited {
        *handle.map_or(&mut entry, |it| &mut module.functions[it]) = function;
    }
    let steps = Entry {
        module,
        sites: &sites,
        races: races.as_ref().filter(|it| !it.lines.is_empty()),
        follows_nans: sites
            .list
            .iter()
            .any(|it| matches!(it.kind, SiteKind::Value(_))),
        workgroup_size: wanted.workgroup_size,
    };
    steps.enclose(&mut entry);
    module.entry_points[0].function = entry;

    let mut format = LogFormat::new(
        sites.list,
        wanted.failures,
        wanted.sizes,
        values.print_words(),
    );
    if let Some(Races { shadow, lines, .. }) = races {
        size_near_shadow(module, shadow.near_pairs);
        format.watch(
            shadow.regions.into_iter().map(|it| it.watched).collect(),
            lines,
        );
        format.left_out = shadow.left_out;
    }
    format
}

/// Gives `zero_log_near` its length, which the text could not know.
fn size_near_shadow(module: &mut Module, pairs: u32) {
    let near = module
        .global_variables
        .iter_mut()
        .find(|it| it.1.name.as_deref() == Some("zero_log_near"));
    if let (Some((_, near)), Some(words)) = (near, NonZeroU32::new(2 * pairs))
        && let TypeInner::Array { base, stride, .. } = module.types[near.ty].inner
    {
        let size = ArraySize::Constant(words);
        near.ty = ir::intern(&mut module.types, TypeInner::Array { base, size, stride });
    }
}

struct Editor<'a, 'b, 'c> {
    shared: &'a Shared<'a>,
    scope: Scope<'a>,
    /// Generated code is checked only for races, and those are reported at the author's call.
    is_authors: bool,
    nans: Option<Nans<'a>>,
    demand: &'a mut Demand<'c>,
    races: Option<&'a mut Races>,
    sites: &'a mut Sites<'b>,
}

impl Edit for Editor<'_, '_, '_> {
    fn expression(&mut self, builder: &mut Builder<'_>, old: Value) -> Value {
        if let Some(mut bounds) = self.bounds() {
            match builder.old()[old] {
                Expression::Load { pointer } => bounds.pointer(builder, pointer),
                Expression::Access { base, index } => bounds.value(builder, base, index),
                ref other => Texel::loaded_by(other)
                    .into_iter()
                    .for_each(|it| bounds.texel(builder, it)),
            }
        }
        if let Some(races) = &mut self.races {
            races.expression(builder, self.sites, self.scope, old, self.demand);
        }
        let new = builder.copy(old);
        if let Some(nans) = &self.nans {
            nans.expression(builder, self.sites, old, new);
        }
        new
    }

    fn statement(&mut self, builder: &mut Builder<'_>, old: Statement) {
        if let Some(mut bounds) = self.bounds() {
            match old {
                Statement::Store { pointer, .. }
                | Statement::Atomic { pointer, .. }
                | Statement::WorkGroupUniformLoad { pointer, .. } => {
                    bounds.pointer(builder, pointer)
                }
                Statement::Call { ref arguments, .. } => {
                    arguments.iter().for_each(|&it| bounds.pointer(builder, it))
                }
                _ => Texel::stored_by(&old)
                    .into_iter()
                    .for_each(|it| bounds.texel(builder, it.0)),
            }
        }
        if let Statement::Call {
            function,
            ref arguments,
            ..
        } = old
            && self.is_authors
        {
            self.before_call(builder, function, arguments);
        }
        if let Some(races) = &mut self.races {
            races.statement(builder, self.sites, self.scope, self.shared.info, &old);
        }
        if let Some(nans) = &self.nans {
            nans.statement(builder, self.sites, &old);
        }
        let mut new = old.clone();
        builder.translate(&mut new);
        builder.push(new);
        if let (
            Some(nans),
            Statement::Call {
                function,
                result: Some(result),
                ..
            },
        ) = (&self.nans, old)
            && self
                .sites
                .is_generated(&self.scope.module.functions[function])
        {
            nans.result(builder, self.sites, function, result);
        }
    }
}

impl<'b> Editor<'_, 'b, '_> {
    fn bounds(&mut self) -> Option<Bounds<'_, 'b>> {
        (self.is_authors && self.shared.checks.bounds).then_some(Bounds {
            sites: self.sites,
            scope: self.scope,
        })
    }

    fn before_call(
        &mut self,
        builder: &mut Builder<'_>,
        callee: Handle<Function>,
        arguments: &[Value],
    ) {
        let shared = self.shared;
        if let Some(check) = shared
            .accessors
            .get(&callee)
            .filter(|_| shared.checks.bounds)
        {
            let mut passed = vec![builder.literal(self.sites.list.len() as u32)];
            for indexed in check.sites.iter().cloned() {
                let is_signed = false;
                self.sites
                    .add(builder.span(), SiteKind::Bounds { indexed, is_signed });
            }
            let checked = &arguments[..check.passed];
            passed.extend(checked.iter().map(|&old| builder.new_handle(old)));
            passed.extend(check.constant.map(|constant| builder.literal(constant)));
            self.sites.call(builder, &check.function, passed);
        } else if self.sites.generated.get(MARKER) == Some(&callee)
            && let Expression::Literal(Literal::U32(number)) = builder.old()[arguments[0]]
            && let Some(call) = shared.calls.get(number as usize)
        {
            self.log(builder, call, shared.values.of(number as usize));
        }
    }

    fn log(&mut self, builder: &mut Builder<'_>, call: &Call, values: &[CallValue]) {
        let site = builder.literal(self.sites.list.len() as u32);
        let kind = match &call.kind {
            CallKind::Assert(condition) => {
                let holds = load(builder, values[0]);
                self.sites.call(builder, ASSERT, [site, holds]);
                SiteKind::Assert(condition.clone())
            }
            CallKind::Print(pieces) => {
                let words = builder.literal(self.shared.values.print_words());
                self.sites.call(builder, PRINT, [site, words]);
                values.iter().for_each(|&value| self.print(builder, value));
                SiteKind::Print(pieces.clone(), values.iter().map(|it| it.ty).collect())
            }
        };
        self.sites.list.push(Site::new(call.anchor.clone(), kind));
    }

    fn print(&self, builder: &mut Builder<'_>, value: CallValue) {
        let (whole, scalar) = (load(builder, value), value.ty.scalar);
        let sizes = [VectorSize::Bi, VectorSize::Tri, VectorSize::Quad];
        let size = sizes
            .into_iter()
            .find(|&it| u32::from(it) == value.ty.lanes);
        let ty = size.map_or(TypeInner::Scalar(scalar), |size| TypeInner::Vector {
            size,
            scalar,
        });
        let leaves = Leaves::scalars_and_vectors(self.scope.module, self.shared.word);
        leaves.words(builder, &ty, whole, |builder, words, _| {
            words
                .into_iter()
                .for_each(|it| self.sites.call(builder, WORD, [it]));
        });
    }
}

fn load(builder: &mut Builder<'_>, value: CallValue) -> Value {
    let pointer = builder.add(Expression::LocalVariable(value.variable));
    builder.load(pointer)
}
