//! One specialization of a kernel.

use std::sync::Arc;

use compute_gpu::{Buffer, BufferDesc, ElementType, Program, ProgramState};
use compute_schema::text::truncate;
use compute_schema::{BindingKind, Element, SizeExpr, Specialization, nearest};
use compute_wgsl::{Profile, Shader, ShaderUsage};

use crate::AbiError;
use crate::interface::Interface;

/// A kernel under one choice of `specialize` parameters.
///
/// A variant stays usable after the shader's files have changed, and its last clone frees its program.
#[derive(Clone, Debug)]
pub struct Variant(pub(crate) Arc<Inner>);

#[derive(Debug)]
pub(crate) struct Inner {
    name: String,
    pub(crate) program: Program,
    shader: Shader,
    pub(crate) interface: Interface,
    /// The live count of an `n` that has none. One shared between variants would make them wait for
    /// each other's compiles.
    pub(crate) all_live: Buffer,
}

impl Variant {
    pub(crate) fn new(
        owner: &Program,
        shader: &Shader,
        specialization: &Specialization,
    ) -> Result<Self, AbiError> {
        let is_bindable = |kind: &BindingKind| {
            matches!(
                kind,
                BindingKind::Buffer(_) | BindingKind::Columns(_) | BindingKind::Uniform(_)
            )
        };
        let bindings = &shader.schema().bindings;
        if let Some(other) = bindings.iter().find(|it| !is_bindable(&it.kind)) {
            return Err(AbiError::NotABuffer {
                name: other.name.clone(),
                kind: other.kind.tag(),
            });
        }
        let word = BufferDesc::new(ElementType::u32(), 1);
        let all_live = owner.create_buffer("__live", word.constant(u32::MAX).unnamed())?;

        let name = match shader.entry_points() {
            [_, _, ..] if shader.entry_point() != "main" => {
                format!("{}.variant({specialization})", shader.entry_point())
            }
            _ => format!("variant({specialization})"),
        };
        let shader = shader.specialize(specialization).for_run();
        let program = owner.create_variant(&name);
        program.compile(shader.clone());
        let mut interface = Interface::declared(owner, &shader);
        interface.names_outputs = true;
        Ok(Self(Arc::new(Inner {
            name,
            program,
            shader,
            interface,
            all_live,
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
        for size in self.0.interface.sizes() {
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
        let mut mentioned = self.0.interface.sizes().flat_map(SizeExpr::bindings);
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

/// Raw words fit any type that has their size, since a run's sizes count elements.
fn fits(wanted: &ElementType, given: &ElementType) -> bool {
    wanted.layout().shape == given.layout().shape
        || given.is_untyped() && wanted.stride() == given.stride()
}

impl Inner {
    /// The binding of this name among the outputs, or among the inputs.
    pub(crate) fn index_of(&self, name: &str, is_output: bool) -> Result<usize, AbiError> {
        let bindings = self.interface.schema.bindings.iter().enumerate();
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

    /// Refuses a buffer of other scalars or lanes. Structs and strides are checked with the launch.
    pub(crate) fn check_type(&self, index: usize, buffer: &Buffer) -> Result<(), AbiError> {
        let binding = &self.interface.schema.bindings[index];
        let is_plain = match &binding.kind {
            BindingKind::Buffer(buffer) => !matches!(buffer.element, Element::Other(_)),
            kind => matches!(kind, BindingKind::Columns(_)),
        };
        match is_plain
            .then(|| self.interface.element(index).ok())
            .flatten()
        {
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
}

impl PartialEq for Variant {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Variant {}
