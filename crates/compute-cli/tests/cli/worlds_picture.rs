//! The pictures that worlds save, and how far they may be from a reference.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

/// Rows of RGBA in 0..1, top row first.
pub(crate) struct Picture {
    pub(crate) width: usize,
    pub(crate) height: usize,
    pub(crate) pixels: Vec<[f64; 4]>,
}

/// Differences between two pictures, in 8-bit levels.
pub(crate) struct Tolerance {
    pub(crate) mean: f64,
    pub(crate) worst: f64,
}

/// Linear light, tonemapped and encoded as sRGB.
pub(crate) fn shown(x: f64) -> f64 {
    match (x * (2.51 * x + 0.03) / (x * (2.43 * x + 0.59) + 0.14)).min(1.0) {
        dark @ ..=0.003_130_8 => 12.92 * dark,
        light => 1.055 * light.powf(1.0 / 2.4) - 0.055,
    }
}

impl Picture {
    pub(crate) fn from_fn(
        width: usize,
        height: usize,
        pixel: impl Fn(usize, usize) -> [f64; 4],
    ) -> Self {
        let pixels = (0..width * height).map(|i| pixel(i % width, i / width));
        Self {
            width,
            height,
            pixels: pixels.collect(),
        }
    }

    /// Reads an 8-bit colour PNG.
    pub(crate) fn load(path: impl AsRef<Path>) -> Self {
        let mut decoder = png::Decoder::new(BufReader::new(File::open(path).unwrap()));
        decoder.set_transformations(png::Transformations::ALPHA);
        let mut reader = decoder.read_info().unwrap();
        let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
        let frame = reader.next_frame(&mut bytes).unwrap();
        let (width, height) = (frame.width as usize, frame.height as usize);
        assert_eq!(bytes.len(), width * height * 4);
        Self::from_fn(width, height, |x, y| {
            bytes.as_chunks::<4>().0[y * width + x].map(|level| f64::from(level) / 255.0)
        })
    }

    pub(crate) fn png(&self) -> Vec<u8> {
        let values = self.pixels.as_flattened().iter();
        let levels: Vec<u8> = values.map(|value| (value * 255.0).round() as u8).collect();
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, self.width as u32, self.height as u32);
        encoder.set_color(png::ColorType::Rgba);
        let mut writer = encoder.write_header().unwrap();
        writer.write_image_data(&levels).unwrap();
        writer.finish().unwrap();
        file
    }

    /// The pixel at an offset from another. The border goes on for ever.
    pub(crate) fn near(&self, x: usize, y: usize, dx: isize, dy: isize) -> [f64; 4] {
        let x = x.saturating_add_signed(dx).min(self.width - 1);
        let y = y.saturating_add_signed(dy).min(self.height - 1);
        self.pixels[y * self.width + x]
    }

    #[track_caller]
    pub(crate) fn assert_matches(&self, reference: &Self, tolerance: &Tolerance) {
        assert_eq!(
            (self.width, self.height),
            (reference.width, reference.height)
        );
        let (ours, theirs) = (self.pixels.as_flattened(), reference.pixels.as_flattened());
        let errors = ours.iter().zip(theirs).map(|(a, b)| 255.0 * (a - b).abs());
        let mean = errors.clone().sum::<f64>() / ours.len() as f64;
        let (at, worst) = errors
            .enumerate()
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .unwrap();
        let (x, y) = (at / 4 % self.width, at / 4 / self.width);
        assert!(
            mean <= tolerance.mean && worst <= tolerance.worst,
            "{mean:.2} levels from the reference on average, and {worst:.1} at {x}, {y}"
        );
    }
}
