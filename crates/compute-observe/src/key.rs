//! The key grammar: `<guid>::<name>#<serial>`.

use serde::Serialize;

/// What a key says about its resource.
///
/// Different keys have different owners. Owners sort by shader, then name, then serial.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[non_exhaustive]
pub struct Owner {
    /// The guid of the shader that made the resource. A bare key has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shader: Option<String>,
    /// What the resource was called. For a bare key, the whole key.
    pub name: String,
    /// The number that tells apart one shader's resources of one name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub serial: Option<u64>,
}

impl Owner {
    /// Reads a key, splitting at the first `::` and the last `#`, so a name may hold either.
    pub fn parse(key: &str) -> Self {
        let owned = key.split_once("::").filter(|(guid, _)| !guid.is_empty());
        let Some((shader, rest)) = owned else {
            return Self {
                shader: None,
                name: key.to_owned(),
                serial: None,
            };
        };
        let (name, serial) = rest
            .rsplit_once('#')
            .and_then(|(name, digits)| Some((name, Some(parse_serial(digits)?))))
            .unwrap_or((rest, None));
        Self {
            shader: Some(shader.to_owned()),
            name: name.to_owned(),
            serial,
        }
    }
}

/// Takes only the spelling that [`owned_key`] writes: `#01` and `#+1` must not alias `#1`.
fn parse_serial(digits: &str) -> Option<u64> {
    let padded = digits.starts_with(['+', '0']) && digits != "0";
    digits.parse().ok().filter(|_| !padded)
}

/// The key of a resource that the shader with guid `owner` made.
pub fn owned_key(owner: &str, name: &str, serial: u64) -> String {
    format!("{owner}::{name}#{serial}")
}

/// The key of the params uniform of the shader with guid `owner`.
pub fn params_key(owner: &str) -> String {
    format!("{owner}::__params")
}
