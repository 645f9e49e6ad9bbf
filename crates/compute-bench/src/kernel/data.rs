//! Inputs that are quick to make and to look up. `peers/common.cuh` makes the same ones.

use std::array;

/// The words after which random data repeats. It is prime, so no row or tile lines up with it.
const PERIOD: usize = 65_521;

/// A block of words that repeats without end.
#[derive(Clone)]
pub(crate) struct Data(Vec<u32>);

impl Data {
    pub(crate) fn of<T: bytemuck::Pod>(block: &[T]) -> Self {
        Self(bytemuck::cast_slice(block).to_vec())
    }

    pub(crate) fn zeros() -> Self {
        Self(vec![0])
    }

    pub(crate) fn random(seed: u32) -> Self {
        let indices = 0..PERIOD as u32;
        Self(indices.map(|at| hash(seed << 16 | at)).collect())
    }

    /// Random `f32` from 0 up to 1. They have 16 bits, so that short sums of them are exact.
    pub(crate) fn fractions(seed: u32) -> Self {
        Self::random(seed).map(|word| ((word >> 16) as f32 / 65536.0).to_bits())
    }

    /// Random `f16` from 0.5 up to 2, two in a word.
    pub(crate) fn halves(seed: u32) -> Self {
        Self::random(seed).map(|word| 0x3800_3800 | word & 0x07ff_07ff)
    }

    pub(crate) fn map(&self, change: impl Fn(u32) -> u32) -> Self {
        Self(self.0.iter().copied().map(change).collect())
    }

    pub(crate) fn word(&self, at: usize) -> u32 {
        self.0[at % self.0.len()]
    }

    pub(crate) fn float(&self, at: usize) -> f32 {
        f32::from_bits(self.word(at))
    }

    /// Element `at` of an array of `N` floats each.
    pub(crate) fn floats<const N: usize>(&self, at: usize) -> [f32; N] {
        array::from_fn(|lane| self.float(at * N + lane))
    }

    /// Texel `at` of an `rgba16f` texture.
    pub(crate) fn texel(&self, at: usize) -> [f32; 4] {
        unpack_texel(&[self.word(2 * at), self.word(2 * at + 1)])
    }

    /// The first `len` words.
    pub(crate) fn words(&self, len: usize) -> Vec<u32> {
        let mut words = self.0.repeat(len.div_ceil(self.0.len()));
        words.truncate(len);
        words
    }

    /// Whether `words` are the first words.
    pub(crate) fn starts_with(&self, words: &[u32]) -> bool {
        let mut blocks = words.chunks(self.0.len());
        blocks.all(|block| self.0.starts_with(block))
    }

    /// The index of each element in the first period of an array, and how often it occurs in `len`.
    pub(crate) fn repeats(&self, len: usize) -> impl Iterator<Item = (usize, usize)> {
        let period = self.0.len();
        (0..len.min(period)).map(move |first| (first, (len - first).div_ceil(period)))
    }

    /// The number of elements, of any size, after which an array repeats.
    pub(crate) fn period(&self) -> usize {
        self.0.len()
    }
}

/// The channels of the `rgba16f` texel that starts `words`. They must be positive and normal.
pub(crate) fn unpack_texel(words: &[u32]) -> [f32; 4] {
    array::from_fn(|lane| {
        let half = words[lane / 2] >> (lane % 2 * 16) & 0xffff;
        f32::from_bits((half << 13) + (112 << 23))
    })
}

pub(crate) fn hash(word: u32) -> u32 {
    let word = (word ^ word >> 16).wrapping_mul(0x85eb_ca6b);
    let word = (word ^ word >> 13).wrapping_mul(0xc2b2_ae35);
    word ^ word >> 16
}

/// The count of `words` and the sum of their hashes, which are the same in any order.
pub(crate) fn fingerprint<'a>(words: impl Iterator<Item = &'a u32>) -> (u64, u64) {
    words.fold((0, 0), |(count, sum), &word| {
        (count + 1, sum + u64::from(hash(!word)))
    })
}
