//! Names the expressions and types that naga's errors refer to by handle.

use std::error::Error;

use compute_schema::text::truncate;
use naga::common::wgsl::TypeContext;
use naga::front::Typifier;
use naga::proc::{ResolveContext, TypeResolution};
use naga::{Expression, Function, Handle, Type, TypeInner};

use crate::parse::{Parsed, replace_handles, restyle};
use crate::text::quote;

/// What the handles of one error belong to.
pub(super) struct Wording<'a> {
    pub(super) parsed: &'a Parsed<'a>,
    /// The function that expression handles belong to.
    pub(super) function: Option<&'a Function>,
}

impl Wording<'_> {
    /// naga's own sentence, where its handles are expressions.
    pub(super) fn with_operands(&self, error: &dyn Error) -> String {
        replace_handles(&restyle(&error.to_string()), |index| {
            let (handle, _) = self.function?.expressions.iter().nth(index)?;
            Some(self.operand(handle))
        })
    }

    /// naga's own sentence, where its handles are types.
    pub(super) fn with_types(&self, error: &dyn Error) -> String {
        replace_handles(&restyle(&error.to_string()), |index| {
            let (handle, _) = self.parsed.module.types.iter().nth(index)?;
            Some(self.type_name(handle))
        })
    }

    /// An expression as the author wrote it, with its type.
    pub(super) fn operand(&self, handle: Handle<Expression>) -> String {
        let Some(function) = self.function else {
            return "this value".to_owned();
        };
        let span = function.expressions.get_span(handle).to_range();
        let text = match function.named_expressions.get(&handle) {
            Some(name) => Some(truncate(name, 48)),
            None => span.map(|span| self.parsed.snippet(span)),
        };
        match (text, self.type_of(function, handle)) {
            (Some(text), Some(ty)) => format!("`{text}` ({ty})"),
            (Some(one), None) | (None, Some(one)) => format!("`{one}`"),
            (None, None) => "this value".to_owned(),
        }
    }

    fn type_of(&self, function: &Function, handle: Handle<Expression>) -> Option<String> {
        let module = self.parsed.module;
        let mut types = Typifier::new();
        let context =
            ResolveContext::with_locals(module, &function.local_variables, &function.arguments);
        types.grow(handle, &function.expressions, &context).ok()?;
        // What naga holds as a pointer, the author mostly wrote as a plain variable.
        let pointee = types.get(handle, &module.types).pointer_base_type();
        let ty = pointee.as_ref().unwrap_or(&types[handle]);
        Some(truncate(&module.to_ctx().type_resolution_to_string(ty), 80))
    }

    pub(super) fn type_name(&self, ty: Handle<Type>) -> String {
        quote(&self.parsed.module.to_ctx().type_to_string(ty))
    }

    pub(super) fn inner_name(&self, inner: &TypeInner) -> String {
        let module = self.parsed.module;
        let ty = match module.types.iter().find(|(_, ty)| ty.inner == *inner) {
            Some((handle, _)) => TypeResolution::Handle(handle),
            None => TypeResolution::Value(inner.clone()),
        };
        quote(&module.to_ctx().type_resolution_to_string(&ty))
    }
}
