//! The pictures that a test expects: comparing with them, and accepting new ones.

use std::collections::HashSet;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::comparison::{Miss, Picture};
use super::{CompareOptions, Image, ImageError, ImageFormat, Mismatch, encode, encode_with};
use crate::{OutputStore, StoreError};

/// Why a picture did not pass.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant")]
pub enum PictureError {
    #[error("{path}: {mismatch}\nsee {actual} and {difference}; {advice}")]
    #[non_exhaustive]
    Missed {
        path: String,
        mismatch: Box<Mismatch>,
        actual: String,
        difference: String,
        advice: &'static str,
    },
    #[error(transparent)]
    Image(#[from] ImageError),
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// The expected pictures of one run of a test.
///
/// A miss of `NAME.png` leaves `NAME.actual.png` and `NAME.diff.png` beside it, and a pass removes them.
pub struct ExpectedPictures {
    store: Arc<dyn OutputStore>,
    folder: PathBuf,
    is_updating: bool,
    history: Mutex<History>,
}

#[derive(Default)]
struct History {
    /// The files that a comparison has passed on, which no later one may replace.
    passed: HashSet<PathBuf>,
    updated: Vec<String>,
}

impl fmt::Debug for ExpectedPictures {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ExpectedPictures").finish_non_exhaustive()
    }
}

impl ExpectedPictures {
    /// The pictures in `store`, by paths that start at its `folder`.
    pub fn new(store: Arc<dyn OutputStore>, folder: impl Into<PathBuf>) -> Self {
        Self {
            store,
            folder: folder.into(),
            is_updating: false,
            history: Mutex::default(),
        }
    }

    /// Says whether a picture that misses replaces the expected one, and so passes. One with a NaN
    /// never does, nor one whose file has passed an earlier comparison.
    #[must_use]
    pub fn updating(mut self, is_updating: bool) -> Self {
        self.is_updating = is_updating;
        self
    }

    /// The files that have been written as expected pictures so far, as a user finds them.
    pub fn updated(&self) -> Vec<String> {
        self.history().updated.clone()
    }

    /// Checks that a picture could be compared with the file at `path`. Reads and writes no file.
    ///
    /// # Errors
    /// If the path ends in neither `.png` nor `.exr`, may not be written, or does not suit `options`.
    pub fn check(&self, path: &str, options: CompareOptions) -> Result<(), PictureError> {
        options.save.check(ImageFormat::of_path(path)?)?;
        Ok(self.store.check(&self.locate(path))?)
    }

    /// Compares `image`, as [`encode_with`] would write it, with the file at `path`.
    ///
    /// # Errors
    /// As for [`check`](Self::check), if the picture misses, or if a file cannot be read or written.
    pub fn compare(
        &self,
        image: &Image,
        path: &str,
        options: CompareOptions,
    ) -> Result<(), PictureError> {
        let (format, path) = (ImageFormat::of_path(path)?, self.locate(path));
        let file = encode_with(image, format, options.save)?;
        let (actual, nans) = (Picture::read(&file)?, Miss::of_nans(image));
        let has_nans = nans.is_some();

        // Held to the end, so that two comparisons with one file take turns.
        let mut history = self.history();
        let expected = self.store.read(&path)?.map(|file| Picture::read(&file));
        let outcome = match (nans.filter(|_| format == ImageFormat::Png), expected) {
            (Some(miss), _) => Err(miss),
            (_, None) => Err(Miss::everywhere(Mismatch::Absent)),
            (_, Some(Err(error))) => Err(Miss::everywhere(Mismatch::Unreadable(error))),
            (_, Some(Ok(expected))) => actual.compare(&expected, options),
        };
        let [actual_path, difference_path] = ["actual", "diff"].map(|word| beside(&path, word));
        if let Err(miss) = outcome {
            let advice = if has_nans {
                Some("a picture with a NaN is never accepted")
            } else if history.passed.contains(Path::new(&path)) {
                Some("another picture of this test has passed with that file")
            } else {
                (!self.is_updating).then_some("`compute test --update` accepts the new picture")
            };
            if let Some(advice) = advice {
                let difference = encode(&miss.picture(image.width, image.height), format)?;
                self.store.write(&actual_path, &file)?;
                self.store.write(&difference_path, &difference)?;
                return Err(PictureError::Missed {
                    path: self.store.display_path(&path),
                    mismatch: miss.mismatch.into(),
                    actual: self.store.display_path(&actual_path),
                    difference: self.store.display_path(&difference_path),
                    advice,
                });
            }
            self.store.write(&path, &file)?;
            history.updated.push(self.store.display_path(&path));
        }
        history.passed.insert(path.into());
        self.store.remove(&actual_path)?;
        Ok(self.store.remove(&difference_path)?)
    }

    /// The store's path for a test's.
    fn locate(&self, path: &str) -> String {
        let path = Path::new(path);
        let joined = self.folder.join(path.strip_prefix(".").unwrap_or(path));
        joined.to_string_lossy().into_owned()
    }

    fn history(&self) -> MutexGuard<'_, History> {
        self.history.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// `path`, with `word` before its extension.
fn beside(path: &str, word: &str) -> String {
    let (stem, extension) = path.rsplit_once('.').unwrap_or((path, ""));
    format!("{stem}.{word}.{extension}")
}
