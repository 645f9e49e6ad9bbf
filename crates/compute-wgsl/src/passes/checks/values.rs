//! The types of what the calls are given, which naga has inferred for the marked text's variables.

use std::collections::HashMap;

use naga::common::wgsl::TypeContext;
use naga::{Handle, LocalVariable, Scalar, TypeInner};

use super::log::{OPENING_WORDS, ValueType};
use crate::ir;
use crate::parse::Parsed;
use crate::source::{CallKind, value_name};
use crate::text::Diagnostic;

/// For each call, its values. Those of a call that is in another entry point are missing.
pub(crate) struct Values(Vec<Vec<Value>>);

#[derive(Clone, Copy)]
pub(super) struct Value {
    /// In the function that holds the call.
    pub(super) variable: Handle<LocalVariable>,
    pub(super) ty: ValueType,
}

const PRINTABLE: [Scalar; 5] = [
    Scalar::F32,
    Scalar::I32,
    Scalar::U32,
    Scalar::BOOL,
    Scalar::F16,
];

impl Values {
    pub(crate) fn find(parsed: &Parsed<'_>) -> Result<Self, Diagnostic> {
        let (shader, module) = (parsed.shader(), parsed.module);
        let Some(calls) = shader.calls()? else {
            return Ok(Self(Vec::new()));
        };
        let code = shader.code_with_calls()?;
        let variables: HashMap<_, _> = ir::functions(module)
            .flat_map(|function| function.local_variables.iter())
            .filter_map(|(handle, local)| Some((local.name.as_deref()?, (handle, local.ty))))
            .collect();
        let mut all = Vec::new();
        for (number, call) in calls.list.iter().enumerate() {
            let mut values = Vec::new();
            for (index, span) in call.values.iter().enumerate() {
                let Some(&(variable, handle)) = variables.get(&*value_name(number, index)) else {
                    continue;
                };
                let ty = match module.types[handle].inner {
                    TypeInner::Scalar(scalar) => Some(ValueType { scalar, lanes: 1 }),
                    TypeInner::Vector { size, scalar } => Some(ValueType {
                        scalar,
                        lanes: size as u32,
                    }),
                    _ => None,
                };
                let (ty, wanted) = match call.kind {
                    CallKind::Assert(_) => (
                        ty.filter(|ty| ty.scalar == Scalar::BOOL && ty.lanes == 1),
                        "`zero_assert` takes a `bool`",
                    ),
                    CallKind::Print(_) => (
                        ty.filter(|ty| PRINTABLE.contains(&ty.scalar)),
                        "`zero_print` takes scalars and vectors of f32, f16, i32, u32 or bool",
                    ),
                };
                let ty = ty.ok_or_else(|| {
                    let given = module.to_ctx().type_to_string(handle);
                    code.diagnostic(span.clone(), format!("{wanted}, and this is `{given}`"))
                })?;
                values.push(Value { variable, ty });
            }
            all.push(values);
        }
        Ok(Self(all))
    }

    pub(super) fn of(&self, call: usize) -> &[Value] {
        &self.0[call]
    }

    /// The words of a record that holds any print.
    pub(super) fn print_words(&self) -> u32 {
        let words = |values: &Vec<Value>| values.iter().map(|value| value.ty.lanes).sum();
        OPENING_WORDS + self.0.iter().map(words).max().unwrap_or(0)
    }
}
