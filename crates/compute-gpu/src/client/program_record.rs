//! What the call side knows of one program.

use std::sync::Arc;

use compute_schema::{Choice, Schema};
use compute_wgsl::{Diagnostics, Shader};

use super::dispatch::Dispatch;
use super::params::StandingParams;
use super::quotas::Quotas;
use crate::command::{Author, Command, CompileCommand, Part, ProgramDesc};
use crate::model::{CompileError, Generation, Permit, ProgramId, Quota};

pub(super) struct ProgramRecord {
    pub(super) desc: Arc<ProgramDesc>,
    /// The shader of the latest compile.
    pub(super) shader: Option<Shader>,
    /// Counts the program and its shader against the limits. A queued compile shares the permit.
    permit: Option<Arc<Permit>>,
    pub(super) generation: Generation,
    /// The generation at the last release. The program is absent while that is the latest.
    released: Generation,
    pub(super) params: StandingParams,
    /// The errors of the latest compile, if it had no shader for them.
    pub(super) errors: Option<Diagnostics>,
    /// Why no dispatch can run the latest shader as it is, if so.
    refusal: Option<Arc<str>>,
    pub(super) family: Family,
}

/// How a program stands to the other programs of its shader.
#[derive(Default)]
pub(super) struct Family {
    /// The program that this one was made from, and whose params it follows.
    pub(super) parent: Option<ProgramId>,
    pub(super) children: Vec<ProgramId>,
    /// Whether the program's compiles count toward its parent's state.
    pub(super) is_reported: bool,
    /// The parent's generation at this program's latest compile.
    pub(super) parent_generation: Generation,
}

impl ProgramRecord {
    pub(super) fn new(desc: Arc<ProgramDesc>) -> Self {
        Self {
            desc,
            shader: None,
            permit: None,
            generation: 0,
            released: 0,
            params: StandingParams::default(),
            errors: None,
            refusal: None,
            family: Family::default(),
        }
    }

    /// Why the call cannot run on this program, whatever it binds.
    #[inline]
    pub(super) fn refusal_of(&self, call: &Dispatch) -> Option<Arc<str>> {
        match (&call.options.entry, &self.desc.part, &self.errors) {
            // The last good program is that of another entry point.
            (Some(_), Part::Whole, Some(errors)) => {
                Some(format!("the shader does not compile: {errors}").into())
            }
            _ => self.refusal.clone(),
        }
    }

    pub(super) fn is_absent(&self) -> bool {
        self.generation == self.released
    }

    /// Starts the next generation. `schema` counts if there is no shader.
    pub(super) fn compile(
        &mut self,
        source: Result<Shader, Diagnostics>,
        schema: Option<Arc<Schema>>,
        quotas: &Quotas,
    ) -> Command {
        let shader = source.as_ref().ok();
        if let Some(schema) = shader.map(Shader::call_schema).or(schema) {
            self.params.adopt(schema);
        }
        if let Some(shader) = shader {
            self.refusal = lacks(shader).map(Arc::from);
        }
        self.errors = source.as_ref().err().cloned();
        let was_counted = self.permit.take().is_some();
        let bytes = shader.map_or(0, text_bytes);
        let permit = match self.desc.author {
            Author::Content => quotas.permit(Some(Quota::Programs), bytes),
            Author::Library | Author::Transfer => Ok(quotas.overdraw(bytes)),
        };
        let (permit, source) = match permit {
            Ok(permit) => (Some(permit), source.map_err(CompileError::Source)),
            // The last good program stays on the device, so it must go on counting.
            Err(full) => (
                was_counted.then(|| quotas.overdraw(0)),
                Err(CompileError::Limit(full)),
            ),
        };
        self.permit = permit.map(Arc::new);
        self.generation += 1;
        self.shader = source.as_ref().ok().cloned();
        Command::Compile(Box::new(CompileCommand {
            program: self.desc.id,
            generation: self.generation,
            schema: self.params.schema.clone(),
            source,
            _permit: self.permit.clone(),
        }))
    }

    /// Makes the program absent, and gives the command for that unless it was absent already.
    pub(super) fn release(&mut self) -> Option<Command> {
        self.shader = None;
        self.errors = None;
        self.permit = None;
        let command = (!self.is_absent()).then_some(Command::Release(self.desc.id));
        self.released = self.generation;
        command
    }
}

/// What a shader needs, and a dispatch of it does not give.
fn lacks(shader: &Shader) -> Option<String> {
    if let Err(error) = shader.find_entry(None) {
        return Some(error.to_string());
    }
    let name = *shader.unset_overrides().first()?;
    Some(format!(
        "the override `{name}` has no default, and only a launch can give it a value"
    ))
}

/// The bytes of a shader's text, which is kept twice: as given, and expanded.
fn text_bytes(shader: &Shader) -> usize {
    let files = shader.body().files().iter().chain([shader.schema_file()]);
    let mut bytes = files.map(|file| file.text.len()).sum::<usize>();
    for (_, choice) in shader.specialization().iter() {
        if let Choice::Source(text) = choice {
            bytes += text.len();
        }
    }
    2 * bytes
}
