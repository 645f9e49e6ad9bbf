//! Words each link of a validation error's chain.

use std::error::Error;

use compute_schema::text::truncate;
use naga::common::wgsl::{ToWgsl, TryToWgsl};
use naga::valid::{
    CallError, Capabilities, ComposeError, ConstExpressionError, Disalignment, EntryPointError,
    ExpressionError, FunctionError, GlobalVariableError, LiteralError, LocalVariableError,
    SubgroupError, TypeError, TypeFlags, VaryingError, WidthError,
};
use naga::{AddressSpace, BinaryOperator, ImageClass};

use super::handles::Wording;
use super::restyle;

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
        } else if let Some(Disalignment::NonHostShareable) = error.downcast_ref() {
            Some("a buffer can hold only numbers: use `u32` in place of `bool`".to_owned())
        } else if let Some(
            ConstExpressionError::Width(error)
            | ConstExpressionError::Literal(LiteralError::Width(error)),
        ) = error.downcast_ref()
        {
            Some(self.width(error))
        } else if let Some(SubgroupError::UnsupportedOperation(_)) = error.downcast_ref() {
            Some(self.capability(Capabilities::SUBGROUP))
        } else {
            Some(self.with_operands(error))
        }
    }

    fn entry_point(&self, error: &EntryPointError) -> Option<String> {
        let name = truncate(self.subject.generated.shader.entry_point(), 80);
        Some(match error {
            EntryPointError::Function(error) => return self.statement(error),
            EntryPointError::Result(_) | EntryPointError::UnexpectedComputeShaderEntryResult => {
                format!("`{name}` cannot return a value")
            }
            // A wrapper has a parameter for each struct member, so its numbers are not the author's.
            EntryPointError::Argument(..) if self.subject.generated.is_wrapped() => return None,
            EntryPointError::Argument(index, _) => {
                format!("in parameter {} of `{name}`", index + 1)
            }
            EntryPointError::UnsupportedCapability(needed) => self.capability(*needed),
            EntryPointError::ForbiddenStageOperations => {
                format!(
                    "`{name}` reaches something that only a fragment shader can do, such as \
                 `textureSample` (use `textureSampleLevel`), a derivative or `discard`"
                )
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
                format!(
                    "each parameter of `{}` needs a `@builtin(...)` attribute",
                    truncate(self.subject.generated.shader.entry_point(), 80)
                )
            }
            _ => self.with_types(error),
        }
    }

    fn statement(&self, error: &FunctionError) -> Option<String> {
        Some(match error {
            FunctionError::Expression { .. } => return None,
            FunctionError::LocalVariable { name, .. } => {
                format!("in the variable `{}`", truncate(name, 80))
            }
            FunctionError::MissingCapability(needed) => self.capability(*needed),
            FunctionError::InvalidCall { function, .. } => {
                let name = self.subject.module.functions[*function].name.as_deref();
                format!("in a call to `{}`", truncate(name.unwrap_or_default(), 80))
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
                    truncate(name, 80)
                )
            }
            FunctionError::InvalidArgumentPointerSpace { name, space, .. } => format!(
                "`{}` points into {} memory; a parameter can only point into `function` or `private`",
                truncate(name, 80),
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
            ExpressionError::Literal(LiteralError::Width(error)) => self.width(error),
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
                    "it must have a fixed size, and hold atomics only in `workgroup` or \
                     writable `storage` memory"
                };
                format!("this type cannot be kept here: {reason}")
            }
            _ => self.with_types(error),
        }
    }

    fn ty(&self, error: &TypeError) -> String {
        match error {
            TypeError::MissingCapability(needed) => self.capability(*needed),
            TypeError::WidthError(error) => self.width(error),
            TypeError::InvalidArrayBaseType(base) => {
                format!(
                    "{} cannot be the element of an array, which must be data of a fixed size",
                    self.type_name(*base)
                )
            }
            _ => self.with_types(error),
        }
    }

    fn width(&self, error: &WidthError) -> String {
        match error {
            WidthError::MissingCapability { name, .. } => self.subject.lacks(&format!("`{name}`")),
            _ => restyle(&error.to_string()),
        }
    }

    fn capability(&self, needed: Capabilities) -> String {
        let names = needed.iter_names().map(|(name, _)| match name {
            "SUBGROUP" => "subgroups".to_owned(),
            "SUBGROUP_BARRIER" => "subgroup barriers".to_owned(),
            "SHADER_FLOAT16" => "`f16`".to_owned(),
            "FLOAT64" => "`f64`".to_owned(),
            other => format!("the feature `{other}`"),
        });
        self.subject.lacks(&names.collect::<Vec<_>>().join(" and "))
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
