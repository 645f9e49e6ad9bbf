//! Storage textures and a history pair, painted from the buffers so that they share their order.

use anyhow::Result;
use compute::schema::TextureFormat;
use compute::{Bind, Dispatch, MemoryStore, Role, Runtime, Texture, TextureDesc};

use super::World;
use super::checks::Listing;
use super::edits::Steady;

const FILES: [&str; 2] = [
    "bindings:\n\
     - { name: src, element: u32, access: read }\n\
     - { name: before, kind: texture2d }\n\
     - { name: after, kind: storage2d, format: r32f }",
    include_str!("../shaders/paint.wgsl"),
];

/// Four by two.
type Texels = [u32; 8];

pub(super) struct Image {
    texture: Texture,
    texels: Texels,
}

pub(super) struct Pair {
    texture: Texture,
    current: Texels,
    previous: Texels,
    /// Since the last swap.
    is_written: bool,
}

pub(super) fn painter(store: &MemoryStore, runtime: &Runtime) -> Result<Steady> {
    Steady::new(store, runtime, "paint", FILES)
}

impl Image {
    pub(super) fn new(painter: &Steady, listing: &mut Listing) -> Result<Self> {
        let desc = TextureDesc::storage(4, 2, TextureFormat::R32f);
        let texture = painter.shader.create_texture("image", desc)?;
        listing.add(&painter.shader, "image", texture.key(), 32)?;
        let texels = Texels::default();
        Ok(Self { texture, texels })
    }
}

impl Pair {
    pub(super) fn new(painter: &Steady, listing: &mut Listing) -> Result<Self> {
        let desc = TextureDesc::history(4, 2, TextureFormat::R32f);
        let texture = painter.shader.create_texture("pair", desc)?;
        listing.add(&painter.shader, "pair", texture.key(), 64)?;
        Ok(Self {
            texture,
            current: Texels::default(),
            previous: Texels::default(),
            is_written: false,
        })
    }

    pub(super) fn end_frame(&mut self) {
        if self.is_written {
            self.swap();
        }
    }

    fn swap(&mut self) {
        std::mem::swap(&mut self.current, &mut self.previous);
        self.is_written = false;
    }
}

impl World {
    pub(super) fn change_image(&mut self) -> Result<()> {
        let index = self.rng.usize(..self.images.len());
        let image = &mut self.images[index];
        match self.rng.u32(..6) {
            0 => {
                self.listing.remove(image.texture.key());
                image.texture.destroy();
                *image = Image::new(&self.painter, &mut self.listing)?;
            }
            1 => {
                self.listing.remove(self.pair.texture.key());
                self.pair.texture.destroy();
                self.pair = Pair::new(&self.painter, &mut self.listing)?;
            }
            2 => {
                self.pair.swap();
                self.pair.texture.swap()?;
            }
            3 => {
                image.texels = Texels::default();
                image.texture.clear()?;
            }
            _ => {
                image.texels.fill_with(|| self.rng.u32(..65_521));
                image.texture.write(&image.texels)?;
            }
        }
        Ok(())
    }

    /// From one image into another, or into itself.
    pub(super) fn paint(&mut self) -> Result<()> {
        let [from, to] = [(); 2].map(|()| self.rng.usize(..self.images.len()));
        let binds = [from, to].map(|index| Bind::from(&self.images[index].texture));
        self.images[to].texels = self.dispatch_painter(binds, self.images[from].texels)?;
        Ok(())
    }

    pub(super) fn paint_pair(&mut self) -> Result<()> {
        let binds = [Role::HistoryPrevious, Role::HistoryCurrent]
            .map(|role| Bind::from(&self.pair.texture).role(role));
        self.pair.current = self.dispatch_painter(binds, self.pair.previous)?;
        self.pair.is_written = true;
        Ok(())
    }

    /// Gives what `paint.wgsl` makes of `texels`.
    fn dispatch_painter(&mut self, [before, after]: [Bind; 2], texels: Texels) -> Result<Texels> {
        let slot = self.any_slot();
        let call = Dispatch::new(1)
            .bind(self.bind(slot))
            .bind(before)
            .bind(after);
        self.painter.shader.dispatch(&call)?;
        self.painter.totals.add(true);
        let words = &self.buffers[slot].words;
        Ok(std::array::from_fn(|i| {
            (texels[i] * 3 + words[i % words.len()] % 251) % 65_521
        }))
    }

    /// A pair gives the side that was written last.
    pub(super) fn read_image(&mut self) -> Result<()> {
        let pair = &self.pair;
        let (texture, texels) = match self.images.get(self.rng.usize(..=self.images.len())) {
            Some(image) => (&image.texture, image.texels),
            None if pair.is_written => (&pair.texture, pair.current),
            None => (&pair.texture, pair.previous),
        };
        let bits = texels.map(|texel| (texel as f32).to_bits());
        self.expect(texture.read()?, Some(bits.into()));
        Ok(())
    }
}
