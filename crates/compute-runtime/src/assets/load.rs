//! Reads a shader's files into a schema and a shader that is ready to compile.

use std::sync::Arc;

use compute_schema::Schema;
use compute_schema::text::truncate;
use compute_wgsl::{Body, Diagnostic, Diagnostics, Shader, SourceFile, domain_of, parse_schema};

use super::folder::{BINDINGS, BODY, Kind, identity_at};
use super::inputs::{Inputs, Reader};
use super::shader_folder::ShaderFolder;
use super::{AssetStore, StoreError, StoreProblem, decode_text};
use crate::models::ModelLimits;

/// How large and how deep assets may be.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// For `bindings.yaml`.
    pub schema: compute_schema::Limits,
    /// For `shader.wgsl` and its includes.
    pub wgsl: compute_wgsl::Limits,
    /// The bytes of an image or model file, of all the buffer files of one model, or of a file
    /// that a script reads or writes.
    pub max_file_bytes: u64,
    /// For glTF files.
    pub model: ModelLimits,
    /// The different names that shaders may be registered under.
    pub max_registered_shaders: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            schema: compute_schema::Limits::default(),
            wgsl: compute_wgsl::Limits::default(),
            max_file_bytes: 512 << 20,
            model: ModelLimits::default(),
            max_registered_shaders: 16_384,
        }
    }
}

/// A shader's files, read and parsed.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[doc(hidden)]
pub struct Loaded {
    /// `bindings.yaml`, whatever the state of the body. For complete WGSL, what it declares.
    pub schema: Result<Arc<Schema>, Diagnostics>,
    /// The whole shader, or the errors of both files.
    pub shader: Result<Shader, Diagnostics>,
    pub(crate) inputs: Inputs,
    /// The last `bindings.yaml` that parsed, and its text.
    parsed: Option<(Arc<str>, Arc<Schema>)>,
}

impl Loaded {
    /// Complete WGSL that is in no file.
    pub(crate) fn of_text(
        store: &dyn AssetStore,
        main: &SourceFile,
        entry_point: Option<&str>,
        limits: &Limits,
    ) -> Self {
        let reader = Reader::new(store, limits.wgsl.max_bytes, Some(&main.path));
        load_complete(Ok(main.clone()), entry_point, reader, limits)
    }

    /// A shader with no files to read.
    pub(crate) fn missing(path: &str, reason: &str, earlier: Option<&Self>) -> Self {
        let errors = Diagnostics::from(about_file(path, reason));
        Self {
            schema: Err(errors.clone()),
            shader: Err(errors),
            inputs: Inputs::default(),
            parsed: earlier.and_then(|earlier| earlier.parsed.clone()),
        }
    }

    /// Whether both were made from the same files with the same text, to the same end.
    pub(crate) fn has_same_text(&self, other: &Self) -> bool {
        let same_end = match (&self.shader, &other.shader) {
            (Ok(a), Ok(b)) => a.entry_point() == b.entry_point(),
            (Err(a), Err(b)) => a == b,
            _ => false,
        };
        same_end
            && self.inputs.own == other.inputs.own
            && self.inputs.includes == other.inputs.includes
    }

    /// Whether the shader's own files read the same in both, wherever they are.
    pub(crate) fn has_same_own_text(&self, other: &Self) -> bool {
        let theirs = other.inputs.own.iter().map(|file| &file.text);
        self.inputs.own.iter().map(|file| &file.text).eq(theirs)
    }

    /// Its own files that could be read, and those that it includes.
    pub(crate) fn files(&self) -> (&[SourceFile], &[SourceFile]) {
        (&self.inputs.own, &self.inputs.includes)
    }

    /// Its schema or, if that does not parse, the last one that did.
    pub(crate) fn last_schema(&self) -> Option<&Arc<Schema>> {
        (self.schema.as_ref().ok()).or(self.parsed.as_ref().map(|(_, schema)| schema))
    }

    /// The store paths of the files that it includes.
    pub(crate) fn includes(&self) -> impl Iterator<Item = &str> {
        self.inputs.includes.iter().map(|file| &*file.path)
    }
}

pub(super) fn load(
    store: &dyn AssetStore,
    kind: Kind,
    path: &str,
    limits: &Limits,
    earlier: Option<&Loaded>,
) -> Loaded {
    let reader = Reader::new(store, limits.wgsl.max_bytes, None);
    if kind != Kind::Folder {
        return load_complete(read_marked(store, path, limits), None, reader, limits);
    }
    let folder = ShaderFolder::list(store, path);
    let read = |name, max_bytes| {
        let file = (folder.file(name)).and_then(|path| read_required(store, &path, max_bytes));
        reader.own(file).map_err(Diagnostics::from)
    };

    let mut parsed = earlier.and_then(|earlier| earlier.parsed.clone());
    let schema = read(BINDINGS, limits.schema.max_bytes).and_then(|file| {
        let schema = match &parsed {
            Some((text, schema)) if *text == file.text => schema.clone(),
            _ => Arc::new(parse_schema(&file, &limits.schema)?),
        };
        parsed = Some((file.text.clone(), schema.clone()));
        Ok((schema, file))
    });
    let body = read(BODY, limits.wgsl.max_bytes)
        .and_then(|main| Body::expand(main, &reader, &limits.wgsl));

    let shader = match &schema {
        Ok((schema, file)) => body.map(|body| Shader::new(schema.clone(), file.clone(), body)),
        Err(errors) => {
            let mut both = errors.clone();
            both.extend(body.err().into_iter().flatten());
            Err(both)
        }
    };
    Loaded {
        schema: schema.map(|(schema, _)| schema),
        shader,
        inputs: reader.finish(),
        parsed,
    }
}

fn load_complete(
    main: Result<SourceFile, Diagnostic>,
    entry_point: Option<&str>,
    reader: Reader<'_>,
    limits: &Limits,
) -> Loaded {
    let shader = (reader.own(main).map_err(Diagnostics::from))
        .and_then(|main| Shader::from_complete(main, entry_point, &reader, &limits.wgsl));
    Loaded {
        schema: shader.clone().map(|shader| shader.schema().clone()),
        shader,
        inputs: reader.finish(),
        parsed: None,
    }
}

/// The text of a `.shader` file that is marked as a compute shader.
pub(super) fn read_marked(
    store: &dyn AssetStore,
    path: &str,
    limits: &Limits,
) -> Result<SourceFile, Diagnostic> {
    let file = read_required(store, path, limits.wgsl.max_bytes)?;
    let reason = match domain_of(&file.text) {
        Some(domain) if domain.eq_ignore_ascii_case("compute") => return Ok(file),
        Some(other) => format!(
            "its `// @domain:` is `{}`, not `compute`",
            truncate(other, 40)
        ),
        None => "it has no `// @domain: compute` line".to_owned(),
    };
    Err(about_file(path, reason))
}

/// The text of a file that has to be there.
pub(super) fn read_required(
    store: &dyn AssetStore,
    path: &str,
    max_bytes: usize,
) -> Result<SourceFile, Diagnostic> {
    read_optional(store, path, max_bytes)?.ok_or_else(|| {
        let message = match path.rsplit_once('/') {
            Some((folder, name)) if identity_at(folder).is_some() => {
                format!("{name} is missing, and every shader folder needs one")
            }
            _ => "this file is missing".to_owned(),
        };
        about_file(path, message)
    })
}

/// The text at `path`, if there is a file. `max_bytes` counts the text, however it was saved.
pub(super) fn read_optional<S: AssetStore + ?Sized>(
    store: &S,
    path: &str,
    max_bytes: usize,
) -> Result<Option<SourceFile>, Diagnostic> {
    let limit = max_bytes as u64;
    let too_large = |bytes| about_file(path, StoreProblem::TooLarge { bytes, limit }.to_string());
    // A line end in UTF-16 CRLF takes four bytes, and so may the byte-order mark.
    let bytes = match store.read(path, limit.saturating_add(1).saturating_mul(4)) {
        Ok(bytes) => bytes,
        Err(StoreError { problem, .. }) => {
            return match problem {
                StoreProblem::NotFound => Ok(None),
                StoreProblem::TooLarge { bytes, .. } => Err(too_large(bytes)),
                problem => Err(about_file(
                    path,
                    format!("cannot read this file: {problem}"),
                )),
            };
        }
    };
    let text = decode_text(&bytes).map_err(|error| {
        let mut diagnostic = about_file(path, error.to_string());
        (diagnostic.line, diagnostic.column) = (error.line(), error.column());
        diagnostic
    })?;
    if text.len() > max_bytes {
        return Err(too_large(text.len() as u64));
    }
    Ok(Some(SourceFile::new(path, text)))
}

/// Whether anything is at the path, found out without reading it.
pub(super) fn exists<S: AssetStore + ?Sized>(store: &S, path: &str) -> bool {
    !store.read(path, 0).is_err_and(|error| error.is_not_found())
}

/// An error about a file or folder as a whole.
pub(super) fn about_file(path: &str, message: impl Into<String>) -> Diagnostic {
    Diagnostic::whole_file(&SourceFile::new(path, ""), message)
}
