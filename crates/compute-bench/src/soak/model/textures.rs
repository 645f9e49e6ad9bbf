//! Storage textures and a history pair, painted from the buffers so that they share their order.

use anyhow::Result;
use compute::gpu::ElementType;
use compute::schema::TextureFormat;
use compute::{Bind, Dispatch, MemoryStore, Role, Runtime, Texture, TextureDesc};

use super::World;
use super::buffers::Contents;
use super::edits::Steady;
use super::failures::Marks;
use super::listing::{Lease, Listing};

const BINDINGS: &str = "bindings:\n\
     - { name: src, element: u32, access: read }\n\
     - { name: before, kind: texture2d }\n\
     - { name: after, kind: storage2d, format: r32f }";

/// The texels of an image, four by two.
type Texels = [u32; 8];

pub(super) struct Image {
    texture: Texture,
    _lease: Lease,
    marks: Marks,
    texels: Texels,
}

pub(super) struct Pair {
    texture: Texture,
    _lease: Lease,
    marks: Marks,
    current: Texels,
    previous: Texels,
    /// Whether the pair was written since the last swap.
    is_written: bool,
}

pub(super) fn painter(store: &MemoryStore, runtime: &Runtime) -> Result<Steady> {
    let wgsl = include_str!("../shaders/paint.wgsl");
    Steady::new(store, runtime, "paint", BINDINGS, wgsl)
}

impl Image {
    pub(super) fn new(painter: &Steady, listing: &mut Listing) -> Result<Self> {
        let desc = TextureDesc::storage(4, 2, TextureFormat::R32f);
        let texture = painter.shader.create_texture("image", desc)?;
        Ok(Self {
            _lease: listing.add(&painter.shader, "image", texture.label(), 32)?,
            texture,
            marks: Marks::default(),
            texels: Texels::default(),
        })
    }
}

impl Pair {
    pub(super) fn new(painter: &Steady, listing: &mut Listing) -> Result<Self> {
        let desc = TextureDesc::history(4, 2, TextureFormat::R32f);
        let texture = painter.shader.create_texture("pair", desc)?;
        Ok(Self {
            _lease: listing.add(&painter.shader, "pair", texture.label(), 64)?,
            texture,
            marks: Marks::default(),
            current: Texels::default(),
            previous: Texels::default(),
            is_written: false,
        })
    }

    /// Swaps the sides, as a call or the end of a frame does.
    pub(super) fn swap(&mut self) {
        if std::mem::take(&mut self.is_written) {
            std::mem::swap(&mut self.current, &mut self.previous);
        }
    }
}

impl World {
    pub(super) fn change_image(&mut self) -> Result<()> {
        let (index, destroys) = (self.rng.usize(..self.images.len()), self.rng.bool());
        let image = &mut self.images[index];
        let mut discard = |texture: &Texture| {
            if destroys {
                self.listing.destroy(texture.label());
                texture.destroy();
            }
        };
        match self.rng.u32(..6) {
            0 => {
                discard(&image.texture);
                *image = Image::new(&self.painter, &mut self.listing)?;
            }
            1 => {
                discard(&self.pair.texture);
                self.pair = Pair::new(&self.painter, &mut self.listing)?;
            }
            2 => {
                self.pair.swap();
                self.pair.texture.swap()?;
            }
            3 => {
                image.texels = Texels::default();
                image.marks = Marks::default();
                image.texture.clear()?;
            }
            _ => {
                image.texels.fill_with(|| self.rng.u32(..65_521));
                image.marks = Marks::default();
                image.texture.write(&image.texels)?;
            }
        }
        Ok(())
    }

    /// Paints from one image into another, or into itself.
    pub(super) fn paint(&mut self) -> Result<()> {
        let [from, to] = [(); 2].map(|()| self.rng.usize(..self.images.len()));
        let binds = [from, to].map(|index| Bind::from(&self.images[index].texture));
        let (texels, mut marks) = self.dispatch_painter(binds, self.images[from].texels)?;
        marks.add(&self.images[from].marks);
        self.images[to].texels = texels;
        self.images[to].marks.add(&marks);
        Ok(())
    }

    pub(super) fn paint_pair(&mut self) -> Result<()> {
        let binds = [Role::HistoryPrevious, Role::HistoryCurrent]
            .map(|role| Bind::from(&self.pair.texture).role(role));
        let (texels, marks) = self.dispatch_painter(binds, self.pair.previous)?;
        self.pair.current = texels;
        self.pair.marks.add(&marks);
        self.pair.is_written = true;
        Ok(())
    }

    /// Gives what `paint.wgsl` makes of `texels`, and the marks of the buffer that it read.
    fn dispatch_painter(
        &mut self,
        [before, after]: [Bind; 2],
        texels: Texels,
    ) -> Result<(Texels, Marks)> {
        let slot = self.any_slot();
        let call = Dispatch::new(1)
            .bind(self.bind(slot))
            .bind(before)
            .bind(after);
        self.painter.shader.dispatch(&call)?;
        self.painter.dispatches += 1;
        let source = &self.buffers[slot].contents;
        let painted = std::array::from_fn(|i| (texels[i] * 3 + source.live_word(i) % 251) % 65_521);
        Ok((painted, source.marks.clone()))
    }

    /// Copies a few times, with writes in between. The texture is reused while its size stays.
    pub(super) fn copy_to_texture(&mut self) -> Result<()> {
        let slot = self.any_slot();
        for _ in 0..self.rng.u32(1..=4) {
            let (owner, source) = (&self.painter.shader, &self.buffers[slot]);
            let Contents { words, marks, .. } = source.contents.clone();
            let floats = source.buffer.view_as(ElementType::f32())?;
            let rows = words.len() as u32;
            let texture =
                owner.copy_buffer_to_texture("copy", &floats, [1, rows], TextureFormat::R32f)?;
            if std::mem::replace(&mut self.copied_rows, rows) != rows {
                self.listing
                    .add(owner, "copy", texture.label(), 4 * u64::from(rows))?;
            }
            // Otherwise no failure would stay unseen until the next copy.
            if self.rng.bool() {
                self.expect(texture.read()?, words, marks);
            }
            self.write_to(slot)?;
        }
        Ok(())
    }

    /// Reads an image, or the side of the pair that was written last.
    pub(super) fn read_image(&mut self) -> Result<()> {
        let (pair, index) = (&self.pair, self.rng.usize(..=self.images.len()));
        let (texture, texels, marks) = match self.images.get(index) {
            Some(image) => (&image.texture, image.texels, &image.marks),
            None if pair.is_written => (&pair.texture, pair.current, &pair.marks),
            None => (&pair.texture, pair.previous, &pair.marks),
        };
        let bits = texels.map(|texel| (texel as f32).to_bits());
        self.expect(texture.read()?, bits.to_vec(), marks.clone());
        Ok(())
    }
}
