//! The pieces that messages are put together from.

use crate::text::{Escape, escape, truncate};
use crate::{RayBackend, STORAGE_BUDGET, TextureAccess, TextureFormat};

const LONGEST_EXCERPT: usize = 64;

/// The author's text made fit for a message: cut short, and with what is not printable escaped.
pub(crate) fn excerpt(text: &str) -> String {
    escape(&truncate(text, LONGEST_EXCERPT), Escape::Line).into_owned()
}

/// "`a`, `b` or `c`", with the given word before the last.
pub(crate) fn list(words: &[impl AsRef<str>], conjunction: &str) -> String {
    let quoted: Vec<String> = words
        .iter()
        .map(|word| format!("`{}`", word.as_ref()))
        .collect();
    match quoted.as_slice() {
        [rest @ .., last] if !rest.is_empty() => {
            format!("{} {conjunction} {last}", rest.join(", "))
        }
        _ => quoted.concat(),
    }
}

impl TextureFormat {
    /// The formats that allow `access`, for a message: "`a`, `b` or `c`", each as `name` spells it.
    pub fn list(access: TextureAccess, name: fn(Self) -> &'static str) -> String {
        list(&Vec::from_iter(Self::allowing(access).map(name)), "or")
    }
}

pub(super) fn formats_allowing(access: TextureAccess) -> String {
    TextureFormat::list(access, TextureFormat::tag)
}

pub(super) fn over_budget(declared: &[String], ray_tables: &[String], rays: &RayBackend) -> String {
    let mut spenders = list(declared, "and");
    if !ray_tables.is_empty() {
        let tables = list(ray_tables, "and");
        spenders += &format!(", plus {tables} for the `acceleration_structure` with {rays} rays");
        if *rays == RayBackend::Hardware {
            spenders += " (software rays take two more)";
        }
    }
    format!(
        "{} storage buffers, and a shader may have {STORAGE_BUDGET}: {spenders}; \
         pack some into one buffer, or split the shader",
        declared.len() + ray_tables.len()
    )
}

pub(super) fn size_cycle(names: &[String]) -> String {
    let needed = names.iter().skip(1).chain(names.first());
    let needed: Vec<String> = needed.map(|name| format!("`len({name})`")).collect();
    format!(
        "the size of `{}` depends on itself: it needs {}",
        names.first().map_or("", String::as_str),
        needed.join(", which needs ")
    )
}
