//! Why a model could not be read, and where in its file.

use std::fmt;
use std::sync::Arc;

use compute_assets::{StoreError, TextError};
use compute_scene::MeshError;

/// Why a model could not be read or merged.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub struct ModelError {
    /// The model's path.
    pub file: Arc<str>,
    /// The way to the mistake, outermost first. Empty for the file as a whole.
    pub places: Vec<Place>,
    /// What is wrong there.
    pub problem: ModelProblem,
}

/// A step into a glTF file. Lines and columns count from 1, and all else from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names are glTF's")]
pub enum Place {
    #[non_exhaustive]
    Json {
        line: usize,
        column: usize,
    },
    Scene(usize),
    Node(usize),
    Mesh(usize),
    Primitive(usize),
    Material(usize),
    /// An attribute, or some other property.
    Property(&'static str),
    Accessor(usize),
    BufferView(usize),
    Buffer(usize),
    Skin(usize),
    MorphTarget(usize),
}

/// What a [`ModelError`] says about its place.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant")]
pub enum ModelProblem {
    #[error("this build reads no models, because the feature `models` is off")]
    FeatureOff,
    #[error("the file is empty; expected a glTF model")]
    EmptyFile,
    #[error("the file is neither glTF's JSON nor a binary glTF")]
    NotGltf,
    #[error("the file is a Git LFS pointer; `git lfs pull` fetches the model")]
    LfsPointer,
    #[error("the chunks of the binary glTF are damaged or cut short: {0}")]
    BadChunks(String),
    #[error(transparent)]
    Text(TextError),
    #[error("{0}")]
    Json(String),
    #[error("it is cut short: it has {found} bytes, and should have {expected}")]
    #[non_exhaustive]
    Truncated { found: u64, expected: u64 },
    #[error("the file is glTF {0}; export it as glTF 2.0")]
    Version(String),
    #[error("the file requires `{}`, which this importer does not support; turn that off in the exporter", .0.join("` and `"))]
    RequiredExtensions(Vec<String>),
    #[error("{whole} has {count} {}, over the limit of {limit} (`max_{items}`)", .items.replace("json_", ""))]
    #[non_exhaustive]
    OverLimit {
        whole: &'static str,
        count: u64,
        items: &'static str,
        limit: u32,
    },
    #[error(
        "the model's buffer files are over the limit of {limit} bytes together (`max_file_bytes`)"
    )]
    #[non_exhaustive]
    BuffersTooLarge { limit: u64 },
    #[error("there is no {what} {index}; the file has {count}, counted from 0")]
    #[non_exhaustive]
    NoSuch {
        what: &'static str,
        index: usize,
        count: usize,
    },
    #[error("it is reached twice; a node has one parent at most, and is not its own ancestor")]
    NodeReachedTwice,
    #[error("its {0} holds a number that is not finite")]
    NotFinite(&'static str),
    #[error("its `{property}` must be {expected}")]
    #[non_exhaustive]
    BadProperty {
        property: &'static str,
        expected: &'static str,
    },
    #[error("it has {given} values, and `POSITION` has {vertices}")]
    #[non_exhaustive]
    UnequalLengths { given: u64, vertices: u64 },
    #[error("it has no data: neither a `bufferView` nor `sparse` values")]
    NoData,
    #[error("it ends at byte {end} of its {within}, which has {length}")]
    #[non_exhaustive]
    OutOfBounds {
        end: u128,
        within: &'static str,
        length: u64,
    },
    #[error("it replaces element {index}, and there are {count}, counted from 0")]
    #[non_exhaustive]
    SparseIndex { index: u32, count: usize },
    #[error("`{0}` is not a relative path or a base64 data URI; put the file beside the model")]
    ForeignUri(String),
    #[error("its data URI is not valid base64")]
    BadBase64,
    #[error(transparent)]
    Store(Arc<StoreError>),
    #[error(transparent)]
    Mesh(MeshError),
    #[error(
        "its scene has no triangles; points, lines, hidden nodes and nodes with a scale of 0 are left out"
    )]
    NoTriangles,
    #[error("vertex {vertex} follows joint {joint}, and the skin has {count}, counted from 0")]
    #[non_exhaustive]
    NoSuchJoint {
        vertex: usize,
        joint: u16,
        count: usize,
    },
}

impl ModelError {
    pub(super) fn in_file(mut self, path: &str) -> Self {
        self.file = path.into();
        self
    }
}

impl From<ModelProblem> for ModelError {
    /// An error with no file or place yet.
    fn from(problem: ModelProblem) -> Self {
        Self {
            file: Arc::default(),
            places: Vec::new(),
            problem,
        }
    }
}

/// Adds the places to an error on its way out.
pub(super) trait Within<T> {
    fn within(self, place: Place) -> Result<T, ModelError>;
}

impl<T, E: Into<ModelError>> Within<T> for Result<T, E> {
    fn within(self, place: Place) -> Result<T, ModelError> {
        self.map_err(|error| {
            let mut error = error.into();
            error.places.insert(0, place);
            error
        })
    }
}

impl fmt::Display for ModelError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.file)?;
        for (depth, place) in self.places.iter().enumerate() {
            let separator = if depth == 0 { ':' } else { ',' };
            write!(f, "{separator} {place}")?;
        }
        write!(f, ": {}", self.problem)
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Json { line, column } => write!(f, "line {line}, column {column}"),
            Self::Scene(index) => write!(f, "scene {index}"),
            Self::Node(index) => write!(f, "node {index}"),
            Self::Mesh(index) => write!(f, "mesh {index}"),
            Self::Primitive(index) => write!(f, "primitive {index}"),
            Self::Material(index) => write!(f, "material {index}"),
            Self::Property(name) => write!(f, "`{name}`"),
            Self::Accessor(index) => write!(f, "accessor {index}"),
            Self::BufferView(index) => write!(f, "buffer view {index}"),
            Self::Buffer(index) => write!(f, "buffer {index}"),
            Self::Skin(index) => write!(f, "skin {index}"),
            Self::MorphTarget(index) => write!(f, "morph target {index}"),
        }
    }
}
