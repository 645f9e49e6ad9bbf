//! How large assets may be.

/// How large and how deep assets may be.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The limits of `bindings.yaml`.
    pub schema: compute_schema::Limits,
    /// The limits of `shader.wgsl` and its includes.
    pub wgsl: compute_wgsl::Limits,
    /// The bytes of an image or model file, of all the buffer files of one model, or of a file
    /// that a script reads or writes.
    pub max_file_bytes: u64,
    /// The limits of glTF files.
    pub model: ModelLimits,
    /// The different names that shaders may be registered under.
    pub max_registered_shaders: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            schema: compute_schema::Limits::default(),
            wgsl: compute_wgsl::Limits::default(),
            max_file_bytes: 512 << 20,
            model: ModelLimits::default(),
            max_registered_shaders: 16_384,
        }
    }
}

/// How large a model may be. A small file can ask for much, by using its data many times.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ModelLimits {
    /// The vertices of all a model's parts, and those of its merged mesh.
    pub max_vertices: u32,
    /// The triangles of all a model's parts, and those of its merged mesh.
    pub max_triangles: u32,
    /// The model's nodes and their instances, each counted once for each of its primitives.
    pub max_nodes: u32,
    /// The work of posing a model: each vertex once for each set of joints and each morph target that
    /// has a weight, and each primitive's joints and morph targets.
    pub max_influences: u32,
    /// The commas and opening braces of a model's JSON, which bound the memory that parsing takes.
    pub max_json_items: u32,
}

impl Default for ModelLimits {
    fn default() -> Self {
        Self {
            max_vertices: 1 << 24,
            max_triangles: 1 << 25,
            max_nodes: 1 << 20,
            max_influences: 1 << 26,
            max_json_items: 1 << 22,
        }
    }
}
