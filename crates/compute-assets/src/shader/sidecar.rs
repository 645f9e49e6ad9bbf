//! `.meta` and `.metadata` files. The only module here that parses YAML.

use std::fmt;
use std::sync::Arc;

use compute_schema::Position;
use compute_wgsl::Diagnostic;
use serde::de::{self, Deserialize, DeserializeOwned, Deserializer};
use uuid::Uuid;

use crate::AssetStore;
use crate::paths::{BODY, sidecar_of};
use crate::shader::folder::ShaderFolder;
use crate::store::read::{about_file, read_optional};

/// Changing this changes the guid, and so the resource keys, of every shader with no sidecar.
const NAMESPACE: Uuid = Uuid::from_u128(0x28749893_4e12_4786_b78d_f2e2bdbbb1f0);

const MAX_BYTES: usize = 64 << 10;
const MAX_NESTING: usize = 128;
const MAX_GUID_LEN: usize = 128;

/// The guid of a shader that has this identity and no sidecar. Every release derives the same one.
pub fn derived_guid(identity: &str) -> String {
    Uuid::new_v5(&NAMESPACE, identity.as_bytes()).to_string()
}

/// A shader's parsed `.metadata`. It serializes as its contents, and displays as JSON.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Metadata(serde_json::Value);

impl fmt::Display for Metadata {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// The contents of a new sidecar.
#[cfg(feature = "files")]
pub(crate) fn text(guid: impl fmt::Display) -> String {
    format!("guid: {guid}\n")
}

pub(crate) fn shader_guid<S: AssetStore + ?Sized>(
    store: &S,
    folder: &str,
    identity: &str,
) -> Result<Arc<str>, Diagnostic> {
    let sidecar = ShaderFolder::list(store, folder).file(&sidecar_of(BODY))?;
    guid_or_derived(store, &sidecar, identity)
}

/// The guid in the file `sidecar` or, with no such file, the one derived from `seed`.
pub(crate) fn guid_or_derived<S: AssetStore + ?Sized>(
    store: &S,
    sidecar: &str,
    seed: &str,
) -> Result<Arc<str>, Diagnostic> {
    let pinned = read_guid(store, sidecar)?;
    Ok(pinned.unwrap_or_else(|| derived_guid(seed).into()))
}

/// The guid in the sidecar at `path`, or `None` if there is no such file.
pub(crate) fn read_guid<S: AssetStore + ?Sized>(
    store: &S,
    path: &str,
) -> Result<Option<Arc<str>>, Diagnostic> {
    match read_yaml::<Option<Sidecar>, S>(store, path)? {
        None => Ok(None),
        Some(Some(Sidecar { guid: Some(guid) })) => Ok(Some(guid.0)),
        Some(_) => Err(about_file(
            path,
            "this sidecar has no `guid`; restore its `guid: ...` line, or delete the file",
        )),
    }
}

/// The YAML at `path`, unless the file is missing or empty.
pub(crate) fn read_metadata(
    store: &dyn AssetStore,
    path: &str,
) -> Result<Option<Metadata>, Diagnostic> {
    let yaml = read_yaml::<serde_yaml::Value, _>(store, path)?;
    let json = yaml.filter(|yaml| !yaml.is_null()).map(as_json);
    Ok(json.map(Metadata))
}

/// Tags are dropped, and keys become text. The parser has bounded the depth.
fn as_json(yaml: serde_yaml::Value) -> serde_json::Value {
    use serde_json::Value as Json;
    use serde_yaml::Value as Yaml;

    let key_text = |key| match as_json(key) {
        Json::String(text) => text,
        other => other.to_string(),
    };
    match yaml {
        Yaml::Sequence(items) => items.into_iter().map(as_json).collect(),
        Yaml::Mapping(pairs) => pairs
            .into_iter()
            .map(|(key, value)| (key_text(key), as_json(value)))
            .collect(),
        Yaml::Tagged(tagged) => as_json(tagged.value),
        scalar => serde_json::to_value(scalar).unwrap_or_default(),
    }
}

fn read_yaml<T: DeserializeOwned, S: AssetStore + ?Sized>(
    store: &S,
    path: &str,
) -> Result<Option<T>, Diagnostic> {
    let Some(file) = read_optional(store, path, MAX_BYTES)? else {
        return Ok(None);
    };
    if nests_too_deep(&file.text) {
        let message = format!("brackets nest more than {MAX_NESTING} deep");
        return Err(about_file(path, message));
    }
    serde_yaml::from_str(&file.text).map(Some).map_err(|error| {
        let (line, column) = error
            .location()
            .map_or((1, 1), |at| (at.line(), at.column()));
        let message =
            error
                .to_string()
                .replacen(&format!(" at line {line} column {column}"), "", 1);
        // The file is too short for either number to overflow.
        let position = Position {
            line: line as u32,
            column: column as u32,
        };
        Diagnostic::new(&file, position, message)
    })
}

/// The YAML scanner takes time quadratic in the depth, before the parser's own limit applies.
fn nests_too_deep(text: &str) -> bool {
    let mut depth = 0usize;
    text.bytes().any(|byte| {
        match byte {
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth > MAX_NESTING
    })
}

/// A `.meta` file. Other tools keep their own keys there, so unknown ones are let through.
#[derive(serde::Deserialize)]
#[serde(expecting = "a `guid: ...` line")]
struct Sidecar {
    guid: Option<Guid>,
}

/// A guid that is checked while it is parsed, because only then does an error get a position.
struct Guid(Arc<str>);

impl<'de> Deserialize<'de> for Guid {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_str(GuidVisitor)
    }
}

struct GuidVisitor;

impl de::Visitor<'_> for GuidVisitor {
    type Value = Guid;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "1 to {MAX_GUID_LEN} ASCII letters, digits, `-`, `_` and `.`"
        )
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Guid, E> {
        // Resource keys and status targets are split at `::`, `#` and `,`.
        let safe = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
        match text.len() {
            length if length > MAX_GUID_LEN => Err(E::invalid_length(length, &self)),
            1.. if text.bytes().all(safe) => Ok(Guid(text.into())),
            _ => Err(E::invalid_value(de::Unexpected::Str(text), &self)),
        }
    }
}
