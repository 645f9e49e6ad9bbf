//! The page's files, which are part of the binary.

use super::answer::Content;

macro_rules! embed {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("page/", $name)))),*]
    };
}

const FILES: &[(&str, &str)] = embed![
    "base.css",
    "buffer.js",
    "chart.js",
    "dom.js",
    "editor.js",
    "feed.js",
    "format.js",
    "index.html",
    "inventory.js",
    "listing.js",
    "main.js",
    "memory.css",
    "memory.js",
    "owners.js",
    "param.js",
    "place.js",
    "report.js",
    "resource.js",
    "scroller.js",
    "shader-facts.js",
    "shaders.css",
    "shaders.js",
    "source.js",
    "syntax.js",
    "texture.js",
    "widgets.js",
    "zoom.js",
];

/// The file at `/NAME`.
pub(super) fn find(path: &str) -> Option<Content> {
    let asked = match path.strip_prefix('/')? {
        "" => "index.html",
        name => name,
    };
    let &(name, text) = FILES.iter().find(|(name, _)| *name == asked)?;
    let mime = match name.rsplit_once('.')?.1 {
        "html" => "text/html; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        "js" => "text/javascript; charset=utf-8",
        "svg" => "image/svg+xml",
        _ => "text/plain; charset=utf-8",
    };
    let body = text.into();
    Some(Content { mime, body })
}
