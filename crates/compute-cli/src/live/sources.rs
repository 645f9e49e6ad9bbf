//! Notices a save of any Luau file that the script has read, and carries requests to start again.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::{Duration, Instant, SystemTime};
use std::{fs, io, thread};

use compute::luau::sandbox::{FileModules, Interrupter, ModuleError, ModuleSource};

/// The files are few, and may lie outside the watched folders, so they are looked at this often. A
/// save is over once two looks agree.
const BETWEEN_LOOKS: Duration = Duration::from_millis(12);

/// How long a restart waits for the script to yield, before it stops the script where it is.
const PATIENCE: Duration = Duration::from_millis(250);

/// Whether a restart keeps the values of `persist`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Restart {
    Keeping,
    Afresh,
}

/// A file's time and size, or `None` while there is no such file.
type Stamp = Option<(SystemTime, u64)>;

/// The script's modules, which remember each file that was read or looked for.
#[derive(Clone)]
pub(crate) struct Sources {
    modules: FileModules,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    stamps: BTreeMap<String, Stamp>,
    /// The text of each module. A script may write one that it requires, which must not restart it for ever.
    modules: BTreeMap<String, String>,
    /// The restart that is due, and since when.
    request: Option<(Restart, Instant)>,
}

impl Sources {
    pub(crate) fn new(modules: FileModules) -> Self {
        let state = Arc::default();
        Self { modules, state }
    }

    /// Looks at the files until the last clone is dropped. `script` is stopped if it holds a restart up.
    pub(super) fn watch(&self, script: Interrupter) -> io::Result<()> {
        let (state, files) = (Arc::downgrade(&self.state), self.modules.clone());
        let thread = thread::Builder::new().name("scripts".into());
        thread
            .spawn(move || watch(&state, &files, &script))
            .map(drop)
    }

    pub(crate) fn request(&self, restart: Restart) {
        lock(&self.state).request(restart);
    }

    /// The restart that is due. The files are then forgotten, since the script will read them again.
    pub(super) fn take_request(&self) -> Option<Restart> {
        let mut state = lock(&self.state);
        let (restart, _) = state.request.take()?;
        state.stamps.clear();
        state.modules.clear();
        Some(restart)
    }

    /// The text of the script, any save of which restarts it.
    pub(super) fn read_script(&self, path: &str) -> Result<String, ModuleError> {
        // Before the read, so that a save during it is noticed.
        self.remember(path);
        self.modules.read(path)
    }

    fn remember(&self, path: &str) {
        lock(&self.state)
            .stamps
            .insert(path.to_owned(), stamp(path));
    }
}

impl ModuleSource for Sources {
    fn resolve(&self, from: &str, request: &str) -> Result<String, ModuleError> {
        self.modules.resolve(from, request).inspect_err(|error| {
            if let ModuleError::NotFound { tried, .. } = error {
                tried.iter().for_each(|path| self.remember(path));
            }
        })
    }

    fn read(&self, path: &str) -> Result<String, ModuleError> {
        let text = self.read_script(path)?;
        lock(&self.state)
            .modules
            .insert(path.to_owned(), text.clone());
        Ok(text)
    }
}

impl State {
    /// Takes in a look at the files, and says whether one has been edited.
    fn has_edit(&mut self, files: &FileModules, look: &[Stamp]) -> bool {
        let mut has_edit = false;
        for ((path, stamp), now) in self.stamps.iter_mut().zip(look) {
            let is_same = || {
                self.modules
                    .get(path)
                    .is_some_and(|old| files.read(path).is_ok_and(|new| new == *old))
            };
            has_edit |= std::mem::replace(stamp, *now) != *now && !is_same();
        }
        has_edit
    }

    fn request(&mut self, restart: Restart) {
        let (due, _) = self.request.get_or_insert((restart, Instant::now()));
        *due = restart.max(*due);
    }
}

fn watch(state: &Weak<Mutex<State>>, files: &FileModules, script: &Interrupter) {
    let mut last_look = Vec::new();
    while let Some(shared) = state.upgrade() {
        let mut state = lock(&shared);
        let look = Vec::from_iter(state.stamps.keys().map(|path| stamp(path)));
        if look == last_look && state.has_edit(files, &look) {
            if state.request.is_none() {
                tracing::info!("[compute] restarting the script");
            }
            state.request(Restart::Keeping);
        }
        // Under the lock, so that the stop cannot reach the script that starts next.
        if state
            .request
            .is_some_and(|(_, since)| since.elapsed() > PATIENCE)
        {
            script.stop("stopped for a restart");
        }
        drop(state);
        last_look = look;
        thread::sleep(BETWEEN_LOOKS);
    }
}

fn stamp(path: &str) -> Stamp {
    let metadata = fs::metadata(path).ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}
