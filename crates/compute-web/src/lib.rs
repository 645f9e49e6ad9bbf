//! The example's simulation. Nothing in it depends on where it runs.

use std::error::Error;

use compute::schema::TextureFormat;
use compute::{LaunchArgs, Runtime, ShaderRef, Texture, TextureDesc};

/// The cells along a side of the dish.
const CELLS: u32 = 256;
/// The pixels along a side of the picture.
pub const PIXELS: u32 = 768;
const STEPS_A_FRAME: u32 = 16;

/// A dish in which two chemicals react, and a picture of the dish.
#[derive(Debug)]
pub struct Simulation {
    /// The shader whose entry points do all the work.
    pub shader: ShaderRef,
    /// The history pair that holds the chemicals.
    pub dish: Texture,
    /// What [`advance`](Self::advance) has last painted.
    pub picture: Texture,
}

impl Simulation {
    /// Makes the textures, and queues the seeding of the dish.
    ///
    /// # Errors
    /// The runtime's store has no shader `reaction`, or a launch is refused.
    pub fn new(runtime: &Runtime) -> Result<Self, Box<dyn Error + Send + Sync>> {
        let shader = runtime.resolve("reaction")?;
        let dish = TextureDesc::history(CELLS, CELLS, TextureFormat::Rg32f);
        let picture = TextureDesc::storage(PIXELS, PIXELS, TextureFormat::Rgba8);
        let simulation = Self {
            dish: shader.create_texture("dish", dish)?,
            picture: shader.create_texture("picture", picture)?,
            shader,
        };
        simulation.seed()?;
        Ok(simulation)
    }

    /// Queues a fresh start.
    ///
    /// # Errors
    /// The launch is refused.
    pub fn seed(&self) -> Result<(), Box<dyn Error + Send + Sync>> {
        let mut seed = LaunchArgs::new();
        seed.entry("seed").arg("after", self.dish.current()?);
        self.shader.launch(&seed)?;
        Ok(self.dish.swap()?)
    }

    /// Queues a frame's steps, and a new picture. `pointer` is where to add to the dish, from 0 to 1.
    ///
    /// # Errors
    /// A launch is refused, as when an edit has made an entry point need another binding.
    pub fn advance(&self, pointer: Option<[f32; 2]>) -> Result<(), Box<dyn Error + Send + Sync>> {
        let mut react = LaunchArgs::new();
        react.entry("react");
        if let Some([x, y]) = pointer {
            react.arg("pointer_x", x).arg("pointer_y", y);
        }
        for _ in 0..STEPS_A_FRAME {
            react.arg("before", self.dish.previous()?);
            react.arg("after", self.dish.current()?);
            self.shader.launch(&react)?;
            self.dish.swap()?;
        }
        let mut paint = LaunchArgs::new();
        paint.entry("paint").over(&self.picture);
        paint.arg("before", self.dish.previous()?);
        paint.arg("picture", &self.picture);
        self.shader.launch(&paint)?;
        Ok(())
    }
}
