//! The functions that come with a binding, as templates, and how a template is filled.

use std::collections::HashSet;

use compute_schema::{BufferAccess, BufferBinding, Determinism};

use crate::layout::with_header_reads;

/// The parameters and locals of the templates, each with the name it takes if a binding has its
/// own.
const LOCALS: [(&str, &str); 7] = [
    ("at", "word"),
    ("c", "column"),
    ("i", "index"),
    ("lane", "part"),
    ("n", "count"),
    ("slot", "place"),
    ("v", "value"),
];

/// `NAME_len` of an array, with `NAME_get` and `NAME_set` if it holds scalars or vectors.
///
/// A setter compares the element's index with the length before it multiplies, so no
/// index can wrap into range. Backends differ on what an unchecked store would do.
///
/// `live` names a uniform that bounds `NAME_len`, but not the setter.
pub(super) fn of_array(buffer: &BufferBinding, flat: bool, live: Option<&str>) -> String {
    let (length, read, write) = if flat {
        (
            "arrayLength(&$name) / 3u",
            include_str!("flat_vec3_read.wgsl"),
            include_str!("flat_vec3_write.wgsl"),
        )
    } else {
        (
            "arrayLength(&$name)",
            include_str!("accessors_read.wgsl"),
            include_str!("accessors_write.wgsl"),
        )
    };
    let rest = match buffer.has_accessors() {
        true => by_access(buffer.access, read, write),
        false => String::new(),
    };
    let (len, rest) = match live {
        Some(live) => (
            include_str!("run_len.wgsl").replace("$LIVE", live),
            rest.replace("$name_len()", length),
        ),
        None => (include_str!("accessors_len.wgsl").to_owned(), rest),
    };
    len.replace("$LENGTH", length) + &rest
}

pub(super) fn of_columns(access: BufferAccess) -> String {
    let read = include_str!("columns_read.wgsl");
    with_header_reads(&by_access(access, read, include_str!("columns_write.wgsl")))
}

/// `NAME_store`, `NAME_set_count` and `NAME_append`.
///
/// An element that holds atomics cannot be passed to a function, and only naga can tell which do.
/// So for the author's own types, the functions that take one are written only if they are called.
pub(super) fn of_append(
    name: &str,
    buffer: &BufferBinding,
    determinism: Determinism,
    mentioned: &HashSet<&str>,
) -> String {
    let wanted =
        |suffix| buffer.has_accessors() || mentioned.contains(&*format!("{name}_{suffix}"));
    let appends = determinism == Determinism::FloatOrder && wanted("append");
    let mut template = String::new();
    if buffer.has_accessors() {
        template.push_str(include_str!("append_store.wgsl"));
    } else if appends || wanted("store") {
        template.push_str(include_str!("append_store_other.wgsl"));
    }
    template.push_str(include_str!("append_count.wgsl"));
    if appends {
        template.push_str(include_str!("append_unordered.wgsl"));
    }
    template
}

pub(super) fn by_access(access: BufferAccess, read: &str, write: &str) -> String {
    match access {
        BufferAccess::Read => read.to_owned(),
        BufferAccess::ReadWrite => format!("{read}{write}"),
    }
}

/// Fills in everything but `$element`.
pub(crate) fn fill(template: &str, name: &str) -> String {
    // `$name` goes first, as `$n` is the start of it. No name has a `$`.
    let text = template.replace("\r\n", "\n").replace("$name", name);
    // An accessor names no binding but its own, so that is the only one a local could hide.
    LOCALS.into_iter().fold(text, |text, (local, other)| {
        let spelling = if name == local { other } else { local };
        text.replace(&format!("${local}"), spelling)
    })
}
