//! The lists of a glTF file's JSON that are used. Nothing in them is checked yet.

use std::collections::BTreeMap;

use compute_assets::decode_text;
use compute_schema::text::truncate;
use gltf::json;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::materials::MaterialJson;
use crate::models::error::Within;
use crate::models::limits::within;
use crate::models::{ModelError, ModelLimits, ModelProblem, Place};

/// The extensions that change what is drawn where, and are read.
const READ_EXTENSIONS: [&str; 3] = [
    "KHR_mesh_quantization",
    "KHR_node_visibility",
    "EXT_mesh_gpu_instancing",
];

/// How an extension's name goes on after its vendor, if the triangles are right without it.
const OTHER_SUBJECTS: [&str; 15] = [
    "animation_",
    "audio",
    "collision_",
    "implicit_shapes",
    "interactivity",
    "lights_",
    "lod",
    "materials_",
    "node_hoverability",
    "node_selectability",
    "packing_",
    "physics_",
    "techniques_",
    "texture_",
    "xmp",
];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Document {
    pub(super) scene: Option<usize>,
    pub(super) scenes: Vec<Scene>,
    pub(super) nodes: Vec<Node>,
    pub(super) meshes: Vec<json::Mesh>,
    pub(super) materials: Vec<MaterialJson>,
    pub(super) skins: Vec<json::Skin>,
    pub(super) accessors: Vec<json::Accessor>,
    pub(super) buffer_views: Vec<json::buffer::View>,
    pub(super) buffers: Vec<json::Buffer>,
}

/// The crate's own type refuses an empty scene, which is valid.
#[derive(Deserialize)]
pub(super) struct Scene {
    #[serde(default)]
    pub(super) nodes: Vec<usize>,
}

/// The crate's own type drops the extensions that are read here.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Node {
    pub(super) name: Option<String>,
    pub(super) children: Option<Vec<json::Index<Node>>>,
    pub(super) matrix: Option<[f32; 16]>,
    pub(super) translation: Option<[f32; 3]>,
    pub(super) rotation: Option<[f32; 4]>,
    pub(super) scale: Option<[f32; 3]>,
    pub(super) mesh: Option<json::Index<json::Mesh>>,
    pub(super) skin: Option<json::Index<json::Skin>>,
    /// Morph weights that replace those of the mesh.
    pub(super) weights: Option<Vec<f32>>,
    pub(super) extensions: Option<Box<NodeExtensions>>,
}

#[derive(Deserialize)]
pub(super) struct NodeExtensions {
    #[serde(rename = "EXT_mesh_gpu_instancing")]
    pub(super) instancing: Option<Instancing>,
    #[serde(rename = "KHR_node_visibility")]
    visibility: Option<Visibility>,
}

#[derive(Deserialize)]
pub(super) struct Instancing {
    /// Accessors, by name.
    #[serde(default)]
    pub(super) attributes: BTreeMap<String, usize>,
}

#[derive(Deserialize)]
struct Visibility {
    visible: Option<bool>,
}

impl Node {
    pub(super) fn children(&self) -> impl DoubleEndedIterator<Item = usize> {
        self.children.iter().flatten().map(json::Index::value)
    }

    pub(super) fn is_hidden(&self) -> bool {
        let extensions = self.extensions.as_ref();
        let visibility = extensions.and_then(|all| all.visibility.as_ref());
        visibility.is_some_and(|it| it.visible == Some(false))
    }
}

/// Read first, because another version or an extension may be why the rest does not parse.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Preamble {
    asset: Asset,
    #[serde(default)]
    extensions_required: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Asset {
    version: String,
    /// The earliest version whose readers can load the file.
    min_version: Option<String>,
}

impl Document {
    pub(super) fn parse(json: &[u8], limits: &ModelLimits) -> Result<Self, ModelError> {
        let start = json.iter().find(|byte| byte.is_ascii_graphic());
        if start != Some(&b'{') {
            return Err(ModelProblem::NotGltf.into());
        }
        let items = json.iter().filter(|it| matches!(it, b',' | b'{')).count() as u64;
        within("the JSON", items, "json_items", limits.max_json_items)?;

        let text = decode_text(json).map_err(ModelProblem::Text)?;
        parse::<Preamble>(&text)?.check()?;
        parse(&text).or_else(|error| Self::parse_leniently(&text).ok_or(error))
    }

    /// glTF allows any value as `extras`, and `1.0` as an integer. The crate's types do not.
    fn parse_leniently(text: &str) -> Option<Self> {
        let mut root: Value = serde_json::from_str(text).ok()?;
        let mut pending = vec![&mut root];
        while let Some(value) = pending.pop() {
            match value {
                Value::Array(items) => pending.extend(items),
                Value::Object(fields) => {
                    fields.remove("extras");
                    pending.extend(fields.values_mut());
                }
                Value::Number(number) if number.is_f64() => {
                    let float = number.as_f64()?;
                    if f64::from(float as u32) == float {
                        *number = (float as u32).into();
                    }
                }
                _ => {}
            }
        }
        serde_json::from_value(root).ok()
    }
}

impl Preamble {
    fn check(self) -> Result<(), ModelProblem> {
        const SHOWN: usize = 8;
        if self.asset.version.split('.').next() != Some("2") {
            return Err(ModelProblem::Version(abridged(&self.asset.version)));
        }
        let is_too_late = |least: &String| !least.parse().is_ok_and(|least: f64| least <= 2.0);
        if let Some(least) = self.asset.min_version.filter(is_too_late) {
            return Err(ModelProblem::Version(abridged(&least)));
        }
        let required = self.extensions_required.iter();
        let refused = required.filter(|name| !may_be_required(name)).take(SHOWN);
        let refused = Vec::from_iter(refused.map(|name| abridged(name)));
        if !refused.is_empty() {
            return Err(ModelProblem::RequiredExtensions(refused));
        }
        Ok(())
    }
}

fn may_be_required(extension: &str) -> bool {
    let (_, subject) = extension.split_once('_').unwrap_or_default();
    READ_EXTENSIONS.contains(&extension) || OTHER_SUBJECTS.iter().any(|it| subject.starts_with(it))
}

fn parse<T: DeserializeOwned>(text: &str) -> Result<T, ModelError> {
    serde_json::from_str(text).or_else(|error| {
        let (line, byte) = (error.line(), error.column());
        let message = if error.is_eof() {
            "the file is cut short: its JSON ends here".to_owned()
        } else {
            abridged(
                error
                    .to_string()
                    .trim_end_matches(&format!(" at line {line} column {byte}")),
            )
        };
        let on_line = text.lines().nth(line.saturating_sub(1)).unwrap_or_default();
        let before = on_line.char_indices().take_while(|(at, _)| *at < byte);
        let column = before.count().max(1);
        Err(ModelProblem::Json(message)).within(Place::Json { line, column })
    })
}

/// The item that an index in the file stands for.
pub(super) fn item<'a, T>(
    list: &'a [T],
    what: &'static str,
    index: usize,
) -> Result<&'a T, ModelProblem> {
    let count = list.len();
    list.get(index)
        .ok_or(ModelProblem::NoSuch { what, index, count })
}

/// Text from the file, cut to a length that a message can show.
pub(super) fn abridged(text: &str) -> String {
    truncate(text, 200)
}

pub(super) fn must_be(property: &'static str, expected: &'static str) -> ModelProblem {
    ModelProblem::BadProperty { property, expected }
}
