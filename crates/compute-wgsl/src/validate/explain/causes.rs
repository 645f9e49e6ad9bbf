//! Words each link of a validation error's chain.

use std::error::Error;

use naga::common::wgsl::{ToWgsl, TryToWgsl};
use naga::valid::{
    CallError, Capabilities, ComposeError, ConstExpressionError, Disalignment, EntryPointError,
    ExpressionError, FunctionError, GlobalVariableError, LiteralError, LocalVariableError,
    SubgroupError, TypeError, TypeFlags, VaryingError, WidthError,
};
use naga::{AddressSpace, Expression, Handle, ImageClass, Scalar};

use super::handles::Wording;
use crate::parse::restyle;
use crate::text::quote;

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
            let number = index + 1;
            Some(format!("argument {number} must be {required}, not {seen}"))
        } else if let Some(LocalVariableError::InvalidType(ty)) = error.downcast_ref() {
            let ty = self.type_name(*ty);
            Some(format!("a local variable cannot have the type {ty}"))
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
        let name = quote(self.parsed.shader().entry_point());
        Some(match error {
            EntryPointError::Function(error) => return self.statement(error),
            EntryPointError::Result(_) | EntryPointError::UnexpectedComputeShaderEntryResult => {
                format!("{name} cannot return a value")
            }
            // A wrapper has a parameter for each struct member, so its numbers are not the
            // author's.
            EntryPointError::Argument(..) if self.parsed.generated.is_wrapped() => return None,
            EntryPointError::Argument(index, _) => {
                format!("in parameter {} of {name}", index + 1)
            }
            EntryPointError::UnsupportedCapability(needed) => self.capability(*needed),
            EntryPointError::ForbiddenStageOperations => {
                format!(
                    "{name} reaches something that only a fragment shader can do, such as \
                 `textureSample` (use `textureSampleLevel`), a derivative or `discard`"
                )
            }
            _ => self.with_operands(error),
        })
    }

    fn input(&self, error: &VaryingError) -> String {
        let (built_in, problem) = match error {
            VaryingError::UnsupportedCapability(needed) => return self.capability(*needed),
            VaryingError::InvalidBuiltInType(built_in, ty) => (
                built_in,
                format!("cannot have the type {}", self.inner_name(ty)),
            ),
            VaryingError::InvalidBuiltInStage(built_in) => {
                (built_in, "is not available in a compute shader".to_owned())
            }
            VaryingError::DuplicateBuiltIn(built_in) => (built_in, "is given twice".to_owned()),
            VaryingError::MissingBinding => {
                let name = quote(self.parsed.shader().entry_point());
                return format!("each parameter of {name} needs a `@builtin(...)` attribute");
            }
            _ => return self.with_types(error),
        };
        let built_in = built_in.to_wgsl_for_diagnostics();
        format!("`@builtin({built_in})` {problem}")
    }

    fn statement(&self, error: &FunctionError) -> Option<String> {
        use FunctionError as E;
        let show = |&handle: &Handle<Expression>| self.operand(handle);
        Some(match error {
            E::Expression { .. } => return None,
            E::LocalVariable { name, .. } => format!("in the variable {}", quote(name)),
            E::MissingCapability(needed) => self.capability(*needed),
            E::InvalidCall { function, .. } => {
                let name = self.parsed.module.functions[*function].name.as_deref();
                format!("in a call to {}", quote(name.unwrap_or_default()))
            }
            E::InvalidStoreTypes { pointer, value } => {
                format!("cannot assign {} to {}", show(value), show(pointer))
            }
            E::InvalidStoreTexture { actual, .. } => format!("{} cannot be stored", show(actual)),
            E::InvalidStoreValue {
                actual,
                expected_ty,
                ..
            } => {
                let expected = self.inner_name(expected_ty);
                format!("this texture stores {expected}, not {}", show(actual))
            }
            E::InvalidReturnType {
                expression,
                expected_ty,
            } => format!(
                "the function must return {}, but returns {}",
                expected_ty.map_or("nothing".to_owned(), |ty| self.type_name(ty)),
                expression.map_or("nothing on some path".to_owned(), |it| show(&it)),
            ),
            E::InvalidIfType(value) => format!("a condition must be `bool`, not {}", show(value)),
            E::InvalidArgumentType { name, .. } => {
                format!("the type of {} cannot be passed to a function", quote(name))
            }
            E::InvalidArgumentPointerSpace { name, .. } => {
                format!(
                    "{} is a pointer, which an entry point cannot take",
                    quote(name)
                )
            }
            E::ConflictingSwitchCase(value) => match value {
                naga::SwitchValue::I32(value) => format!("the `switch` has two cases for {value}"),
                naga::SwitchValue::U32(value) => format!("the `switch` has two cases for {value}"),
                naga::SwitchValue::Default => "the `switch` has two `default` cases".to_owned(),
            },
            E::NonUniformControlFlow(..) | E::NonUniformWorkgroupUniformLoad(_) => {
                "every invocation must reach this together, but control flow here can diverge"
                    .to_owned()
            }
            _ => self.with_operands(error),
        })
    }

    fn expression(&self, error: &ExpressionError) -> String {
        use ExpressionError as E;
        let show = |&handle: &Handle<Expression>| self.operand(handle);
        match error {
            E::MissingCapabilities(needed) => self.capability(*needed),
            E::Literal(LiteralError::Width(error)) => self.width(error),
            E::InvalidCastArgument if let Some(name) = self.missing_cast_target() => {
                self.parsed.lacks(&format!("`{name}`"))
            }
            E::InvalidBinaryOperandTypes {
                op,
                lhs_expr,
                rhs_expr,
                ..
            } => {
                let (left, right) = (show(lhs_expr), show(rhs_expr));
                let symbol = naga::back::binary_operation_str(*op);
                format!("`{symbol}` cannot combine {left} and {right}")
            }
            E::InvalidIndexType(index) => {
                format!("an index must be `i32` or `u32`, not {}", show(index))
            }
            E::IndexOutOfBounds(base, index) => {
                format!("index {index} is out of bounds for {}", show(base))
            }
            E::InvalidPointerType(value) => format!("{} cannot be read as a whole", show(value)),
            E::InvalidArrayType(array) => {
                let given = show(array);
                format!("`arrayLength` takes a pointer to a runtime-sized array, not {given}")
            }
            E::SelectValuesTypeMismatch { accept, reject } => {
                let [accept, reject] = [accept, reject].map(|ty| self.inner_name(ty));
                format!("`select` cannot choose between {reject} and {accept}")
            }
            E::SelectConditionNotABool { actual } => {
                let ty = self.inner_name(actual);
                format!("the condition of `select` must be `bool` or a matching vector, not {ty}")
            }
            E::ShiftAmountTooLarge { lhs_type, rhs_expr } => {
                let ty = self.inner_name(lhs_type);
                format!("a shift by {} exceeds the width of {ty}", show(rhs_expr))
            }
            E::InvalidArgumentType(function, index, value) => {
                let (number, name) = (index + 1, function.to_wgsl_for_diagnostics());
                format!("argument {number} of `{name}` cannot be {}", show(value))
            }
            E::InvalidImageClass(class) => {
                format!("this cannot be done to {}", texture_name(class))
            }
            E::ComparisonSamplingMismatch { image, .. } => {
                let texture = texture_name(image);
                format!("this sampler and this way of sampling do not suit {texture}")
            }
            E::InvalidImageCoordinateType(dimension, coordinate) => {
                let (given, dimension) = (show(coordinate), dimension.to_wgsl());
                format!("{given} cannot be the coordinates of a {dimension} texture here")
            }
            E::Compose(ComposeError::ComponentType { index }) => {
                let number = index + 1;
                format!("argument {number} of this constructor has the wrong type")
            }
            E::Compose(ComposeError::ComponentCount { given, expected }) => {
                format!("this constructor takes {expected} components, but is given {given}")
            }
            E::Compose(ComposeError::Type(_))
            | E::InvalidZeroValue(_)
            | E::ExpectedBindingArrayType(_)
            | E::ExpectedImageType(_)
            | E::InvalidBitcast(_)
            | E::InvalidWorkGroupUniformLoadResultType(_) => self.with_types(error),
            E::ExpectedSamplerType(ty) => {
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
                let (ty, space) = (self.type_name(*ty), space_name(*space));
                format!("{ty} cannot be kept in {space} memory")
            }
            GlobalVariableError::InitializerNotAllowed(space) => {
                let space = space_name(*space);
                format!("a {space} variable cannot have an initial value")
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
                let ty = self.type_name(*base);
                format!(
                    "{ty} cannot be the element of an array, which must be data of a fixed size"
                )
            }
            _ => self.with_types(error),
        }
    }

    /// The first 64-bit integer that the function converts to, if the device lacks those. naga names
    /// no type.
    fn missing_cast_target(&self) -> Option<&'static str> {
        let capabilities = self.parsed.profile.capabilities;
        if capabilities.contains(Capabilities::SHADER_INT64) {
            return None;
        }
        let mut expressions = self.function?.expressions.iter();
        expressions.find_map(|(_, expression)| match *expression {
            Expression::As { target, .. } if target == Scalar::I64 => Some("i64"),
            Expression::As { target, .. } if target == Scalar::U64 => Some("u64"),
            _ => None,
        })
    }

    fn width(&self, error: &WidthError) -> String {
        match error {
            WidthError::MissingCapability { name, .. } => self.parsed.lacks(&format!("`{name}`")),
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
        self.parsed.lacks(&names.collect::<Vec<_>>().join(" and "))
    }
}

fn space_name(space: AddressSpace) -> String {
    let (name, _) = naga::common::wgsl::address_space_str(space);
    quote(name.unwrap_or("function"))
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
