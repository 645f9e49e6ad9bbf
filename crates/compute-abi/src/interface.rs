//! A shader's bindings as its runs or launches see them: which are outputs, and what to make for each.

use std::sync::{Arc, OnceLock};

use compute_gpu::{Buffer, BufferDesc, ElementType, Program};
use compute_schema::{BindingKind, Schema, SizeExpr, Vec3Stride};
use compute_wgsl::{BufferLayout, Shader, Shape};
use smol_str::SmolStr;

use crate::AbiError;
use crate::run::CountProgram;

/// The least that stands in for a buffer which was left out.
const STAND_IN_BYTES: u64 = 256;

/// What a call does with a binding that has a size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// The call sizes nothing: the binding has no size, or the entry point does not write it.
    Input,
    /// The call allocates the buffer unless it is given, and sets its count.
    Output,
    /// As an output, and the shader counts the elements.
    Append,
}

#[derive(Debug)]
pub(crate) struct Interface {
    pub(crate) owner: Program,
    shader: Shader,
    pub(crate) schema: Arc<Schema>,
    /// The name of each binding.
    pub(crate) names: Vec<SmolStr>,
    pub(crate) roles: Vec<Role>,
    /// The outputs, each after those whose length its size takes.
    pub(crate) output_order: Vec<usize>,
    /// By binding: whether the count is set after the launch, since that may change what it follows.
    pub(crate) is_counted_after: Vec<bool>,
    /// Whether every `count` follows live counts. In a run, only a bare `n` or `len(NAME)` does.
    pub(crate) is_of_launch: bool,
    /// The params that size an output.
    pub(crate) size_params: Vec<usize>,
    /// Whether the latest buffer made for an output stays alive under the output's name.
    pub(crate) names_outputs: bool,
    /// The element type of each binding, found on first use.
    elements: Vec<OnceLock<Result<ElementType, AbiError>>>,
    stand_ins: Vec<OnceLock<Buffer>>,
    /// By binding: what works out its `count` from live counts, made on first use.
    pub(crate) count_programs: Vec<OnceLock<CountProgram>>,
}

impl Interface {
    /// The interface in which every binding that has a size is an output.
    pub(crate) fn declared(owner: &Program, shader: &Shader) -> Self {
        let role = |binding: &compute_schema::Binding| match &binding.output {
            Some(output) if output.append => Role::Append,
            Some(_) => Role::Output,
            None => Role::Input,
        };
        Self::new(
            owner,
            shader,
            shader.schema().bindings.iter().map(role).collect(),
            false,
        )
    }

    pub(crate) fn new(
        owner: &Program,
        shader: &Shader,
        roles: Vec<Role>,
        is_of_launch: bool,
    ) -> Self {
        let schema = shader.specialized_schema().clone();
        let bindings = 0..schema.bindings.len();
        let mut output_order = schema.output_order();
        output_order.retain(|&index| roles[index] != Role::Input);
        let mut interface = Self {
            owner: owner.clone(),
            shader: shader.clone(),
            names: schema
                .bindings
                .iter()
                .map(|it| it.name.as_str().into())
                .collect(),
            output_order,
            is_counted_after: vec![false; bindings.len()],
            is_of_launch,
            count_programs: bindings.clone().map(|_| OnceLock::new()).collect(),
            size_params: Vec::new(),
            names_outputs: false,
            elements: bindings.clone().map(|_| OnceLock::new()).collect(),
            stand_ins: bindings.map(|_| OnceLock::new()).collect(),
            roles,
            schema,
        };
        interface.size_params = interface.sizes().flat_map(SizeExpr::params).collect();
        for index in interface.output_order.clone() {
            let follows = |source: usize| {
                interface.roles[source] == Role::Append || interface.is_counted_after[source]
            };
            let source = interface.count_of(index).and_then(SizeExpr::as_len);
            interface.is_counted_after[index] =
                source.is_some_and(follows) || interface.formula_of(index).is_some();
        }
        interface
    }

    /// An output's `count`. An append output has none.
    pub(crate) fn count_of(&self, index: usize) -> Option<&SizeExpr> {
        let output = self.schema.bindings[index].output.as_ref()?;
        (!output.append && !output.is_capacity).then_some(&output.size)
    }

    /// An output's `count`, if it takes arithmetic on what may be live counts.
    #[inline]
    pub(crate) fn formula_of(&self, index: usize) -> Option<&SizeExpr> {
        let size = self.count_of(index).filter(|_| self.is_of_launch)?;
        let is_bare = size.is_n() || size.as_len().is_some();
        (!is_bare && (size.uses_n() || size.bindings().next().is_some())).then_some(size)
    }

    /// The size of each output.
    pub(crate) fn sizes(&self) -> impl Iterator<Item = &SizeExpr> {
        let outputs = self
            .output_order
            .iter()
            .map(|&at| &self.schema.bindings[at].output);
        outputs.flatten().map(|output| &output.size)
    }

    /// The type of the buffers that are made for a binding.
    pub(crate) fn element(&self, index: usize) -> Result<&ElementType, AbiError> {
        let find = || {
            let name = match &self.schema.bindings[index].kind {
                BindingKind::Buffer(buffer) => buffer.element.to_string(),
                BindingKind::Uniform(element) => element.to_string(),
                _ => return Ok(ElementType::u32()),
            };
            let atomic = name.strip_prefix("atomic<");
            let inner = atomic.and_then(|rest| rest.strip_suffix('>'));
            match ElementType::named(inner.unwrap_or(&name)) {
                Some(plain) if plain.is_vec3() => {
                    let stride = self.shader.vec3_stride(index).unwrap_or(Vec3Stride::Flat);
                    Ok(plain.with_stride(stride)?)
                }
                Some(plain) => Ok(plain),
                None => Ok(ElementType::of_struct(self.shader.struct_layout(&name)?)?),
            }
        };
        let element = self.elements[index].get_or_init(find);
        element.as_ref().map_err(Clone::clone)
    }

    /// Takes a binding's [`element`](Self::element) from a compile, which knows every type.
    pub(crate) fn set_element(&self, index: usize, layout: &BufferLayout) {
        let named = match layout.element.shape {
            Shape::Scalar(scalar) => ElementType::named(scalar.wgsl()),
            _ => ElementType::named(&layout.element.name),
        };
        let element = match named {
            Some(plain) if plain.is_vec3() && layout.stride == 16 => {
                plain.with_stride(Vec3Stride::Padded)
            }
            Some(plain) => Ok(plain),
            None => ElementType::of_struct(layout.element.clone()),
        };
        self.elements[index].get_or_init(|| Ok(element?));
    }

    /// What is bound in place of an empty buffer, or of an unused input. No element is live.
    pub(crate) fn stand_in(&self, index: usize) -> Result<Buffer, AbiError> {
        if let Some(known) = self.stand_ins[index].get() {
            return Ok(known.clone());
        }
        let bytes = self.element(index).map_or(64 * STAND_IN_BYTES, |element| {
            STAND_IN_BYTES.max(element.stride().into())
        });
        let zeros = |name, bytes| {
            let desc = BufferDesc::bytes(bytes).constant(0).unnamed();
            self.owner.create_buffer(name, desc)
        };
        let made = zeros("__unused", bytes)?;
        made.start_count(|| zeros("__none_live", 4))?;
        Ok(self.stand_ins[index].get_or_init(|| made).clone())
    }

    /// Makes an output, or an output's counter.
    pub(crate) fn create_output(
        &self,
        name: &str,
        desc: BufferDesc,
    ) -> Result<Buffer, compute_gpu::CallError> {
        let desc = if self.names_outputs {
            desc
        } else {
            desc.unnamed()
        };
        self.owner.create_buffer(name, desc)
    }
}
