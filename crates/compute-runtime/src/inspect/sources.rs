//! A shader's files and its generated WGSL, with a mark at each mistake.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use compute_assets::{LoadedShader, ShaderAsset, is_bindings_file};
use compute_gpu::ProgramReport;
use compute_gpu::{CompileError, ProgramState};
use compute_schema::Position;
use compute_wgsl::{Diagnostic, Generated, SourceFile};
use serde::Serialize;

use super::subject::{Subject, reason_of};
use super::{InspectError, Inspector};

/// What [`Inspector::sources`] gives.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Sources {
    /// Changes whenever the files or their marks do.
    pub revision: u64,
    /// In the order of their roles. There is no generated text where the files give none.
    pub files: Vec<Source>,
}

/// What a [`Source`] is to its shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum SourceRole {
    /// The shader's own WGSL.
    Shader,
    /// The shader's `bindings.yaml`.
    Bindings,
    /// A file that the shader includes.
    Include,
    /// The complete WGSL for this device.
    Generated,
}

/// One text of a shader.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Source {
    /// What the text is to its shader.
    pub role: SourceRole,
    /// The file's store path, as diagnostics print it.
    pub name: Arc<str>,
    /// The file's absolute path, if it is on disk.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// The text, with LF line ends. Empty if it could not be read, which a mark then explains.
    pub text: Arc<str>,
    /// The mistakes in the text.
    pub marks: Vec<Mark>,
}

/// A mistake at a place in a [`Source`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Mark {
    /// The line, from 1.
    pub line: u32,
    /// The column, in characters from 1.
    pub column: u32,
    /// How many characters are at fault.
    pub length: u32,
    /// What is wrong, and a line for each note.
    pub message: String,
}

impl Inspector {
    /// The texts of the shader with this identity. The generated one is that of `variant`, if given.
    ///
    /// # Errors
    /// If there is no such shader or variant.
    pub fn sources(&self, identity: &str, variant: Option<&str>) -> Result<Sources, InspectError> {
        let subject = self.subject(identity)?;
        let unknown = |variant: &str| InspectError::UnknownVariant {
            shader: identity.into(),
            variant: variant.into(),
        };
        let chosen = variant.map(|name| subject.variants.get(name).ok_or_else(|| unknown(name)));
        let chosen = chosen.transpose()?;
        let loaded = subject.files(self.library());

        let shown = chosen.or(subject.program.as_ref()).or_else(|| {
            subject
                .programs()
                .find(|program| loaded.is_none() && program.shader.is_some())
        });
        let shader = match shown {
            Some(program) => program.shader.clone(),
            None => loaded.as_ref().and_then(|it| it.shader.clone().ok()),
        };
        // Another program's errors are about another generated text.
        let mut errors = shown.map(errors_of).unwrap_or_default();
        let profile = compute_gpu::profile_of(&self.runtime.client().device());
        let generated = shader.and_then(|shader| {
            let generated = shader.generate(&profile);
            generated.map_err(|found| errors.extend(found)).ok()
        });
        let generated = generated.map(|generated| Source::generated(&generated, &errors));
        if let Some(Err(found)) = loaded.as_ref().map(|loaded| &loaded.shader) {
            errors.extend(found.iter().cloned());
        }
        if chosen.is_none() {
            errors.extend(subject.programs().flat_map(errors_of));
        }

        let mut files = self.authors_files(subject.asset().as_ref(), loaded.as_ref(), &errors);
        files.extend(generated);
        files.sort_by_key(|file| file.role);
        Ok(Sources {
            revision: revision(&subject, loaded.as_ref()),
            files,
        })
    }

    fn authors_files(
        &self,
        asset: Option<&ShaderAsset>,
        loaded: Option<&LoadedShader>,
        errors: &[Diagnostic],
    ) -> Vec<Source> {
        let Some(loaded) = loaded else {
            return Vec::new();
        };
        let (own, includes) = (loaded.own_files(), loaded.includes());
        let mut files = Vec::from_iter(own.iter().map(|file| (file.clone(), true)));
        files.extend(includes.iter().map(|file| (file.clone(), false)));
        for error in errors.iter().filter(|error| error.excerpt.is_none()) {
            if !files.iter().any(|(file, _)| file.path == error.file) {
                files.push((SourceFile::new(error.file.clone(), ""), true));
            }
        }
        let is_bindings = |path: &str| asset.is_some() && is_bindings_file(path);
        let on_disk = |path: &str, is_own: bool| {
            // A registered shader's own text has a name, and no file.
            if asset.map_or(is_own, |asset| asset.builtin) {
                return None;
            }
            Some(self.library().store().on_disk(path)?.to_str()?.to_owned())
        };
        let source = |(file, is_own): (SourceFile, bool)| Source {
            role: match is_own {
                true if is_bindings(&file.path) => SourceRole::Bindings,
                true => SourceRole::Shader,
                false => SourceRole::Include,
            },
            path: on_disk(&file.path, is_own),
            marks: marks(errors, |error| {
                let (line, column) = (error.line, error.column);
                is_about(error, &file).then_some(Position { line, column })
            }),
            name: file.path,
            text: file.text,
        };
        files.into_iter().map(source).collect()
    }
}

impl Source {
    fn generated(generated: &Generated, errors: &[Diagnostic]) -> Self {
        Self {
            role: SourceRole::Generated,
            name: "generated.wgsl".into(),
            path: None,
            text: generated.text().into(),
            marks: marks(errors, |error| generated.position_of(error)),
        }
    }
}

fn errors_of(program: &ProgramReport) -> Vec<Diagnostic> {
    match &program.state {
        ProgramState::Failed(error) if let CompileError::Source(errors) = &**error => {
            errors.iter().cloned().collect()
        }
        _ => Vec::new(),
    }
}

/// A variant outlives an edit, so its errors may be about lines that have since changed.
fn is_about(error: &Diagnostic, file: &SourceFile) -> bool {
    let line = || {
        let skipped = error.line.saturating_sub(1) as usize;
        file.text.split('\n').nth(skipped).unwrap_or_default()
    };
    let excerpt = error.excerpt.as_ref();
    error.file == file.path && excerpt.is_none_or(|excerpt| line().contains(&excerpt.text))
}

fn marks(errors: &[Diagnostic], place: impl Fn(&Diagnostic) -> Option<Position>) -> Vec<Mark> {
    let mark = |error: &Diagnostic| {
        let Position { line, column } = place(error)?;
        let lines = std::iter::once(&error.message).chain(&error.notes);
        Some(Mark {
            line,
            column,
            length: error.length,
            message: lines.map(String::as_str).collect::<Vec<_>>().join("\n"),
        })
    };
    let mut marks: Vec<_> = errors.iter().filter_map(mark).collect();
    marks.sort_by(|a, b| (a.line, a.column, &a.message).cmp(&(b.line, b.column, &b.message)));
    marks.dedup();
    marks
}

pub(super) fn revision(subject: &Subject, loaded: Option<&LoadedShader>) -> u64 {
    let mut hasher = DefaultHasher::new();
    if let Some(loaded) = loaded {
        for file in loaded.own_files().iter().chain(loaded.includes()) {
            (&file.path, &file.text).hash(&mut hasher);
        }
        let errors = loaded.shader.as_ref().err();
        errors.map(ToString::to_string).hash(&mut hasher);
    }
    for program in subject.programs() {
        (&program.variant, program.serial, reason_of(&program.state)).hash(&mut hasher);
    }
    // What a JSON number holds exactly.
    hasher.finish() >> 11
}
