//! One entry of `bindings:`.

use super::fields::{Field, Fields};
use super::{Errors, collisions, element, names};
use crate::error::excerpt;
use crate::yaml::Node;
use crate::{
    Binding, BindingKind, BufferAccess, BufferBinding, Dimension, Element, SampleClass,
    SampledTexture, Scalar, Schema, SchemaErrorKind, StorageTexture, TextureAccess, TextureFormat,
    Vec3Stride,
};

/// A value of `kind`: the keys it takes, and how to read them.
#[derive(Clone, Copy)]
struct Kind {
    tag: &'static str,
    keys: &'static [&'static str],
    read: Reader,
}

type Reader = fn(&Fields<'_>, &mut Errors) -> BindingKind;

const fn kind(tag: &'static str, keys: &'static [&'static str], read: Reader) -> Kind {
    Kind { tag, keys, read }
}

const COMMON_KEYS: &[&str] = &["name", "kind"];

const BUFFER: Kind = Kind {
    tag: "buffer",
    keys: &[
        "access", "element", "array", "stride", "count", "capacity", "append", "overflow",
    ],
    read: |fields, errors| BindingKind::Buffer(buffer(fields, errors)),
};

const KINDS: &[Kind] = &[
    BUFFER,
    kind("uniform", &["element"], |fields, errors| {
        let element = element_of(fields, false, errors);
        BindingKind::Uniform(element.unwrap_or(Element::Other(String::new())))
    }),
    kind("columns", &["access"], |fields, errors| {
        BindingKind::Columns(buffer_access(fields, errors))
    }),
    kind("texture1d", &["sample"], |fields, errors| {
        sampled_texture(Dimension::D1, fields, errors)
    }),
    kind("texture2d", &["sample"], |fields, errors| {
        sampled_texture(Dimension::D2, fields, errors)
    }),
    kind("texture2dArray", &["sample"], |fields, errors| {
        sampled_texture(Dimension::D2Array, fields, errors)
    }),
    kind("texture3d", &["sample"], |fields, errors| {
        sampled_texture(Dimension::D3, fields, errors)
    }),
    kind("textureCube", &["sample"], |fields, errors| {
        sampled_texture(Dimension::Cube, fields, errors)
    }),
    kind("textureCubeArray", &["sample"], |fields, errors| {
        sampled_texture(Dimension::CubeArray, fields, errors)
    }),
    kind("texture_depth", &[], |_, _| {
        let (dimension, class) = (Dimension::D2, SampleClass::Depth);
        BindingKind::Texture(SampledTexture { dimension, class })
    }),
    kind("storage1d", &["format", "access"], |fields, errors| {
        storage_texture(Dimension::D1, fields, errors)
    }),
    kind("storage2d", &["format", "access"], |fields, errors| {
        storage_texture(Dimension::D2, fields, errors)
    }),
    kind("storage2dArray", &["format", "access"], |fields, errors| {
        storage_texture(Dimension::D2Array, fields, errors)
    }),
    kind("storage3d", &["format", "access"], |fields, errors| {
        storage_texture(Dimension::D3, fields, errors)
    }),
    kind("sampler", &[], |_, _| BindingKind::Sampler),
    kind("sampler_comparison", &[], |_, _| {
        BindingKind::ComparisonSampler
    }),
    kind("vertices", &["access"], |fields, errors| {
        BindingKind::Vertices(buffer_access(fields, errors))
    }),
    kind("acceleration_structure", &[], |_, _| {
        BindingKind::AccelerationStructure
    }),
];

/// Stands in for a kind that is unknown. It spends no budget and has no accessors, so no further
/// error follows from it.
const STAND_IN: BindingKind = BindingKind::Sampler;

/// The binding without its output, and the fields to read that from.
pub(super) fn read<'a>(node: &'a Node, errors: &mut Errors) -> Option<(Binding, Fields<'a>)> {
    let every_key = keys_of(KINDS);
    let expected = "a mapping such as `{ name: data }`";
    let fields = Fields::read(node, "a binding", expected, &every_key, errors)?;
    let (name, position) = names::read(&fields, "binding", names::check_binding, errors);
    let kind = match fields.get("kind") {
        Some(field) => field.choice(KINDS, |kind| kind.tag, errors),
        None => (!fields.mentions("kind")).then_some(BUFFER),
    };
    match kind {
        Some(kind) => refuse_other_keys(&fields, kind, errors),
        None => fields.refuse_unknown(&every_key, errors),
    }
    let kind = kind.map_or(STAND_IN, |kind| (kind.read)(&fields, errors));
    let mut binding = Binding::new(&name, kind, position);
    binding.element_position = fields.get("element").map(Field::position);
    Some((binding, fields))
}

fn keys_of(kinds: &[Kind]) -> Vec<&'static str> {
    let mut keys = COMMON_KEYS.to_vec();
    for key in kinds.iter().flat_map(|kind| kind.keys) {
        if !keys.contains(key) {
            keys.push(key);
        }
    }
    keys
}

fn refuse_other_keys(fields: &Fields<'_>, kind: Kind, errors: &mut Errors) {
    let allowed = keys_of(&[kind]);
    fields.refuse_unknown(&allowed, errors);
    for (key, position) in fields.known_keys() {
        if !allowed.contains(&key) {
            let owners = KINDS.iter().filter(|owner| owner.keys.contains(&key));
            let error = SchemaErrorKind::ForeignKey {
                key,
                kind: kind.tag,
                owners: owners.map(|owner| owner.tag).collect(),
            };
            errors.push(error.at(position));
        }
    }
}

fn buffer(fields: &Fields<'_>, errors: &mut Errors) -> BufferBinding {
    let array = fields
        .get("array")
        .and_then(|field| field.boolean(errors))
        .unwrap_or(true);
    let element = element_of(fields, array, errors);
    let stride = fields.get("stride").and_then(|field| {
        // A name may turn out to be a type parameter, so `check_strides` decides on it.
        if let Some(element) = &element
            && !matches!(element, Element::Other(_))
        {
            refuse_misplaced_stride(field, element, array, errors);
        }
        stride(field, errors)
    });
    BufferBinding {
        access: buffer_access(fields, errors),
        element: element.unwrap_or(Element::Other(String::new())),
        array,
        stride,
        is_specialized: false,
    }
}

fn element_of(fields: &Fields<'_>, in_array: bool, errors: &mut Errors) -> Option<Element> {
    match fields.get("element") {
        Some(field) => element::read(field, in_array, errors),
        None => (!fields.mentions("element")).then_some(Element::Scalar(Scalar::F32)),
    }
}

fn stride(field: Field<'_>, errors: &mut Errors) -> Option<Vec3Stride> {
    match field.value.plain() {
        Some("12") => Some(Vec3Stride::Flat),
        Some("16") => Some(Vec3Stride::Padded),
        _ => {
            errors.push(field.wrong_type("`12` or `16`"));
            None
        }
    }
}

/// Of named types, only a type parameter whose vec3 options are all 32-bit takes a `stride`.
pub(super) fn check_strides(schema: &Schema, fields: &[Fields<'_>], errors: &mut Errors) {
    for (binding, fields) in std::iter::zip(&schema.bindings, fields) {
        if let BindingKind::Buffer(buffer) = &binding.kind
            && let Element::Other(name) = &buffer.element
            && !name.is_empty()
            && let Some(field) = fields.get("stride")
        {
            let parameter = schema.specialize.iter().find(|found| found.name == *name);
            let options = parameter.map_or(&[][..], collisions::types);
            let narrowest_vec3 = options
                .iter()
                .filter_map(|option| match option {
                    Element::Vector(3, scalar) => Some((scalar.size(), option)),
                    _ => None,
                })
                .min_by_key(|(size, _)| *size);
            let element = narrowest_vec3.map_or(&buffer.element, |(_, option)| option);
            refuse_misplaced_stride(field, element, buffer.array, errors);
        }
    }
}

fn refuse_misplaced_stride(field: Field<'_>, element: &Element, array: bool, errors: &mut Errors) {
    let declared = match element {
        Element::Vector(3, scalar) if array && scalar.size() == 4 => return,
        _ if array => format!("array<{element}>"),
        _ => element.to_string(),
    };
    errors.push(SchemaErrorKind::MisplacedStride(excerpt(&declared)).at(field.key_position));
}

fn buffer_access(fields: &Fields<'_>, errors: &mut Errors) -> BufferAccess {
    use BufferAccess::{Read, ReadWrite};
    fields
        .get("access")
        .and_then(|field| field.choice(&[Read, ReadWrite], BufferAccess::tag, errors))
        .unwrap_or(ReadWrite)
}

fn sampled_texture(dimension: Dimension, fields: &Fields<'_>, errors: &mut Errors) -> BindingKind {
    use SampleClass::{Depth, Float, Sint, Uint};
    let classes: &[_] = match dimension {
        Dimension::D1 | Dimension::D3 => &[Float, Uint, Sint],
        _ => &[Float, Uint, Sint, Depth],
    };
    let class = fields
        .get("sample")
        .and_then(|field| field.choice(classes, SampleClass::tag, errors));
    let class = class.unwrap_or(Float);
    BindingKind::Texture(SampledTexture { dimension, class })
}

fn storage_texture(dimension: Dimension, fields: &Fields<'_>, errors: &mut Errors) -> BindingKind {
    use TextureAccess::{Read, ReadWrite, Write};
    let format = storage_format(fields, errors);
    let access = fields.get("access").and_then(|field| {
        let access = field.choice(&[Write, Read, ReadWrite], TextureAccess::tag, errors)?;
        if let Some(format) = format
            && access == ReadWrite
            && !format.allows(access)
        {
            errors.push(SchemaErrorKind::ReadWriteFormat(format).at(field.position()));
        }
        Some(access)
    });
    BindingKind::StorageTexture(StorageTexture {
        dimension,
        format: format.unwrap_or(TextureFormat::R32f),
        access: access.unwrap_or(Write),
    })
}

fn storage_format(fields: &Fields<'_>, errors: &mut Errors) -> Option<TextureFormat> {
    if !fields.mentions("format") {
        errors.push(SchemaErrorKind::MissingFormat.at(fields.position));
    }
    let field = fields.get("format")?;
    if let Some(format) = field.value.text().and_then(TextureFormat::from_tag) {
        if !format.supports_storage() {
            errors.push(SchemaErrorKind::NotStorageFormat(format).at(field.position()));
        }
        return Some(format);
    }
    let formats = Vec::from_iter(TextureFormat::allowing(TextureAccess::Write));
    field.choice(&formats, TextureFormat::tag, errors)
}
