//! Texture handles: volumes, images, storage targets, history pairs, and views of them.

use std::sync::Arc;

use compute_observe::ResourceKind;
use compute_schema::{ChannelEncoding, TextureFormat};

use super::bind::{Bind, Role};
use super::buffer::Buffer;
use super::error::CallError;
use super::handle::Handle;
use super::handle_basics::handle_basics;
use super::names::Name;
use super::shared::Shared;
use crate::command::Command;
use crate::model::{Form, Listing, ResourceDesc, Scalars, Texels, TextureDesc, TextureError};

/// A GPU texture, or a history pair of them. It starts as zeros.
///
/// Its data goes in and out as tight rows, top row first, slice after slice. Writing or clearing a
/// history pair changes both sides, and reading it gives the side that was written last.
///
/// [`mip`](Self::mip) and [`layer`](Self::layer) give views, which are textures like any other.
/// Without a view, writes and reads are of the first mip level.
#[derive(Clone)]
pub struct Texture(pub(super) Arc<Handle>);

handle_basics!(Texture);

impl Texture {
    pub(super) fn create(
        shared: &Arc<Shared>,
        name: Name<'_>,
        desc: TextureDesc,
    ) -> Result<Self, CallError> {
        desc.check(&shared.device.read().limits())?;
        let desc = ResourceDesc::of_texture(desc, Listing::Row);
        Handle::create(shared, name, desc, None).map(Self)
    }

    /// Fills the texture last made under `name` if it is such a one, or else a new one.
    pub(super) fn from_buffer(
        shared: &Arc<Shared>,
        owner: &str,
        name: &str,
        source: &Buffer,
        desc: TextureDesc,
    ) -> Result<Self, CallError> {
        desc.check(&shared.device.read().limits())?;
        source.0.check_runtime(Arc::as_ptr(shared))?;
        check_source(source, desc)?;
        let last = shared
            .queue
            .lock()
            .names
            .last(owner, name, desc.kind)
            .map(|last| Self(Handle::new(Arc::downgrade(shared), last)));
        let texture = match last.filter(|last| last.desc() == desc) {
            Some(last) => last,
            None => Self::create(shared, Name::new(Some(owner), name), desc)?,
        };
        texture.copy_from_buffer(source)?;
        Ok(texture)
    }

    /// The texture's kind in the inventory.
    pub fn kind(&self) -> ResourceKind {
        self.0.desc.kind
    }

    /// The width, the height, and the depth or the layers. A plain 2D texture has a depth of 1.
    pub fn extent(&self) -> [u32; 3] {
        self.desc().extent
    }

    /// The number of mip levels.
    pub fn mips(&self) -> u32 {
        self.desc().mips
    }

    /// The number of layers. A cube has six, and a volume one.
    pub fn layers(&self) -> u32 {
        self.desc().layer_count()
    }

    /// The [`label`](Self::label), followed by the level and the layer if this is a view.
    pub fn view_label(&self) -> String {
        format!("{}{}", self.label(), self.0.texture_view)
    }

    /// The mip level and the layer of the whole texture at which this view starts.
    pub fn first_mip_and_layer(&self) -> (u32, u32) {
        let texels = self.texels();
        (texels.mip, texels.origin[2])
    }

    /// A view of one mip level, counted from 0.
    ///
    /// # Errors
    /// If there is no such level.
    pub fn mip(&self, mip: u32) -> Result<Self, CallError> {
        self.check_part("mip level", mip, self.mips())?;
        let mut view = self.0.texture_view;
        view.mip.get_or_insert(mip);
        Ok(Self(self.0.with_texture_view(view)))
    }

    /// A view of one layer, or of one face of a cube, counted from 0.
    ///
    /// # Errors
    /// If there is no such layer. Only 2D textures have any.
    pub fn layer(&self, layer: u32) -> Result<Self, CallError> {
        let count = if self.desc().is_flat() {
            self.layers()
        } else {
            0
        };
        self.check_part("layer", layer, count)?;
        let mut view = self.0.texture_view;
        view.layer.get_or_insert(layer);
        Ok(Self(self.0.with_texture_view(view)))
    }

    fn check_part(&self, what: &'static str, asked: u32, count: u32) -> Result<(), CallError> {
        self.0.check_alive()?;
        if asked < count {
            return Ok(());
        }
        let (key, size) = (self.view_label().into(), self.desc().spell_size());
        Err(TextureError::NoSuchPart {
            key,
            size,
            what,
            asked,
            count,
        }
        .into())
    }

    /// The format of the texels.
    pub fn format(&self) -> TextureFormat {
        self.desc().own_format()
    }

    /// The texture's size, every level and both sides of a history pair counted.
    pub fn bytes(&self) -> u64 {
        self.desc().total_bytes() * self.0.ids().count() as u64
    }

    /// Exchanges a history pair's sides now, if a dispatch has written its current side since the
    /// last swap. The end of each frame does the same, so this is for iterations within a frame.
    pub fn swap(&self) -> Result<(), CallError> {
        self.check_history()?;
        self.0.record(0, |queue| {
            queue.push(Command::Swap(self.0.id));
            Ok(())
        })
    }

    /// The side of a history pair that was written before the last swap, to bind.
    ///
    /// # Errors
    /// If the texture is no history pair.
    pub fn previous(&self) -> Result<Bind, CallError> {
        self.side(Role::HistoryPrevious)
    }

    /// The side of a history pair that launches write, to bind.
    ///
    /// # Errors
    /// If the texture is no history pair.
    pub fn current(&self) -> Result<Bind, CallError> {
        self.side(Role::HistoryCurrent)
    }

    fn side(&self, role: Role) -> Result<Bind, CallError> {
        self.check_history().map(|()| Bind::from(self).role(role))
    }

    fn check_history(&self) -> Result<(), CallError> {
        if !self.0.id.is_history() {
            let key = self.label().clone();
            return Err(TextureError::NotHistory { key }.into());
        }
        Ok(())
    }

    /// The view as a texture of its own.
    pub(super) fn desc(&self) -> TextureDesc {
        self.texels().shape
    }

    /// Every texel of the view.
    pub(super) fn texels(&self) -> Texels {
        match self.0.desc.form {
            Form::Texture(desc) => Texels::of_view(self.0.id, desc, self.0.texture_view),
            _ => unreachable!("a texture's handle is made only for a texture"),
        }
    }
}

/// Checks that `source` is exactly the tight rows of such a texture.
pub(super) fn check_source(source: &Buffer, desc: TextureDesc) -> Result<(), CallError> {
    source.0.check_alive()?;
    let format = desc.own_format();
    // Other channels come packed in words.
    let is_f32 = format.encoding() == ChannelEncoding::Float32;
    let scalars = if is_f32 {
        Scalars::Floats
    } else {
        Scalars::Integers
    };
    source.check_copy(format.tag(), scalars)?;
    // A buffer holds whole words.
    if source.bytes() != desc.bytes().next_multiple_of(4) {
        desc.check_length("bytes", source.bytes(), desc.bytes())?;
    }
    Ok(())
}
