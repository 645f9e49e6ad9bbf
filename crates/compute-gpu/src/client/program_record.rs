//! What the call side knows of one program.

use std::sync::Arc;

use compute_schema::{Choice, Schema};
use compute_wgsl::{Diagnostics, Shader};

use super::params::StandingParams;
use super::quotas::Quotas;
use crate::command::{Author, Command, CompileCommand, ProgramDesc};
use crate::model::{CompileError, Generation, Permit};

pub(super) struct ProgramRecord {
    pub(super) desc: Arc<ProgramDesc>,
    /// The shader of the latest compile.
    pub(super) shader: Option<Shader>,
    /// Counts that shader against the limits. A queued compile shares the permit.
    permit: Option<Arc<Permit>>,
    pub(super) generation: Generation,
    /// The generation at the last release. The program is absent while that is the latest.
    released: Generation,
    pub(super) params: StandingParams,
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
        if let Some(schema) = shader.map(|shader| shader.schema().clone()).or(schema) {
            self.params.adopt(schema);
        }
        self.permit = None;
        let bytes = shader.map_or(0, text_bytes);
        let permit = match self.desc.author {
            Author::Content => quotas.permit(Some(|kept| &kept.programs), bytes),
            Author::Library | Author::Transfer => Ok(quotas.overdraw(bytes)),
        };
        let source = permit.map_err(CompileError::Limit).and_then(|permit| {
            self.permit = Some(Arc::new(permit));
            source.map_err(CompileError::Source)
        });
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
        self.permit = None;
        let command = (!self.is_absent()).then_some(Command::Release(self.desc.id));
        self.released = self.generation;
        command
    }
}

/// Each text is held twice: as it was given, and expanded.
fn text_bytes(shader: &Shader) -> usize {
    let files = shader.body().files().iter().chain([shader.schema_file()]);
    let chosen = shader
        .specialization()
        .iter()
        .map(|(_, choice)| match choice {
            Choice::Source(text) => text.len(),
            _ => 0,
        });
    2 * files
        .map(|file| file.text.len())
        .chain(chosen)
        .sum::<usize>()
}
