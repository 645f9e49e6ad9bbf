//! Saves a texture as a picture, or compares it with one, without holding up a frame.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::task::Poll;
use std::thread::JoinHandle;

use compute_assets::StoreError;
use compute_assets::images::{
    self, CompareOptions, Image, ImageError, ImageFormat, PictureError, SaveOptions,
};
use compute_gpu::{CallError, Readback, ReadbackError, ReadbackState, Texture};

use super::Textures;

/// Pictures that are encoded at once. The rest wait as readbacks, which have a limit.
const MAX_WRITERS: usize = 8;

/// Why a texture was not saved, or did not pass a comparison.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant")]
pub enum SaveError {
    #[error("this host has no folder to save in")]
    NoOutput,
    #[error("this host has no expected pictures")]
    NoExpectedPictures,
    #[error(transparent)]
    Picture(#[from] PictureError),
    #[error(transparent)]
    Call(#[from] CallError),
    #[error("{0}\nnothing was saved; write or clear the texture, and what it was made from")]
    Marked(ReadbackError),
    #[error(transparent)]
    Read(#[from] ReadbackError),
    #[error(transparent)]
    Image(#[from] ImageError),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("the thread that writes the picture failed")]
    Thread,
}

/// A save or a comparison under way. It advances only when it is polled. Dropping it waits for a write
/// that has begun.
pub struct PendingSave(Step);

impl std::fmt::Debug for PendingSave {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("PendingSave").finish_non_exhaustive()
    }
}

enum Step {
    Reading(Readback, Box<Picture>),
    Writing(JoinHandle<Result<(), SaveError>>),
    Ended,
}

/// What to do with the whole image, on a thread of its own.
type Finish = dyn FnOnce(&Image) -> Result<(), SaveError> + Send + Sync;

/// Everything but the texels.
struct Picture {
    image: Image,
    finish: Box<Finish>,
    writers: Arc<AtomicUsize>,
}

/// One of the [`MAX_WRITERS`].
struct WriterSlot(Arc<AtomicUsize>);

impl WriterSlot {
    fn acquire(writers: &Arc<AtomicUsize>) -> Option<Self> {
        let busy = writers.fetch_add(1, Ordering::Relaxed);
        let writer = Self(writers.clone());
        (busy < MAX_WRITERS).then_some(writer)
    }
}

impl Drop for WriterSlot {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::Relaxed);
    }
}

impl Textures {
    /// Starts saving `texture`, as the calls before this one leave it, to a `.png` or `.exr` path in
    /// the host's output. A volume's slices go one below the other.
    ///
    /// The save fails, and writes nothing, if a [failure](compute_gpu::Failure) has reached the
    /// texture since it was last written from sound inputs.
    ///
    /// # Errors
    /// If the path has another extension or may not be written, or the texture cannot be read.
    pub fn save(&self, texture: &Texture, path: &str) -> Result<PendingSave, SaveError> {
        self.save_with(texture, path, SaveOptions::default())
    }

    /// Like [`save`](Self::save), with options such as encoding linear values as sRGB.
    ///
    /// # Errors
    /// As for `save`, or if the options [do not suit](SaveOptions::check) the file's format.
    pub fn save_with(
        &self,
        texture: &Texture,
        path: &str,
        options: SaveOptions,
    ) -> Result<PendingSave, SaveError> {
        let format = ImageFormat::of_path(path)?;
        options.check(format)?;
        let output = self.output.lock().clone().ok_or(SaveError::NoOutput)?;
        output.check(path)?;
        let path = path.to_owned();
        self.read_picture(
            texture,
            Box::new(move |image| {
                let file = images::encode_with(image, format, options)?;
                Ok(output.write(&path, &file)?)
            }),
        )
    }

    /// Starts comparing `texture`, as [`save`](Self::save) would write it, with one of the
    /// [expected pictures](crate::Runtime::set_expected_pictures). Polling gives
    /// [`SaveError::Picture`] for a miss. A texture that a failure has reached neither passes nor
    /// replaces the expected picture.
    ///
    /// # Errors
    /// If the host has no expected pictures, and as for [`save_with`](Self::save_with).
    pub fn compare(
        &self,
        texture: &Texture,
        path: &str,
        options: CompareOptions,
    ) -> Result<PendingSave, SaveError> {
        let expected = self.expected.lock().clone();
        let expected = expected.ok_or(SaveError::NoExpectedPictures)?;
        expected.check(path, options)?;
        let path = path.to_owned();
        self.read_picture(
            texture,
            Box::new(move |image| Ok(expected.compare(image, &path, options)?)),
        )
    }

    fn read_picture(
        &self,
        texture: &Texture,
        finish: Box<Finish>,
    ) -> Result<PendingSave, SaveError> {
        let [width, height, depth] = texture.extent();
        let picture = Picture {
            image: Image::new(width, height * depth, texture.format(), Vec::new()),
            finish,
            writers: self.writers.clone(),
        };
        Ok(PendingSave(Step::Reading(
            texture.read()?,
            Box::new(picture),
        )))
    }
}

impl PendingSave {
    /// Advances the save, and is ready once the file is written or has passed. Call it once a frame.
    ///
    /// # Errors
    /// If the texture could not be read, encoded or written. An error is given only once.
    pub fn poll(&mut self) -> Result<Poll<()>, SaveError> {
        self.0 = match std::mem::replace(&mut self.0, Step::Ended) {
            Step::Reading(readback, picture) if readback.peek_state() != ReadbackState::Pending => {
                picture.start(readback)?
            }
            Step::Writing(thread) if thread.is_finished() => {
                thread.join().map_err(|_| SaveError::Thread)??;
                Step::Ended
            }
            step => step,
        };
        Ok(match self.0 {
            Step::Ended => Poll::Ready(()),
            _ => Poll::Pending,
        })
    }
}

impl Drop for PendingSave {
    fn drop(&mut self) {
        if let Step::Writing(thread) = std::mem::replace(&mut self.0, Step::Ended) {
            // Nobody is left to hear how it went.
            let _ = thread.join();
        }
    }
}

impl Picture {
    fn start(self: Box<Self>, readback: Readback) -> Result<Step, SaveError> {
        let Some(writer) = WriterSlot::acquire(&self.writers) else {
            return Ok(Step::Reading(readback, self));
        };
        let taken = readback.take_with(compute_gpu::RefuseOn::Damage);
        let taken = taken.map_err(|error| match error {
            ReadbackError::Marked { .. } => SaveError::Marked(error),
            _ => error.into(),
        });
        let Some(data) = taken? else {
            return Ok(Step::Reading(readback, self));
        };
        let write = move || {
            let _writer = writer;
            self.write(data.into_bytes())
        };
        if cfg!(target_family = "wasm") {
            return write().map(|()| Step::Ended);
        }
        let thread = std::thread::Builder::new().name("compute-save".into());
        let thread = thread.spawn(write).or(Err(SaveError::Thread))?;
        Ok(Step::Writing(thread))
    }

    fn write(mut self, texels: Vec<u8>) -> Result<(), SaveError> {
        self.image.texels = texels;
        let finish = self.finish;
        finish(&self.image)
    }
}
