//! Store paths: the names inside a shader folder, and what an asset's own name says of it.

use unicode_normalization::UnicodeNormalization;

/// What a shader folder's name ends with.
pub(crate) const SUFFIX: &str = ".computeShader";

pub(crate) const BODY: &str = "shader.wgsl";
pub(crate) const BINDINGS: &str = "bindings.yaml";
pub(crate) const SHORT_BINDINGS: &str = "bindings.yml";
pub(crate) const README: &str = "README.md";
pub(crate) const METADATA: &str = ".metadata";

/// The files that carry a sidecar.
pub(crate) const FILES: [&str; 4] = [BODY, BINDINGS, README, METADATA];

/// The image formats that are read, for messages.
pub(crate) const READ_FORMATS: &str = "PNG, JPEG, WebP, TGA, Radiance or EXR";

/// The endings of texture files.
const TEXTURES: [(&str, Rank); 23] = [
    (".png", Rank::First),
    (".exr", Rank::First),
    (".jpg", Rank::Second),
    (".jpeg", Rank::Second),
    (".webp", Rank::Second),
    (".tga", Rank::Second),
    (".hdr", Rank::Second),
    (".dds", Rank::Unread("DDS")),
    (".ktx", Rank::Unread("KTX")),
    (".ktx2", Rank::Unread("KTX2")),
    (".basis", Rank::Unread("Basis")),
    (".astc", Rank::Unread("ASTC")),
    (".pvr", Rank::Unread("PVR")),
    (".gif", Rank::Unread("GIF")),
    (".bmp", Rank::Unread("BMP")),
    (".tif", Rank::Unread("TIFF")),
    (".tiff", Rank::Unread("TIFF")),
    (".avif", Rank::Unread("AVIF")),
    (".heic", Rank::Unread("HEIC")),
    (".heif", Rank::Unread("HEIF")),
    (".psd", Rank::Unread("PSD")),
    (".jxl", Rank::Unread("JPEG XL")),
    (".qoi", Rank::Unread("QOI")),
];

/// Which of the textures and models that share a name it stands for: those of the lowest rank.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Rank {
    First,
    Second,
    /// A file of the named format, which is found only so that it can be refused by that name.
    Unread(&'static str),
}

impl Rank {
    /// The rank of the texture or model at this store path.
    pub(crate) fn of(path: &str) -> Self {
        texture_stem(last_part(path)).map_or(Self::First, |(_, rank)| rank)
    }

    pub(crate) fn is_read(self) -> bool {
        !matches!(self, Self::Unread(_))
    }
}

/// What an asset is, going by its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    /// A `.computeShader` folder.
    Folder,
    /// A `.shader` file.
    File,
    /// A file that is no shader.
    Media(MediaKind),
}

/// The assets that are data for shaders. Each sort has names of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MediaKind {
    /// A `.png`, `.jpg`, `.jpeg`, `.webp`, `.tga`, `.hdr` or `.exr` file.
    Texture,
    /// A `.gltf` or `.glb` file.
    Model,
}

impl MediaKind {
    /// The word for the kind. Derived guids depend on it.
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Texture => "texture",
            Self::Model => "model",
        }
    }
}

impl Kind {
    pub(crate) fn is_shader(self) -> bool {
        !matches!(self, Self::Media(_))
    }
}

/// The identity of the shader in a folder called `name`, or `None` for any other folder.
///
/// Identities are in Unicode's composed form, whichever form the file system keeps.
pub fn identity_of(name: &str) -> Option<String> {
    stem(name, SUFFIX)
}

/// The identity of the shader in a file called `name`, or `None` unless it is a `.shader` file.
pub fn identity_of_file(name: &str) -> Option<String> {
    stem(name, ".shader")
}

fn stem(name: &str, suffix: &str) -> Option<String> {
    let (stem, end) = name.split_at_checked(name.len().checked_sub(suffix.len())?)?;
    (end.eq_ignore_ascii_case(suffix) && !stem.is_empty()).then(|| composed(stem))
}

fn texture_stem(name: &str) -> Option<(String, Rank)> {
    let with_ending = |&(ending, rank)| Some((stem(name, ending)?, rank));
    TEXTURES.iter().find_map(with_ending)
}

/// The identity of the shader in the folder at this store path.
pub(crate) fn identity_at(folder: &str) -> Option<String> {
    identity_of(last_part(folder))
}

/// The kind and the identity of the asset at this store path, if it is named as one.
pub(crate) fn classify(path: &str) -> Option<(Kind, String)> {
    let name = last_part(path);
    let texture = || texture_stem(name).map(|(stem, _)| stem);
    let model = || stem(name, ".gltf").or_else(|| stem(name, ".glb"));
    identity_of(name)
        .map(|identity| (Kind::Folder, identity))
        .or_else(|| Some((Kind::File, identity_of_file(name)?)))
        .or_else(|| Some((Kind::Media(MediaKind::Texture), texture()?)))
        .or_else(|| Some((Kind::Media(MediaKind::Model), model()?)))
}

/// Whether a file at this path is an asset. Editors and archivers make hidden namesakes.
pub(crate) fn is_asset_file(path: &str) -> bool {
    !last_part(path).starts_with('.')
        && matches!(classify(path), Some((Kind::File | Kind::Media(_), _)))
}

/// Whether a file called `name` is the one usually called `usual`: in any letter case, and with
/// `.yml` for `.yaml`.
pub(crate) fn stands_for(name: &str, usual: &str) -> bool {
    name.eq_ignore_ascii_case(usual)
        || usual
            .strip_prefix(BINDINGS)
            .is_some_and(|rest| name.eq_ignore_ascii_case(&format!("{SHORT_BINDINGS}{rest}")))
}

/// Whether the file at `path` stands for a shader's `bindings.yaml`, in any of its spellings.
pub fn is_bindings_file(path: &str) -> bool {
    stands_for(last_part(path), BINDINGS)
}

pub(crate) fn last_part(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// The folders above `path`, outermost first, and then `path`.
pub(crate) fn lineage(path: &str) -> impl Iterator<Item = &str> {
    let folders = path.match_indices('/').map(|(end, _)| &path[..end]);
    folders.chain([path])
}

/// Whether `path` is `place` or lies in it.
pub(crate) fn is_under(path: &str, place: &str) -> bool {
    path.strip_prefix(place)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Removes `.`, `..` and empty parts. `None` if the path climbs above its start.
pub(crate) fn tidy(path: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." => {
                parts.pop()?;
            }
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}

pub(crate) fn composed(name: &str) -> String {
    name.nfc().collect()
}

/// A name for loose comparison, since file systems differ on case and on Unicode forms.
pub(crate) fn folded(name: &str) -> String {
    composed(name).to_lowercase()
}

pub(crate) fn file_in(folder: &str, name: &str) -> String {
    format!("{folder}/{name}")
}

pub(crate) fn sidecar_of(file: &str) -> String {
    format!("{file}.meta")
}
