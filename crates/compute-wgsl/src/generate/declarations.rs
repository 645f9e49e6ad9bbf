//! The code that the slots stand for.

use compute_schema::{
    BufferBinding, Element, FilledBy, Position, Scalar, Slot, SlotKind, StorageTexture,
};

use super::accessors::accessors;
use super::is_flat;
use crate::Shader;
use crate::diagnostic::escape;
use crate::map::{MappedText, Origin};

pub(super) fn write(out: &mut MappedText, shader: &Shader, slots: &[Slot]) {
    if slots.is_empty() {
        return;
    }
    let mut writer = Writer { out, shader };
    writer.extensions(slots);
    let heading = format!(
        "\n// ---- generated from {} ----\n",
        escape(shader.schema_file().path.chars())
    );
    writer.out.push_glue(&heading);
    slots.iter().for_each(|slot| writer.uniform_struct(slot));
    writer.out.push_glue("\n");
    for (number, slot) in slots.iter().enumerate() {
        writer.variable(number, slot);
    }
    slots.iter().for_each(|slot| writer.accessors(slot));
}

struct Writer<'a> {
    out: &'a mut MappedText,
    shader: &'a Shader,
}

impl Writer<'_> {
    /// The `enable` directives that the slots need and the author has not written.
    fn extensions(&mut self, slots: &[Slot]) {
        for extension in ["f16", "wgpu_ray_query"] {
            if let Some(slot) = slots
                .iter()
                .find(|slot| needed_extension(slot) == Some(extension))
                && !self.shader.body().enables(extension)
            {
                self.push(&format!("enable {extension};\n"), self.type_position(slot));
            }
        }
    }

    fn uniform_struct(&mut self, slot: &Slot) {
        let SlotKind::Uniform(type_name) = &slot.kind else {
            return;
        };
        let position = self.name_position(slot);
        match slot.filled_by {
            FilledBy::Params => {
                self.push(&format!("\nstruct {type_name} {{\n"), position);
                for param in &self.shader.schema().params {
                    self.push(
                        &format!("    {}: {},\n", param.name, param.default.scalar()),
                        param.position,
                    );
                }
                self.out.push_glue("}\n");
            }
            FilledBy::Mesh => self.push(
                &include_str!("vertex_layout.wgsl").replace("\r\n", "\n"),
                position,
            ),
            _ => {}
        }
    }

    /// Whatever naga finds wrong with a whole variable is wrong with its type, so
    /// only the name maps to the binding's name, and the rest to its `element`.
    fn variable(&mut self, number: usize, slot: &Slot) {
        let position = self.type_position(slot);
        let space = match &slot.kind {
            SlotKind::Storage(buffer) => format!("<storage, {}>", buffer.access.tag()),
            SlotKind::Uniform(_) => "<uniform>".to_owned(),
            _ => String::new(),
        };
        self.push(
            &format!("@group(0) @binding({number}) var{space} "),
            position,
        );
        self.push(&format!("{}: ", slot.name), self.name_position(slot));
        match &slot.kind {
            SlotKind::Storage(buffer) => self.buffer_type(slot, buffer, position),
            SlotKind::Uniform(type_name) => self.push(type_name, position),
            SlotKind::Texture2d(class) => {
                self.push(&format!("texture_2d<{}>", class.scalar()), position)
            }
            SlotKind::Texture3d => self.push("texture_3d<f32>", position),
            SlotKind::TextureDepth => self.push("texture_depth_2d", position),
            SlotKind::TextureCubeArray => self.push("texture_cube_array<f32>", position),
            SlotKind::Storage2d(texture) => self.push(&storage_texture("2d", texture), position),
            SlotKind::Storage3d(texture) => self.push(&storage_texture("3d", texture), position),
            SlotKind::Sampler => self.push("sampler", position),
            SlotKind::AccelerationStructure => self.push("acceleration_structure", position),
        }
        self.out.push_glue(";\n");
    }

    fn buffer_type(&mut self, slot: &Slot, buffer: &BufferBinding, position: Position) {
        let (open, close) = if buffer.array {
            ("array<", ">")
        } else {
            ("", "")
        };
        self.push(open, position);
        match &buffer.element {
            Element::Vector(_, scalar) if is_flat(self.shader, slot) => {
                self.push(scalar.wgsl(), position)
            }
            Element::Other(text) => {
                self.out
                    .push(text, self.shader.schema_file(), Origin::Quoted(position))
            }
            element => self.push(&element.to_string(), position),
        }
        self.push(close, position);
    }

    fn accessors(&mut self, slot: &Slot) {
        if let SlotKind::Storage(buffer) = &slot.kind
            && slot.filled_by == FilledBy::Caller
            && buffer.has_accessors()
        {
            self.push(
                &accessors(&slot.name, buffer, is_flat(self.shader, slot)),
                self.name_position(slot),
            );
        }
    }

    fn push(&mut self, text: &str, position: Position) {
        self.out
            .push(text, self.shader.schema_file(), Origin::Generated(position));
    }

    fn name_position(&self, slot: &Slot) -> Position {
        let schema = self.shader.schema();
        match slot.declared_by {
            Some(index) => schema.bindings[index].position,
            None => schema
                .params
                .first()
                .map_or(Position { line: 1, column: 1 }, |param| param.position),
        }
    }

    fn type_position(&self, slot: &Slot) -> Position {
        slot.declared_by
            .and_then(|index| self.shader.schema().bindings[index].element_position)
            .unwrap_or_else(|| self.name_position(slot))
    }
}

fn needed_extension(slot: &Slot) -> Option<&'static str> {
    match &slot.kind {
        SlotKind::AccelerationStructure => Some("wgpu_ray_query"),
        SlotKind::Storage(buffer) => match &buffer.element {
            Element::Scalar(Scalar::F16) | Element::Vector(_, Scalar::F16) => Some("f16"),
            Element::Other(text) if text.contains("<f16") => Some("f16"),
            _ => None,
        },
        _ => None,
    }
}

fn storage_texture(dimensions: &str, texture: &StorageTexture) -> String {
    format!(
        "texture_storage_{dimensions}<{}, {}>",
        texture.format.wgsl(),
        texture.access.tag()
    )
}
