//! Keys: how they are given out, and how a key or a bare name finds its buffer.

use std::sync::Arc;

use compute_observe::Owner;
use rustc_hash::FxHashMap;

use super::{Buffer, CallError};

const MAX_NAME_BYTES: usize = 1024;

#[derive(Default)]
pub(super) struct Names {
    live: FxHashMap<Arc<str>, Buffer>,
    /// By owner (empty for none), then by name.
    lines: FxHashMap<Box<str>, FxHashMap<Box<str>, Line>>,
}

/// Everything made under one owner and name.
#[derive(Default)]
struct Line {
    serial: u64,
    last_key: Option<Arc<str>>,
}

impl Names {
    /// The next key for `name`. Serials are never given twice.
    pub(super) fn next_key(
        &mut self,
        owner: Option<&str>,
        name: &str,
    ) -> Result<Arc<str>, CallError> {
        check_name(owner, name)?;
        let by_name = self
            .lines
            .entry(owner.unwrap_or_default().into())
            .or_default();
        let line = by_name.entry(name.into()).or_default();
        line.serial += 1;
        let key: Arc<str> = match owner {
            Some(owner) => compute_observe::owned_key(owner, name, line.serial).into(),
            None if self.live.contains_key(name) => format!("{name}#{}", line.serial).into(),
            None => name.into(),
        };
        line.last_key = Some(key.clone());
        Ok(key)
    }

    pub(super) fn insert(&mut self, buffer: Buffer) {
        self.live.insert(buffer.key().clone(), buffer);
    }

    pub(super) fn remove(&mut self, key: &str) {
        self.live.remove(key);
    }

    pub(super) fn by_key(&self, key: &str) -> Option<&Buffer> {
        self.live.get(key)
    }

    /// Whether `key` has ever named a resource.
    pub(super) fn was_given(&self, key: &str) -> bool {
        let Owner {
            shader,
            name,
            serial,
            ..
        } = Owner::parse(key);
        let line = self
            .lines
            .get(shader.as_deref().unwrap_or_default())
            .and_then(|lines| lines.get(&*name));
        line.is_some_and(|line| {
            serial.map_or(shader.is_none(), |serial| {
                (1..=line.serial).contains(&serial)
            })
        })
    }

    /// The key of what `owner` last made under `name`, alive or not.
    pub(super) fn last_key(&self, owner: &str, name: &str) -> Option<&Arc<str>> {
        self.lines.get(owner)?.get(name)?.last_key.as_ref()
    }
}

fn check_name(owner: Option<&str>, name: &str) -> Result<(), CallError> {
    let reason = if name.trim().is_empty() {
        "it is blank"
    } else if name.len() > MAX_NAME_BYTES {
        "it is longer than 1024 bytes"
    } else if owner.is_none() && (name.contains("::") || name.contains('#')) {
        "`::` and `#` mark the owner and the serial in a key"
    } else {
        return Ok(());
    };
    Err(CallError::BadName {
        name: name.chars().take(64).collect(),
        reason,
    })
}
