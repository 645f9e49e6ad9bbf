//! The kind of binding that a WGSL variable amounts to.

use compute_schema::{
    BindingKind, BufferAccess, BufferBinding, Dimension, Element, SampleClass, SampledTexture,
    StorageTexture, TextureAccess, TextureFormat,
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
        (_, TypeInner::Sampler { .. }) => Ok(BindingKind::ComparisonSampler),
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
    let dimension = match (dim, arrayed) {
        (ImageDimension::D1, _) => Dimension::D1,
        (ImageDimension::D2, false) => Dimension::D2,
        (ImageDimension::D2, true) => Dimension::D2Array,
        (ImageDimension::D3, _) => Dimension::D3,
        (ImageDimension::Cube, false) => Dimension::Cube,
        (ImageDimension::Cube, true) => Dimension::CubeArray,
    };
    let class = match class {
        ImageClass::External => return refuse("an external texture", "bind a `texture_2d<f32>`"),
        ImageClass::Sampled { multi: true, .. } | ImageClass::Depth { multi: true } => {
            return refuse(
                "a multisampled texture",
                "resolve it, and bind the result as a `texture_2d`",
            );
        }
        ImageClass::Storage { format, access } => {
            return storage(dimension, format, access).map(BindingKind::StorageTexture);
        }
        ImageClass::Sampled { kind, .. } => sample_class(kind),
        ImageClass::Depth { .. } => SampleClass::Depth,
    };
    Ok(BindingKind::Texture(SampledTexture { dimension, class }))
}

fn sample_class(kind: ScalarKind) -> SampleClass {
    match kind {
        ScalarKind::Uint => SampleClass::Uint,
        ScalarKind::Sint => SampleClass::Sint,
        _ => SampleClass::Float,
    }
}

fn storage(
    dimension: Dimension,
    format: StorageFormat,
    access: StorageAccess,
) -> Result<StorageTexture, Refusal> {
    let name = format.to_wgsl();
    let allowing = |access| TextureFormat::list(access, TextureFormat::wgsl);
    let known = TextureFormat::from_tag(name);
    let Some(format) = known.filter(|it| it.supports_storage()) else {
        let feature = match format {
            StorageFormat::Bgra8Unorm => "bgra8unorm-storage",
            StorageFormat::R64Uint => "texture-int64-atomic",
            _ => "texture-formats-tier1",
        };
        let nearest =
            known.map(|it| format!("`{}`", it.nearest_allowing(TextureAccess::Write).wgsl()));
        let fix = nearest.unwrap_or_else(|| allowing(TextureAccess::Write));
        return refuse(
            format!("a storage texture of `{name}`"),
            format!(
                "that needs the optional feature `{feature}`, which compute does not use; use {fix}"
            ),
        );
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
                    "only {} can be both without the optional feature `texture-formats-tier2`; write this one, and read through a second binding",
                    allowing(TextureAccess::ReadWrite)
                ),
            );
        }
    };
    Ok(StorageTexture {
        dimension,
        format,
        access,
    })
}
