//! One entry point of one text, under one choice of `specialize` parameters and overrides.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use compute_gpu::{Bind, Buffer, Compare, CompileError, Program, ProgramState, SamplerDesc};
use compute_schema::{BindingKind, SlotKind};
use compute_wgsl::{
    BindingUsage, BufferLayout, Diagnostic, Diagnostics, Ids, Shader, Shape, Signature, TypeLayout,
};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::ArgumentError;
use crate::AbiError;
use crate::interface::{Interface, Role};

const ALL_IDS: [Ids; 3] = [Ids::Workgroups, Ids::Extent, Ids::LiveRow];

#[derive(Debug)]
pub(super) struct Entry {
    /// The target of the entry's launches in the shader's status.
    pub(super) name: String,
    pub(super) shader: Shader,
    pub(super) signature: Signature,
    pub(super) interface: Interface,
    /// Each name that a launch may give. A usual shader has so few that a scan beats a hash.
    meanings: Vec<(SmolStr, Meaning)>,
    pub(super) bindings: Vec<BindingFacts>,
    /// Whether the launch binds what only a launch by name may.
    pub(super) binds_by_name: bool,
    /// A program for each of [`ALL_IDS`], made at its first use.
    programs: [OnceLock<Program>; 3],
    /// For each program, the latest revision of the text whose errors it has been told of.
    told: [AtomicU64; 3],
}

/// What a name among the arguments stands for. A binding and a param may share one.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Meaning {
    pub(super) binding: Option<usize>,
    pub(super) param: Option<usize>,
    /// Whether the name is a `specialize` parameter or an override.
    pub(super) is_choice: bool,
}

#[derive(Debug, Default)]
pub(super) struct BindingFacts {
    /// The binding's place in the signature's slots, if the entry point reaches it.
    pub(super) slot: Option<usize>,
    pub(super) usage: BindingUsage,
    /// Where the elements lie, if the binding is an array whose length can be an extent.
    pub(super) elements: Option<Elements>,
    /// Whether the binding's length is an output's, or goes into the size of one.
    pub(super) is_measured: bool,
    /// What fills the slot if the launch gives nothing.
    default: Mutex<Option<Bind>>,
    /// A uniform's latest contents, and the buffer that holds them.
    uniform: Mutex<Option<(Vec<u8>, Buffer)>>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Elements {
    start: u32,
    stride: u32,
    fixed_len: Option<u32>,
}

impl Entry {
    /// Works out the signature of `shader`, which has its entry point and its choices.
    pub(super) fn new(owner: &Program, shader: Shader, name: String) -> Result<Self, Diagnostics> {
        let signature = shader.signature(&compute_gpu::profile_of(&owner.client().device()))?;
        let schema = shader.specialized_schema();
        let mut bindings =
            Vec::from_iter(signature.usage.bindings().map(|(_, usage)| BindingFacts {
                usage,
                ..BindingFacts::default()
            }));
        let role = |(index, binding): (usize, &compute_schema::Binding)| match binding.output {
            Some(_) if signature.counts(index) => Role::Append,
            Some(_) if bindings[index].usage.written => Role::Output,
            _ => Role::Input,
        };
        let roles = schema.bindings.iter().enumerate().map(role).collect();
        let interface = Interface::new(owner, &shader, roles, true);
        let measured = interface.sizes().flat_map(|size| size.bindings());
        for index in measured.chain(interface.output_order.iter().copied()) {
            bindings[index].is_measured = true;
        }
        let mut binds_by_name = false;
        for (place, (slot, layout)) in signature.slots.iter().enumerate() {
            let Some(index) = slot.declared_by.filter(|&at| bindings[at].slot.is_none()) else {
                continue;
            };
            bindings[index].slot = Some(place);
            let kind = &schema.bindings[index].kind;
            if let Some(layout) = layout {
                interface.set_element(index, layout);
                bindings[index].elements = Elements::of(kind, layout);
            }
            binds_by_name |= matches!(kind, BindingKind::AccelerationStructure);
        }
        Ok(Self {
            name,
            meanings: Vec::from_iter(meanings(&shader)),
            shader,
            signature,
            interface,
            bindings,
            binds_by_name,
            programs: Default::default(),
            told: Default::default(),
        })
    }

    #[inline]
    pub(super) fn meaning(&self, name: &SmolStr) -> Result<Meaning, ArgumentError> {
        match self.meanings.iter().find(|(known, _)| known == name) {
            Some((_, meaning)) => Ok(*meaning),
            None => Err(self.unknown(name)),
        }
    }

    /// The program for launches that say in this way which ids to run. The first call starts its compile.
    #[inline]
    pub(super) fn program(&self, ids: Ids) -> &Program {
        self.programs[ids as usize].get_or_init(|| {
            let program = self.interface.owner.create_reported_variant(&self.name);
            program.compile(self.signature.shader(ids));
            program
        })
    }

    /// Starts the programs that `earlier` has, and says whether any is still compiling.
    pub(super) fn is_catching_up_with(&self, earlier: &Self) -> bool {
        let needed = ALL_IDS
            .into_iter()
            .filter(|&ids| earlier.programs[ids as usize].get().is_some());
        let states = Vec::from_iter(needed.map(|ids| self.program(ids).peek_state()));
        states
            .iter()
            .any(|state| matches!(state, ProgramState::Pending))
    }

    /// Why the device would not build a program of the entry, though naga accepts its text.
    pub(super) fn refusal(&self) -> Option<Diagnostics> {
        let mut programs = self.programs.iter().filter_map(OnceLock::get);
        programs.find_map(|program| match program.peek_state() {
            ProgramState::Failed(error) if matches!(*error, CompileError::Device(_)) => {
                let file = &self.shader.body().files()[0];
                Some(Diagnostic::whole_file(file, error.to_string()).into())
            }
            _ => None,
        })
    }

    /// Has a program report that it stands in for a later `revision` of the text, which has `errors`.
    pub(super) fn note_stale(&self, ids: Ids, revision: u64, errors: &Diagnostics) {
        if self.told[ids as usize].swap(revision, Ordering::Relaxed) != revision {
            self.program(ids).fail_compile(errors.clone(), None);
        }
    }

    /// What fills the slot of a sampler or a texture that was left out.
    pub(super) fn default_for(&self, index: usize, kind: &SlotKind) -> Result<Bind, AbiError> {
        let mut default = self.bindings[index].default.lock();
        if let Some(known) = default.as_ref().filter(|it| it.is_alive()) {
            return Ok(known.clone());
        }
        let owner = &self.interface.owner;
        let made = match owner.create_stand_in(kind)? {
            Some(texture) => texture,
            None => {
                let mut desc = SamplerDesc::default();
                desc.compare = (*kind == SlotKind::ComparisonSampler).then_some(Compare::Always);
                (&owner.create_sampler("__sampler", desc)?).into()
            }
        };
        Ok(default.insert(made).clone())
    }

    /// A buffer that holds `bytes`, for a uniform. Launches with the same contents share one.
    pub(super) fn uniform(&self, index: usize, bytes: &[u8]) -> Result<Buffer, AbiError> {
        let mut latest = self.bindings[index].uniform.lock();
        match &*latest {
            Some((known, buffer)) if known == bytes && buffer.is_alive() => Ok(buffer.clone()),
            _ => {
                let desc = compute_gpu::BufferDesc::bytes(bytes.len() as u64).recycled();
                let name = format!("__{}", self.interface.names[index]);
                let buffer = self.interface.create_output(&name, desc)?;
                buffer.write_bytes(bytes, 0)?;
                Ok(latest.insert((bytes.to_vec(), buffer)).1.clone())
            }
        }
    }
}

fn meanings(shader: &Shader) -> FxHashMap<SmolStr, Meaning> {
    let (schema, mut meanings) = (shader.schema(), FxHashMap::<SmolStr, Meaning>::default());
    for (index, binding) in schema.bindings.iter().enumerate() {
        meanings
            .entry(binding.name.as_str().into())
            .or_default()
            .binding = Some(index);
    }
    for (index, param) in schema.params.iter().enumerate() {
        meanings
            .entry(param.name.as_str().into())
            .or_default()
            .param = Some(index);
    }
    for name in schema
        .specialize
        .iter()
        .map(|it| &it.name)
        .chain(shader.overrides())
    {
        meanings.entry(name.as_str().into()).or_default().is_choice = true;
    }
    meanings
}

impl Elements {
    /// The array that a buffer binding is, or ends in, unless it holds atomics.
    fn of(kind: &BindingKind, layout: &BufferLayout) -> Option<Self> {
        let BindingKind::Buffer(buffer) = kind else {
            return None;
        };
        let of_array = |start, array: &TypeLayout| match &array.shape {
            Shape::Array {
                element,
                count,
                stride,
            } if array.name.starts_with("array") && !has_atomics(element) => Some(Self {
                start,
                stride: *stride,
                fixed_len: *count,
            }),
            _ => None,
        };
        match &layout.element.shape {
            _ if buffer.array => (!has_atomics(&layout.element)).then_some(Self {
                start: 0,
                stride: layout.stride,
                fixed_len: None,
            }),
            Shape::Struct(fields) => {
                let last = fields.last()?;
                of_array(last.offset, &last.layout)
                    .filter(|it| it.fixed_len.is_none() || fields.len() == 1)
            }
            _ => of_array(0, &layout.element),
        }
    }

    /// How many elements the shader sees in `buffer`.
    #[inline]
    pub(super) fn len(self, buffer: &Buffer) -> u64 {
        let fitting = || buffer.bytes().saturating_sub(self.start.into()) / u64::from(self.stride);
        self.fixed_len.map_or_else(fitting, u64::from)
    }
}

fn has_atomics(layout: &TypeLayout) -> bool {
    match &layout.shape {
        Shape::Struct(fields) => fields.iter().any(|field| has_atomics(&field.layout)),
        Shape::Array { element, .. } => has_atomics(element),
        _ => layout.name.starts_with("atomic"),
    }
}
