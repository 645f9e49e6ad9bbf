//! What a resource is. Both sides share it, and it never changes.

use std::sync::Arc;

use compute_observe::{Resource, ResourceKind, Usage};

use crate::texel::TextureShape;
use crate::{ElementType, Filter, SamplerDesc};

#[derive(Debug)]
pub(crate) struct Spec {
    pub(crate) key: Arc<str>,
    pub(crate) kind: ResourceKind,
    pub(crate) form: Form,
    /// Of this one GPU object: a history pair has two.
    pub(crate) bytes: u64,
    pub(crate) usage: Usage,
    pub(crate) listing: Listing,
}

#[derive(Debug)]
pub(crate) enum Form {
    Buffer(ElementType),
    Texture(TextureShape),
    Sampler(SamplerDesc),
}

/// How a resource's memory is accounted for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Listing {
    /// As a row of the inventory.
    Row,
    /// As a row too, and once it is destroyed its memory is kept for another of its size.
    RecycledRow,
    /// In the row of the history pair's other side.
    SecondSide,
    /// As pool memory, being our own.
    Pool,
}

impl Spec {
    pub(crate) fn row(&self, frame: u64) -> Resource {
        let sides = if self.kind == ResourceKind::History {
            2
        } else {
            1
        };
        let mut row = Resource::new(
            self.key.clone(),
            self.kind,
            self.bytes * sides,
            self.usage,
            frame,
        );
        if let Form::Texture(shape) = self.form {
            (row.extent, row.format) = (Some(shape.extent), Some(shape.format.tag()));
        }
        row
    }

    /// For messages, such as "a storage2d of rgba8".
    pub(crate) fn describe(&self) -> String {
        match self.form {
            Form::Buffer(_) => "a buffer".into(),
            Form::Texture(shape) => format!("a {} of {}", self.kind.as_str(), shape.format.tag()),
            Form::Sampler(desc) if desc.filter == Filter::Linear => "a linear sampler".into(),
            Form::Sampler(_) => "a nearest sampler".into(),
        }
    }
}
