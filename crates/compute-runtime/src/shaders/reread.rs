//! Reading a shader's files again after an edit, with no lock held, and landing what was read.

use compute_assets::{ChangeSet, LoadedShader};

use super::ShaderRef;
use super::text::Origin;

/// A shader's files, read again.
pub(super) struct Reread {
    loaded: LoadedShader,
    /// Whether one of the shader's own files was saved, and none is missing.
    was_saved_whole: bool,
}

impl ShaderRef {
    /// Whether `changes` may concern the files that last landed.
    pub(crate) fn is_affected_by(&self, changes: &ChangeSet) -> bool {
        let loaded = &self.shared.text.lock().loaded;
        loaded.as_ref().is_some_and(|it| it.is_affected_by(changes))
    }

    /// Whether a newer text, which may include other files, is being read or has yet to land.
    pub(crate) fn is_being_reread(&self) -> bool {
        self.shared.text.lock().rereads.are_under_way()
    }

    /// Reads the files again, for [`land`](Self::land). `was_saved` says whether one of the shader's own
    /// files was.
    pub(crate) fn reread(&self, was_saved: bool) {
        let mut text = self.shared.text.lock();
        if text.loaded.is_none() && !was_saved && !text.rereads.are_under_way() {
            return;
        }
        let (number, (origin, earlier)) = (text.rereads.begin(), text.snapshot());
        drop(text);

        let loaded = self.read(&origin, earlier.as_ref());
        let was_saved_whole =
            was_saved && matches!(&origin, Origin::Asset(asset) if self.library().is_whole(asset));

        let rereads = &mut self.shared.text.lock().rereads;
        let overtaken = rereads.waiting_to_land.as_ref();
        let reread = Reread {
            loaded,
            was_saved_whole: was_saved_whole || overtaken.is_some_and(|it| it.was_saved_whole),
        };
        rereads.end(number, reread);
    }

    /// Makes the newest read its text, and says whether that led to a compile. A shader that is not
    /// in use compiles only if one of its own files was saved with other text.
    pub(crate) fn land(&self) -> bool {
        let text = &mut *self.shared.text.lock();
        let Some(reread) = text.rereads.waiting_to_land.take() else {
            return false;
        };
        let (fresh, earlier) = (reread.loaded, text.loaded.as_ref());
        let compiles = if self.is_in_use() || self.is_launched() {
            !earlier.is_some_and(|earlier| earlier.has_same_text(&fresh))
        } else {
            reread.was_saved_whole
                && !earlier.is_some_and(|earlier| earlier.has_same_own_text(&fresh))
        };
        if compiles {
            self.request_compile(&fresh);
        } else if !self.is_in_use() {
            self.declare(&fresh);
        }
        // Even with the same text, a link on the way to it may lead elsewhere.
        text.loaded = Some(fresh);
        compiles
    }
}
