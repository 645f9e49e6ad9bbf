//! A buffer as an author asks for it, with its type still a name.

use std::sync::Arc;

use compute_gpu::{BufferDesc, CallError, ElementError, ElementType, Usage};
use compute_schema::text::truncate;
use compute_schema::{BindingKind, Element, Vec3Stride, nearest};
use compute_wgsl::{Diagnostics, Shader, Shape, StructError};

use crate::ShaderRef;

/// Why a buffer, or a view of one, was not made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant")]
pub enum BufferError {
    #[error("unknown buffer type `{name}`; {hint}")]
    #[non_exhaustive]
    UnknownType { name: String, hint: String },
    #[error("the struct `{name}` cannot be laid out, because '{shader}' has errors:\n{errors}")]
    #[non_exhaustive]
    BrokenShader {
        name: String,
        shader: Arc<str>,
        errors: Diagnostics,
    },
    #[error(transparent)]
    Element(#[from] ElementError),
    #[error(transparent)]
    Call(#[from] CallError),
}

/// What kind of buffer to make. Its contents start as zeros.
#[derive(Clone, Debug)]
pub struct BufferOptions {
    element: String,
    len: u64,
    stride: Option<Vec3Stride>,
    usage: Usage,
    is_untyped: bool,
}

impl BufferOptions {
    /// `len` elements of a plain type (see [`ElementType::named`]) or of one of the shader's structs.
    /// For a struct that ends in a runtime-sized array, `len` counts that array.
    pub fn new(element: impl Into<String>, len: u64) -> Self {
        Self {
            element: element.into(),
            len,
            stride: None,
            usage: Usage::empty(),
            is_untyped: false,
        }
    }

    /// `size` bytes, rounded up to whole `f32` elements. It can fill a binding of any numbers.
    pub fn bytes(size: u64) -> Self {
        Self {
            is_untyped: true,
            ..Self::new("f32", size.div_ceil(4))
        }
    }

    /// Adds any of `READBACK`, `VERTEX`, `INDEX` and `INDIRECT`.
    pub fn usage(mut self, usage: Usage) -> Self {
        self.usage |= usage;
        self
    }

    /// Lets the buffer be read back.
    pub fn readback(self) -> Self {
        self.usage(Usage::READBACK)
    }

    /// Decides the stride of vec3 elements, which otherwise follows the shader.
    pub fn stride(mut self, stride: Vec3Stride) -> Self {
        self.stride = Some(stride);
        self
    }

    /// Settles the type of the buffer `name`, by its owner's shader where it has one.
    pub(crate) fn settle(
        self,
        name: &str,
        owner: Option<&ShaderRef>,
    ) -> Result<BufferDesc, BufferError> {
        let mut element = element_named(&self.element, self.stride, name, owner)?;
        if self.is_untyped {
            element = element.untyped();
        }
        Ok(BufferDesc::new(element, self.len).usage(self.usage))
    }
}

/// The type of the buffer `name`, by its owner's shader where it has one.
pub(crate) fn element_named(
    element: &str,
    stride: Option<Vec3Stride>,
    name: &str,
    owner: Option<&ShaderRef>,
) -> Result<ElementType, BufferError> {
    let element = match (ElementType::named(element), owner) {
        (Some(plain), _) => plain,
        (None, Some(owner)) => struct_of(owner, element)?,
        (None, None) => plain_in_any_case(element, &[])?,
    };
    let followed = || stride_for(name, &owner?.shader().ok()?);
    match stride.or_else(|| element.is_vec3().then(followed)?) {
        Some(stride) => Ok(element.with_stride(stride)?),
        None => Ok(element),
    }
}

fn struct_of(owner: &ShaderRef, name: &str) -> Result<ElementType, BufferError> {
    let broken = |errors| BufferError::BrokenShader {
        name: name.into(),
        shader: owner.identity().clone(),
        errors,
    };
    match owner.shader().map_err(broken)?.struct_layout(name) {
        Ok(layout) => Ok(ElementType::of_struct(layout)?),
        Err(StructError::Parse(errors)) => Err(broken(errors)),
        Err(StructError::Unknown { known, .. }) => plain_in_any_case(name, &known),
        Err(_) => Err(unknown_type(name, &[])),
    }
}

/// Tried only after the shader's `structs`, one of which may well be called `Quat`.
fn plain_in_any_case(name: &str, structs: &[String]) -> Result<ElementType, BufferError> {
    let is_a_struct = structs.iter().any(|it| it.eq_ignore_ascii_case(name));
    (ElementType::named(&name.to_ascii_lowercase()).filter(|_| !is_a_struct))
        .ok_or_else(|| unknown_type(name, structs))
}

fn unknown_type(name: &str, structs: &[String]) -> BufferError {
    const LISTED: usize = 32;
    let mut known = ElementType::NAMES.to_vec();
    known.extend(structs.iter().map(String::as_str));
    let listed = known[..known.len().min(LISTED)].join(", ");
    let hint = match nearest(name, known.iter().copied()) {
        Some(near) => format!("did you mean `{near}`?"),
        None => format!("the types are {listed}"),
    };
    BufferError::UnknownType {
        name: truncate(name, 80),
        hint,
    }
}

/// The stride of the vec3 binding of that name, or else the one that all vec3 bindings share.
fn stride_for(name: &str, shader: &Shader) -> Option<Vec3Stride> {
    let bindings = &shader.schema().bindings;
    let namesake = bindings.iter().position(|binding| binding.name == name);
    let mut strides = (0..bindings.len()).filter_map(|index| stride_of(shader, index));
    let shared = || {
        strides
            .next()
            .filter(|&first| strides.all(|it| it == first))
    };
    namesake
        .and_then(|it| stride_of(shader, it))
        .or_else(shared)
}

/// The stride of a binding of vec3, or of a struct that only wraps an array of them.
fn stride_of(shader: &Shader, index: usize) -> Option<Vec3Stride> {
    shader.vec3_stride(index).or_else(|| {
        let BindingKind::Buffer(buffer) = &shader.schema().bindings[index].kind else {
            return None;
        };
        let Element::Other(name) = &buffer.element else {
            return None;
        };
        let layout = shader.struct_layout(name).ok()?;
        let (element, _) = layout.wrapped_elements()?;
        matches!(element.shape, Shape::Vector(3, _)).then_some(Vec3Stride::Padded)
    })
}
