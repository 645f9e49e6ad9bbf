//! Reads memory layouts out of a naga module.

use std::collections::HashMap;
use std::sync::Arc;

use compute_schema::{Element, Scalar, SlotKind};
use naga::common::wgsl::TypeContext;
use naga::valid::ModuleInfo;
use naga::{ArraySize, Handle, Module, Type, TypeInner};

use crate::generate::Generated;
use crate::layout::{BufferLayout, Field, Shape, TypeLayout};
use crate::syntax::Syntax;

/// The layouts of the author's structs, in the order of the text.
pub(crate) fn struct_layouts(syntax: &Syntax<'_>, module: &Module) -> Vec<Arc<TypeLayout>> {
    let by_name: HashMap<&str, Handle<Type>> = module
        .types
        .iter()
        .filter(|(_, ty)| matches!(ty.inner, TypeInner::Struct { .. }))
        .filter_map(|(handle, ty)| Some((ty.name.as_deref()?, handle)))
        .collect();
    let mut layouts = Layouts::new(module);
    let handles = syntax
        .authors_structs()
        .filter_map(|name| by_name.get(name));
    handles.map(|&handle| layouts.of(handle)).collect()
}

/// What each slot of a valid module expects of its buffer.
pub(crate) fn buffer_layouts(generated: &Generated, module: &Module) -> Vec<Option<BufferLayout>> {
    let mut layouts = Layouts::new(module);
    let mut buffers = vec![None; generated.slots().len()];
    for (_, global) in module.global_variables.iter() {
        let Some(binding) = global.binding else {
            continue;
        };
        let number = binding.binding as usize;
        let Some(slot) = generated.slots().get(number) else {
            continue;
        };
        let whole = layouts.of(global.ty);
        let (element, stride) = match (&slot.kind, whole.shape.as_array()) {
            (SlotKind::Storage(buffer), Some((element, _, stride))) if buffer.array => {
                match buffer.element {
                    Element::Vector(3, scalar) if generated.shader.is_flat(slot) => {
                        (Arc::new(TypeLayout::vector(3, scalar)), 3 * stride)
                    }
                    _ => (element.clone(), stride),
                }
            }
            (SlotKind::Storage(_) | SlotKind::Uniform(_), _) => (whole.clone(), whole.size),
            _ => continue,
        };
        buffers[number] = Some(BufferLayout {
            element,
            stride,
            min_size: stride.into(),
        });
    }
    buffers
}

/// The slots of each texture and sampler that the entry point uses together.
pub(crate) fn sampled_pairs(module: &Module, info: &ModuleInfo) -> Vec<(usize, usize)> {
    let slot = |global: Handle<naga::GlobalVariable>| {
        Some(module.global_variables[global].binding?.binding as usize)
    };
    let mut pairs: Vec<_> = info
        .get_entry_point(0)
        .sampling_set
        .iter()
        .filter_map(|pair| Some((slot(pair.image)?, slot(pair.sampler)?)))
        .collect();
    pairs.sort_unstable();
    pairs
}

/// Converts each of a module's types once.
struct Layouts<'a> {
    module: &'a Module,
    known: HashMap<Handle<Type>, Arc<TypeLayout>>,
}

impl<'a> Layouts<'a> {
    fn new(module: &'a Module) -> Self {
        Self {
            module,
            known: HashMap::new(),
        }
    }

    fn of(&mut self, handle: Handle<Type>) -> Arc<TypeLayout> {
        if let Some(layout) = self.known.get(&handle) {
            return layout.clone();
        }
        let layout = Arc::new(self.convert(handle));
        self.known.insert(handle, layout.clone());
        layout
    }

    fn convert(&mut self, handle: Handle<Type>) -> TypeLayout {
        let (context, inner) = (self.module.to_ctx(), &self.module.types[handle].inner);
        let shape = match *inner {
            TypeInner::Scalar(scalar) | TypeInner::Atomic(scalar) => {
                schema_scalar(scalar).map(Shape::Scalar)
            }
            TypeInner::Vector { size, scalar } => {
                schema_scalar(scalar).map(|scalar| Shape::Vector(size as u8, scalar))
            }
            TypeInner::Matrix {
                columns,
                rows,
                scalar,
            } => schema_scalar(scalar)
                .map(|scalar| TypeLayout::matrix_of(columns as u8, rows as u8, scalar).shape),
            TypeInner::Array { base, size, stride } => Some(Shape::Array {
                element: self.of(base),
                count: match size {
                    ArraySize::Constant(count) => Some(count.get()),
                    _ => None,
                },
                stride,
            }),
            TypeInner::Struct { ref members, .. } => {
                let fields = members.iter().map(|member| Field {
                    name: member.name.clone().unwrap_or_default(),
                    offset: member.offset,
                    layout: self.of(member.ty),
                });
                Some(Shape::Struct(fields.collect()))
            }
            _ => None,
        };
        TypeLayout {
            name: context.type_to_string(handle),
            size: inner.try_size(context).unwrap_or(u32::MAX),
            shape: shape.unwrap_or(Shape::Opaque),
        }
    }
}

pub(crate) fn schema_scalar(scalar: naga::Scalar) -> Option<Scalar> {
    match scalar {
        naga::Scalar::F32 => Some(Scalar::F32),
        naga::Scalar::I32 => Some(Scalar::I32),
        naga::Scalar::U32 => Some(Scalar::U32),
        naga::Scalar::F16 => Some(Scalar::F16),
        _ => None,
    }
}
