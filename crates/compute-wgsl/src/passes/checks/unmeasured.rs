//! The storage textures whose size the checks cannot ask for on Direct3D 12.
//!
//! naga's HLSL asks through a function for each texel type. DXC takes those for `float4`, `unorm float4`
//! and `snorm float4` as one function that is defined twice, so a shader can ask of only one of them.

use std::collections::HashMap;

use naga::{Expression, GlobalVariable, Handle, ImageClass, Module, TypeInner};

use super::shadow::reached;
use crate::parse::Context;

/// The textures to leave out. Those that the author measures have the first claim.
pub(super) fn unmeasured(module: &Module, context: &Context<'_>) -> Vec<Handle<GlobalVariable>> {
    if !context.profile.is_dx12 {
        return Vec::new();
    }
    let mut used = Vec::new();
    for (_, function) in reached(module) {
        for (_, expression) in function.expressions.iter() {
            let (named, is_measured) = match *expression {
                Expression::ImageQuery { image, .. } => (&function.expressions[image], true),
                _ => (expression, false),
            };
            if let Expression::GlobalVariable(global) = *named {
                used.push((!is_measured, global));
            }
        }
    }
    used.sort();
    let (mut claims, mut left_out) = (HashMap::new(), Vec::new());
    for (_, global) in used {
        let TypeInner::Image {
            dim,
            arrayed,
            class: ImageClass::Storage { format, .. },
        } = module.types[module.global_variables[global].ty].inner
        else {
            continue;
        };
        let name = format!("{format:?}");
        let Some(kind) = ["Float", "Unorm", "Snorm"]
            .into_iter()
            .find(|it| name.ends_with(it))
        else {
            continue;
        };
        let is_scalar = !name.starts_with("Rg") && !name.starts_with("Bg");
        if *claims.entry((dim, arrayed, is_scalar)).or_insert(kind) != kind
            && !left_out.contains(&global)
        {
            left_out.push(global);
        }
    }
    left_out
}
