//! Puts the calls of the log's functions into the author's. The log's functions come first in the
//! text, and so in the module.

use std::collections::HashMap;
use std::mem::take;

use naga::valid::{FunctionInfo, ModuleInfo};
use naga::{
    Binding, BuiltIn, Expression, Function, FunctionArgument, Handle, Literal, Module, Scalar,
    Span, Statement, Type, TypeInner,
};

use super::accessors::Check;
use super::log::{Indexed, LogFormat, Site, SiteKind};
use super::places::{Index, Length};
use super::values::{Value, Values};
use super::{accessors, places};
use crate::ir::{self, Builder, Edit};
use crate::parse::Context;
use crate::source::{Call, CallKind, MARKER};
use crate::text::MappedText;

const ENTER: &str = "zero_log_enter";
const WORD: &str = "zero_log_word";
const PRINT: &str = "zero_log_print";
const INDEX: &str = "zero_log_index";
const ASSERT: &str = "zero_log_assert";

/// The functions that the text declares and only the IR calls.
pub(crate) const LOG_FUNCTIONS: [&str; 5] = [ENTER, WORD, PRINT, INDEX, ASSERT];

/// What is the same for every function.
struct Shared<'a> {
    source: &'a MappedText,
    /// The generated functions.
    handles: HashMap<String, Handle<Function>>,
    checks: HashMap<Handle<Function>, Check>,
    calls: &'a [Call],
    values: &'a Values,
    print_words: u32,
    word: Handle<Type>,
}

/// Adds the checks, and says how to read their log. `None` if there is nothing to check.
pub(crate) fn instrument(
    context: &Context<'_>,
    module: &mut Module,
    info: &ModuleInfo,
    values: &Values,
    failures: u32,
) -> Option<LogFormat> {
    let named = module.functions.iter();
    let (generated, authors): (Vec<_>, Vec<_>) = named
        .map(|(handle, function)| (function.name.clone().unwrap_or_default(), handle))
        .partition(|(name, _)| context.syntax.generates(name));
    let handles = HashMap::<_, _>::from_iter(generated);
    let checks = accessors::by_accessor(context.shader()).into_iter();
    let checks = checks.filter_map(|(name, check)| Some((*handles.get(&name)?, check)));
    let calls = context.shader().calls().ok().flatten();
    let shared = Shared {
        source: context.syntax.source,
        checks: checks.collect(),
        calls: calls.map_or(&[], |calls| &calls.list),
        values,
        print_words: values.print_words(),
        word: module.functions[handles[WORD]].arguments[0].ty,
        handles,
    };

    let mut sites = Vec::new();
    let mut edit = |module: &Module, mut function: Function, info, id| {
        let mut editor = Editor {
            shared: &shared,
            module,
            info,
            id,
            sites: &mut sites,
        };
        ir::rebuild(&mut function, &mut editor);
        function
    };
    for (_, handle) in authors {
        let function = take(&mut module.functions[handle]);
        module.functions[handle] = edit(module, function, &info[handle], None);
    }
    let mut entry = take(&mut module.entry_points[0].function);
    let id_type = module.functions[shared.handles[ENTER]].arguments[0].ty;
    let id = invocation_id(module, &mut entry.arguments, id_type);
    module.entry_points[0].function = edit(module, entry, info.get_entry_point(0), Some(id));
    (!sites.is_empty()).then(|| LogFormat::new(sites, failures, shared.print_words))
}

/// An argument's position, and the member if it is a struct.
type Input = (u32, Option<u32>);

/// A built-in may be declared only once, so one is added only if the author has none.
fn invocation_id(
    module: &Module,
    arguments: &mut Vec<FunctionArgument>,
    ty: Handle<Type>,
) -> Input {
    let binding = Some(Binding::BuiltIn(BuiltIn::GlobalInvocationId));
    for (argument, position) in arguments.iter().zip(0..) {
        if argument.binding == binding {
            return (position, None);
        } else if let TypeInner::Struct { members, .. } = &module.types[argument.ty].inner
            && let Some(member) = members.iter().position(|it| it.binding == binding)
        {
            return (position, Some(member as u32));
        }
    }
    let name = None;
    arguments.push(FunctionArgument { name, ty, binding });
    (arguments.len() as u32 - 1, None)
}

struct Editor<'a> {
    shared: &'a Shared<'a>,
    module: &'a Module,
    info: &'a FunctionInfo,
    /// Where the entry point has its `global_invocation_id`. `None` in any other function.
    id: Option<Input>,
    sites: &'a mut Vec<Site>,
}

/// A pointer is checked where it is used: merely to take one out of range does no harm.
impl Edit for Editor<'_> {
    fn begin(&mut self, builder: &mut Builder<'_>) {
        if let Some((position, member)) = self.id {
            let base = builder.add(Expression::FunctionArgument(position));
            let id = member.map(|index| builder.add(Expression::AccessIndex { base, index }));
            self.call(builder, ENTER, vec![id.unwrap_or(base)]);
        }
    }

    fn expression(
        &mut self,
        builder: &mut Builder<'_>,
        old: Handle<Expression>,
    ) -> Handle<Expression> {
        if let Expression::Load { pointer } = builder.old()[old] {
            self.check_pointer(builder, pointer);
        }
        builder.copy(old)
    }

    fn statement(&mut self, builder: &mut Builder<'_>, mut statement: Statement) {
        match &statement {
            Statement::Store { pointer, .. } | Statement::Atomic { pointer, .. } => {
                self.check_pointer(builder, *pointer);
            }
            Statement::Call {
                function,
                arguments,
                ..
            } => self.before_call(builder, *function, arguments),
            _ => {}
        }
        builder.translate(&mut statement);
        builder.push(statement);
    }
}

impl Editor<'_> {
    fn check_pointer(&mut self, builder: &mut Builder<'_>, pointer: Handle<Expression>) {
        for step in places::steps(self.module, builder.old(), self.info, pointer) {
            let site = builder.literal(self.sites.len() as u32);
            let (span, is_signed) = (
                builder.old().get_span(step.access),
                matches!(step.index, Index::Signed(_)),
            );
            self.add_bounds_site(span, Indexed::Array(step.path), is_signed);
            let index = match step.index {
                Index::Constant(index) => builder.literal(index),
                Index::Unsigned(index) | Index::Signed(index) => {
                    let index = builder.new_handle(index);
                    builder.convert(index, Scalar::U32)
                }
            };
            let length = match step.length {
                Length::Constant(length) => builder.literal(length),
                Length::Of(array) => {
                    let array = builder.new_handle(array);
                    builder.add(Expression::ArrayLength(array))
                }
            };
            self.call(builder, INDEX, vec![site, index, length]);
        }
    }

    fn before_call(
        &mut self,
        builder: &mut Builder<'_>,
        callee: Handle<Function>,
        arguments: &[Handle<Expression>],
    ) {
        let shared = self.shared;
        if let Some(check) = shared.checks.get(&callee) {
            let mut passed = vec![builder.literal(self.sites.len() as u32)];
            for indexed in &check.sites {
                self.add_bounds_site(builder.span(), indexed.clone(), false);
            }
            let checked = &arguments[..check.passed];
            passed.extend(checked.iter().map(|&old| builder.new_handle(old)));
            passed.extend(check.constant.map(|constant| builder.literal(constant)));
            self.call(builder, &check.function, passed);
        } else if shared.handles.get(MARKER) == Some(&callee)
            && let Expression::Literal(Literal::U32(number)) = builder.old()[arguments[0]]
            && let Some(call) = shared.calls.get(number as usize)
        {
            self.log(builder, call, shared.values.of(number as usize));
        }
    }

    fn log(&mut self, builder: &mut Builder<'_>, call: &Call, values: &[Value]) {
        let site = builder.literal(self.sites.len() as u32);
        let kind = match &call.kind {
            CallKind::Assert(condition) => {
                let holds = load(builder, values[0]);
                self.call(builder, ASSERT, vec![site, holds]);
                SiteKind::Assert(condition.clone())
            }
            CallKind::Print(pieces) => {
                let words = builder.literal(self.shared.print_words);
                self.call(builder, PRINT, vec![site, words]);
                values.iter().for_each(|&value| self.print(builder, value));
                SiteKind::Print(pieces.clone(), values.iter().map(|it| it.ty).collect())
            }
        };
        self.sites.push(Site::new(call.anchor.clone(), kind));
    }

    fn print(&self, builder: &mut Builder<'_>, value: Value) {
        let base = load(builder, value);
        for index in 0..value.ty.lanes {
            let lane = match value.ty.lanes {
                1 => base,
                _ => builder.add(Expression::AccessIndex { base, index }),
            };
            let word = if matches!(value.ty.scalar, Scalar::F32 | Scalar::F16) {
                let (expr, ty) = (builder.convert(lane, Scalar::F32), self.shared.word);
                builder.add(Expression::Bitcast { expr, ty })
            } else {
                builder.convert(lane, Scalar::U32)
            };
            self.call(builder, WORD, vec![word]);
        }
    }

    fn add_bounds_site(&mut self, span: Span, indexed: Indexed, is_signed: bool) {
        let offset = span.to_range().map_or(0, |range| range.start);
        let anchor = self.shared.source.anchor(offset);
        let kind = SiteKind::Bounds { indexed, is_signed };
        self.sites.push(Site::new(anchor, kind));
    }

    fn call(&self, builder: &mut Builder<'_>, name: &str, arguments: Vec<Handle<Expression>>) {
        builder.push(Statement::Call {
            function: self.shared.handles[name],
            arguments,
            result: None,
        });
    }
}

fn load(builder: &mut Builder<'_>, value: Value) -> Handle<Expression> {
    let pointer = builder.add(Expression::LocalVariable(value.variable));
    builder.add(Expression::Load { pointer })
}
