//! The author's entry point as a function of an id, which any invocation can call for any id.

use naga::{
    BinaryOperator as Op, Binding, BuiltIn, Expression, Function, GlobalVariable, Handle, Module,
    Span, Statement, Type, TypeInner,
};

use crate::ir::{self, Builder, Place, Value};

/// What the author's function takes.
#[derive(Clone)]
pub(super) enum Input {
    Id,
    Index,
    LocalId,
    LocalIndex,
    Group,
    GroupIndex,
    Groups,
    Struct(Handle<Type>, Vec<Input>),
}

pub(super) struct Kernel {
    /// The author's function, unless that is the entry point itself.
    pub(super) main: Option<Handle<Function>>,
    pub(super) inputs: Vec<Input>,
    /// `zero_extent()`, in a program that is given an extent.
    pub(super) extent: Option<Handle<Function>>,
    /// Where `zero_extent()` finds its value, in a program that is given workgroup counts.
    pub(super) size: Option<Handle<GlobalVariable>>,
}

/// The author's grid, as vectors of the entry point that is being built.
#[derive(Clone, Copy)]
pub(super) struct Grid {
    /// The author's workgroup size.
    pub(super) shape: Value,
    pub(super) groups: Value,
    /// The ids that run along each axis.
    pub(super) ids: Value,
}

impl Kernel {
    /// `None` if the author's function takes a built-in that no id gives.
    pub(super) fn read(module: &Module, is_wrapped: bool) -> Option<Self> {
        let entry = &module.entry_points[0].function;
        let mut kernel = Self {
            main: None,
            inputs: Vec::new(),
            extent: None,
            size: None,
        };
        if !is_wrapped {
            let arguments = entry.arguments.iter();
            let inputs = arguments.map(|it| Input::declared(module, it.binding.as_ref(), it.ty));
            kernel.inputs = inputs.collect::<Option<_>>()?;
            return Some(kernel);
        }
        // The wrapper's last call is of `main`, and one before that asks for the extent.
        let mut given = &[][..];
        for (statement, _) in ir::statements(&entry.body) {
            match statement {
                Statement::Call {
                    function,
                    arguments,
                    ..
                } => {
                    kernel.extent = kernel.main.replace(*function);
                    given = arguments;
                }
                &Statement::Store { pointer, .. } => {
                    kernel.size = Place::of(&entry.expressions, pointer).map(|it| it.global);
                }
                _ => {}
            }
        }
        let inputs = given.iter().map(|&it| Input::given(module, entry, it));
        kernel.inputs = inputs.collect::<Option<_>>()?;
        Some(kernel)
    }
}

/// Makes the entry point's function an ordinary one, and leaves the entry point empty.
pub(super) fn demote_entry_point(module: &mut Module) -> Handle<Function> {
    let mut function = std::mem::take(&mut module.entry_points[0].function);
    for argument in &mut function.arguments {
        argument.binding = None;
    }
    module.functions.append(function, Span::UNDEFINED)
}

impl Input {
    /// What a parameter of an entry point stands for.
    fn declared(module: &Module, binding: Option<&Binding>, ty: Handle<Type>) -> Option<Self> {
        Some(match (binding, &module.types[ty].inner) {
            (Some(Binding::BuiltIn(built_in)), _) => match built_in {
                BuiltIn::GlobalInvocationId => Self::Id,
                BuiltIn::LocalInvocationId => Self::LocalId,
                BuiltIn::LocalInvocationIndex => Self::LocalIndex,
                BuiltIn::WorkGroupId => Self::Group,
                BuiltIn::NumWorkGroups => Self::Groups,
                _ => return None,
            },
            (None, TypeInner::Struct { members, .. }) => {
                let members = members.iter();
                let members = members.map(|it| Self::declared(module, it.binding.as_ref(), it.ty));
                Self::Struct(ty, members.collect::<Option<_>>()?)
            }
            _ => return None,
        })
    }

    /// What a value that the wrapper gives to `main` stands for.
    fn given(module: &Module, wrapper: &Function, value: Value) -> Option<Self> {
        let name = wrapper.named_expressions.get(&value).map(String::as_str);
        Some(match (name, &wrapper.expressions[value]) {
            (_, &Expression::FunctionArgument(position)) => {
                let argument = &wrapper.arguments[position as usize];
                Self::declared(module, argument.binding.as_ref(), argument.ty)?
            }
            (Some("zero_id"), _) => Self::Id,
            (Some("zero_grid"), _) => Self::Groups,
            (Some("zero_global_invocation_index"), _) => Self::Index,
            (Some("zero_workgroup_index"), _) => Self::GroupIndex,
            // The wrapper's one variable is `zero_group`.
            (None, Expression::Load { .. }) => Self::Group,
            (None, Expression::Compose { ty, components }) => {
                let members = components
                    .iter()
                    .map(|&it| Self::given(module, wrapper, it));
                Self::Struct(*ty, members.collect::<Option<_>>()?)
            }
            _ => return None,
        })
    }

    /// The value that the plain pipeline would give the invocation with this id.
    pub(super) fn value(&self, builder: &mut Builder<'_>, grid: Grid, id: Value) -> Value {
        let (place, size) = match self {
            Self::Id => return id,
            Self::Groups => return grid.groups,
            Self::LocalId => return builder.binary(id, Op::Modulo, grid.shape),
            Self::Group => return builder.binary(id, Op::Divide, grid.shape),
            Self::Struct(ty, members) => {
                let members = Vec::from_iter(members.iter().map(|it| it.value(builder, grid, id)));
                return builder.compose(*ty, members);
            }
            Self::Index => (id, builder.binary(grid.groups, Op::Multiply, grid.shape)),
            Self::LocalIndex => (Self::LocalId.value(builder, grid, id), grid.shape),
            Self::GroupIndex => (Self::Group.value(builder, grid, id), grid.groups),
        };
        linear_index(builder, place, size)
    }
}

/// The number of a place in a box of this size, with x counting fastest.
pub(super) fn linear_index(builder: &mut Builder<'_>, place: Value, size: Value) -> Value {
    let mut index = builder.part(place, 2);
    for axis in [1, 0] {
        let (along, length) = (builder.part(place, axis), builder.part(size, axis));
        let before = builder.binary(index, Op::Multiply, length);
        index = builder.binary(before, Op::Add, along);
    }
    index
}
