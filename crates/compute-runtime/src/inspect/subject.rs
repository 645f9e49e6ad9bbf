//! Every shader that there is to look at, gathered from the assets, the references and the programs.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use compute_assets::{Library, LoadedShader, ResolveError, ShaderAsset};
use compute_gpu::ProgramReport;
use compute_gpu::ProgramState;

use super::{InspectError, Inspector};
use crate::ShaderRef;

pub(super) struct Subject {
    pub(super) identity: Arc<str>,
    pub(super) guid: Arc<str>,
    pub(super) home: Home,
    pub(super) program: Option<ProgramReport>,
    /// The newest of each name.
    pub(super) variants: BTreeMap<Arc<str>, ProgramReport>,
}

pub(super) enum Home {
    Reference(ShaderRef),
    /// An asset that nothing has asked for.
    Untouched(ShaderAsset),
    /// An identity that would not resolve, and why.
    Unresolvable(ResolveError),
    /// The runtime's own, or a program that the host made itself.
    Internal,
}

impl Inspector {
    /// Every shader, by identity.
    pub(super) fn subjects(&self) -> BTreeMap<Arc<str>, Subject> {
        let references = self.runtime.catalog().known.lock().references();
        let mut subjects = BTreeMap::new();
        let mut add = |subject: Subject| subjects.insert(subject.identity.clone(), subject);
        for (identity, asset) in self.library().survey() {
            add(match asset {
                Ok(asset) => Subject::new(identity, asset.guid.clone(), Home::Untouched(asset)),
                Err(reason) => Subject::new(identity, "".into(), Home::Unresolvable(reason)),
            });
        }
        // A program keeps the identity that its shader had first.
        let mut renamed = HashMap::new();
        for shader in references.into_iter().filter(|it| !it.is_destroyed()) {
            let (identity, guid) = (shader.identity().clone(), shader.guid().clone());
            renamed.insert(guid.clone(), identity.clone());
            add(Subject::new(identity, guid, Home::Reference(shader)));
        }
        for program in self.probe.programs() {
            let identity = renamed.get(&program.owner).unwrap_or(&program.identity);
            let subject = subjects.entry(identity.clone()).or_insert_with(|| {
                Subject::new(identity.clone(), program.owner.clone(), Home::Internal)
            });
            match program.variant.clone() {
                _ if subject.guid != program.owner => {}
                Some(name) => drop(subject.variants.insert(name, program)),
                None => subject.program = Some(program),
            }
        }
        subjects
    }

    pub(super) fn subject(&self, identity: &str) -> Result<Subject, InspectError> {
        self.subjects()
            .remove(identity)
            .ok_or_else(|| InspectError::UnknownShader(identity.into()))
    }

    pub(super) fn library(&self) -> &Library {
        &self.runtime.context().library
    }
}

impl Subject {
    fn new(identity: Arc<str>, guid: Arc<str>, home: Home) -> Self {
        Self {
            identity,
            guid,
            home,
            program: None,
            variants: BTreeMap::new(),
        }
    }

    /// The identity that the shader's status records and timings are filed under.
    pub(super) fn filed_as(&self) -> &str {
        match &self.home {
            Home::Reference(shader) => shader.program().identity(),
            _ => &self.identity,
        }
    }

    pub(super) fn programs(&self) -> impl Iterator<Item = &ProgramReport> {
        self.program.iter().chain(self.variants.values())
    }

    /// The worst state of the shader's programs, less variants of a text that an edit has replaced.
    pub(super) fn state(&self) -> &ProgramState {
        let severity = |program: &&ProgramReport| match program.state {
            ProgramState::Failed(_) => 2,
            ProgramState::Pending => 1,
            _ => 0,
        };
        let own = self.program.as_ref();
        let is_current = |variant: &&ProgramReport| own.is_none_or(|own| same_text(own, variant));
        // Of equals the last is taken, so its own reason goes first.
        let programs = self.variants.values().filter(is_current).chain(own);
        programs
            .max_by_key(severity)
            .map_or(&ProgramState::Absent, |program| &program.state)
    }

    /// Whether dispatches run on an earlier program, because an edit failed.
    pub(super) fn is_stale(&self) -> bool {
        self.program
            .as_ref()
            .is_some_and(|own| own.usage.is_some() && matches!(own.state, ProgramState::Failed(_)))
    }

    pub(super) fn asset(&self) -> Option<ShaderAsset> {
        match &self.home {
            Home::Reference(shader) => shader.asset().map(Arc::unwrap_or_clone),
            Home::Untouched(asset) => Some(asset.clone()),
            Home::Unresolvable(_) | Home::Internal => None,
        }
    }

    /// The files that the shader's state is about or, if it has read none, those that it would read.
    pub(super) fn files(&self, library: &Library) -> Option<LoadedShader> {
        let last_read = match &self.home {
            Home::Reference(shader) => shader.last_read(),
            _ => None,
        };
        last_read.or_else(|| Some(library.reload(&self.asset()?, None)))
    }
}

pub(super) fn reason_of(state: &ProgramState) -> Option<String> {
    match state {
        ProgramState::Failed(error) => Some(error.to_string()),
        _ => None,
    }
}

fn same_text(one: &ProgramReport, other: &ProgramReport) -> bool {
    let shaders = one.shader.as_ref().zip(other.shader.as_ref());
    shaders.is_some_and(|(one, other)| {
        one.schema_file() == other.schema_file() && one.body().files() == other.body().files()
    })
}
