//! Reads a shader folder into a schema and a shader that is ready to compile.

use std::sync::Arc;

use compute_schema::Schema;
use compute_wgsl::{
    Body, Diagnostic, Diagnostics, IncludeError, IncludeResolver, Shader, SourceFile, parse_schema,
};

use super::folder::{BINDINGS, BODY, file_in};
use super::{AssetStore, StoreError, StoreProblem, decode_text};

/// How large and how deep a shader's files may be.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// For `bindings.yaml`.
    pub schema: compute_schema::Limits,
    /// For `shader.wgsl` and its includes.
    pub wgsl: compute_wgsl::Limits,
}

/// A shader's files, read and parsed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Loaded {
    /// `bindings.yaml`, whatever the state of the body.
    pub schema: Result<Arc<Schema>, Diagnostics>,
    /// The whole shader, or the errors of both files.
    pub shader: Result<Shader, Diagnostics>,
}

impl Loaded {
    /// Whether both are whole shaders made from the same files with the same text.
    pub(crate) fn has_same_text(&self, other: &Self) -> bool {
        matches!((&self.shader, &other.shader), (Ok(a), Ok(b))
            if a.schema_file() == b.schema_file() && a.body().files() == b.body().files())
    }
}

pub(super) fn load(store: &dyn AssetStore, folder: &str, limits: &Limits) -> Loaded {
    let schema = read_required(store, folder, BINDINGS, limits.schema.max_bytes)
        .map_err(Diagnostics::from)
        .and_then(|file| Ok((Arc::new(parse_schema(&file, &limits.schema)?), file)));

    let max_bytes = limits.wgsl.max_bytes;
    let body = read_required(store, folder, BODY, max_bytes)
        .map_err(Diagnostics::from)
        .and_then(|main| Body::expand(main, &Includes { store, max_bytes }, &limits.wgsl));

    match schema {
        Ok((schema, file)) => Loaded {
            shader: body.map(|body| Shader::new(schema.clone(), file, body)),
            schema: Ok(schema),
        },
        Err(errors) => {
            let mut both = errors.clone();
            both.extend(body.err().into_iter().flatten());
            Loaded {
                schema: Err(errors),
                shader: Err(both),
            }
        }
    }
}

struct Includes<'a> {
    store: &'a dyn AssetStore,
    max_bytes: usize,
}

impl IncludeResolver for Includes<'_> {
    fn resolve(&self, including: &str, path: &str) -> Result<SourceFile, IncludeError> {
        // The store's own wording is kept, since it can name the roots that it tried.
        let found = (self.store.resolve_include(including, path))
            .map_err(|error| IncludeError::Unreadable(error.problem.to_string()))?;
        read_optional(self.store, &found, self.max_bytes)
            .map_err(|error| IncludeError::Unreadable(error.message))?
            .ok_or(IncludeError::NotFound)
    }
}

/// The text of a file that every shader folder has.
pub(super) fn read_required(
    store: &dyn AssetStore,
    folder: &str,
    name: &str,
    max_bytes: usize,
) -> Result<SourceFile, Diagnostic> {
    let path = file_in(folder, name);
    read_optional(store, &path, max_bytes)?.ok_or_else(|| {
        about_file(
            &path,
            format!("{name} is missing, and every shader folder needs one"),
        )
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

/// Whether the folder has anything of that name, found out without reading it.
pub(super) fn exists(store: &dyn AssetStore, folder: &str, name: &str) -> bool {
    !(store.read(&file_in(folder, name), 0)).is_err_and(|error| error.is_not_found())
}

/// An error about a file or folder as a whole.
pub(super) fn about_file(path: &str, message: impl Into<String>) -> Diagnostic {
    Diagnostic::whole_file(&SourceFile::new(path, ""), message)
}
