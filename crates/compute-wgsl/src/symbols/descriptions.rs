//! The words that no text declares, and what the generated names do.

use compute_schema::{Binding, BindingKind};

/// The functions that are only written, or only cut out, where a shader calls them.
pub(super) const INTRINSICS: &str = "
fn zero_extent() -> vec3<u32>;
fn zero_n() -> u32;
fn zero_print(\"text\", values...);
fn zero_assert(condition: bool);
";

pub(super) const KEYWORDS: &str = "alias break case const const_assert continue continuing default \
    diagnostic else enable false fn for if let loop override requires return struct switch true var while";

/// The usual ones of WGSL's predeclared aliases, which naga's list of built-ins lacks.
pub(super) const ALIASES: &str =
    "vec2f vec3f vec4f vec2i vec3i vec4i vec2u vec3u vec4u mat2x2f mat3x3f mat4x4f";

pub(super) const ATTRIBUTES: &str =
    "align builtin compute diagnostic id must_use size workgroup_size";

pub(super) const BUILT_IN_VALUES: &str = "global_invocation_id global_invocation_index \
    local_invocation_id local_invocation_index num_subgroups num_workgroups subgroup_id \
    subgroup_invocation_id subgroup_size workgroup_id workgroup_index";

/// What a generated name does that no binding's name is part of. A `zero` name that is not here is
/// for the generated code's own use.
pub(super) fn of_name(name: &str) -> Option<&'static str> {
    Some(match name {
        "params" => "The values of `params` in `bindings.yaml`, which a launch gives by name.",
        "zero_extent" => "The number of ids along each axis: the size of a launch's `over`.",
        "zero_n" => "The number of ids: the product of `zero_extent()`, capped at 4,294,967,295.",
        "zero_print" => "In checked mode, logs the text with the values. Otherwise does nothing.",
        "zero_assert" => {
            "In checked mode, fails the dispatch if the condition is false. The invocation goes on."
        }
        "ZeroCamera" => "The camera that `@scene.camera` supplies.",
        "ZeroHit" => "What a ray met. `hit` is false for a miss.",
        "ZeroSurface" => "The surface at a hit.",
        "ZeroMaterial" => "One of the scene's materials.",
        "zeroTraceClosest" => "Traces a ray through the scene, to its closest hit.",
        "zeroTraceAny" => "Whether a ray hits anything. Stops at the first hit.",
        "zeroHitSurface" => "The surface at a hit, or zeros for a miss.",
        "zeroMaterial" => "The material of this index, such as a surface's `material`.",
        "zeroVertexCount" => "The number of the mesh's vertices.",
        "zeroVertexWord" => "One word of a vertex. The offset counts words.",
        "zeroVertexLayout" => return None,
        _ if name.starts_with("zeroVertex") => "Reads this attribute of vertex `i`.",
        _ if name.starts_with("zeroSetVertex") => "Writes this attribute of vertex `i`.",
        _ => return None,
    })
}

/// What the function or the counter `name` does, if it comes with this binding.
pub(super) fn of_accessor(binding: &Binding, name: &str) -> Option<&'static str> {
    let suffix = name.strip_prefix(&binding.name)?.strip_prefix('_')?;
    let is_table = matches!(binding.kind, BindingKind::Columns(_));
    Some(match (is_table, suffix) {
        (true, "count") => "The number of columns.",
        (true, "len") => "The number of elements in a column.",
        (true, _) if suffix.starts_with("set_") => "Writes an element of a column, if it exists.",
        (true, _) => "Reads an element of a column. One that does not exist reads as zero.",
        (_, "len") => "The number of elements.",
        (_, "get") => "Gives an element. Safe past the end.",
        (_, "set") => "Stores an element. Stores nothing past the end.",
        (_, "append") => {
            "Takes the next slot, stores the value there if it fits, and returns the slot."
        }
        (_, "store") => "Stores the value if the slot fits. Leaves the counter alone.",
        (_, "set_count") => "Sets the counter of the append output.",
        (_, "count") => "The counter of the append output.",
        _ => return None,
    })
}
