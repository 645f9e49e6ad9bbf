//! Saves a texture as a picture, without holding up a frame.

use std::sync::Arc;
use std::thread::JoinHandle;

use compute_gpu::{CallError, Readback, ReadbackError, Texture};

use crate::assets::StoreError;
use crate::images::{self, Image, ImageError, ImageFormat};
use crate::{OutputStore, Runtime};

/// Why a texture was not saved.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant")]
pub enum SaveError {
    #[error("this host has no folder to save in")]
    NoOutput,
    #[error(transparent)]
    Call(#[from] CallError),
    #[error(transparent)]
    Read(#[from] ReadbackError),
    #[error(transparent)]
    Image(#[from] ImageError),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("the thread that writes the picture failed")]
    Thread,
}

/// A save under way. It advances only when it is polled.
pub struct Saving(Step);

impl std::fmt::Debug for Saving {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Saving").finish_non_exhaustive()
    }
}

enum Step {
    Reading(Readback, Box<Picture>),
    Writing(JoinHandle<Result<(), SaveError>>),
    Ended,
}

/// Everything but the texels.
struct Picture {
    image: Image,
    format: ImageFormat,
    path: String,
    output: Arc<dyn OutputStore>,
}

impl Runtime {
    /// Starts saving `texture`, as the calls before this one leave it, to a `.png` or `.exr` path in
    /// the host's output. A volume's slices go one below the other.
    pub fn save_texture(&self, texture: &Texture, path: &str) -> Result<Saving, SaveError> {
        let format = ImageFormat::of_path(path)?;
        let output = self.output().ok_or(SaveError::NoOutput)?;
        output.check(path)?;
        let [width, height, depth] = texture.extent();
        let image = Image {
            width,
            height: height * depth,
            format: texture.format(),
            texels: Vec::new(),
        };
        Ok(Saving(Step::Reading(
            texture.read()?,
            Box::new(Picture {
                image,
                format,
                path: path.into(),
                output,
            }),
        )))
    }
}

impl Saving {
    /// Says whether the save has ended. Call it once a frame; an error is given only once.
    pub fn poll(&mut self) -> Result<bool, SaveError> {
        self.0 = match std::mem::replace(&mut self.0, Step::Ended) {
            Step::Reading(readback, picture) => match readback.take()? {
                None => Step::Reading(readback, picture),
                Some(data) => {
                    let thread = std::thread::Builder::new().name("compute-save".into());
                    Step::Writing(
                        thread
                            .spawn(|| picture.write(data.into_bytes()))
                            .map_err(|_| SaveError::Thread)?,
                    )
                }
            },
            Step::Writing(thread) if thread.is_finished() => {
                thread.join().map_err(|_| SaveError::Thread)??;
                Step::Ended
            }
            step => step,
        };
        Ok(matches!(self.0, Step::Ended))
    }
}

impl Picture {
    fn write(mut self, texels: Vec<u8>) -> Result<(), SaveError> {
        self.image.texels = texels;
        Ok(self
            .output
            .write(&self.path, &images::encode(&self.image, self.format)?)?)
    }
}
