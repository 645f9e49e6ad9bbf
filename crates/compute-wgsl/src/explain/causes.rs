//! Words each link of a validation error's chain, naming what its handles stand for.

use std::error::Error;

use naga::common::wgsl::{TryToWgsl, TypeContext};
use naga::front::Typifier;
use naga::proc::{ResolveContext, TypeResolution};
use naga::valid::{
    CallError, Capabilities, ComposeError, EntryPointError, ExpressionError, FunctionError,
    GlobalVariableError, LocalVariableError, SubgroupError, TypeError, TypeFlags, VaryingError,
    WidthError,
};
use naga::{
    AddressSpace, BinaryOperator, Expression, Function, Handle, ImageClass, Type, TypeInner,
};

use super::{Subject, replace_handles, restyle};
use crate::diagnostic::abridge;

pub(super) struct Wording<'a> {
    pub(super) subject: &'a Subject<'a>,
    /// The function that expression handles belong to.
    pub(super) function: Option<&'a Function>,
}

impl Wording<'_> {
    /// One link, or nothing if it only says that the next link applies.
    pub(super) fn cause(&self, error: &(dyn Error + 'static)) -> Option<String> {
        if let Some(error) = error.downcast_ref::<EntryPointError>() {
            self.entry_point(error)
        } else if let Some(error) = error.downcast_ref::<FunctionError>() {
            self.statement(error)
        } else if let Some(error) = error.downcast_ref::<ExpressionError>() {
            Some(self.expression(error))
        } else if let Some(error) = error.downcast_ref::<GlobalVariableError>() {
            Some(self.global(error))
        } else if let Some(error) = error.downcast_ref::<TypeError>() {
            Some(self.ty(error))
        } else if let Some(error) = error.downcast_ref::<VaryingError>() {
            Some(self.input(error))
        } else if let Some(CallError::ArgumentType {
            index,
            required,
            seen_expression,
        }) = error.downcast_ref()
        {
            let (required, seen) = (self.type_name(*required), self.operand(*seen_expression));
            Some(format!(
                "argument {} must be {required}, not {seen}",
                index + 1
            ))
        } else if let Some(LocalVariableError::InvalidType(ty)) = error.downcast_ref() {
            Some(format!(
                "a local variable cannot have the type {}",
                self.type_name(*ty)
            ))
        } else if let Some(SubgroupError::UnsupportedOperation(_)) = error.downcast_ref() {
            Some(self.capability(Capabilities::SUBGROUP))
        } else {
            Some(self.with_operands(error))
        }
    }

    fn entry_point(&self, error: &EntryPointError) -> Option<String> {
        Some(match error {
            EntryPointError::Function(error) => return self.statement(error),
            EntryPointError::Result(error) => self.input(error),
            EntryPointError::Argument(index, _) => format!("in parameter {} of `main`", index + 1),
            EntryPointError::UnsupportedCapability(needed) => self.capability(*needed),
            EntryPointError::ForbiddenStageOperations => {
                "`main` reaches something that only a fragment shader can do, such as `textureSample` \
                 (use `textureSampleLevel`), a derivative or `discard`"
                    .to_owned()
            }
            _ => self.with_operands(error),
        })
    }

    fn input(&self, error: &VaryingError) -> String {
        match error {
            VaryingError::UnsupportedCapability(needed) => self.capability(*needed),
            VaryingError::InvalidBuiltInType(built_in, ty) => {
                format!(
                    "`@builtin({})` cannot have the type {}",
                    built_in.to_wgsl_for_diagnostics(),
                    self.inner_name(ty)
                )
            }
            VaryingError::InvalidBuiltInStage(built_in) => {
                format!(
                    "`@builtin({})` is not available in a compute shader",
                    built_in.to_wgsl_for_diagnostics()
                )
            }
            VaryingError::DuplicateBuiltIn(built_in) => {
                format!(
                    "`@builtin({})` is given twice",
                    built_in.to_wgsl_for_diagnostics()
                )
            }
            VaryingError::MissingBinding => {
                "each parameter of `main` needs a `@builtin(...)` attribute".to_owned()
            }
            _ => self.with_types(error),
        }
    }

    fn statement(&self, error: &FunctionError) -> Option<String> {
        Some(match error {
            FunctionError::Expression { .. } => return None,
            FunctionError::LocalVariable { name, .. } => {
                format!("in the variable `{}`", abridge(name, 80))
            }
            FunctionError::MissingCapability(needed) => self.capability(*needed),
            FunctionError::InvalidCall { function, .. } => {
                let name = self.subject.module.functions[*function].name.as_deref();
                format!("in a call to `{}`", abridge(name.unwrap_or_default(), 80))
            }
            FunctionError::InvalidStoreTypes { pointer, value } => {
                format!(
                    "cannot assign {} to {}",
                    self.operand(*value),
                    self.operand(*pointer)
                )
            }
            FunctionError::InvalidStoreTexture { actual, .. } => {
                format!("{} cannot be stored", self.operand(*actual))
            }
            FunctionError::InvalidStoreValue {
                actual,
                expected_ty,
                ..
            } => {
                format!(
                    "this texture stores {}, not {}",
                    self.inner_name(expected_ty),
                    self.operand(*actual)
                )
            }
            FunctionError::InvalidReturnType {
                expression,
                expected_ty,
            } => format!(
                "the function must return {}, but returns {}",
                expected_ty.map_or("nothing".to_owned(), |ty| self.type_name(ty)),
                expression.map_or("nothing on some path".to_owned(), |value| self
                    .operand(value)),
            ),
            FunctionError::InvalidIfType(condition) => format!(
                "a condition must be `bool`, not {}",
                self.operand(*condition)
            ),
            FunctionError::InvalidArgumentType { name, .. } => {
                format!(
                    "the type of `{}` cannot be passed to a function",
                    abridge(name, 80)
                )
            }
            FunctionError::InvalidArgumentPointerSpace { name, space, .. } => format!(
                "`{}` points into {} memory; a parameter can only point into `function` or `private`",
                abridge(name, 80),
                space_name(*space)
            ),
            FunctionError::ConflictingSwitchCase(value) => match value {
                naga::SwitchValue::I32(value) => format!("the `switch` has two cases for {value}"),
                naga::SwitchValue::U32(value) => format!("the `switch` has two cases for {value}"),
                naga::SwitchValue::Default => "the `switch` has two `default` cases".to_owned(),
            },
            FunctionError::NonUniformControlFlow(..)
            | FunctionError::NonUniformWorkgroupUniformLoad(_) => {
                "every invocation must reach this together, but control flow here can diverge"
                    .to_owned()
            }
            _ => self.with_operands(error),
        })
    }

    fn expression(&self, error: &ExpressionError) -> String {
        match error {
            ExpressionError::MissingCapabilities(needed) => self.capability(*needed),
            ExpressionError::InvalidBinaryOperandTypes {
                op,
                lhs_expr,
                rhs_expr,
                ..
            } => {
                format!(
                    "`{}` cannot combine {} and {}",
                    symbol(*op),
                    self.operand(*lhs_expr),
                    self.operand(*rhs_expr)
                )
            }
            ExpressionError::InvalidIndexType(index) => {
                format!(
                    "an index must be `i32` or `u32`, not {}",
                    self.operand(*index)
                )
            }
            ExpressionError::IndexOutOfBounds(base, index) => {
                format!("index {index} is out of bounds for {}", self.operand(*base))
            }
            ExpressionError::InvalidPointerType(pointer) => {
                format!("{} cannot be read as a whole", self.operand(*pointer))
            }
            ExpressionError::InvalidArrayType(array) => {
                format!(
                    "`arrayLength` takes a pointer to a runtime-sized array, not {}",
                    self.operand(*array)
                )
            }
            ExpressionError::SelectValuesTypeMismatch { accept, reject } => {
                format!(
                    "`select` cannot choose between {} and {}",
                    self.inner_name(reject),
                    self.inner_name(accept)
                )
            }
            ExpressionError::SelectConditionNotABool { actual } => {
                format!(
                    "the condition of `select` must be `bool` or a matching vector, not {}",
                    self.inner_name(actual)
                )
            }
            ExpressionError::ShiftAmountTooLarge { lhs_type, rhs_expr } => {
                format!(
                    "a shift by {} exceeds the width of {}",
                    self.operand(*rhs_expr),
                    self.inner_name(lhs_type)
                )
            }
            ExpressionError::InvalidArgumentType(function, index, argument) => format!(
                "argument {} of `{}` cannot be {}",
                index + 1,
                function.to_wgsl_for_diagnostics(),
                self.operand(*argument)
            ),
            ExpressionError::InvalidImageClass(class) => {
                format!("this cannot be done to {}", texture_name(class))
            }
            ExpressionError::ComparisonSamplingMismatch { image, .. } => {
                format!(
                    "this sampler and this way of sampling do not suit {}",
                    texture_name(image)
                )
            }
            ExpressionError::InvalidImageCoordinateType(dimension, coordinate) => {
                use naga::common::wgsl::ToWgsl;
                format!(
                    "{} cannot be the coordinates of a {} texture here",
                    self.operand(*coordinate),
                    dimension.to_wgsl()
                )
            }
            ExpressionError::Compose(ComposeError::ComponentType { index }) => {
                format!(
                    "argument {} of this constructor has the wrong type",
                    index + 1
                )
            }
            ExpressionError::Compose(ComposeError::ComponentCount { given, expected }) => {
                format!("this constructor takes {expected} components, but is given {given}")
            }
            ExpressionError::Compose(ComposeError::Type(_))
            | ExpressionError::InvalidZeroValue(_)
            | ExpressionError::ExpectedBindingArrayType(_)
            | ExpressionError::ExpectedImageType(_)
            | ExpressionError::InvalidBitcast(_)
            | ExpressionError::InvalidWorkGroupUniformLoadResultType(_) => self.with_types(error),
            ExpressionError::ExpectedSamplerType(ty) => {
                format!("expected a sampler, found {}", self.type_name(*ty))
            }
            _ => self.with_operands(error),
        }
    }

    fn global(&self, error: &GlobalVariableError) -> String {
        match error {
            GlobalVariableError::UnsupportedCapability(needed) => self.capability(*needed),
            GlobalVariableError::InvalidType(space) | GlobalVariableError::InvalidUsage(space) => {
                format!("this type cannot be kept in {} memory", space_name(*space))
            }
            GlobalVariableError::Alignment(space, ty, _) => {
                format!(
                    "{} cannot be kept in {} memory",
                    self.type_name(*ty),
                    space_name(*space)
                )
            }
            GlobalVariableError::InitializerNotAllowed(space) => {
                format!(
                    "a {} variable cannot have an initial value",
                    space_name(*space)
                )
            }
            GlobalVariableError::MissingTypeFlags { required, seen } => {
                let missing = required.difference(*seen);
                let reason = if missing.intersects(TypeFlags::HOST_SHAREABLE | TypeFlags::DATA) {
                    "it must be made of numbers, with no `bool`, pointer or texture"
                } else {
                    "it must have a fixed size, and hold atomics only in `workgroup` or writable `storage` memory"
                };
                format!("this type cannot be kept here: {reason}")
            }
            _ => self.with_types(error),
        }
    }

    fn ty(&self, error: &TypeError) -> String {
        match error {
            TypeError::MissingCapability(needed) => self.capability(*needed),
            TypeError::WidthError(WidthError::MissingCapability { name, .. }) => {
                self.subject.lacks(&format!("`{name}`"))
            }
            TypeError::InvalidArrayBaseType(base) => {
                format!(
                    "{} cannot be the element of an array, which must be data of a fixed size",
                    self.type_name(*base)
                )
            }
            _ => self.with_types(error),
        }
    }

    fn capability(&self, needed: Capabilities) -> String {
        let names = needed.iter_names().map(|(name, _)| match name {
            "SUBGROUP" => "subgroups".to_owned(),
            "SHADER_FLOAT16" => "`f16`".to_owned(),
            "FLOAT64" => "`f64`".to_owned(),
            other => format!("the feature `{other}`"),
        });
        self.subject.lacks(&names.collect::<Vec<_>>().join(" and "))
    }

    /// naga's own sentence, where its handles are expressions.
    fn with_operands(&self, error: &dyn Error) -> String {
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
    fn with_types(&self, error: &dyn Error) -> String {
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
    fn operand(&self, handle: Handle<Expression>) -> String {
        let Some(function) = self.function else {
            return "this value".to_owned();
        };
        let named = function
            .named_expressions
            .get(&handle)
            .map(|name| abridge(name, 48));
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
        Some(abridge(
            &module
                .to_ctx()
                .type_resolution_to_string(pointee.as_ref().unwrap_or(resolved)),
            80,
        ))
    }

    pub(super) fn type_name(&self, ty: Handle<Type>) -> String {
        format!(
            "`{}`",
            abridge(&self.subject.module.to_ctx().type_to_string(ty), 80)
        )
    }

    fn inner_name(&self, inner: &TypeInner) -> String {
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
                    abridge(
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

fn space_name(space: AddressSpace) -> String {
    format!(
        "`{}`",
        naga::common::wgsl::address_space_str(space)
            .0
            .unwrap_or("function")
    )
}

fn texture_name(class: &ImageClass) -> &'static str {
    match class {
        ImageClass::Sampled {
            kind: naga::ScalarKind::Float,
            ..
        } => "a sampled texture",
        ImageClass::Sampled { .. } => "a sampled texture of integers",
        ImageClass::Depth { .. } => "a depth texture",
        ImageClass::Storage { .. } => "a storage texture",
        ImageClass::External => "an external texture",
    }
}

fn symbol(operator: BinaryOperator) -> &'static str {
    use BinaryOperator::*;
    match operator {
        Add => "+",
        Subtract => "-",
        Multiply => "*",
        Divide => "/",
        Modulo => "%",
        Equal => "==",
        NotEqual => "!=",
        Less => "<",
        LessEqual => "<=",
        Greater => ">",
        GreaterEqual => ">=",
        And => "&",
        ExclusiveOr => "^",
        InclusiveOr => "|",
        LogicalAnd => "&&",
        LogicalOr => "||",
        ShiftLeft => "<<",
        ShiftRight => ">>",
    }
}
