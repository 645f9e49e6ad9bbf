//! What the checks share while a module is instrumented: the places that can report, and the
//! functions of the log.

use std::collections::HashMap;

use naga::valid::FunctionInfo;
use naga::{Function, Handle, Module, Span, TypeInner};

use super::log::{Site, SiteKind};
use crate::ir::{Builder, Users, Value};
use crate::parse::Context;

pub(super) struct Sites<'a> {
    pub(super) context: &'a Context<'a>,
    /// The generated functions, by name.
    pub(super) generated: HashMap<String, Handle<Function>>,
    pub(super) list: Vec<Site>,
}

/// The function that is being edited, as it was.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    pub(super) module: &'a Module,
    /// `None` for the entry point.
    pub(super) handle: Option<Handle<Function>>,
    pub(super) function: &'a Function,
    pub(super) users: &'a Users<'a>,
    pub(super) info: &'a FunctionInfo,
}

impl<'a> Scope<'a> {
    pub(super) fn type_of(&self, old: Value) -> &'a TypeInner {
        self.info[old].ty.inner_with(&self.module.types)
    }
}

impl Sites<'_> {
    /// Adds a site, and gives its number.
    pub(super) fn add(&mut self, span: Span, kind: SiteKind) -> u32 {
        let offset = span.to_range().map_or(0, |range| range.start);
        self.list
            .push(Site::new(self.context.syntax.source.anchor(offset), kind));
        self.list.len() as u32 - 1
    }

    /// The author's text at a span, on one short line.
    pub(super) fn text(&self, span: Span) -> String {
        let (mut span, syntax) = (span.to_range().unwrap_or_default(), self.context.syntax);
        // naga's span of a built-in's call ends with the name.
        if let Some((_, after)) = syntax.list(syntax.token_from(span.end), "(") {
            span.end = syntax.span(after - 1..after).end;
        }
        self.context.snippet(span)
    }

    pub(super) fn is_generated(&self, function: &Function) -> bool {
        function
            .name
            .as_ref()
            .is_some_and(|it| self.generated.contains_key(it))
    }

    /// Calls a function of the log that gives nothing.
    pub(super) fn call(
        &self,
        builder: &mut Builder<'_>,
        name: &str,
        arguments: impl Into<Vec<Value>>,
    ) {
        builder.call(self.generated[name], arguments);
    }

    /// Calls a function of the log that gives a value.
    pub(super) fn evaluate(
        &self,
        builder: &mut Builder<'_>,
        name: &str,
        arguments: impl Into<Vec<Value>>,
    ) -> Value {
        builder.evaluate(self.generated[name], arguments.into())
    }
}
