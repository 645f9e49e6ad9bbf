//! Oracles that compare a sample of a result's elements with the CPU's.

use std::{array, iter};

use anyhow::ensure;

use crate::kernel::{Oracle, hash, unpack_texel};

/// The size of a sample whose elements are cheap to work out.
pub(super) const SAMPLE: u32 = 4096;

/// The first and the last of `len` indices, and `count` random ones.
pub(super) fn sample(len: usize, count: u32) -> impl Iterator<Item = usize> {
    let random = (1..=count).map(move |at| hash(at) as usize % len);
    [0, len - 1].into_iter().chain(random)
}

/// An oracle for `len` elements of `N` floats, which checks `count` of them.
pub(super) fn floats<const N: usize>(
    len: usize,
    count: u32,
    expected: impl Fn(usize) -> [f32; N] + 'static,
) -> Oracle {
    Box::new(move |words| {
        ensure!(words.len() == len * N, "it has {} words", words.len());
        sample(len, count).try_for_each(|at| {
            let found = array::from_fn(|lane| f32::from_bits(words[at * N + lane]));
            check_close(at, found, expected(at), 1e-4)
        })
    })
}

/// An oracle for `len` texels of `rgba16f`.
pub(super) fn texels(
    len: usize,
    tolerance: f32,
    expected: impl Fn(usize) -> [f32; 4] + 'static,
) -> Oracle {
    Box::new(move |words| {
        ensure!(words.len() == len * 2, "it has {} words", words.len());
        sample(len, SAMPLE).try_for_each(|at| {
            check_close(at, unpack_texel(&words[2 * at..]), expected(at), tolerance)
        })
    })
}

/// An oracle for a result that is small enough to compare whole.
pub(super) fn exactly(expected: Vec<u32>) -> Oracle {
    Box::new(move |found| {
        ensure!(found == expected, "it is {found:?}, not {expected:?}");
        Ok(())
    })
}

fn check_close<const N: usize>(
    at: usize,
    found: [f32; N],
    expected: [f32; N],
    tolerance: f32,
) -> anyhow::Result<()> {
    let is_close = |(a, b): (f32, f32)| (a - b).abs() <= tolerance * (1.0 + b.abs());
    ensure!(
        iter::zip(found, expected).all(is_close),
        "element {at} is {found:?}, not {expected:?}"
    );
    Ok(())
}
