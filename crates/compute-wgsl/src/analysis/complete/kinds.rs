//! The kind of binding that a WGSL variable amounts to.

use compute_schema::{
    BindingKind, BufferAccess, BufferBinding, Element, SampleClass, StorageTexture, TextureAccess,
    TextureFormat,
};
use naga::common::wgsl::{ToWgsl, TypeContext};
use naga::{
    AddressSpace, ArraySize, GlobalVariable, Handle, ImageClass, ImageDimension, Module,
    ScalarKind, StorageAccess, StorageFormat, Type, TypeInner,
};

use crate::analysis::layouts::schema_scalar;

/// Why a variable cannot be bound.
pub(super) struct Refusal {
    /// Ends the sentence "... which is".
    pub(super) what: String,
    pub(super) fix: String,
}

fn refuse<T>(what: impl Into<String>, fix: impl Into<String>) -> Result<T, Refusal> {
    Err(Refusal {
        what: what.into(),
        fix: fix.into(),
    })
}

pub(super) fn kind_of(module: &Module, global: &GlobalVariable) -> Result<BindingKind, Refusal> {
    match (global.space, &module.types[global.ty].inner) {
        (_, TypeInner::BindingArray { .. }) => refuse(
            "a binding array",
            "declare each element as a binding of its own",
        ),
        (AddressSpace::Immediate, _) => refuse(
            "immediate data",
            "make it a `var<uniform>` with a `@group` and a `@binding`",
        ),
        (AddressSpace::Uniform, _) => Ok(BindingKind::Uniform(element(module, global.ty))),
        (AddressSpace::Storage { access }, _) => {
            Ok(BindingKind::Buffer(buffer(module, global.ty, access)))
        }
        (_, TypeInner::Sampler { comparison: false }) => Ok(BindingKind::Sampler),
        (_, TypeInner::Sampler { .. }) => refuse(
            "a comparison sampler",
            "read the depth with `textureLoad` and compare it yourself",
        ),
        (
            _,
            &TypeInner::Image {
                dim,
                arrayed,
                class,
            },
        ) => texture(dim, arrayed, class),
        (_, TypeInner::AccelerationStructure { .. }) => refuse(
            "an acceleration structure",
            "only a shader with a bindings.yaml can declare one",
        ),
        _ => refuse(
            "not a buffer, a texture or a sampler",
            "write `var<storage>`, `var<uniform>`, `var<workgroup>` or `var<private>`",
        ),
    }
}

fn buffer(module: &Module, ty: Handle<Type>, access: StorageAccess) -> BufferBinding {
    let access = if access.contains(StorageAccess::STORE) {
        BufferAccess::ReadWrite
    } else {
        BufferAccess::Read
    };
    match module.types[ty].inner {
        TypeInner::Array {
            base,
            size: ArraySize::Dynamic,
            ..
        } => BufferBinding::new(access, element(module, base), true),
        _ => BufferBinding::new(access, element(module, ty), false),
    }
}

fn element(module: &Module, ty: Handle<Type>) -> Element {
    let numbers = match module.types[ty].inner {
        TypeInner::Scalar(scalar) => schema_scalar(scalar).map(Element::Scalar),
        TypeInner::Vector { size, scalar } => {
            schema_scalar(scalar).map(|scalar| Element::Vector(size as u8, scalar))
        }
        _ => None,
    };
    numbers.unwrap_or_else(|| Element::Other(module.to_ctx().type_to_string(ty)))
}

fn texture(dim: ImageDimension, arrayed: bool, class: ImageClass) -> Result<BindingKind, Refusal> {
    use ImageClass::{Depth, External, Sampled, Storage};
    use ImageDimension::{Cube, D1, D2, D3};
    const KINDS: &str = "the textures that can be bound are `texture_2d`, `texture_3d<f32>`, \
        `texture_depth_2d`, `texture_cube_array<f32>`, `texture_storage_2d` and `texture_storage_3d`";
    let what = match (dim, arrayed, class) {
        (_, _, External) => "an external texture",
        (_, _, Sampled { multi: true, .. } | Depth { multi: true }) => "a multisampled texture",
        (D1, ..) => "a 1D texture",
        (D2 | D3, true, _) => "an arrayed texture",
        (D2, _, Sampled { kind, .. }) => return Ok(BindingKind::Texture2d(sample_class(kind))),
        (D2, _, Depth { .. }) => return Ok(BindingKind::TextureDepth),
        (D2, _, Storage { format, access }) => {
            return storage(format, access).map(BindingKind::Storage2d);
        }
        (D3, _, Storage { format, access }) => {
            return storage(format, access).map(BindingKind::Storage3d);
        }
        (
            D3,
            _,
            Sampled {
                kind: ScalarKind::Float,
                ..
            },
        ) => return Ok(BindingKind::Texture3d),
        (D3, ..) => "a 3D texture of integers",
        (Cube, false, _) => "a cube texture",
        (
            Cube,
            _,
            Sampled {
                kind: ScalarKind::Float,
                ..
            },
        ) => return Ok(BindingKind::TextureCubeArray),
        (Cube, ..) => "a cube array of integers or depths",
    };
    refuse(what, KINDS)
}

fn sample_class(kind: ScalarKind) -> SampleClass {
    match kind {
        ScalarKind::Uint => SampleClass::Uint,
        ScalarKind::Sint => SampleClass::Sint,
        _ => SampleClass::Float,
    }
}

fn storage(format: StorageFormat, access: StorageAccess) -> Result<StorageTexture, Refusal> {
    let name = format.to_wgsl();
    let allowing = |access| TextureFormat::list(access, TextureFormat::wgsl);
    let Some(format) = TextureFormat::allowing(TextureAccess::Write).find(|it| it.wgsl() == name)
    else {
        let fix = format!("use {}", allowing(TextureAccess::Write));
        return refuse(format!("a storage texture of `{name}`"), fix);
    };
    let access = match access {
        StorageAccess::LOAD => TextureAccess::Read,
        StorageAccess::STORE => TextureAccess::Write,
        _ if access.contains(StorageAccess::ATOMIC) => {
            return refuse("an atomic texture", "keep atomics in a storage buffer");
        }
        _ if format.allows(TextureAccess::ReadWrite) => TextureAccess::ReadWrite,
        _ => {
            return refuse(
                format!("a `read_write` texture of `{name}`"),
                format!(
                    "only {} can be both; write this one, and read through a second binding",
                    allowing(TextureAccess::ReadWrite)
                ),
            );
        }
    };
    Ok(StorageTexture { format, access })
}
