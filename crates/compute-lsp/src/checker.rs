//! The thread that checks shaders, and publishes their diagnostics.
//!
//! It is told nothing of what changed. It reads every shader's files again, after each edit and once
//! a second, and checks those that differ. So it also sees what other programs write.

use std::collections::{BTreeMap, HashMap};
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;

use compute_assets::{AssetStore, LoadedShader};
use gen_lsp_types::{Diagnostic, PublishDiagnosticsParams, Uri};
use lsp_server::Notification;

use crate::diagnostics::{self, Finding};
use crate::transport::Output;
use crate::workspace::{ShaderFiles, Workspace};

const DISK_INTERVAL: Duration = Duration::from_secs(1);

/// Checks the latest of the workspaces that it is sent, until the sender is dropped.
pub(crate) fn run(edits: &Receiver<Workspace<'_>>, output: &Output<'_>) {
    let mut checker = Checker::default();
    let Ok(mut workspace) = edits.recv() else {
        return;
    };
    loop {
        let mut newer = edits.try_iter().last();
        for shader in &workspace.shaders {
            if newer.is_some() {
                break;
            }
            let check = AssertUnwindSafe(|| checker.check(&workspace, shader));
            if panic::catch_unwind(check).is_err() {
                tracing::error!("{} could not be checked", shader.display());
            }
            newer = edits.try_iter().last();
        }
        if let Some(newer) = newer {
            workspace = newer;
            continue;
        }
        checker.publish(&workspace, output);
        match edits.recv_timeout(DISK_INTERVAL) {
            Ok(newer) => workspace = newer,
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
    }
}

#[derive(Default)]
struct Checker {
    shaders: HashMap<PathBuf, (Option<Inputs>, Vec<Finding>)>,
    /// What the editor was last told of each URI.
    published: BTreeMap<String, Published>,
}

#[derive(Default, PartialEq)]
struct Published {
    /// The document's version, if it is open.
    version: Option<i32>,
    diagnostics: Vec<Diagnostic>,
}

impl Checker {
    fn check(&mut self, workspace: &Workspace<'_>, shader: &Path) {
        let before = self.shaders.remove(shader);
        let checked = match workspace.files_of(shader) {
            Ok(files) => match (before, Inputs::of(&files)) {
                (Some((Some(old), findings)), Some(new)) if old.is_same(&new) => {
                    (Some(new), findings)
                }
                (_, new) => (new, diagnostics::of_shader(&files)),
            },
            Err(error) => (
                None,
                diagnostics::unchecked(&workspace.documents, shader, &error),
            ),
        };
        self.shaders.insert(shader.to_owned(), checked);
    }

    /// Sends what has changed. An open document gets a message for each version that is checked.
    fn publish(&mut self, workspace: &Workspace<'_>, output: &Output<'_>) {
        self.shaders
            .retain(|shader, _| workspace.shaders.contains(shader));
        let mut now = BTreeMap::<String, Published>::new();
        for document in workspace.documents.all() {
            now.entry(document.uri.0.clone()).or_default().version = Some(document.version);
        }
        let checked = workspace
            .shaders
            .iter()
            .filter_map(|it| self.shaders.get(it));
        for (uri, new) in checked.flat_map(|(_, findings)| findings) {
            let list = &mut now.entry(uri.0.clone()).or_default().diagnostics;
            // Each shader that includes a file finds the same mistakes in it.
            if !list
                .iter()
                .any(|it| it.range == new.range && it.message == new.message)
            {
                list.push(new.clone());
            }
        }
        let send = |uri: &String, published: &Published| {
            let params = PublishDiagnosticsParams {
                uri: Uri(uri.clone()),
                version: published.version,
                diagnostics: published.diagnostics.clone(),
            };
            output.send(Notification::new(
                "textDocument/publishDiagnostics".into(),
                params,
            ));
        };
        // Clearing comes first, since two URIs may spell one file.
        for uri in self.published.keys().filter(|uri| !now.contains_key(*uri)) {
            send(uri, &Published::default());
        }
        for (uri, published) in &now {
            if self.published.get(uri) != Some(published) {
                send(uri, published);
            }
        }
        self.published = now;
    }
}

/// All that a shader's findings depend on.
struct Inputs {
    loaded: LoadedShader,
    /// A hash of each of the shader's own files, sidecars too.
    own: Vec<(String, Option<u64>)>,
    /// The open files among those read, whose URIs and text the findings' places are counted in.
    open: Vec<(Uri, Arc<str>)>,
}

impl Inputs {
    fn of(files: &ShaderFiles) -> Option<Self> {
        let (loaded, store) = (files.load()?, &files.store);
        let own = files.library.own_files(files.asset.as_ref()?);
        let includes = loaded.includes().iter().map(|file| &*file.path);
        let read = own.iter().map(String::as_str).chain(includes);
        let open = read.filter_map(|path| store.document(path));
        let open = open
            .map(|it| (it.uri.clone(), it.text.raw.clone()))
            .collect();
        let hashed = |path: &String| (path.clone(), store.version(path).ok());
        Some(Self {
            own: own.iter().map(hashed).collect(),
            open,
            loaded,
        })
    }

    fn is_same(&self, other: &Self) -> bool {
        self.loaded.has_same_text(&other.loaded) && self.own == other.own && self.open == other.open
    }
}
