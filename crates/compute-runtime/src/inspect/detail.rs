//! All about one shader but its text.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::sync::Arc;

use compute_assets::LoadedShader;
use compute_gpu::SourceHash;
use compute_gpu::{LaunchError, Message, StatusRecord};
use compute_schema::{Binding, BindingKind, Param, ParamType, ParamValue, Schema, Value};
use compute_wgsl::{BindingUsage, ShaderUsage};
use serde::Serialize;

use super::sources::revision;
use super::subject::{Home, Subject, reason_of};
use super::{InspectError, Inspector, PastFailure, ShaderSummary, TimedFrame, TuningRow};

/// What [`Inspector::shader`] gives.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ShaderDetail {
    /// The shader's line of the overview. The reason also covers mistakes in files not compiled yet.
    #[serde(flatten)]
    pub summary: ShaderSummary,
    /// The shader's `README.md`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub readme: Option<String>,
    /// A number that changes whenever the shader's [sources](Inspector::sources) do.
    pub revision: u64,
    /// The status records of the shader and of its variants' runs.
    pub targets: Vec<StatusRecord>,
    /// The last 32 failures, the oldest first. They stay when their records retire.
    pub last_failures: Vec<PastFailure>,
    /// The bindings as declared or, while `bindings.yaml` is broken, as it last parsed.
    pub bindings: Vec<BindingRow>,
    /// The params, from the same text as the bindings.
    pub params: Vec<ParamRow>,
    /// The variants that are in use.
    pub variants: Vec<VariantRow>,
    /// What tuning makes of the first few programs that are ready.
    pub tuning: Vec<TuningRow>,
    /// The latest timed frames in which the shader ran, the oldest first: at most 240.
    pub timings: Vec<TimedFrame>,
    /// In checked mode, the latest prints and failed checks, the oldest first.
    pub messages: Vec<Message>,
    /// How many messages the shader has made besides `messages`.
    pub omitted_messages: u64,
}

/// One of a shader's bindings.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct BindingRow {
    /// The binding's place in `bindings:`, from 0.
    pub index: usize,
    /// The binding's name.
    pub name: String,
    /// The binding's `kind`.
    pub kind: &'static str,
    /// The binding's element, format or sample class. Empty for a kind that has none.
    pub r#type: String,
    /// The binding's `access`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub access: Option<&'static str>,
    /// What any of the shader's compiled programs does with the binding.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<BindingUsage>,
}

/// One of a shader's params.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ParamRow {
    /// The param's name.
    pub name: String,
    /// The param's `type`.
    pub r#type: ParamType,
    /// The param's `default`.
    pub default: ParamValue,
    /// What a dispatch that brings no value of its own reads.
    pub value: ParamValue,
    /// The bits of each lane of `value`, since JSON has no NaN or infinity. In JSON, those of a
    /// scalar are a number and not a list.
    #[serde(serialize_with = "number_or_list")]
    pub value_bits: Vec<u32>,
    /// The param's `range`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub range: Option<[f64; 2]>,
    /// Whether any of the shader's compiled programs reads the param.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub used: Option<bool>,
}

/// One of a shader's variants.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct VariantRow {
    /// The target of the variant's runs.
    pub name: Arc<str>,
    /// The word for the variant's state.
    pub state: &'static str,
    /// Why the variant failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

impl Inspector {
    /// The shader with this identity.
    ///
    /// # Errors
    /// If there is no such shader.
    pub fn shader(&self, identity: &str) -> Result<ShaderDetail, InspectError> {
        let subject = self.subject(identity)?;
        let files = subject.files(self.library());
        let mut summary = self.summary(&subject, &self.runtime.client().inventory());
        if let Some(errors) = files.as_ref().and_then(|it| it.shader.as_ref().err()) {
            summary.reason.get_or_insert_with(|| errors.to_string());
        }
        let schema = schema_of(&subject, files.as_ref());
        let usages = Vec::from_iter(subject.programs().filter_map(|it| it.usage.as_deref()));
        let set = set_params(&subject);
        let variants = subject.variants.iter().map(|(name, variant)| VariantRow {
            name: name.clone(),
            state: variant.state.as_str(),
            reason: reason_of(&variant.state),
        });
        let mut variants = Vec::from_iter(variants);
        variants.sort_by(|a, b| alphanumeric_sort::compare_str(&*a.name, &*b.name));
        let recent = self.probe.messages(subject.filed_as());
        let (mut messages, omitted_messages) = (recent.list, recent.dropped);
        let mut last_failures = self.probe.failures(subject.filed_as());
        mark_old(&subject, files.as_ref(), &mut messages, &mut last_failures);
        let bindings = schema.bindings.iter().enumerate();
        let params = schema.declared_params().iter();
        Ok(ShaderDetail {
            summary,
            readme: subject
                .asset()
                .and_then(|asset| self.library().readme(&asset).ok()?),
            revision: revision(&subject, files.as_ref()),
            targets: self.probe.status(subject.filed_as()),
            last_failures,
            bindings: bindings
                .map(|(at, it)| BindingRow::new(at, it, &usages))
                .collect(),
            params: params.map(|it| ParamRow::new(it, &set, &usages)).collect(),
            variants,
            tuning: self.verdicts.rows(&self.runtime, &subject),
            timings: self.probe.timings(subject.filed_as(), usize::MAX),
            messages,
            omitted_messages,
        })
    }
}

/// Marks the reports whose lines are those of another text than [`Inspector::sources`] gives.
fn mark_old(
    subject: &Subject,
    files: Option<&LoadedShader>,
    messages: &mut [Message],
    failures: &mut [PastFailure],
) {
    let shown = LazyCell::new(|| {
        let shader = match files {
            Some(files) => files.shader.as_ref().ok(),
            None => subject.programs().find_map(|it| it.shader.as_ref()),
        };
        shader.map(SourceHash::of)
    });
    let is_old = |message: &Message| *shown != Some(message.source);
    for message in messages {
        message.old = is_old(message);
    }
    let errors = Vec::from_iter(subject.programs().filter_map(|it| reason_of(&it.state)));
    for failure in failures {
        failure.old = match failure.reason.error() {
            LaunchError::Check(message) => is_old(message),
            LaunchError::CompileFailed(error) => !errors.contains(&error.to_string()),
            _ => false,
        };
    }
}

fn schema_of(subject: &Subject, files: Option<&LoadedShader>) -> Arc<Schema> {
    let schema = match files {
        Some(files) => files.last_schema(),
        None => subject
            .programs()
            .find_map(|it| Some(it.shader.as_ref()?.schema())),
    };
    schema.cloned().unwrap_or_default()
}

fn set_params(subject: &Subject) -> HashMap<String, Value> {
    let mut set = HashMap::new();
    if let Home::Reference(shader) = &subject.home {
        shader.program().for_each_set_param(|name, value| {
            set.insert(name.to_owned(), *value);
        });
    }
    set
}

impl BindingRow {
    fn new(index: usize, binding: &Binding, usages: &[&ShaderUsage]) -> Self {
        let (r#type, access) = match &binding.kind {
            BindingKind::Buffer(buffer) if buffer.array => (
                format!("array<{}>", buffer.element),
                Some(buffer.access.tag()),
            ),
            BindingKind::Buffer(buffer) => (buffer.element.to_string(), Some(buffer.access.tag())),
            BindingKind::Uniform(element) => (element.to_string(), None),
            BindingKind::Texture(texture) => (texture.class.tag().into(), None),
            BindingKind::StorageTexture(texture) => {
                (texture.format.tag().into(), Some(texture.access.tag()))
            }
            BindingKind::Columns(access) | BindingKind::Vertices(access) => {
                (String::new(), Some(access.tag()))
            }
            _ => (String::new(), None),
        };
        let usage = usages
            .iter()
            .filter_map(|usage| usage.binding(&binding.name))
            .reduce(|mut all, one| {
                all.used |= one.used;
                all.read |= one.read;
                all.written |= one.written;
                all
            });
        Self {
            index,
            name: binding.name.clone(),
            kind: binding.kind.tag(),
            r#type,
            access,
            usage,
        }
    }
}

impl ParamRow {
    fn new(param: &Param, set: &HashMap<String, Value>, usages: &[&ShaderUsage]) -> Self {
        let value = set.get(&param.name).and_then(|value| param.fit(value).ok());
        let value = value.unwrap_or(param.default);
        Self {
            name: param.name.clone(),
            r#type: param.ty(),
            default: param.default,
            value,
            value_bits: value.lane_bits().collect(),
            range: param.range,
            used: usages.iter().filter_map(|it| it.param(&param.name)).max(),
        }
    }
}

fn number_or_list<S: serde::Serializer>(words: &[u32], serializer: S) -> Result<S::Ok, S::Error> {
    match words {
        [word] => word.serialize(serializer),
        _ => words.serialize(serializer),
    }
}
