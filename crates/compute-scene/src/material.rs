//! What a surface is made of.

use rustc_hash::FxHashMap;

use crate::SceneError;
use crate::slots::Slots;

/// What `zeroMaterial` gives a shader.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Material {
    /// Linear red, green, blue and alpha.
    pub base_color: [f32; 4],
    /// The light that the surface gives off.
    pub emissive: [f32; 3],
    /// How metallic the surface is, from 0 to 1.
    pub metallic: f32,
    /// How rough the surface is, from 0 to 1.
    pub roughness: f32,
}

impl Default for Material {
    /// White and matt.
    fn default() -> Self {
        Self {
            base_color: [1.0; 4],
            emissive: [0.0; 3],
            metallic: 0.0,
            roughness: 1.0,
        }
    }
}

/// A material as `zeroRayMaterials` holds it.
pub(crate) type MaterialRows = [u32; 12];

impl Material {
    pub(crate) fn rows(&self) -> Result<MaterialRows, SceneError> {
        let fields: [(_, &[f32]); 4] = [
            ("base_color", &self.base_color),
            ("emissive", &self.emissive),
            ("metallic", &[self.metallic]),
            ("roughness", &[self.roughness]),
        ];
        let mut rows = MaterialRows::default();
        let mut words = rows.iter_mut();
        for (name, numbers) in fields {
            for (number, word) in numbers.iter().zip(&mut words) {
                if !number.is_finite() {
                    return Err(SceneError::Material(name));
                }
                *word = number.to_bits();
            }
        }
        Ok(rows)
    }
}

/// The materials in use. Equal ones share an index.
#[derive(Default)]
pub(crate) struct Materials {
    /// Each material, with the number of objects that have it.
    entries: Slots<(MaterialRows, u32)>,
    indices: FxHashMap<MaterialRows, u32>,
    /// Counts the changes to the table.
    pub(crate) version: u64,
}

impl Materials {
    pub(crate) fn acquire(&mut self, rows: MaterialRows) -> u32 {
        let index = *self.indices.entry(rows).or_insert_with(|| {
            self.version += 1;
            self.entries.insert((rows, 0))
        });
        if let Some((_, users)) = self.entries.get_mut(index) {
            *users += 1;
        }
        index
    }

    pub(crate) fn release(&mut self, index: u32) {
        let Some((rows, users)) = self.entries.get_mut(index) else {
            return;
        };
        *users -= 1;
        if *users == 0 {
            self.indices.remove(rows);
            self.entries.remove(index);
            self.version += 1;
        }
    }

    #[cfg(feature = "rays")]
    pub(crate) fn table(&self) -> Vec<MaterialRows> {
        let entries = (0..self.entries.end()).map(|index| self.entries.get(index));
        entries.map(|it| it.map_or([0; 12], |it| it.0)).collect()
    }
}
