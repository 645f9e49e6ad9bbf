//! Which of the passes' conditions a module meets.

use naga::valid::ModuleInfo;
use naga::{AddressSpace, GlobalVariable, Handle, Module};

use super::appends::Appends;
use super::atomics::{Totals, find_totals, reads_atomics};
use super::cost::{Cost, Costs};
use super::gather::LEAST_BYTES;
use super::guards::guard_loops;
use super::inlining::Inlining;
use super::kernel::Kernel;
use super::vectors::struct_buffers;
use crate::analysis::{cooperates, may_wait};

/// A workgroup of the author's that is smaller has too little to gather to pay for the barriers.
const LEAST_GATHERING_SIZE: u32 = 64;

const WAITS: &str =
    "a loop's end depends on memory that the shader writes, so it may wait for another invocation";

/// What the conditions need to know besides the module.
#[derive(Clone, Debug)]
pub(super) struct Setting {
    /// Whether the entry point is a generated one.
    pub(super) is_wrapped: bool,
    pub(super) has_a_free_uniform: bool,
    /// The bindings that have a generated `NAME_append`.
    pub(super) outputs: Vec<String>,
    pub(super) max_workgroup_bytes: u32,
}

pub(super) struct Facts {
    /// The author's function, or why its ids must stay in its own workgroups.
    pub(super) kernel: Result<Kernel, &'static str>,
    /// How ids are interleaved, or why they cannot be.
    pub(super) inlining: Result<Inlining, &'static str>,
    /// The cost of one id.
    pub(super) cost: Cost,
    pub(super) vectors: Vec<Handle<GlobalVariable>>,
    pub(super) totals: Vec<Totals>,
    pub(super) appends: Vec<Appends>,
    /// The names of the buffers that do not get vectors, and why.
    pub(super) without_vectors: Vec<(String, &'static str)>,
    /// The names of the words and the outputs that are not gathered, and why.
    pub(super) ungathered: Vec<(String, &'static str)>,
    /// The workgroup memory that the author's code uses.
    pub(super) workgroup_bytes: u32,
}

pub(super) fn name_of(module: &Module, global: Handle<GlobalVariable>) -> String {
    module.global_variables[global]
        .name
        .clone()
        .unwrap_or_default()
}

impl Facts {
    /// `module` has nothing that its entry point does not use.
    pub(super) fn of(setting: &Setting, module: &Module, info: &ModuleInfo) -> Self {
        // Only an atomic tells of another invocation's write, so without one a counted loop is no wait.
        let waits = may_wait(module, info)
            && (reads_atomics(module, &setting.outputs)
                || guard_loops(&mut module.clone()).has_doubts());
        let kernel = match Kernel::read(module, setting.is_wrapped) {
            _ if waits => Err(WAITS),
            _ if cooperates(module, info) => {
                Err("the shader uses workgroup memory, a barrier or a subgroup operation")
            }
            Some(kernel) if kernel.extent.is_none() && !setting.has_a_free_uniform => {
                Err("the shader leaves the device no uniform buffer for its workgroup counts")
            }
            kernel => kernel.ok_or("the shader takes a subgroup's built-in"),
        };
        let entry = &module.entry_points[0];
        let main = kernel.as_ref().ok().and_then(|it| it.main);
        let inlining = match kernel {
            Ok(_) => Inlining::of(
                module,
                info,
                main.map_or(module.functions.len(), |it| it.index()),
            ),
            Err(_) => Err("the shape must stay"),
        };
        let main = main.map_or(&entry.function, |it| &module.functions[it]);
        let globals = module.global_variables.iter().map(|it| it.1);
        let shared = globals.filter(|it| it.space == AddressSpace::WorkGroup);
        let sizes = shared.map(|it| module.types[it.ty].inner.size(module.to_ctx()));
        let mut facts = Self {
            kernel,
            inlining,
            cost: Costs::of_module(module).of_blocks([&main.body]),
            vectors: Vec::new(),
            totals: Vec::new(),
            appends: Vec::new(),
            without_vectors: Vec::new(),
            ungathered: Vec::new(),
            workgroup_bytes: sizes.map(|bytes| bytes.next_multiple_of(16)).sum(),
        };
        for (buffer, obstacle) in struct_buffers(module) {
            match obstacle.or(waits.then_some(WAITS)) {
                Some(obstacle) => facts
                    .without_vectors
                    .push((name_of(module, buffer), obstacle)),
                None => facts.vectors.push(buffer),
            }
        }
        facts.find_gathered(setting, module);
        let wanted = (facts.totals.len() + facts.appends.len()) as u32 * LEAST_BYTES;
        let invocations: u32 = entry.workgroup_size.iter().product();
        if waits {
            facts.gather_nothing(module, WAITS);
        } else if facts.free_bytes(setting) < wanted {
            facts.gather_nothing(module, "too little workgroup memory is free");
        } else if facts.kernel.is_err() && invocations < LEAST_GATHERING_SIZE {
            facts.gather_nothing(module, "the workgroup has fewer than 64 invocations");
        }
        facts
    }

    pub(super) fn free_bytes(&self, setting: &Setting) -> u32 {
        setting
            .max_workgroup_bytes
            .saturating_sub(self.workgroup_bytes)
    }

    fn find_gathered(&mut self, setting: &Setting, module: &Module) {
        let (totals, mut refused) = find_totals(module);
        self.totals = totals;
        for appends in setting
            .outputs
            .iter()
            .filter_map(|it| Appends::find(module, it))
        {
            refused.retain(|it| it.0.global != appends.counter);
            if appends.expected.is_some() {
                self.appends.push(appends);
            } else {
                let reason =
                    "the shader uses an appended slot, or reaches the output in another way";
                self.ungathered.push((appends.name, reason));
            }
        }
        let refused = refused
            .into_iter()
            .map(|(place, reason)| (place.name(module), reason));
        self.ungathered.extend(refused);
    }

    /// The names of the words and the outputs that are gathered.
    pub(super) fn gathered(&self, module: &Module) -> Vec<String> {
        let totals = self.totals.iter().map(|it| it.place.name(module));
        let mut names = Vec::from_iter(totals.chain(self.appends.iter().map(|it| it.name.clone())));
        names.sort_unstable();
        names.dedup();
        names
    }

    fn gather_nothing(&mut self, module: &Module, reason: &'static str) {
        let names = self.gathered(module).into_iter();
        self.ungathered.extend(names.map(|name| (name, reason)));
        self.totals.clear();
        self.appends.clear();
    }
}
