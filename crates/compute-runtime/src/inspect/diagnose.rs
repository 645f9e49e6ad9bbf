//! Finds a resource by a key as a person would type or paste it.

use compute_observe::{AbsentReason, Diagnosis, Inventory, Owner};

use super::Inspector;

impl Inspector {
    /// Whether `key` names a resource and, if not, which part of it fails to match.
    ///
    /// The key may have spaces or quotes around it, and its shader's identity in place of the guid.
    /// It may leave the owner out if only one has that name. The row and `current` have true keys.
    pub fn diagnose(&self, key: &str) -> Diagnosis {
        let inventory = self.runtime.client().inventory();
        let mut best = inventory.diagnose(key);
        if best.exists {
            return best;
        }
        let identities = self.identities_by_guid();
        let unquoted = key.trim().trim_matches(['\'', '"', '`']);
        for text in [key, key.trim(), unquoted] {
            let by_identity = identities.iter().filter_map(|(guid, identity)| {
                let rest = text.strip_prefix(&**identity)?.strip_prefix("::")?;
                Some(format!("{guid}::{rest}"))
            });
            let spellings = std::iter::once(text.to_owned())
                .chain(by_identity)
                .chain(with_sole_owner(&inventory, text));
            for found in spellings.map(|spelling| inventory.diagnose(&spelling)) {
                if closeness(&found) > closeness(&best) {
                    best = found;
                }
            }
        }
        best.key = key.into();
        best
    }
}

/// The whole key for `name#serial`, if one owner alone has that serial or, failing any, that name.
fn with_sole_owner(inventory: &Inventory, text: &str) -> Option<String> {
    let asked = Owner::parse(&format!("owner::{text}"));
    let owners = inventory.resources().map(|row| &row.owner);
    let mut namesakes = Vec::from_iter(owners.filter(|it| it.name == asked.name));
    if namesakes.iter().any(|it| it.serial == asked.serial) {
        namesakes.retain(|it| it.serial == asked.serial);
    }
    let guid = namesakes.first()?.shader.as_ref()?;
    let is_sole = namesakes.iter().all(|it| it.shader.as_ref() == Some(guid));
    is_sole.then(|| format!("{guid}::{text}"))
}

fn closeness(diagnosis: &Diagnosis) -> (bool, bool, bool) {
    (
        diagnosis.exists,
        diagnosis.current.is_some(),
        diagnosis.reason == AbsentReason::NameUnused,
    )
}
