//! A shader's slots: what an extent and live counts add to the schema's, which of them the entry
//! point binds, and which are flat.

use compute_schema::{
    BindingKind, BufferAccess, Element, FilledBy, Param, RayBackend, Slot, Vec3Stride,
};

use super::mode::Ids;
use super::shader::{Reach, Shader};
use crate::syntax::Syntax;

/// The uniform that cuts `zero_n()` short.
const LIVE_N: &str = "zero_live_n";

/// The uniform that cuts `NAME_len()` short.
pub(crate) fn live_uniform(binding_index: usize) -> String {
    format!("zero_live_{binding_index}")
}

impl Shader {
    /// The bindings whose `NAME_len()` can follow a live count, by place in `bindings:`. In a run
    /// they are the arrays that have accessors and do not append. Otherwise they are the
    /// read-only ones whose length the code asks for.
    pub fn live_bindings(&self) -> Vec<usize> {
        (0..self.schema().bindings.len())
            .filter(|&index| self.has_live_count(index))
            .collect()
    }

    pub(crate) fn has_live_count(&self, binding_index: usize) -> bool {
        let binding = &self.specialized_schema().bindings[binding_index];
        let BindingKind::Buffer(buffer) = &binding.kind else {
            return false;
        };
        let is_run = self.has_extent() && !self.mode().is_for_launch;
        let is_read_only =
            buffer.access == BufferAccess::Read || self.leaves_unwritten(binding_index);
        buffer.array
            && !self.is_complete()
            && self.binds_declared(binding_index)
            && (is_run && buffer.has_accessors() && !binding.appends()
                || is_read_only && self.asks_length(binding_index))
    }

    /// Whether the code calls a generated `NAME_len()` of the binding at this place.
    pub(crate) fn asks_length(&self, binding_index: usize) -> bool {
        let find = || {
            let code = self.code_with_calls().ok();
            let syntax = code
                .filter(|it| it.text().contains("_len"))
                .map(Syntax::new);
            let undeclared = syntax.as_ref().map(Syntax::undeclared).unwrap_or_default();
            let bindings = self.schema().bindings.iter();
            Vec::from_iter(bindings.map(|it| undeclared.contains(&*format!("{}_len", it.name))))
        };
        self.cache().asks_length.get_or_init(find)[binding_index]
    }

    /// The same shader, as if its code named each binding and called each `NAME_len()`.
    pub(crate) fn naming_every_binding(&self) -> Self {
        let shader = self.with(|_| {});
        let all = || vec![true; self.schema().bindings.len()];
        shader.cache().asks_length.get_or_init(all);
        shader.cache().used_directly.get_or_init(all);
        shader
    }

    /// Whether the pipeline has this one of the [`slots`](Self::slots).
    ///
    /// A launch, or one entry point among several, binds only what it reaches. So the limits on
    /// bindings hold for each entry point.
    pub(crate) fn binds(&self, slot: &Slot) -> bool {
        match slot.declared_by.and_then(|index| self.reach(index)) {
            Some(reach) if slot.is_counter => reach.counter,
            Some(reach) => reach.binding,
            None => true,
        }
    }

    pub(super) fn binds_declared(&self, binding_index: usize) -> bool {
        self.reach(binding_index).is_none_or(|it| it.binding)
    }

    /// `None` if the program binds all that is declared.
    fn reach(&self, binding_index: usize) -> Option<Reach> {
        let find = || {
            let names = self.names_reached(self.code_with_calls());
            let bindings = self.specialized_schema().bindings.iter();
            let reach = |binding: &compute_schema::Binding| Reach {
                binding: match self.is_complete() {
                    true => names.contains(&*binding.name),
                    false => names.iter().any(|name| binding.is_reached_by(name)),
                },
                counter: names.iter().any(|name| binding.reaches_counter_by(name)),
            };
            bindings.map(reach).collect()
        };
        let is_selective = self.mode().is_for_launch || self.entry_points().len() > 1;
        is_selective.then(|| self.cache().reach.get_or_init(find)[binding_index])
    }

    /// The params that `bindings.yaml` declares.
    pub(crate) fn authors_params(&self) -> &[Param] {
        self.schema().declared_params()
    }

    /// An author who declares no params does not come to have a `params` with an extent.
    pub(crate) fn run_params_variable(&self) -> &'static str {
        match self.authors_params() {
            [] => "zero_params",
            _ => "params",
        }
    }

    /// Every slot that the text declares.
    pub(crate) fn slots(&self, rays: RayBackend) -> Vec<Slot> {
        let mut slots = self.specialized_schema().slots(rays);
        if let Some(params) = slots.iter_mut().find(|it| it.filled_by == FilledBy::Params) {
            params.name = self.run_params_variable().into();
        }
        if self.mode().ids == Ids::LiveRow {
            let counters = slots.iter().filter(|slot| slot.is_counter).count();
            let at = self.schema().bindings.len() + counters;
            slots.insert(at, Slot::uniform(LIVE_N, "u32", FilledBy::Caller));
        }
        // These come last, so that the others have the same numbers with and without them.
        if self.mode().follows_live_counts {
            let slot =
                |index| Slot::uniform(&live_uniform(index), "u32", FilledBy::LiveCount(index));
            slots.extend(self.live_bindings().into_iter().map(slot));
        }
        slots
    }

    /// The stride of the binding at this place in `bindings:`, if it is an array of vec3.
    ///
    /// The binding's own `stride` decides. Without one it is padded if the body names the
    /// variable itself (`pos[i]`, `&pos`), and flat if it only calls the accessors or the element
    /// is a type parameter. Complete WGSL has no accessors, so there it is always padded.
    pub fn vec3_stride(&self, binding_index: usize) -> Option<Vec3Stride> {
        let BindingKind::Buffer(buffer) =
            &self.specialized_schema().bindings.get(binding_index)?.kind
        else {
            return None;
        };
        if !buffer.array || !matches!(buffer.element, Element::Vector(3, _)) {
            return None;
        }
        if self.is_complete() {
            return Some(Vec3Stride::Padded);
        }
        let of_parameter = buffer.is_specialized.then_some(Vec3Stride::Flat);
        let by_use = || match self.used_directly()[binding_index] {
            true => Vec3Stride::Padded,
            false => Vec3Stride::Flat,
        };
        Some(buffer.stride.or(of_parameter).unwrap_or_else(by_use))
    }

    fn used_directly(&self) -> &[bool] {
        self.cache().used_directly.get_or_init(|| {
            let undeclared = Syntax::new(self.code().unwrap_or(self.body().code())).undeclared();
            let bindings = self.schema().bindings.iter();
            bindings.map(|it| undeclared.contains(&*it.name)).collect()
        })
    }

    /// Whether a slot holds vec3 elements as an array of scalars.
    pub(crate) fn is_flat(&self, slot: &Slot) -> bool {
        let stride = slot.declared_by.and_then(|index| self.vec3_stride(index));
        !slot.is_counter && stride == Some(Vec3Stride::Flat)
    }
}
