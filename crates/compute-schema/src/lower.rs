//! From declared bindings to slots, within the storage budget.

use crate::error::excerpt;
use crate::{
    Binding, BindingKind, BufferAccess, BufferBinding, Element, FilledBy, RayBackend, Scalar,
    Schema, SchemaError, SchemaErrorKind, SchemaErrors, Slot, SlotKind, Supplied,
};

/// The storage buffers a shader may bind, on every device. It is what WebGPU guarantees.
pub const STORAGE_BUDGET: usize = 8;

/// The WGSL variable that holds the params.
pub(crate) const PARAMS_VARIABLE: &str = "params";

impl Slot {
    /// A uniform of the WGSL type `type_name`, which belongs to no declared binding.
    pub fn uniform(name: &str, type_name: &str, filled_by: FilledBy) -> Self {
        Self::new(name, SlotKind::Uniform(type_name.into()), filled_by)
    }

    fn new(name: &str, kind: SlotKind, filled_by: FilledBy) -> Self {
        Self {
            name: name.into(),
            kind,
            filled_by,
            declared_by: None,
            is_counter: false,
            supplied: None,
        }
    }

    fn supplied(name: &str, kind: SlotKind, supplied: Supplied) -> Self {
        let filled_by = match supplied {
            Supplied::Vertices | Supplied::VertexLayout => FilledBy::Mesh,
            _ => FilledBy::Scene,
        };
        Self {
            supplied: Some(supplied),
            ..Self::new(name, kind, filled_by)
        }
    }
}

impl Schema {
    /// The slots of group 0, by binding number.
    ///
    /// Each declared binding keeps its list position. The counters of append outputs follow all
    /// of those, then the slots that a kind brings along, and the params uniform is last.
    ///
    /// # Errors
    ///
    /// The slots hold more than [`STORAGE_BUDGET`] storage buffers.
    pub fn lower(&self, rays: RayBackend) -> Result<Vec<Slot>, SchemaErrors> {
        let slots = self.slots(rays);
        self.check_budget(&slots, rays).map(|()| slots)
    }

    /// Checks the slots that one entry point binds, which are some of [`slots`](Self::slots).
    ///
    /// # Errors
    ///
    /// They hold more than [`STORAGE_BUDGET`] storage buffers.
    pub fn check_budget(&self, slots: &[Slot], rays: RayBackend) -> Result<(), SchemaErrors> {
        let error = self.over_budget(slots, rays);
        error.map_or(Ok(()), |error| Err(error.into()))
    }

    /// The slots that [`lower`](Self::lower) gives, however many storage buffers they hold.
    pub fn slots(&self, rays: RayBackend) -> Vec<Slot> {
        let (mut slots, mut counters, mut extras) = (Vec::new(), Vec::new(), Vec::new());
        for (index, binding) in self.bindings.iter().enumerate() {
            let declared_by = Some(index);
            let declared = |slot| Slot {
                declared_by,
                ..slot
            };
            slots.push(declared(own_slot(binding, rays)));
            counters.extend(counter_slot(binding).map(declared));
            extras.extend(extra_slots(binding, rays).into_iter().map(declared));
        }
        slots.extend(counters.into_iter().chain(extras));
        if !self.params.is_empty() {
            let params = Slot::uniform(PARAMS_VARIABLE, "ZeroComputeParams", FilledBy::Params);
            slots.push(params);
        }
        slots
    }

    /// The error stands at the first binding that does not fit.
    fn over_budget(&self, slots: &[Slot], rays: RayBackend) -> Option<SchemaError> {
        let mut storage: Vec<&Slot> = slots
            .iter()
            .filter(|slot| matches!(slot.kind, SlotKind::Storage(_)))
            .collect();
        storage.sort_by_key(|slot| slot.declared_by);
        let first_over = &self.bindings[storage.get(STORAGE_BUDGET)?.declared_by?];
        let (ray_tables, declared): (Vec<&Slot>, Vec<&Slot>) = storage
            .iter()
            .partition(|slot| slot.filled_by == FilledBy::Scene);
        let names = |slots: Vec<&Slot>| slots.iter().map(|slot| excerpt(&slot.name)).collect();
        let kind = SchemaErrorKind::OverBudget {
            declared: names(declared),
            ray_tables: names(ray_tables),
            rays,
        };
        Some(kind.at(first_over.position))
    }
}

fn own_slot(binding: &Binding, rays: RayBackend) -> Slot {
    let name = &binding.name;
    let kind = match &binding.kind {
        BindingKind::Buffer(buffer) => SlotKind::Storage(buffer.clone()),
        BindingKind::Columns(access) => words(*access),
        BindingKind::Uniform(element) => SlotKind::Uniform(element.to_string()),
        BindingKind::Texture(texture) => SlotKind::Texture(*texture),
        BindingKind::StorageTexture(texture) => SlotKind::StorageTexture(*texture),
        BindingKind::Sampler => SlotKind::Sampler,
        BindingKind::ComparisonSampler => SlotKind::ComparisonSampler,
        BindingKind::Vertices(access) => {
            return Slot::supplied(name, words(*access), Supplied::Vertices);
        }
        // The hierarchy stands in for it, so declared bindings have one number on both backends.
        BindingKind::AccelerationStructure if rays == RayBackend::Software => {
            return ray_table("zeroRayNodes", Supplied::RayHierarchy);
        }
        BindingKind::AccelerationStructure => {
            let kind = SlotKind::AccelerationStructure;
            return Slot::supplied(name, kind, Supplied::RayHierarchy);
        }
    };
    Slot::new(name, kind, FilledBy::Caller)
}

fn counter_slot(binding: &Binding) -> Option<Slot> {
    let name = binding.counter_name()?;
    let element = Element::Other("atomic<u32>".into());
    let kind = SlotKind::Storage(BufferBinding::new(BufferAccess::ReadWrite, element, false));
    Some(Slot {
        is_counter: true,
        ..Slot::new(&name, kind, FilledBy::Caller)
    })
}

fn extra_slots(binding: &Binding, rays: RayBackend) -> Vec<Slot> {
    match binding.kind {
        BindingKind::Vertices(_) => {
            let kind = SlotKind::Uniform("ZeroVertexLayout".into());
            let layout = Slot::supplied("zeroVertexLayout", kind, Supplied::VertexLayout);
            vec![layout]
        }
        BindingKind::AccelerationStructure => {
            let mut tables = vec![
                ray_table("zeroRayInstances", Supplied::RayInstances),
                ray_table("zeroRaySurfaces", Supplied::RaySurfaces),
                ray_table("zeroRayMaterials", Supplied::RayMaterials),
            ];
            if rays == RayBackend::Software {
                tables.push(ray_table("zeroRayTriangles", Supplied::RayTriangles));
            }
            tables
        }
        _ => Vec::new(),
    }
}

fn ray_table(name: &str, supplied: Supplied) -> Slot {
    let rows = BufferBinding::new(BufferAccess::Read, Element::Vector(4, Scalar::U32), true);
    Slot::supplied(name, SlotKind::Storage(rows), supplied)
}

/// An `array<u32>`.
fn words(access: BufferAccess) -> SlotKind {
    let word = Element::Scalar(Scalar::U32);
    SlotKind::Storage(BufferBinding::new(access, word, true))
}
