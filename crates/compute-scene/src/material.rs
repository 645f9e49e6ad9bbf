//! What a surface is made of.

/// What `zeroMaterial` gives a shader.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Material {
    /// Linear red, green, blue and alpha.
    pub base_color: [f32; 4],
    /// The light that it gives off.
    pub emissive: [f32; 3],
    /// From 0 to 1.
    pub metallic: f32,
    /// From 0 to 1.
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
