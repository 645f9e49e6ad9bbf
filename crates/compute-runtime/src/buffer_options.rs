//! A buffer as an author asks for it, with its type still a name.

use compute_gpu::{BufferDesc, ElementType, Usage};
use compute_schema::{Vec3Stride, nearest};
use compute_wgsl::{Shader, StructError};

use crate::{RuntimeError, ShaderRef};

/// What kind of buffer to make. Its contents start as zeros.
#[derive(Clone, Debug)]
pub struct BufferOptions {
    element: String,
    len: u64,
    stride: Option<Vec3Stride>,
    usage: Usage,
}

impl BufferOptions {
    /// `len` elements of a plain type (see [`ElementType::named`]) or of one of the shader's structs.
    pub fn new(element: impl Into<String>, len: u64) -> Self {
        Self {
            element: element.into(),
            len,
            stride: None,
            usage: Usage::empty(),
        }
    }

    /// `size` bytes, rounded up to whole `f32` elements.
    pub fn bytes(size: u64) -> Self {
        Self::new("f32", size.div_ceil(4))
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
    ) -> Result<BufferDesc, RuntimeError> {
        let mut element = match (ElementType::named(&self.element), owner) {
            (Some(plain), _) => plain,
            (None, Some(owner)) => struct_of(owner, &self.element)?,
            (None, None) => plain_in_any_case(&self.element, &[])?,
        };
        let followed = || stride_for(name, &owner?.shader().ok()?);
        if let Some(stride) = self.stride.or_else(|| element.is_vec3().then(followed)?) {
            element = element.with_stride(stride)?;
        }
        Ok(BufferDesc::new(element, self.len).usage(self.usage))
    }
}

fn struct_of(owner: &ShaderRef, name: &str) -> Result<ElementType, RuntimeError> {
    let broken = |errors| RuntimeError::BrokenShader {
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
fn plain_in_any_case(name: &str, structs: &[String]) -> Result<ElementType, RuntimeError> {
    let is_a_struct = structs.iter().any(|it| it.eq_ignore_ascii_case(name));
    (ElementType::named(&name.to_ascii_lowercase()).filter(|_| !is_a_struct))
        .ok_or_else(|| unknown_type(name, structs))
}

fn unknown_type(name: &str, structs: &[String]) -> RuntimeError {
    const LISTED: usize = 32;
    let known = || {
        ElementType::NAMES
            .into_iter()
            .chain(structs.iter().map(String::as_str))
    };
    let hint = match nearest(name, known()) {
        Some(near) => format!("did you mean `{near}`?"),
        None => format!(
            "the types are {}",
            known().take(LISTED).collect::<Vec<_>>().join(", ")
        ),
    };
    RuntimeError::UnknownType {
        name: name.chars().take(80).collect(),
        hint,
    }
}

/// The stride of the vec3 binding of that name, or else the one that all vec3 bindings share.
fn stride_for(name: &str, shader: &Shader) -> Option<Vec3Stride> {
    let bindings = &shader.schema().bindings;
    let namesake = bindings.iter().position(|binding| binding.name == name);
    namesake
        .and_then(|index| shader.vec3_stride(index))
        .or_else(|| {
            let mut strides = (0..bindings.len()).filter_map(|index| shader.vec3_stride(index));
            strides
                .next()
                .filter(|&first| strides.all(|stride| stride == first))
        })
}
