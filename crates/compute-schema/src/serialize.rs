//! A schema serializes in the shape of its own file, with the defaults filled in.

use serde::ser::{Serialize, SerializeMap, Serializer};

use crate::{Binding, BindingKind, Param, ParamValue, Schema};

impl Serialize for Schema {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(2))?;
        map.serialize_entry("bindings", &self.bindings)?;
        map.serialize_entry("params", &self.params)?;
        map.end()
    }
}

impl Serialize for Binding {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("name", &self.name)?;
        map.serialize_entry("kind", self.kind.tag())?;
        match &self.kind {
            BindingKind::Buffer(buffer) => {
                map.serialize_entry("access", buffer.access.tag())?;
                map.serialize_entry("element", &buffer.element.to_string())?;
                map.serialize_entry("array", &buffer.array)?;
                if let Some(stride) = buffer.stride {
                    map.serialize_entry("stride", &stride.bytes())?;
                }
            }
            BindingKind::Uniform(element) => {
                map.serialize_entry("element", &element.to_string())?;
            }
            BindingKind::Texture2d(class) => map.serialize_entry("sample", class.tag())?,
            BindingKind::Storage2d(texture) | BindingKind::Storage3d(texture) => {
                map.serialize_entry("format", texture.format.tag())?;
                map.serialize_entry("access", texture.access.tag())?;
            }
            BindingKind::Vertices(access) => map.serialize_entry("access", access.tag())?,
            BindingKind::Texture3d
            | BindingKind::TextureDepth
            | BindingKind::Sampler
            | BindingKind::TextureCubeArray
            | BindingKind::AccelerationStructure => {}
        }
        map.end()
    }
}

impl Serialize for Param {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(3))?;
        map.serialize_entry("name", &self.name)?;
        map.serialize_entry("type", self.default.type_tag())?;
        map.serialize_entry("default", &self.default)?;
        map.end()
    }
}

impl Serialize for ParamValue {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            // Widened through its decimal form, so the author's 0.1 is not 0.10000000149.
            Self::Float(value) => {
                serializer.serialize_f64(value.to_string().parse().unwrap_or(value.into()))
            }
            Self::Int(value) => serializer.serialize_i32(value),
        }
    }
}
