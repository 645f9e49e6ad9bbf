//! Compiles each entry point of a shader under each of its options.

use compute_schema::text::truncate;
use compute_schema::{Specialization, SpecializerKind};
use indexmap::IndexMap;

use crate::profile::Profile;
use crate::source::Shader;
use crate::text::{Diagnostic, Diagnostics, MAX_REPORTED};

/// With more combinations than this, each option is tried against the defaults only.
const MOST_COMBINATIONS: usize = 64;

/// Parameters and their values, as text.
type Choices<'a> = Vec<(&'a str, &'a str)>;

/// An error, and the variants that have it.
struct Found {
    error: Diagnostic,
    first: String,
    count: usize,
}

impl Shader {
    /// Compiles each entry point under every combination of options if there are at most 64, and
    /// otherwise under each option with the rest at their defaults. Source parameters keep their
    /// defaults.
    ///
    /// # Errors
    ///
    /// Each error is reported once. Unless every variant has it, a note gives the first that does.
    /// What is [unportable](crate::Compiled::unportable) is an error here.
    pub fn check_variants(&self, profile: &Profile) -> Result<(), Diagnostics> {
        let schema = self.schema();
        let mut options: Vec<(&str, Vec<String>)> = Vec::new();
        for parameter in &schema.specialize {
            if !matches!(parameter.kind, SpecializerKind::Source { .. }) {
                let texts = parameter.choices().into_iter().map(|it| it.to_string());
                options.push((&parameter.name, texts.collect()));
            }
        }

        let defaults = schema.default_specialization();
        let mut variants = vec![defaults.clone()];
        for choices in choices_to_try(&options) {
            let variant = schema
                .specialization(choices)
                .map_err(|error| Diagnostic::whole_file(self.schema_file(), error.to_string()))?;
            variants.extend((variant != defaults).then_some(variant));
        }

        let mut found: IndexMap<(String, String), Found> = IndexMap::new();
        for variant in &variants {
            // Most errors are the same for every entry point.
            let errors = self.specialize(variant).errors_of_entries(profile);
            let keyed = errors.map(|error| ((error.place(), error.message.clone()), error));
            for (key, error) in IndexMap::<_, _>::from_iter(keyed) {
                let new = || Found {
                    error,
                    first: describe(variant, &options),
                    count: 0,
                };
                found.entry(key).or_insert_with(new).count += 1;
            }
        }
        let errors = found.into_values().take(MAX_REPORTED);
        Diagnostics::check(errors.map(|one| one.noted(variants.len())).collect())
    }

    fn errors_of_entries(&self, profile: &Profile) -> std::vec::IntoIter<Diagnostic> {
        let others = self
            .entry_points()
            .iter()
            .filter(|it| *it != self.entry_point());
        let shaders = others.map(|name| self.with_entry(name));
        let errors = std::iter::once(Ok(self.clone()))
            .chain(shaders)
            .filter_map(|shader| {
                shader
                    .and_then(|it| it.with_trial_overrides().compile(profile))
                    .and_then(|it| Diagnostics::check(it.unportable))
                    .err()
            });
        Vec::from_iter(errors.flatten().take(MAX_REPORTED)).into_iter()
    }
}

fn choices_to_try<'a>(options: &'a [(&'a str, Vec<String>)]) -> Vec<Choices<'a>> {
    let pairs = |(name, values): &'a (&'a str, Vec<String>)| {
        values.iter().map(move |value| (*name, value.as_str()))
    };
    let counts = options.iter().map(|(_, values)| values.len());
    if counts.fold(1, usize::saturating_mul) > MOST_COMBINATIONS {
        return options
            .iter()
            .flat_map(pairs)
            .map(|pair| vec![pair])
            .collect();
    }
    options.iter().fold(vec![Vec::new()], |so_far, parameter| {
        so_far
            .iter()
            .flat_map(|chosen| pairs(parameter).map(move |pair| [&chosen[..], &[pair]].concat()))
            .collect()
    })
}

fn describe(variant: &Specialization, options: &[(&str, Vec<String>)]) -> String {
    let pairs: Vec<String> = options
        .iter()
        .filter_map(|(name, _)| Some(format!("{name} = {}", variant.get(name)?)))
        .collect();
    truncate(&pairs.join(", "), 400)
}

impl Found {
    fn noted(self, variants: usize) -> Diagnostic {
        let first = self.first;
        match self.count {
            count if count >= variants => self.error,
            1 => self.error.with_note(format!("with {first}")),
            count => self.error.with_note(format!(
                "with {first}, and in {} more of the {variants} variants checked",
                count - 1
            )),
        }
    }
}
