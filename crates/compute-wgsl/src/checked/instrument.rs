//! Puts the calls of the log's functions into the author's.
//!
//! An expression may be emitted anywhere once its operands are, so new ones go at the end of the
//! arena and no handle changes. The log's functions come first in the text, and so in the module.

use std::collections::HashMap;
use std::mem::take;

use naga::valid::{FunctionInfo, ModuleInfo};
use naga::{
    Binding, Block, BuiltIn, Expression, Function, FunctionArgument, Handle, Literal, Module,
    Scalar, Span, Statement, Type, TypeInner,
};

use super::MARKER;
use super::accessors::{self, Check};
use super::calls::{Call, Says};
use super::log::{Indexed, Site, SiteKind};
use super::places::{self, Index, Length};
use super::values::{Value, Values};
use crate::explain::Context;

const ENTER: &str = "zero_log_enter";
const WORD: &str = "zero_log_word";
const PRINT: &str = "zero_log_print";
const INDEX: &str = "zero_log_index";
const ASSERT: &str = "zero_log_assert";

/// Those that the text declares and only the IR calls.
pub(super) const LOG_FUNCTIONS: [&str; 5] = [ENTER, WORD, PRINT, INDEX, ASSERT];

/// What is the same for every function.
struct Shared<'a> {
    context: &'a Context<'a>,
    /// The generated functions.
    handles: HashMap<String, Handle<Function>>,
    checks: HashMap<Handle<Function>, Check>,
    calls: &'a [Call],
    values: &'a Values,
    print_words: u32,
    word: Handle<Type>,
}

/// Gives the sites, by the numbers that the log will hold.
pub(super) fn instrument(
    context: &Context<'_>,
    module: &mut Module,
    info: &ModuleInfo,
    values: &Values,
) -> Vec<Site> {
    let (syntax, shader) = (context.syntax, &context.generated.shader);
    let is_generated = |name: &str| {
        let declared = syntax.declaration(name);
        declared.is_some_and(|it| syntax.source.is_generated(syntax.tokens[it.anchor()].start))
    };
    let (generated, authors): (Vec<_>, Vec<_>) = (module.functions.iter())
        .map(|(handle, function)| (function.name.clone().unwrap_or_default(), handle))
        .partition(|(name, _)| is_generated(name));
    let handles = HashMap::<_, _>::from_iter(generated);
    let shared = Shared {
        context,
        checks: (accessors::by_accessor(shader).into_iter())
            .filter_map(|(name, check)| Some((*handles.get(&name)?, check)))
            .collect(),
        calls: (shader.calls().ok().flatten()).map_or(&[], |calls| &calls.list),
        values,
        print_words: values.print_words(),
        word: module.functions[handles[WORD]].arguments[0].ty,
        handles,
    };

    let mut sites = Vec::new();
    for (_, handle) in authors {
        let mut function = take(&mut module.functions[handle]);
        Editor::new(&shared, module, &mut function, &info[handle], &mut sites).edit(false);
        module.functions[handle] = function;
    }
    let mut entry = take(&mut module.entry_points[0].function);
    Editor::new(
        &shared,
        module,
        &mut entry,
        info.get_entry_point(0),
        &mut sites,
    )
    .edit(true);
    module.entry_points[0].function = entry;
    sites
}

struct Editor<'a> {
    shared: &'a Shared<'a>,
    module: &'a Module,
    function: &'a mut Function,
    info: &'a FunctionInfo,
    sites: &'a mut Vec<Site>,
    /// The block being rebuilt.
    out: Block,
    /// That of the statement being checked, which all that is added for it takes.
    span: Span,
}

impl<'a> Editor<'a> {
    fn new(
        shared: &'a Shared<'a>,
        module: &'a Module,
        function: &'a mut Function,
        info: &'a FunctionInfo,
        sites: &'a mut Vec<Site>,
    ) -> Self {
        Self {
            shared,
            module,
            function,
            info,
            sites,
            out: Block::new(),
            span: Span::UNDEFINED,
        }
    }

    fn edit(mut self, is_entry_point: bool) {
        if is_entry_point {
            let id = self.invocation_id();
            self.call(ENTER, vec![id]);
        }
        let body = take(&mut self.function.body);
        self.statements(body);
        self.function.body = self.out;
    }

    /// A built-in may be declared only once, so the author's is used if there is one.
    fn invocation_id(&mut self) -> Handle<Expression> {
        let (module, id) = (
            self.module,
            Some(Binding::BuiltIn(BuiltIn::GlobalInvocationId)),
        );
        let declared = (self.function.arguments.iter().zip(0..)).find_map(
            |(argument, position)| match &module.types[argument.ty].inner {
                TypeInner::Struct { members, .. } => (members.iter())
                    .position(|member| member.binding == id)
                    .map(|member| (position, Some(member as u32))),
                _ => (argument.binding == id).then_some((position, None)),
            },
        );
        let (position, member) = declared.unwrap_or_else(|| {
            let ty = module.functions[self.shared.handles[ENTER]].arguments[0].ty;
            let arguments = &mut self.function.arguments;
            arguments.push(FunctionArgument {
                name: None,
                ty,
                binding: id,
            });
            (arguments.len() as u32 - 1, None)
        });
        let base = self.add(Expression::FunctionArgument(position));
        member.map_or(base, |index| {
            self.add(Expression::AccessIndex { base, index })
        })
    }

    fn nested(&mut self, block: &mut Block) {
        let outer = take(&mut self.out);
        self.statements(take(block));
        *block = std::mem::replace(&mut self.out, outer);
    }

    /// A pointer is checked where it is used: merely to take one out of range does no harm.
    fn statements(&mut self, block: Block) {
        for (mut statement, span) in block.span_into_iter() {
            self.span = span;
            let mut loads = Vec::new();
            match &mut statement {
                Statement::Emit(range) => {
                    loads.extend(range.clone().filter_map(
                        |emitted| match self.function.expressions[emitted] {
                            Expression::Load { pointer } => Some(pointer),
                            _ => None,
                        },
                    ))
                }
                Statement::Store { pointer, .. } | Statement::Atomic { pointer, .. } => {
                    self.check_pointer(*pointer)
                }
                Statement::Call {
                    function,
                    arguments,
                    ..
                } => self.before_call(*function, arguments),
                Statement::Block(block) => self.nested(block),
                Statement::If {
                    accept: first,
                    reject: second,
                    ..
                }
                | Statement::Loop {
                    body: first,
                    continuing: second,
                    ..
                } => {
                    self.nested(first);
                    self.nested(second);
                }
                Statement::Switch { cases, .. } => cases
                    .iter_mut()
                    .for_each(|case| self.nested(&mut case.body)),
                _ => {}
            }
            self.out.push(statement, span);
            // A load's index may be emitted along with it. wgpu has made the load itself harmless.
            loads
                .into_iter()
                .for_each(|pointer| self.check_pointer(pointer));
        }
    }

    fn check_pointer(&mut self, pointer: Handle<Expression>) {
        for step in places::steps(self.module, self.function, self.info, pointer) {
            let kind = SiteKind::Bounds {
                indexed: Indexed::Array(step.path),
                is_signed: matches!(step.index, Index::Signed(_)),
            };
            let site = self.site_at(self.function.expressions.get_span(step.access), kind);
            let site = self.literal(site);
            let index = match step.index {
                Index::Constant(index) => self.literal(index),
                Index::Unsigned(index) | Index::Signed(index) => self.convert(index, Scalar::U32),
            };
            let length = match step.length {
                Length::Constant(length) => self.literal(length),
                Length::Of(array) => self.add(Expression::ArrayLength(array)),
            };
            self.call(INDEX, vec![site, index, length]);
        }
    }

    fn before_call(&mut self, callee: Handle<Function>, arguments: &[Handle<Expression>]) {
        let shared = self.shared;
        if let Some(check) = shared.checks.get(&callee) {
            let mut passed = vec![self.literal(self.sites.len() as u32)];
            for indexed in check.sites.iter().cloned() {
                self.site_at(
                    self.span,
                    SiteKind::Bounds {
                        indexed,
                        is_signed: false,
                    },
                );
            }
            passed.extend(&arguments[..check.passed]);
            passed.extend(check.constant.map(|constant| self.literal(constant)));
            self.call(&check.function, passed);
        } else if shared.handles.get(MARKER) == Some(&callee)
            && let Expression::Literal(Literal::U32(number)) =
                self.function.expressions[arguments[0]]
            && let Some(call) = shared.calls.get(number as usize)
        {
            self.log(call, shared.values.of(number as usize));
        }
    }

    fn log(&mut self, call: &Call, values: &[Value]) {
        let site = self.literal(self.sites.len() as u32);
        let kind = match &call.says {
            Says::Assert(condition) => {
                let holds = self.load(values[0]);
                self.call(ASSERT, vec![site, holds]);
                SiteKind::Assert(condition.clone())
            }
            Says::Print(pieces) => {
                let words = self.literal(self.shared.print_words);
                self.call(PRINT, vec![site, words]);
                values.iter().for_each(|&value| self.print(value));
                SiteKind::Print(pieces.clone(), values.iter().map(|it| it.ty).collect())
            }
        };
        self.sites.push(Site::new(call.anchor.clone(), kind));
    }

    fn print(&mut self, value: Value) {
        let base = self.load(value);
        for index in 0..value.ty.lanes {
            let lane = match value.ty.lanes {
                1 => base,
                _ => self.add(Expression::AccessIndex { base, index }),
            };
            let word = if matches!(value.ty.scalar, Scalar::F32 | Scalar::F16) {
                let (expr, ty) = (self.convert(lane, Scalar::F32), self.shared.word);
                self.add(Expression::Bitcast { expr, ty })
            } else {
                self.convert(lane, Scalar::U32)
            };
            self.call(WORD, vec![word]);
        }
    }

    fn site_at(&mut self, span: Span, kind: SiteKind) -> u32 {
        let offset = span.to_range().map_or(0, |range| range.start);
        let anchor = self.shared.context.syntax.source.anchor(offset);
        self.sites.push(Site::new(anchor, kind));
        self.sites.len() as u32 - 1
    }

    fn load(&mut self, value: Value) -> Handle<Expression> {
        let pointer = self.add(Expression::LocalVariable(value.variable));
        self.add(Expression::Load { pointer })
    }

    fn convert(&mut self, expr: Handle<Expression>, target: Scalar) -> Handle<Expression> {
        self.add(Expression::As { expr, target })
    }

    fn literal(&mut self, value: u32) -> Handle<Expression> {
        self.add(Expression::Literal(Literal::U32(value)))
    }

    fn add(&mut self, expression: Expression) -> Handle<Expression> {
        let needs_emit = !expression.needs_pre_emit();
        let handle = self.function.expressions.append(expression, self.span);
        if needs_emit {
            let range = naga::Range::new_from_bounds(handle, handle);
            self.out.push(Statement::Emit(range), self.span);
        }
        handle
    }

    fn call(&mut self, name: &str, arguments: Vec<Handle<Expression>>) {
        let call = Statement::Call {
            function: self.shared.handles[name],
            arguments,
            result: None,
        };
        self.out.push(call, self.span);
    }
}
