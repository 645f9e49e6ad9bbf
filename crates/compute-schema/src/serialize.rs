//! A schema serializes in the shape of its own file, with the defaults filled in.
//! The keys of a kernel appear only where the file has them.

use serde::ser::{Serialize, SerializeMap, Serializer};

use crate::{
    Binding, BindingKind, Choice, Number, Param, ParamType, ParamValue, Scalar, Schema,
    Specializer, SpecializerKind, Value,
};

impl Serialize for Schema {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("bindings", &self.bindings)?;
        map.serialize_entry("params", &self.params)?;
        match self.workgroup.map(|workgroup| workgroup.size) {
            Some([x, 1, 1]) => map.serialize_entry("workgroup", &x)?,
            Some(size) => map.serialize_entry("workgroup", &size)?,
            None => {}
        }
        if !self.specialize.is_empty() {
            map.serialize_entry("specialize", &self.specialize)?;
        }
        if self.states_determinism {
            map.serialize_entry("determinism", self.determinism.tag())?;
        }
        if self.checks != crate::Checks::default() {
            map.serialize_entry("checks", &self.checks)?;
        }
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
            BindingKind::Texture(_) if self.kind.tag() == "texture_depth" => {}
            BindingKind::Texture(texture) => map.serialize_entry("sample", texture.class.tag())?,
            BindingKind::StorageTexture(texture) => {
                map.serialize_entry("format", texture.format.tag())?;
                map.serialize_entry("access", texture.access.tag())?;
            }
            BindingKind::Columns(access) | BindingKind::Vertices(access) => {
                map.serialize_entry("access", access.tag())?;
            }
            BindingKind::Sampler
            | BindingKind::ComparisonSampler
            | BindingKind::AccelerationStructure => {}
        }
        if let Some(output) = &self.output {
            let key = match output.is_capacity {
                true => "capacity",
                false => "count",
            };
            map.serialize_entry(key, &output.size.to_string())?;
            if output.append {
                map.serialize_entry("append", &true)?;
            }
            if output.overflow != crate::Overflow::default() {
                map.serialize_entry("overflow", output.overflow.tag())?;
            }
        }
        map.end()
    }
}

impl Serialize for Param {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("name", &self.name)?;
        map.serialize_entry("type", &self.ty())?;
        map.serialize_entry("default", &self.default)?;
        if let Some(range) = &self.range {
            map.serialize_entry("range", range)?;
        }
        map.end()
    }
}

impl Serialize for ParamType {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// A number, a boolean, or a flat list of numbers.
impl Serialize for ParamValue {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let lane = |number: f64| match self.ty().scalar() {
            // Widened through its decimal form, so the author's 0.1 is not 0.10000000149.
            Scalar::F32 => Number::Float((number as f32).to_string().parse().unwrap_or(number)),
            _ => Number::Int(number as i64),
        };
        match Value::from(*self) {
            Value::Bool(flag) => serializer.serialize_bool(flag),
            Value::Number(number) => Choice::Number(lane(number)).serialize(serializer),
            _ => serializer.collect_seq(self.numbers().map(lane).map(Choice::Number)),
        }
    }
}

impl Serialize for Specializer {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("name", &self.name)?;
        if let SpecializerKind::Source { default, .. } = &self.kind {
            map.serialize_entry("kind", "source")?;
            map.serialize_entry("default", default)?;
        } else {
            map.serialize_entry("options", &self.choices())?;
            if let Some(default) = self.default_option.and_then(|index| self.option(index)) {
                map.serialize_entry("default", &default)?;
            }
        }
        map.end()
    }
}

impl Serialize for Choice {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Number(Number::Int(value)) => serializer.serialize_i64(value),
            Self::Number(Number::Float(value)) => serializer.serialize_f64(value),
            Self::Boolean(value) => serializer.serialize_bool(value),
            Self::Type(_) | Self::Name { .. } | Self::Source(_) => serializer.collect_str(self),
        }
    }
}
