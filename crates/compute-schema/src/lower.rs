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
    /// A `u32` uniform that belongs to no declared binding.
    #[doc(hidden)]
    pub fn uniform_word(name: String, filled_by: FilledBy) -> Self {
        Self {
            name,
            kind: SlotKind::Uniform("u32".into()),
            filled_by,
            declared_by: None,
            is_counter: false,
            supplied: None,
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
    /// The slots hold more than [`STORAGE_BUDGET`] storage buffers. For a schema that parsed,
    /// that only happens with software rays.
    pub fn lower(&self, rays: RayBackend) -> Result<Vec<Slot>, SchemaErrors> {
        let slots = self.slots(rays);
        match self.over_budget(&slots, rays) {
            Some(error) => Err(error.into()),
            None => Ok(slots),
        }
    }

    /// The budget's error if no backend can meet it. Hardware rays need the fewest buffers.
    pub(crate) fn over_budget_everywhere(&self) -> Option<SchemaError> {
        self.over_budget(&self.slots(RayBackend::Hardware), RayBackend::Hardware)
    }

    fn slots(&self, rays: RayBackend) -> Vec<Slot> {
        let declared = || self.bindings.iter().enumerate();
        let mut slots: Vec<Slot> = declared()
            .map(|(index, binding)| own_slot(index, binding, rays))
            .collect();
        slots.extend(declared().filter_map(|(index, binding)| counter_slot(index, binding)));
        slots.extend(declared().flat_map(|(index, binding)| extra_slots(index, binding, rays)));
        if !self.params.is_empty() {
            slots.push(Slot {
                name: PARAMS_VARIABLE.into(),
                kind: SlotKind::Uniform("ZeroComputeParams".into()),
                filled_by: FilledBy::Params,
                declared_by: None,
                is_counter: false,
                supplied: None,
            });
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

fn own_slot(index: usize, binding: &Binding, rays: RayBackend) -> Slot {
    let (kind, filled_by) = match &binding.kind {
        BindingKind::Buffer(buffer) => (SlotKind::Storage(buffer.clone()), FilledBy::Caller),
        BindingKind::Columns(access) => (words(*access), FilledBy::Caller),
        BindingKind::Uniform(element) => (SlotKind::Uniform(element.to_string()), FilledBy::Caller),
        BindingKind::Texture3d => (SlotKind::Texture3d, FilledBy::Caller),
        BindingKind::Texture2d(class) => (SlotKind::Texture2d(*class), FilledBy::Caller),
        BindingKind::TextureDepth => (SlotKind::TextureDepth, FilledBy::Caller),
        BindingKind::Storage3d(texture) => (SlotKind::Storage3d(*texture), FilledBy::Caller),
        BindingKind::Storage2d(texture) => (SlotKind::Storage2d(*texture), FilledBy::Caller),
        BindingKind::Sampler => (SlotKind::Sampler, FilledBy::Caller),
        BindingKind::TextureCubeArray => (SlotKind::TextureCubeArray, FilledBy::Caller),
        BindingKind::Vertices(access) => (words(*access), FilledBy::Mesh),
        BindingKind::AccelerationStructure => match rays {
            RayBackend::Hardware => (SlotKind::AccelerationStructure, FilledBy::Scene),
            // The hierarchy stands in for it, so declared bindings have one number on both backends.
            RayBackend::Software => {
                return ray_table(index, ("zeroRayNodes", Supplied::RayHierarchy));
            }
        },
    };
    Slot {
        name: binding.name.clone(),
        kind,
        filled_by,
        declared_by: Some(index),
        is_counter: false,
        supplied: match filled_by {
            FilledBy::Mesh => Some(Supplied::Vertices),
            FilledBy::Scene => Some(Supplied::RayHierarchy),
            _ => None,
        },
    }
}

fn counter_slot(index: usize, binding: &Binding) -> Option<Slot> {
    let name = binding.counter_name()?;
    let element = Element::Other("atomic<u32>".into());
    Some(Slot {
        name,
        kind: SlotKind::Storage(BufferBinding::new(BufferAccess::ReadWrite, element, false)),
        filled_by: FilledBy::Caller,
        declared_by: Some(index),
        is_counter: true,
        supplied: None,
    })
}

fn extra_slots(index: usize, binding: &Binding, rays: RayBackend) -> Vec<Slot> {
    match binding.kind {
        BindingKind::Vertices(_) => vec![Slot {
            name: "zeroVertexLayout".into(),
            kind: SlotKind::Uniform("ZeroVertexLayout".into()),
            filled_by: FilledBy::Mesh,
            declared_by: Some(index),
            is_counter: false,
            supplied: Some(Supplied::VertexLayout),
        }],
        BindingKind::AccelerationStructure => {
            let triangles = ("zeroRayTriangles", Supplied::RayTriangles);
            [
                ("zeroRayInstances", Supplied::RayInstances),
                ("zeroRaySurfaces", Supplied::RaySurfaces),
                ("zeroRayMaterials", Supplied::RayMaterials),
            ]
            .into_iter()
            .chain((rays == RayBackend::Software).then_some(triangles))
            .map(|table| ray_table(index, table))
            .collect()
        }
        _ => Vec::new(),
    }
}

fn ray_table(index: usize, (name, supplied): (&str, Supplied)) -> Slot {
    let rows = BufferBinding::new(BufferAccess::Read, Element::Vector(4, Scalar::U32), true);
    Slot {
        name: name.into(),
        kind: SlotKind::Storage(rows),
        filled_by: FilledBy::Scene,
        declared_by: Some(index),
        is_counter: false,
        supplied: Some(supplied),
    }
}

/// An `array<u32>`.
fn words(access: BufferAccess) -> SlotKind {
    SlotKind::Storage(BufferBinding::new(
        access,
        Element::Scalar(Scalar::U32),
        true,
    ))
}
