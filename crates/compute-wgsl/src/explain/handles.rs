//! Names the expressions and types that naga's errors refer to by handle.

use std::error::Error;

use compute_schema::text::truncate;
use naga::common::wgsl::TypeContext;
use naga::front::Typifier;
use naga::proc::{ResolveContext, TypeResolution};
use naga::{Expression, Function, Handle, Type, TypeInner};

use super::{Subject, replace_handles, restyle};

/// What the handles of one error belong to.
pub(super) struct Wording<'a> {
    pub(super) subject: &'a Subject<'a>,
    /// The function that expression handles belong to.
    pub(super) function: Option<&'a Function>,
}

impl Wording<'_> {
    /// naga's own sentence, where its handles are expressions.
    pub(super) fn with_operands(&self, error: &dyn Error) -> String {
        let expressions = self.function.map(|function| &function.expressions);
        let name = |index| {
            expressions?
                .iter()
                .nth(index)
                .map(|(handle, _)| self.operand(handle))
        };
        replace_handles(&restyle(&error.to_string()), |index| {
            name(index).unwrap_or_else(|| "here".to_owned())
        })
    }

    /// naga's own sentence, where its handles are types.
    pub(super) fn with_types(&self, error: &dyn Error) -> String {
        let name = |index| {
            self.subject
                .module
                .types
                .iter()
                .nth(index)
                .map(|(handle, _)| self.type_name(handle))
        };
        replace_handles(&restyle(&error.to_string()), |index| {
            name(index).unwrap_or_else(|| "here".to_owned())
        })
    }

    /// An expression as the author wrote it, with its type.
    pub(super) fn operand(&self, handle: Handle<Expression>) -> String {
        let Some(function) = self.function else {
            return "this value".to_owned();
        };
        let named = function
            .named_expressions
            .get(&handle)
            .map(|name| truncate(name, 48));
        let text = named.or_else(|| {
            Some(
                self.subject
                    .snippet(function.expressions.get_span(handle).to_range()?),
            )
        });
        match (text, self.type_of(function, handle)) {
            (Some(text), Some(ty)) => format!("`{text}` ({ty})"),
            (Some(one), None) | (None, Some(one)) => format!("`{one}`"),
            (None, None) => "this value".to_owned(),
        }
    }

    fn type_of(&self, function: &Function, handle: Handle<Expression>) -> Option<String> {
        let module = self.subject.module;
        let mut typifier = Typifier::new();
        let context =
            ResolveContext::with_locals(module, &function.local_variables, &function.arguments);
        typifier
            .grow(handle, &function.expressions, &context)
            .ok()?;
        // What naga holds as a pointer, the author mostly wrote as a plain variable.
        let resolved: &TypeResolution = &typifier[handle];
        let pointee = resolved.inner_with(&module.types).pointer_base_type();
        Some(truncate(
            &module
                .to_ctx()
                .type_resolution_to_string(pointee.as_ref().unwrap_or(resolved)),
            80,
        ))
    }

    pub(super) fn type_name(&self, ty: Handle<Type>) -> String {
        format!(
            "`{}`",
            truncate(&self.subject.module.to_ctx().type_to_string(ty), 80)
        )
    }

    pub(super) fn inner_name(&self, inner: &TypeInner) -> String {
        match self
            .subject
            .module
            .types
            .iter()
            .find(|(_, ty)| ty.inner == *inner)
        {
            Some((handle, _)) => self.type_name(handle),
            None => {
                let resolution = TypeResolution::Value(inner.clone());
                format!(
                    "`{}`",
                    truncate(
                        &self
                            .subject
                            .module
                            .to_ctx()
                            .type_resolution_to_string(&resolution),
                        80
                    )
                )
            }
        }
    }
}
