//! Builds glTF files in code.

use compute_runtime::assets::{Limits, StoreError, StoreProblem};
use compute_runtime::models::{Model, ModelError, decode};
use serde_json::{Value, json};

pub(crate) const I8: u32 = 5120;
pub(crate) const U8: u32 = 5121;
pub(crate) const I16: u32 = 5122;
pub(crate) const U16: u32 = 5123;
pub(crate) const U32: u32 = 5125;
pub(crate) const F32: u32 = 5126;

/// Counter-clockwise, seen from +z.
pub(crate) const TRIANGLE: [[f32; 3]; 3] = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];

#[derive(Clone)]
pub(crate) struct Gltf {
    pub(crate) json: Value,
    pub(crate) binary: Vec<u8>,
}

impl Gltf {
    /// One scene of one node, whose mesh has one primitive with only these positions.
    pub(crate) fn of(positions: &[[f32; 3]]) -> Self {
        let json = json!({
            "asset": { "version": "2.0" },
            "scenes": [{ "nodes": [0] }],
            "nodes": [{ "mesh": 0 }],
            "meshes": [{ "primitives": [{}] }],
            "accessors": [],
            "bufferViews": [],
            "buffers": [{}],
        });
        let mut gltf = Self {
            json,
            binary: Vec::new(),
        };
        gltf.attribute("POSITION", positions);
        gltf
    }

    pub(crate) fn primitive(&mut self) -> &mut Value {
        &mut self.json["meshes"][0]["primitives"][0]
    }

    pub(crate) fn push(&mut self, list: &str, item: Value) -> usize {
        let list = self.json[list].as_array_mut().unwrap();
        list.push(item);
        list.len() - 1
    }

    pub(crate) fn view(&mut self, bytes: &[u8]) -> usize {
        let view =
            json!({ "buffer": 0, "byteOffset": self.binary.len(), "byteLength": bytes.len() });
        self.binary.extend(bytes);
        self.binary.resize(self.binary.len().next_multiple_of(4), 0);
        self.json["buffers"][0]["byteLength"] = self.binary.len().into();
        self.push("bufferViews", view)
    }

    pub(crate) fn accessor(
        &mut self,
        view: usize,
        component: u32,
        shape: &str,
        count: usize,
    ) -> usize {
        let accessor = json!({ "bufferView": view, "componentType": component, "type": shape, "count": count });
        self.push("accessors", accessor)
    }

    /// Adds an accessor of these values.
    pub(crate) fn vectors<const N: usize>(&mut self, values: &[[f32; N]]) -> usize {
        let view = self.view(&float_bytes(values.as_flattened()));
        self.accessor(view, F32, &format!("VEC{N}"), values.len())
    }

    pub(crate) fn attribute<const N: usize>(&mut self, name: &str, values: &[[f32; N]]) {
        self.primitive()["attributes"][name] = self.vectors(values).into();
    }

    pub(crate) fn indices(&mut self, indices: &[u8]) {
        let view = self.view(indices);
        self.primitive()["indices"] = self.accessor(view, U8, "SCALAR", indices.len()).into();
    }

    /// Replaces some of the positions.
    pub(crate) fn sparse(&mut self, indices: &[u8], values: &[[f32; 3]]) {
        self.json["accessors"][0]["sparse"] = json!({
            "count": indices.len(),
            "indices": { "bufferView": self.view(indices), "componentType": U8 },
            "values": { "bufferView": self.view(&float_bytes(values.as_flattened())) },
        });
    }

    pub(crate) fn glb(&self) -> Vec<u8> {
        let mut json = self.json.to_string().into_bytes();
        json.resize(json.len().next_multiple_of(4), b' ');
        let word = |value: usize| (value as u32).to_le_bytes();
        let total = 28 + json.len() + self.binary.len();
        let pieces: [&[u8]; 9] = [
            b"glTF",
            &word(2),
            &word(total),
            &word(json.len()),
            b"JSON",
            &json,
            &word(self.binary.len()),
            b"BIN\0",
            &self.binary,
        ];
        pieces.concat()
    }

    /// A `.gltf` whose buffer is at `uri`.
    pub(crate) fn text(&self, uri: &str) -> String {
        let mut json = self.json.clone();
        json["buffers"][0]["uri"] = uri.into();
        format!("{json:#}")
    }

    #[track_caller]
    pub(crate) fn model(&self) -> Model {
        load(&self.glb()).unwrap()
    }
}

pub(crate) fn float_bytes(values: &[f32]) -> Vec<u8> {
    values
        .iter()
        .flat_map(|value| value.to_le_bytes())
        .collect()
}

pub(crate) fn load(file: &[u8]) -> Result<Model, ModelError> {
    load_within(file, &Limits::default())
}

/// No other file is there.
pub(crate) fn load_within(file: &[u8], limits: &Limits) -> Result<Model, ModelError> {
    decode("m.glb", file, limits, &mut |path| {
        Err(StoreError::new(path, StoreProblem::NotFound))
    })
}

#[track_caller]
pub(crate) fn assert_near<const N: usize>(found: &[[f32; N]], expected: &[[f32; N]]) {
    let mut pairs = found.as_flattened().iter().zip(expected.as_flattened());
    let is_near = found.len() == expected.len() && pairs.all(|(a, b)| (a - b).abs() < 1e-5);
    assert!(is_near, "found {found:?}, expected {expected:?}");
}
