//! What is checked where the author calls a generated accessor. The accessors themselves stay as
//! they are, so a report never points into generated text, and never counts in words.

use std::collections::HashMap;

use compute_schema::{BindingKind, Vec3Stride};

use super::log::Indexed;
use crate::generate::fill;
use crate::layout::with_header_reads;
use crate::source::Shader;

/// The call that goes before each call of one accessor.
pub(super) struct Check {
    /// The check, which takes its first site, the accessor's first `passed` arguments, then
    /// `constant`.
    pub(super) function: String,
    pub(super) passed: usize,
    pub(super) constant: Option<u32>,
    /// What each of the check's sites indexes.
    pub(super) sites: Vec<Indexed>,
}

const VERTEX_ATTRIBUTES: [&str; 6] = ["Position", "Normal", "Tangent", "Uv", "Color", "NodeIndex"];

fn function_name(binding: usize) -> String {
    format!("zero_log_check_{binding}")
}

/// The WGSL of the functions that [`by_accessor`] names.
pub(super) fn checks(shader: &Shader) -> String {
    if shader.is_complete() {
        return String::new();
    }
    let bindings = shader.specialized_schema().bindings.iter().enumerate();
    let functions = bindings.map(|(index, binding)| {
        let template = match &binding.kind {
            BindingKind::Buffer(buffer) if buffer.has_accessors() => {
                let is_flat = shader.vec3_stride(index) == Some(Vec3Stride::Flat);
                include_str!("check_array.wgsl")
                    .replace("$SCALARS", if is_flat { "3u" } else { "1u" })
            }
            BindingKind::Columns(_) => with_header_reads(include_str!("check_columns.wgsl")),
            BindingKind::Vertices(_) => include_str!("check_vertices.wgsl").to_owned(),
            _ => String::new(),
        };
        fill(&template, &binding.name).replace("$CHECK", &function_name(index))
    });
    functions.collect()
}

/// By the name of the accessor. Appends and `NAME_store` have none: they may pass the capacity.
pub(super) fn by_accessor(shader: &Shader) -> HashMap<String, Check> {
    let mut checks = HashMap::new();
    for (index, binding) in shader.specialized_schema().bindings.iter().enumerate() {
        let name = &binding.name;
        let mut add = |accessor: String, passed, constant, sites: &[Indexed]| {
            let check = Check {
                function: function_name(index),
                passed,
                constant,
                sites: sites.to_vec(),
            };
            checks.insert(accessor, check);
        };
        match &binding.kind {
            BindingKind::Buffer(buffer) if buffer.has_accessors() => {
                for verb in ["get", "set"] {
                    let sites = [Indexed::Array(name.clone())];
                    add(format!("{name}_{verb}"), 1, None, &sites);
                }
            }
            BindingKind::Columns(_) => {
                let sites =
                    [Indexed::Table, Indexed::Column, Indexed::Lanes].map(|of| of(name.clone()));
                for prefix in ["", "set_"] {
                    for scalar in ["u32", "i32", "f32"] {
                        add(format!("{name}_{prefix}{scalar}"), 3, None, &sites);
                    }
                    for lanes in 2..=4 {
                        let accessor = format!("{name}_{prefix}vec{lanes}");
                        add(accessor, 2, Some(lanes - 1), &sites);
                    }
                }
            }
            BindingKind::Vertices(_) => {
                let sites = [Indexed::Vertices, Indexed::Array].map(|of| of(name.clone()));
                add("zeroVertexWord".to_owned(), 2, None, &sites);
                for attribute in VERTEX_ATTRIBUTES {
                    add(format!("zeroVertex{attribute}"), 1, Some(0), &sites);
                    add(format!("zeroSetVertex{attribute}"), 1, Some(0), &sites);
                }
            }
            _ => {}
        }
    }
    checks
}
