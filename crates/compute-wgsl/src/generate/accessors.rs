//! `NAME_get`, `NAME_len` and `NAME_set`.

use compute_schema::{BufferAccess, BufferBinding};

/// The accessors of an array of scalars or vectors.
///
/// A setter compares the element's index with the length before it multiplies, so no
/// index can wrap into range. Backends differ on what an unchecked store would do.
pub(super) fn accessors(name: &str, buffer: &BufferBinding, flat: bool) -> String {
    let (read, write) = if flat {
        (
            include_str!("flat_vec3_read.wgsl"),
            include_str!("flat_vec3_write.wgsl"),
        )
    } else {
        (
            include_str!("accessors_read.wgsl"),
            include_str!("accessors_write.wgsl"),
        )
    };
    let write = if buffer.access == BufferAccess::ReadWrite {
        write
    } else {
        ""
    };
    // An accessor names no binding but its own, so that is the only one a parameter could hide.
    format!("{read}{write}")
        .replace("\r\n", "\n")
        .replace("$i", if name == "i" { "index" } else { "i" })
        .replace("$v", if name == "v" { "value" } else { "v" })
        .replace("$element", &buffer.element.to_string())
        .replace("$name", name)
}
