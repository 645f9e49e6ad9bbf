//! One specialization of a kernel.

use std::sync::{Arc, OnceLock};

use compute_gpu::{Buffer, BufferDesc, ElementType, Program, ProgramState};
use compute_schema::text::truncate;
use compute_schema::{BindingKind, Element, Schema, SizeExpr, Specialization, Vec3Stride, nearest};
use compute_wgsl::{Profile, Shader, ShaderUsage};
use smol_str::SmolStr;

use crate::AbiError;

/// The least that stands in for an input which was left out.
const STAND_IN_BYTES: u64 = 256;

/// A kernel under one choice of `specialize` parameters.
///
/// A variant stays usable after the shader's files have changed, and its last clone frees its program.
#[derive(Clone, Debug)]
pub struct Variant(pub(crate) Arc<Inner>);

#[derive(Debug)]
pub(crate) struct Inner {
    name: String,
    pub(crate) owner: Program,
    pub(crate) program: Program,
    shader: Shader,
    pub(crate) schema: Arc<Schema>,
    /// The name of each binding.
    pub(crate) names: Vec<SmolStr>,
    pub(crate) output_order: Vec<usize>,
    /// By binding: whether the run's own appends give the count, which is then known only afterwards.
    pub(crate) follows_own_append: Vec<bool>,
    /// The live count of an `n` that has none. One shared between variants would make them wait for
    /// each other's compiles.
    pub(crate) all_live: Buffer,
    /// The element type of each binding, found on first use.
    elements: Vec<OnceLock<Result<ElementType, AbiError>>>,
    stand_ins: Vec<OnceLock<Buffer>>,
}

impl Variant {
    pub(crate) fn new(
        owner: &Program,
        shader: &Shader,
        specialization: &Specialization,
    ) -> Result<Self, AbiError> {
        let is_bindable =
            |kind: &BindingKind| matches!(kind, BindingKind::Buffer(_) | BindingKind::Columns(_));
        let bindings = &shader.schema().bindings;
        if let Some(other) = bindings.iter().find(|it| !is_bindable(&it.kind)) {
            return Err(AbiError::NotABuffer {
                name: other.name.clone(),
                kind: other.kind.tag(),
            });
        }
        let word = BufferDesc::new(ElementType::u32(), 1);
        let all_live = owner.create_buffer("__live", word.constant(u32::MAX).unnamed())?;

        let name = if specialization.is_empty() {
            "variant()".into()
        } else {
            format!("variant({specialization})")
        };
        let shader = shader.specialize(specialization).for_run();
        let program = owner.create_variant(&name);
        let schema = shader.specialized_schema().clone();
        let names = schema.bindings.iter().map(|it| it.name.as_str().into());
        program.compile(shader.clone());
        Ok(Self(Arc::new(Inner {
            name,
            owner: owner.clone(),
            program,
            names: names.collect(),
            output_order: schema.output_order(),
            follows_own_append: (0..schema.bindings.len())
                .map(|index| follows_own_append(&schema, index))
                .collect(),
            all_live,
            elements: schema.bindings.iter().map(|_| OnceLock::new()).collect(),
            stand_ins: schema.bindings.iter().map(|_| OnceLock::new()).collect(),
            shader,
            schema,
        })))
    }

    /// The target of the variant's runs in the shader's status.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The variant's complete WGSL, with the plain entry point. Large runs may take a tuned one.
    ///
    /// # Errors
    ///
    /// The shader's text has a mistake that keeps the WGSL from being generated.
    pub fn wgsl(&self) -> Result<String, AbiError> {
        let generated = self.0.shader.generate(&Profile::portable())?;
        Ok(generated.text().to_owned())
    }

    /// Where the variant's compile stands.
    pub fn state(&self) -> ProgramState {
        self.0.program.state()
    }

    /// What the compiled variant really uses, or `None` while it compiles. A binding or param that
    /// an output's size mentions is used.
    ///
    /// # Errors
    ///
    /// The variant did not compile.
    pub fn usage(&self) -> Result<Option<Arc<ShaderUsage>>, AbiError> {
        let Some(mut usage) = self.compiled_usage()? else {
            return Ok(None);
        };
        for size in self.0.output_sizes() {
            let usage = Arc::make_mut(&mut usage);
            size.bindings()
                .for_each(|index| usage.bindings[index].used = true);
            size.params().for_each(|index| usage.params[index] = true);
        }
        Ok(Some(usage))
    }

    /// Whether a run must be given this input, or `None` until the variant has compiled.
    ///
    /// # Errors
    ///
    /// The shader has no such input, or the variant did not compile.
    pub fn needs(&self, input: &str) -> Result<Option<bool>, AbiError> {
        self.needs_binding(self.0.index_of(input, false)?)
    }

    pub(crate) fn needs_binding(&self, index: usize) -> Result<Option<bool>, AbiError> {
        let mut mentioned = self.0.output_sizes().flat_map(SizeExpr::bindings);
        if mentioned.any(|binding| binding == index) {
            return Ok(Some(true));
        }
        let usage = self.compiled_usage()?;
        Ok(usage.map(|usage| usage.bindings[index].used))
    }

    fn compiled_usage(&self) -> Result<Option<Arc<ShaderUsage>>, AbiError> {
        match self.0.program.usage() {
            Ok(usage) => Ok(Some(usage)),
            Err(ProgramState::Failed(reason)) => Err(AbiError::Compile(reason)),
            Err(_) => Ok(None),
        }
    }
}

fn follows_own_append(schema: &Schema, index: usize) -> bool {
    let output = schema.bindings[index].output.as_ref();
    let counted = output.filter(|output| !output.append && !output.is_capacity);
    let source = counted.and_then(|output| output.size.as_len());
    source.is_some_and(|at| schema.bindings[at].appends() || follows_own_append(schema, at))
}

/// Raw words fit any type that has their size, since a run's sizes count elements.
fn fits(wanted: &ElementType, given: &ElementType) -> bool {
    wanted.layout().shape == given.layout().shape
        || given.is_untyped() && wanted.stride() == given.stride()
}

impl Inner {
    fn output_sizes(&self) -> impl Iterator<Item = &SizeExpr> {
        let outputs = self.schema.bindings.iter();
        outputs.filter_map(|binding| Some(&binding.output.as_ref()?.size))
    }

    /// The binding of this name among the outputs, or among the inputs.
    pub(crate) fn index_of(&self, name: &str, is_output: bool) -> Result<usize, AbiError> {
        let bindings = self.schema.bindings.iter().enumerate();
        let of_role = bindings.filter(|(_, binding)| binding.output.is_some() == is_output);
        if let Some((index, _)) = of_role.clone().find(|(_, binding)| binding.name == name) {
            return Ok(index);
        }
        let role = if is_output { "output" } else { "input" };
        let names = Vec::from_iter(of_role.map(|(_, binding)| binding.name.as_str()));
        let known = match nearest(name, names.iter().copied()) {
            Some(near) => format!("did you mean `{near}`?"),
            None if names.is_empty() => "it has none".into(),
            None => format!("its {role}s are `{}`", names.join("`, `")),
        };
        let name = truncate(name, 80);
        Err(AbiError::UnknownName { role, name, known })
    }

    /// The type of the buffers that are made for a binding.
    pub(crate) fn element(&self, index: usize) -> Result<&ElementType, AbiError> {
        let find = || {
            let BindingKind::Buffer(buffer) = &self.schema.bindings[index].kind else {
                return Ok(ElementType::u32());
            };
            let name = buffer.element.to_string();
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

    /// Refuses a buffer of other scalars or lanes. Structs and strides are checked with the launch.
    pub(crate) fn check_type(&self, index: usize, buffer: &Buffer) -> Result<(), AbiError> {
        let binding = &self.schema.bindings[index];
        let is_plain = !matches!(&binding.kind, BindingKind::Buffer(buffer) if matches!(buffer.element, Element::Other(_)));
        match is_plain.then(|| self.element(index).ok()).flatten() {
            Some(wanted) if !fits(wanted, buffer.element()) => Err(AbiError::WrongType {
                name: binding.name.clone(),
                wanted: if let BindingKind::Columns(_) = binding.kind {
                    "a table of columns".into()
                } else {
                    wanted.name().into()
                },
                key: buffer.label().clone(),
                given: buffer.element().name().into(),
            }),
            _ => Ok(()),
        }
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
}

impl PartialEq for Variant {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Variant {}
