//! Shrinks a texture's rows to a preview, losing no NaN or infinity, and measures all of them.

use serde::Serialize;

/// What one channel holds, over every texel of a preview's region.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ChannelRange {
    /// The least finite value, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min: Option<f32>,
    /// The greatest finite value, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max: Option<f32>,
    /// How many values are NaN.
    pub nans: u64,
    /// How many values are infinite.
    pub infinities: u64,
}

/// Has one texel for each block of `step` by `step`. A channel of it is NaN if that channel is NaN
/// anywhere in the block, or else an infinity if there is one, or else as in the block's first texel.
pub(super) struct Thumbnail {
    pub(super) texels: Vec<f32>,
    pub(super) ranges: Vec<ChannelRange>,
    step: usize,
    rows_added: usize,
}

impl Thumbnail {
    pub(super) fn new(channels: u32, step: u32) -> Self {
        Self {
            texels: Vec::new(),
            ranges: vec![ChannelRange::default(); channels as usize],
            step: step as usize,
            rows_added: 0,
        }
    }

    /// Takes the channels of the next row.
    pub(super) fn add_row(&mut self, row: &[f64]) {
        let channels = self.ranges.len();
        let blocks = row.chunks(channels * self.step);
        if self.rows_added.is_multiple_of(self.step) {
            let firsts = blocks.clone().flat_map(|block| &block[..channels]);
            self.texels.extend(firsts.map(|&value| value as f32));
        }
        self.rows_added += 1;
        let start = self.texels.len() - blocks.len() * channels;
        for (block, shown) in blocks.zip(self.texels[start..].chunks_mut(channels)) {
            for texel in block.chunks(channels) {
                for (channel, &value) in texel.iter().enumerate() {
                    let value = value as f32;
                    self.ranges[channel].add(value);
                    if !value.is_finite() && !shown[channel].is_nan() {
                        shown[channel] = value;
                    }
                }
            }
        }
    }
}

impl ChannelRange {
    fn add(&mut self, value: f32) {
        if value.is_finite() {
            self.min = Some(self.min.unwrap_or(value).min(value));
            self.max = Some(self.max.unwrap_or(value).max(value));
        } else if value.is_nan() {
            self.nans += 1;
        } else {
            self.infinities += 1;
        }
    }
}
