//! The code that the slots stand for.

use std::collections::HashSet;

use compute_schema::{
    BindingKind, BufferBinding, Choice, Element, FilledBy, Position, Scalar, Slot, SlotKind,
    Supplied,
};

use super::{accessors, parameters, scene};
use crate::source::{Shader, live_uniform};
use crate::text::{MappedText, Origin, one_line};

/// Where the numbers of generated variables start in complete WGSL, clear of those that authors
/// use. A compile numbers all of them anew, so this only keeps the text valid.
const FIRST_BESIDE_AUTHORS: usize = 990;

/// `mentioned` holds the names that the body leaves undeclared, if any code depends on them.
pub(super) fn write(
    out: &mut MappedText,
    shader: &Shader,
    slots: &[Slot],
    mentioned: &HashSet<&str>,
    declares_camera: bool,
    prelude: &str,
) {
    let holds_camera = |slot: &&Slot| {
        element_of(shader, slot).is_some_and(|it| it.to_string().contains(scene::CAMERA_NAME))
    };
    let camera_slot = slots.iter().find(holds_camera);
    let needs_camera =
        !declares_camera && (camera_slot.is_some() || mentioned.contains(scene::CAMERA_NAME));
    let mut writer = Writer { out, shader };
    writer.extensions(slots);
    if !prelude.is_empty() {
        let file = shader.body().code().main();
        writer
            .out
            .push(prelude, file, Origin::Generated(Position::START));
    }
    if slots.is_empty() && shader.schema().specialize.is_empty() && !needs_camera {
        return;
    }
    let path = one_line(&shader.schema_file().path);
    writer
        .out
        .push_glue(&format!("\n// ---- generated from {path} ----\n"));
    parameters::write(writer.out, shader);
    if needs_camera {
        let position = camera_slot.map_or(Position::START, |slot| writer.type_position(slot));
        writer.push(&accessors::fill(scene::CAMERA, ""), position);
    }
    slots.iter().for_each(|slot| writer.uniform_struct(slot));
    writer.out.push_glue("\n");
    let first = if shader.is_complete() {
        FIRST_BESIDE_AUTHORS
    } else {
        0
    };
    for (number, slot) in (first..).zip(slots) {
        writer.variable(number, slot);
    }
    slots
        .iter()
        .for_each(|slot| writer.accessors(slot, mentioned));
}

struct Writer<'a> {
    out: &'a mut MappedText,
    shader: &'a Shader,
}

impl Writer<'_> {
    /// The `enable` directives that the slots need and the author has not written.
    fn extensions(&mut self, slots: &[Slot]) {
        for extension in ["f16", "wgpu_ray_query"] {
            let of_slots = slots
                .iter()
                .filter(|slot| needed_extension(self.shader, slot) == Some(extension))
                .map(|slot| self.type_position(slot));
            let of_parameters = self.shader.choices().filter_map(|(parameter, choice)| {
                matches!(choice, Choice::Type(element) if extension_of(element) == Some(extension))
                    .then_some(parameter.position)
            });
            let first = of_slots.chain(of_parameters).next();
            if let Some(position) = first
                && !self.shader.body().enables(extension)
            {
                self.push(&format!("enable {extension};\n"), position);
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
                    let member = format!("    {}: {},\n", param.name, param.ty().stored_wgsl());
                    self.push(&member, param.position);
                }
                self.out.push_glue("}\n");
            }
            FilledBy::Mesh => self.push(&accessors::fill(scene::VERTEX_LAYOUT, ""), position),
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
        let opening = format!("@group(0) @binding({number}) var{space} ");
        self.push(&opening, position);
        self.push(&format!("{}: ", slot.name), self.name_position(slot));
        match &slot.kind {
            SlotKind::Storage(buffer) => self.buffer_type(slot, buffer, position),
            SlotKind::Uniform(type_name) => match element_of(self.shader, slot) {
                Some(element) => self.element(element, position),
                None => self.push(type_name, position),
            },
            SlotKind::Texture(texture) => self.push(&texture.to_string(), position),
            SlotKind::StorageTexture(texture) => self.push(&texture.to_string(), position),
            SlotKind::Sampler => self.push("sampler", position),
            SlotKind::ComparisonSampler => self.push("sampler_comparison", position),
            SlotKind::AccelerationStructure => self.push("acceleration_structure", position),
            _ => unreachable!("the slot {slot:?} has no declaration"),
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
            Element::Vector(_, scalar) if self.shader.is_flat(slot) => {
                self.push(scalar.wgsl(), position)
            }
            element if slot.is_counter => self.push(&element.to_string(), position),
            element => self.element(element, position),
        }
        self.push(close, position);
    }

    /// A type of another kind may name the author's own, which generated text may not.
    fn element(&mut self, element: &Element, position: Position) {
        let origin = match element {
            Element::Other(_) => Origin::Quoted(position),
            _ => Origin::Generated(position),
        };
        self.out
            .push(&element.to_string(), self.shader.schema_file(), origin);
    }

    fn accessors(&mut self, slot: &Slot, mentioned: &HashSet<&str>) {
        let (shader, schema) = (self.shader, self.shader.specialized_schema());
        let Some(index) = slot.declared_by.filter(|_| !slot.is_counter) else {
            return;
        };
        let (binding, position) = (&schema.bindings[index], self.name_position(slot));
        let template = match &binding.kind {
            BindingKind::Columns(access) => accessors::of_columns(*access),
            BindingKind::Vertices(access) if slot.supplied == Some(Supplied::Vertices) => {
                scene::of_vertices(*access)
            }
            BindingKind::AccelerationStructure if slot.supplied == Some(Supplied::RayHierarchy) => {
                scene::of_rays(slot)
            }
            BindingKind::Buffer(buffer) => {
                let mut template = String::new();
                if buffer.has_accessors() || buffer.array && shader.asks_length(index) {
                    let is_live = shader.mode().follows_live_counts && shader.has_live_count(index);
                    let live = is_live.then(|| live_uniform(index));
                    template += &accessors::of_array(buffer, shader.is_flat(slot), live.as_deref());
                }
                if binding.appends() {
                    let (name, order) = (&slot.name, schema.determinism);
                    template += &accessors::of_append(name, buffer, order, mentioned);
                }
                template
            }
            _ => return,
        };
        let text = accessors::fill(&template, &slot.name);
        for (index, part) in text.split("$element").enumerate() {
            if let (1.., BindingKind::Buffer(buffer)) = (index, &binding.kind) {
                self.element(&buffer.element, position);
            }
            self.push(part, position);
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
                .map_or(Position::START, |param| param.position),
        }
    }

    fn type_position(&self, slot: &Slot) -> Position {
        slot.declared_by
            .and_then(|index| self.shader.schema().bindings[index].element_position)
            .unwrap_or_else(|| self.name_position(slot))
    }
}

/// The `element` of the buffer or the uniform that declares a slot.
fn element_of<'a>(shader: &'a Shader, slot: &Slot) -> Option<&'a Element> {
    let binding = &shader.specialized_schema().bindings[slot.declared_by?];
    binding.kind.element()
}

fn needed_extension(shader: &Shader, slot: &Slot) -> Option<&'static str> {
    match &slot.kind {
        SlotKind::AccelerationStructure => Some("wgpu_ray_query"),
        _ => extension_of(element_of(shader, slot)?),
    }
}

fn extension_of(element: &Element) -> Option<&'static str> {
    match element {
        Element::Scalar(Scalar::F16) | Element::Vector(_, Scalar::F16) => Some("f16"),
        Element::Other(text) if text.contains("<f16") => Some("f16"),
        _ => None,
    }
}
