//! Past the end of a storage buffer, a read gives zero and a write is dropped.
//!
//! WGSL promises only that such an access stays inside the buffer. What is left to add depends on
//! the device's [`Robustness`]. It is added for the outermost array of a binding: an index into an
//! element follows WGSL.

use std::collections::HashMap;

use naga::proc::TypeResolution;
use naga::valid::{FunctionInfo, ModuleInfo};
use naga::{
    AddressSpace, Arena, ArraySize, BinaryOperator, Block, Expression, GlobalVariable, Handle,
    MathFunction, Module, Scalar, Span, Statement, Type, TypeInner, UniqueArena,
};

use crate::ir::{self, Builder, Edit};
use crate::profile::{Profile, Robustness};
use crate::source::Shader;

/// `info` describes the module, which has no overrides. It is out of date afterwards.
pub(crate) fn contain_overruns(
    module: &mut Module,
    info: &ModuleInfo,
    shader: &Shader,
    profile: &Profile,
) {
    let robustness = profile.robustness;
    if robustness == Robustness::Zeroes && shader.mode().fills_workgroup_memory {
        return;
    }
    let (globals, functions) = (&module.global_variables, module.functions.iter_mut());
    let functions = functions.map(|(handle, function)| (function, &info[handle]));
    let entry_point = (
        &mut module.entry_points[0].function,
        info.get_entry_point(0),
    );
    let uses_storage = |(_, expression): (_, &Expression)| is_storage(expression, globals);
    for (function, info) in functions.chain([entry_point]) {
        if function.expressions.iter().any(uses_storage) {
            let mut guards = Guards {
                robustness,
                types: &mut module.types,
                globals,
                info,
                places: HashMap::new(),
                variables: HashMap::new(),
            };
            ir::rebuild(function, &mut guards);
        }
    }
}

fn is_storage(expression: &Expression, globals: &Arena<GlobalVariable>) -> bool {
    matches!(
        *expression,
        Expression::GlobalVariable(global)
            if matches!(globals[global].space, AddressSpace::Storage { .. })
    )
}

/// Where in a storage binding a pointer leads. naga lets no function take such a pointer, so each
/// starts at a binding in the function that uses it.
#[derive(Clone, Copy)]
enum Place {
    /// To the binding, or to a member at this offset in bytes.
    Member(u32),
    /// To an element, or into it.
    Element(Element),
}

/// An index that may be out of range. Its handles are those of the new function.
#[derive(Clone, Copy)]
struct Element {
    array: Handle<Expression>,
    size: ArraySize,
    /// A `u32`, so a negative index is a large one.
    index: Handle<Expression>,
}

impl Element {
    fn is_in_range(self, builder: &mut Builder<'_>) -> Handle<Expression> {
        let length = match self.size {
            ArraySize::Constant(length) => builder.literal(length.get()),
            _ => builder.add(Expression::ArrayLength(self.array)),
        };
        builder.add(Expression::Binary {
            op: BinaryOperator::Less,
            left: self.index,
            right: length,
        })
    }
}

struct Guards<'a> {
    robustness: Robustness,
    types: &'a mut UniqueArena<Type>,
    globals: &'a Arena<GlobalVariable>,
    info: &'a FunctionInfo,
    /// By the old handle of each pointer into storage.
    places: HashMap<Handle<Expression>, Place>,
    /// The pointer to the variable that carries values of each type out of a branch.
    variables: HashMap<Handle<Type>, Handle<Expression>>,
}

impl Edit for Guards<'_> {
    fn expression(
        &mut self,
        builder: &mut Builder<'_>,
        old: Handle<Expression>,
    ) -> Handle<Expression> {
        let mut copy = builder.translated(old);
        match builder.old()[old] {
            Expression::Access { base, .. } | Expression::AccessIndex { base, .. } => {
                if let Some(place) = self.step(builder, base, &mut copy) {
                    self.places.insert(old, place);
                }
            }
            Expression::Load { pointer } if self.robustness == Robustness::Unspecified => {
                if let Some(&Place::Element(element)) = self.places.get(&pointer) {
                    return self.load(builder, element, old, copy);
                }
            }
            _ => {}
        }
        builder.add(copy)
    }

    fn statement(&mut self, builder: &mut Builder<'_>, mut statement: Statement) {
        let (pointer, used_result) = match statement {
            Statement::Store { pointer, .. } => (Some(pointer), None),
            Statement::Atomic {
                pointer, result, ..
            } => (
                Some(pointer),
                result.filter(|&result| self.info[result].ref_count > 0),
            ),
            _ => (None, None),
        };
        builder.translate(&mut statement);
        let place = pointer.and_then(|pointer| self.places.get(&pointer));
        match (place, used_result) {
            (Some(&Place::Element(element)), Some(result)) => {
                let value = self.or_zero(builder, element, result, |builder| {
                    builder.push(statement);
                    builder.new_handle(result)
                });
                builder.substitute(result, value);
            }
            (Some(&Place::Element(element)), None)
                if self.robustness == Robustness::Unspecified =>
            {
                let condition = element.is_in_range(builder);
                let accept = builder.block(|builder| builder.push(statement));
                builder.push(Statement::If {
                    condition,
                    accept,
                    reject: Block::new(),
                });
            }
            _ => builder.push(statement),
        }
    }
}

impl Guards<'_> {
    /// Where `access` leads from the old pointer `base`. Its index may be replaced.
    fn step(
        &self,
        builder: &mut Builder<'_>,
        base: Handle<Expression>,
        access: &mut Expression,
    ) -> Option<Place> {
        let offset = match self.places.get(&base) {
            Some(&Place::Member(offset)) => offset,
            Some(&element) => return Some(element),
            None if is_storage(&builder.old()[base], self.globals) => 0,
            None => return None,
        };
        let TypeInner::Pointer { base: whole, .. } = *self.info[base].ty.inner_with(self.types)
        else {
            return None;
        };
        let (size, stride) = match (&self.types[whole].inner, &*access) {
            (TypeInner::Struct { members, .. }, &Expression::AccessIndex { index, .. }) => {
                return Some(Place::Member(offset + members[index as usize].offset));
            }
            (&TypeInner::Array { size, stride, .. }, _) => (size, stride),
            _ => return None,
        };
        let last_addressable = ((1 << 32) - u64::from(offset)) / u64::from(stride) - 1;
        let cap = last_addressable as u32;
        let array = builder.new_handle(base);
        let index = match access {
            // wgpu binds at least one element, and naga has compared a constant with a fixed
            // length.
            Expression::AccessIndex { index: 0, .. } => return None,
            Expression::AccessIndex { .. } if size != ArraySize::Dynamic => return None,
            Expression::AccessIndex { index, .. } => {
                *index = cap.min(*index);
                builder.literal(*index)
            }
            Expression::Access { index, .. } => {
                let unsigned = builder.convert(*index, Scalar::U32);
                if self.robustness == Robustness::Zeroes {
                    let cap = builder.literal(cap);
                    *index = builder.add(Expression::Math {
                        fun: MathFunction::Min,
                        arg: unsigned,
                        arg1: Some(cap),
                        arg2: None,
                        arg3: None,
                    });
                }
                unsigned
            }
            _ => return None,
        };
        Some(Place::Element(Element { array, size, index }))
    }

    fn load(
        &mut self,
        builder: &mut Builder<'_>,
        element: Element,
        old: Handle<Expression>,
        load: Expression,
    ) -> Handle<Expression> {
        let ty = self.type_of(old);
        if self.types[ty].inner.vector_size_and_scalar().is_none() {
            return self.or_zero(builder, element, old, |builder| builder.add(load));
        }
        // wgpu has made the load itself harmless, so this needs no branch.
        let select = Expression::Select {
            condition: element.is_in_range(builder),
            accept: builder.add(load),
            reject: builder.add(Expression::ZeroValue(ty)),
        };
        builder.add(select)
    }

    /// What `evaluate` gives for the expression `old`, or zero without running it.
    fn or_zero(
        &mut self,
        builder: &mut Builder<'_>,
        element: Element,
        old: Handle<Expression>,
        evaluate: impl FnOnce(&mut Builder<'_>) -> Handle<Expression>,
    ) -> Handle<Expression> {
        let ty = self.type_of(old);
        let variable = self.variables.entry(ty);
        let pointer = *variable.or_insert_with(|| builder.variable(ty));
        let branch = Statement::If {
            condition: element.is_in_range(builder),
            accept: builder.block(|builder| {
                let value = evaluate(builder);
                builder.push(Statement::Store { pointer, value });
            }),
            reject: builder.block(|builder| {
                let value = builder.add(Expression::ZeroValue(ty));
                builder.push(Statement::Store { pointer, value });
            }),
        };
        builder.push(branch);
        builder.add(Expression::Load { pointer })
    }

    fn type_of(&mut self, old: Handle<Expression>) -> Handle<Type> {
        match &self.info[old].ty {
            TypeResolution::Handle(ty) => *ty,
            TypeResolution::Value(inner) => {
                let inner = inner.clone();
                self.types
                    .insert(Type { name: None, inner }, Span::UNDEFINED)
            }
        }
    }
}
