//! One version of a shader's text, and the entries that launches have chosen from it.

use std::sync::Arc;

use compute_gpu::{CallError, Program, Value};
use compute_schema::text::truncate;
use compute_wgsl::{Diagnostics, OverrideError, Shader};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use smol_str::SmolStr;

use super::entry::Entry;
use super::{Arg, ArgumentError, LaunchArgs};
use crate::AbiError;

#[derive(Debug)]
pub(super) struct Text {
    pub(super) shader: Shader,
    entries: FxHashMap<Key, Result<Arc<Entry>, Diagnostics>>,
}

/// What a launch chooses: the entry point, and a value for some `specialize` parameters and overrides.
#[derive(Debug, PartialEq, Eq, Hash)]
struct Key {
    entry: Option<SmolStr>,
    /// By place among the parameters, which the overrides follow.
    choices: SmallVec<[(usize, Choice); 2]>,
}

#[derive(Debug, PartialEq, Eq, Hash)]
enum Choice {
    Number(u64),
    Bool(bool),
    Text(SmolStr),
}

impl Text {
    pub(super) fn new(shader: Shader) -> Self {
        Self {
            shader,
            entries: FxHashMap::default(),
        }
    }

    /// The entry that `args` choose. The first call for one compiles the text with naga.
    #[inline]
    pub(super) fn entry(
        &mut self,
        owner: &Program,
        args: &LaunchArgs,
    ) -> Result<Arc<Entry>, AbiError> {
        let key = self.key(args)?;
        if let Some(known) = self.entries.get(&key) {
            return Ok(known.clone()?);
        }
        let entry = match self.make(owner, &key) {
            Err(AbiError::Source(errors)) => Err(errors),
            other => Ok(other?),
        };
        Ok(self.entries.entry(key).or_insert(entry).clone()?)
    }

    /// The entry that `args` choose, if an earlier launch has made it.
    pub(super) fn known(&self, args: &LaunchArgs) -> Option<&Arc<Entry>> {
        self.entries.get(&self.key(args).ok()?)?.as_ref().ok()
    }

    pub(super) fn forget(&mut self, args: &LaunchArgs) {
        if let Ok(key) = self.key(args) {
            self.entries.remove(&key);
        }
    }

    pub(super) fn has_entries(&self) -> bool {
        self.entries.values().any(Result::is_ok)
    }

    /// Whether the text has been launched, and has never compiled.
    pub(super) fn is_broken(&self) -> bool {
        let mut made = self.entries.values().flatten();
        !self.entries.is_empty() && made.all(|entry| entry.refusal().is_some())
    }

    fn choosable(&self) -> impl Iterator<Item = &String> {
        let parameters = self.shader.schema().specialize.iter().map(|it| &it.name);
        parameters.chain(self.shader.overrides())
    }

    #[inline]
    fn key(&self, args: &LaunchArgs) -> Result<Key, ArgumentError> {
        let mut choices = SmallVec::new();
        for (place, name) in self.choosable().enumerate() {
            let choice = match args.named.iter().find(|(given, _)| given == name) {
                None => continue,
                Some((_, Arg::Number(number))) if number.is_finite() => {
                    Choice::Number(number.to_bits())
                }
                Some((_, Arg::Bool(flag))) => Choice::Bool(*flag),
                Some((_, Arg::Text(text))) => Choice::Text(text.clone()),
                Some((_, other)) => {
                    return Err(other.misfit(name, "text, a finite number or a boolean"));
                }
            };
            choices.push((place, choice));
        }
        let entry = args.entry.clone();
        Ok(Key { entry, choices })
    }

    #[cold]
    fn make(&self, owner: &Program, key: &Key) -> Result<Arc<Entry>, AbiError> {
        let (client, schema) = (owner.client(), self.shader.schema());
        let limit = client.limits().variants;
        if self.entries.len() >= limit {
            return Err(AbiError::TooManyVariants { limit });
        }
        client.check_room()?;
        let entry = self
            .shader
            .find_entry(key.entry.as_deref())
            .map_err(CallError::Entry)?;
        let names = Vec::from_iter(self.choosable());
        let (parameters, overrides) = key.choices.split_at(
            key.choices
                .partition_point(|(at, _)| *at < schema.specialize.len()),
        );
        let texts = Vec::from_iter(parameters.iter().map(|(at, it)| (names[*at], it.text())));
        let specialization = schema.specialization(
            texts
                .iter()
                .map(|(name, text)| (name.as_str(), text.as_str())),
        )?;

        let mut shown =
            Vec::from_iter((!specialization.is_empty()).then(|| specialization.to_string()));
        shown.extend(
            overrides
                .iter()
                .map(|(at, it)| format!("{}={}", names[*at], truncate(&it.text(), 32))),
        );
        let name = match shown[..] {
            [] => entry.to_owned(),
            _ => format!("{entry}({})", shown.join(", ")),
        };
        let values = Vec::from_iter(
            overrides
                .iter()
                .map(|(at, it)| (names[*at].as_str(), it.value())),
        );
        let shader = self.shader.with_entry(entry)?.specialize(&specialization);
        let shader = shader
            .with_overrides(&values)
            .map_err(|error| match error {
                OverrideError::Parse(errors) => AbiError::Source(errors),
                misfit => ArgumentError::Override(misfit).into(),
            })?;
        if let Some(&name) = shader.unset_overrides().first() {
            let (name, why) = (name.into(), "that override has no default".into());
            return Err(ArgumentError::Missing { name, why }.into());
        }
        // Several spellings may choose one entry.
        let is_same = |known: &Key, it: &Entry| {
            let is_override = |(at, _): &&(usize, Choice)| *at >= schema.specialize.len();
            it.shader.entry_point() == entry
                && it.shader.specialization() == shader.specialization()
                && known.choices.iter().filter(is_override).eq(overrides)
        };
        let mut made = self
            .entries
            .iter()
            .filter_map(|(key, it)| Some((key, it.as_ref().ok()?)));
        if let Some((_, same)) = made.find(|(known, it)| is_same(known, it)) {
            return Ok(same.clone());
        }
        Ok(Entry::new(owner, shader, name)?.into())
    }
}

impl Choice {
    /// The choice as `bindings.yaml` would spell it. A number that fits an integer type is one.
    fn text(&self) -> String {
        match self {
            Self::Number(bits) => compute_schema::spell_number(f64::from_bits(*bits)),
            Self::Bool(flag) => flag.to_string(),
            Self::Text(text) => text.to_string(),
        }
    }

    fn value(&self) -> Value {
        match self {
            Self::Number(bits) => Value::Number(f64::from_bits(*bits)),
            Self::Bool(flag) => Value::Bool(*flag),
            Self::Text(_) => Value::OtherText,
        }
    }
}
