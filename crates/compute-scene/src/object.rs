//! The objects that place meshes in a scene.

use std::collections::BTreeSet;
use std::sync::{Arc, Weak};

use glam::{Affine3A, Mat4, Vec4};
use rustc_hash::FxHashMap;

use crate::material::Materials;
use crate::scene::Shared;
use crate::slots::Slots;
use crate::{Bounds, Material, Mesh, Scene, SceneError};

const MAX_OBJECTS: u32 = 1 << 20;

/// A mesh with a place and a material, which stays until removed, whether or not this handle is kept.
#[derive(Clone, Debug)]
pub struct Object {
    scene: Weak<Shared>,
    slot: u32,
    serial: u64,
    mesh: Mesh,
    _held: Arc<()>,
}

/// An object's current mesh, place and material.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Placed {
    /// What a hit on the object gives as `instance`.
    pub slot: u32,
    /// The object's triangles.
    pub mesh: Mesh,
    /// The matrix from the mesh's space to the world.
    pub transform: Mat4,
    /// What `zeroMaterial` takes.
    pub material: u32,
}

pub(crate) struct Entry {
    serial: u64,
    /// Counts the object's handles.
    handles: Weak<()>,
    pub(crate) mesh: Mesh,
    pub(crate) pose: Pose,
    pub(crate) material: u32,
}

#[derive(Clone, Copy)]
pub(crate) struct Pose {
    pub(crate) to_world: Affine3A,
    #[cfg_attr(not(feature = "rays"), expect(dead_code, reason = "only rays read it"))]
    pub(crate) from_world: Affine3A,
}

#[derive(Default)]
pub(crate) struct Objects {
    pub(crate) slots: Slots<Entry>,
    by_mesh: FxHashMap<Arc<str>, BTreeSet<u32>>,
    pub(crate) materials: Materials,
    /// Counts every change.
    pub(crate) version: u64,
}

impl Scene {
    /// Places a mesh. `transform` is affine and has an inverse, and may mirror.
    ///
    /// # Errors
    ///
    /// The transform or the material is invalid, the mesh is gone, or the scene is full.
    pub fn add(
        &self,
        mesh: &Mesh,
        transform: Mat4,
        material: &Material,
    ) -> Result<Object, SceneError> {
        let (pose, material) = (Pose::new(transform)?, material.rows()?);
        let mut state = self.state();
        state.check_mesh(mesh)?;
        let objects = &mut state.objects;
        if objects.slots.len() >= MAX_OBJECTS {
            return Err(SceneError::TooManyObjects { limit: MAX_OBJECTS });
        }
        objects.version += 1;
        let serial = objects.version;
        let held = Arc::new(());
        let slot = objects.slots.insert(Entry {
            serial,
            handles: Arc::downgrade(&held),
            mesh: mesh.clone(),
            pose,
            material: objects.materials.acquire(material),
        });
        let by_mesh = objects.by_mesh.entry(mesh.label().clone());
        by_mesh.or_default().insert(slot);
        Ok(Object {
            scene: self.downgrade(),
            slot,
            serial,
            mesh: mesh.clone(),
            _held: held,
        })
    }

    /// Every object, by slot.
    pub fn objects(&self) -> Vec<Placed> {
        let state = self.state();
        let slots = state.objects.slots.iter();
        slots.map(|(slot, entry)| entry.placed(slot)).collect()
    }

    /// A box in the world around every object, unless there are none.
    pub fn bounds(&self) -> Option<Bounds> {
        let mut state = self.state();
        state.collect_all_bounds();
        let boxes = state.objects.slots.iter().map(|(_, entry)| entry.bounds());
        Bounds::around(boxes.flat_map(|bounds| [bounds.min, bounds.max]))
    }
}

impl Object {
    /// What a hit on the object gives as `instance`. A new object takes the lowest free slot, from 0.
    pub fn slot(&self) -> u32 {
        self.slot
    }

    /// The object's triangles.
    pub fn mesh(&self) -> &Mesh {
        &self.mesh
    }

    /// The object's current place and material, unless it was removed.
    pub fn placed(&self) -> Option<Placed> {
        let scene = Scene::upgrade(&self.scene)?;
        let state = scene.state();
        let entry = state.objects.slots.get(self.slot)?;
        (entry.serial == self.serial).then(|| entry.placed(self.slot))
    }

    /// Moves the object, for the dispatches after this call. No mesh's tree is built again.
    ///
    /// # Errors
    ///
    /// The transform is invalid, or the object was removed.
    pub fn set_transform(&self, transform: Mat4) -> Result<(), SceneError> {
        let pose = Pose::new(transform)?;
        self.change(|entry, _| entry.pose = pose)
    }

    /// Gives the object another material, and so perhaps another material index.
    ///
    /// # Errors
    ///
    /// A number of the material is not finite, or the object was removed.
    pub fn set_material(&self, material: &Material) -> Result<(), SceneError> {
        let rows = material.rows()?;
        self.change(|entry, materials| {
            materials.release(entry.material);
            entry.material = materials.acquire(rows);
        })
    }

    /// Takes the object out of the scene, and leaves its mesh. Removing twice is harmless.
    pub fn remove(&self) {
        let Some(scene) = Scene::upgrade(&self.scene) else {
            return;
        };
        let objects = &mut scene.state().objects;
        let entry = objects.slots.get(self.slot);
        if entry.is_some_and(|entry| entry.serial == self.serial) {
            objects.remove(self.slot);
        }
    }

    fn change(&self, change: impl FnOnce(&mut Entry, &mut Materials)) -> Result<(), SceneError> {
        let scene = Scene::upgrade(&self.scene).ok_or(SceneError::ObjectGone)?;
        let objects = &mut scene.state().objects;
        let entry = objects.slots.get_mut(self.slot);
        let entry = entry.filter(|entry| entry.serial == self.serial);
        change(entry.ok_or(SceneError::ObjectGone)?, &mut objects.materials);
        objects.version += 1;
        Ok(())
    }
}

impl Objects {
    /// Each mesh that some object places.
    #[cfg(feature = "rays")]
    pub(crate) fn meshes(&self) -> impl Iterator<Item = &Mesh> {
        let users = self.by_mesh.values();
        users.filter_map(|slots| Some(&self.slots.get(*slots.first()?)?.mesh))
    }

    pub(crate) fn remove_all_of(&mut self, mesh: &Mesh) {
        for slot in self.by_mesh.remove(mesh.label()).unwrap_or_default() {
            self.remove(slot);
        }
    }

    pub(crate) fn remove_unheld(&mut self) {
        let unheld = self
            .slots
            .iter()
            .filter(|it| it.1.handles.strong_count() == 0);
        for slot in Vec::from_iter(unheld.map(|(slot, _)| slot)) {
            self.remove(slot);
        }
    }

    fn remove(&mut self, slot: u32) {
        let Some(entry) = self.slots.remove(slot) else {
            return;
        };
        if let Some(slots) = self.by_mesh.get_mut(entry.mesh.label()) {
            slots.remove(&slot);
        }
        self.materials.release(entry.material);
        self.version += 1;
    }
}

impl Entry {
    /// The object's box in the world, as far as the CPU knows the mesh's box.
    pub(crate) fn bounds(&self) -> Bounds {
        self.mesh.known_bounds().0.transformed(&self.pose.to_world)
    }

    fn placed(&self, slot: u32) -> Placed {
        Placed {
            slot,
            mesh: self.mesh.clone(),
            transform: self.pose.to_world.into(),
            material: self.material,
        }
    }
}

impl Pose {
    fn new(transform: Mat4) -> Result<Self, SceneError> {
        if !transform.is_finite() {
            return Err(SceneError::Transform("must hold finite numbers"));
        }
        if !transform.row(3).abs_diff_eq(Vec4::W, 1e-5) {
            return Err(SceneError::Transform(
                "must end in the row 0, 0, 0, 1; its numbers go by column, with the position in the last",
            ));
        }
        let to_world = Affine3A::from_mat4(transform);
        let exact = to_world.as_daffine3();
        let axes = [0, 1, 2].map(|axis| exact.matrix3.col(axis).length());
        // Axes that lie in one plane to within the rounding of an `f32` count as lying in it.
        let has_volume = exact.matrix3.determinant().abs() > 1e-7 * axes.iter().product::<f64>();
        let from_world = has_volume.then(|| exact.inverse().as_affine3a());
        let Some(from_world) = from_world.filter(Affine3A::is_finite) else {
            return Err(SceneError::Transform(
                "is singular: it flattens the mesh, so rays cannot be taken into its space",
            ));
        };
        Ok(Self {
            to_world,
            from_world,
        })
    }
}
