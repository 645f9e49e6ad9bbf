//! Reads memory layouts out of a naga module.

use std::collections::HashMap;
use std::sync::Arc;

use compute_schema::{Element, RayBackend, Scalar, SlotKind};
use naga::common::wgsl::TypeContext;
use naga::valid::{Capabilities, ModuleInfo};
use naga::{ArraySize, Handle, Module, Type, TypeInner};

use crate::explain::Context;
use crate::generate::is_flat;
use crate::map::MappedText;
use crate::parse::{on_compile_stack, parse};
use crate::syntax::{DeclarationKind, Syntax};
use crate::workarounds::with_mended_text;
use crate::{BufferLayout, Diagnostics, Field, Generated, Profile, Shader, Shape, TypeLayout};

/// The author's structs, in the order of the text.
pub(crate) type Structs = Vec<Arc<TypeLayout>>;

pub(crate) fn structs(shader: &Shader) -> Result<Structs, Diagnostics> {
    on_compile_stack(shader.body(), || {
        let profile = &Profile {
            capabilities: Capabilities::all(),
            ..Profile::portable()
        };
        // Any schema that parsed fits the storage budget with hardware rays.
        let generated = &Generated::write(
            shader,
            shader
                .specialized_schema()
                .lower(RayBackend::Hardware)
                .unwrap_or_default(),
            None,
            // The calls go with the functions, so a malformed one is no obstacle.
            shader.code_with_calls()?,
            "",
        );
        let types = without_functions_and_variables(&Syntax::new(&generated.source));
        let syntax = &Syntax::new(&types);
        let context = Context {
            generated,
            syntax,
            profile,
        };
        let module = with_mended_text(context, |context| Ok(parse(&context)?))?;

        let by_name: HashMap<&str, Handle<Type>> = (module.types.iter())
            .filter(|(_, ty)| matches!(ty.inner, TypeInner::Struct { .. }))
            .filter_map(|(handle, ty)| Some((ty.name.as_deref()?, handle)))
            .collect();
        let mut layouts = Layouts::new(&module);
        Ok(syntax
            .authors_structs()
            .filter_map(|name| Some(layouts.of(*by_name.get(name)?)))
            .collect())
    })
}

/// No type can depend on either. One that is never closed stays, for naga to report.
fn without_functions_and_variables(syntax: &Syntax<'_>) -> MappedText {
    let mut text = MappedText::new(syntax.source.main());
    for declaration in &syntax.declarations {
        if !(declaration.closed
            && matches!(
                declaration.kind,
                DeclarationKind::Function | DeclarationKind::Var
            ))
        {
            text.push_slice(syntax.source, syntax.span(declaration.tokens.clone()));
            text.push_glue("\n");
        }
    }
    text
}

/// What each slot of a valid module expects of its buffer.
pub(crate) fn buffers(generated: &Generated, module: &Module) -> Vec<Option<BufferLayout>> {
    let mut layouts = Layouts::new(module);
    let mut buffers = vec![None; generated.slots().len()];
    for (_, global) in module.global_variables.iter() {
        let Some(number) = global
            .binding
            .as_ref()
            .map(|binding| binding.binding as usize)
        else {
            continue;
        };
        let slot = &generated.slots()[number];
        let whole = layouts.of(global.ty);
        let (element, stride) = match (&slot.kind, &whole.shape) {
            (
                SlotKind::Storage(buffer),
                Shape::Array {
                    element, stride, ..
                },
            ) if buffer.array => match buffer.element {
                Element::Vector(lanes, scalar) if is_flat(&generated.shader, slot) => (
                    Arc::new(TypeLayout::vector(lanes, scalar)),
                    stride * u32::from(lanes),
                ),
                _ => (element.clone(), *stride),
            },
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
pub(crate) fn sampling(module: &Module, info: &ModuleInfo) -> Vec<(usize, usize)> {
    let slot = |global: Handle<naga::GlobalVariable>| {
        Some(module.global_variables[global].binding?.binding as usize)
    };
    let mut pairs: Vec<_> = (info.get_entry_point(0).sampling_set.iter())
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
                plain(scalar).map(Shape::Scalar)
            }
            TypeInner::Vector { size, scalar } => {
                plain(scalar).map(|scalar| Shape::Vector(size as u8, scalar))
            }
            TypeInner::Matrix {
                columns,
                rows,
                scalar,
            } => plain(scalar)
                .map(|scalar| TypeLayout::matrix_of(columns as u8, rows as u8, scalar).shape),
            TypeInner::Array { base, size, stride } => {
                let count = if let ArraySize::Constant(count) = size {
                    Some(count.get())
                } else {
                    None
                };
                Some(Shape::Array {
                    element: self.of(base),
                    count,
                    stride,
                })
            }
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

pub(crate) fn plain(scalar: naga::Scalar) -> Option<Scalar> {
    match scalar {
        naga::Scalar::F32 => Some(Scalar::F32),
        naga::Scalar::I32 => Some(Scalar::I32),
        naga::Scalar::U32 => Some(Scalar::U32),
        naga::Scalar::F16 => Some(Scalar::F16),
        _ => None,
    }
}

/// Whether a type, or one that it is made of, passes the test.
pub(crate) fn contains(
    module: &Module,
    ty: Handle<Type>,
    test: &dyn Fn(Handle<Type>) -> bool,
) -> bool {
    test(ty)
        || match &module.types[ty].inner {
            TypeInner::Array { base, .. } | TypeInner::Pointer { base, .. } => {
                contains(module, *base, test)
            }
            TypeInner::Struct { members, .. } => members
                .iter()
                .any(|member| contains(module, member.ty, test)),
            _ => false,
        }
}
