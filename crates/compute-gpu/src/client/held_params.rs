//! What the call side keeps for [`Controls`](crate::Controls).

use std::collections::BTreeMap;
use std::sync::Arc;

use compute_schema::{Param, ParamValue, Schema, Value};
use smol_str::SmolStr;

use super::program_record::ProgramRecord;
use crate::command::Author;
use crate::model::ParamWords;

/// The shaders by identity, and a count of the changes to their held values.
#[derive(Default)]
pub(super) struct ControlledShaders {
    pub(super) shaders: BTreeMap<Arc<str>, ControlledShader>,
    pub(super) revision: u64,
}

#[derive(Default)]
pub(super) struct ControlledShader {
    /// The params of the latest launch, before any was replaced.
    pub(super) given: Option<(Arc<Schema>, ParamWords)>,
    /// Whether that launch came after the latest restart.
    pub(super) is_current: bool,
    pub(super) held: BTreeMap<SmolStr, Value>,
}

impl ControlledShaders {
    /// Notes a launch's params, and replaces the held ones.
    #[cold]
    pub(super) fn apply(&mut self, record: &ProgramRecord, words: &mut ParamWords) {
        if record.desc.author != Author::Content {
            return;
        }
        let schema = &record.params.schema;
        let identity = record.desc.identity.clone();
        let shader = self.shaders.entry(identity).or_default();
        shader.given = Some((schema.clone(), words.clone()));
        shader.is_current = true;
        for param in schema.declared_params() {
            if let Some(value) = shader.held_value(param) {
                words[param.words()].copy_from_slice(value.words());
            }
        }
    }

    pub(super) fn held_value(&self, shader: &str, param: &Param) -> Option<ParamValue> {
        self.shaders.get(shader)?.held_value(param)
    }
}

impl ControlledShader {
    pub(super) fn held_value(&self, param: &Param) -> Option<ParamValue> {
        param.fit(self.held.get(param.name.as_str())?).ok()
    }
}
