//! The functions of the WGSL library that the worlds call, in f64 on the CPU.

use std::array;

fn mix_word(word: u32) -> u32 {
    let bits = word.wrapping_add(0x9e37_79b9);
    let bits = (bits ^ (bits >> 16)).wrapping_mul(0x7feb_352d);
    let bits = (bits ^ (bits >> 15)).wrapping_mul(0x846c_a68b);
    bits ^ (bits >> 16)
}

/// `random_hash2` or `random_hash3`. The second is also `random_seed2`.
pub(crate) fn hash<const N: usize>(words: [u32; N]) -> u32 {
    let terms = words.into_iter().zip([1, 0x85eb_ca6b, 0xc2b2_ae35]);
    let terms = terms.map(|(word, factor)| mix_word(word).wrapping_mul(factor));
    mix_word(terms.fold(0, u32::wrapping_add))
}

/// The state of `<random>`.
pub(crate) struct Random(pub(crate) u32);

impl Random {
    /// `random_u32`.
    pub(crate) fn word(&mut self) -> u32 {
        self.0 = self.0.wrapping_mul(747_796_405).wrapping_add(2_891_336_453);
        mix_word(self.0)
    }
}

/// Perlin's noise, on a lattice whose whole coordinates are all moved by `shift`.
fn gradient_noise(point: [f64; 3], shift: u32) -> f64 {
    let share = |corner: usize| {
        let at: [f64; 3] = array::from_fn(|axis| point[axis].floor() + (corner >> axis & 1) as f64);
        let bits = hash(at.map(|whole| (whole as i32).cast_unsigned().wrapping_add(shift)));
        let (mut height, mut weight) = (0.0, 1.0);
        for axis in 0..3 {
            let offset = point[axis] - at[axis];
            if (bits >> 3) % 3 != axis as u32 {
                height += [offset, -offset][(bits >> axis & 1) as usize];
            }
            let t = 1.0 - offset.abs();
            weight *= 6.0 * t.powi(5) - 15.0 * t.powi(4) + 10.0 * t.powi(3);
        }
        height * weight
    };
    (0..8).map(share).sum::<f64>() / 1.0364
}

/// `noise_fbm`.
pub(crate) fn fbm(mut point: [f64; 3]) -> f64 {
    let (mut sum, mut power) = (0.0, 0.0);
    for octave in 0..5_u32 {
        let amplitude = 1.0 / f64::from(1 << octave);
        sum += amplitude * gradient_noise(point, octave.wrapping_mul(0x9e37_79b9));
        power += amplitude * amplitude;
        point = array::from_fn(|axis| 2.0 * point[axis] + [0.37, 0.61, 0.19][axis]);
    }
    (sum / f64::sqrt(power)).clamp(-1.0, 1.0)
}

/// `noise_curl`, by central differences where the library has derivatives.
pub(crate) fn curl(point: [f64; 3]) -> [f64; 3] {
    const STEP: f64 = 1e-5;
    let slope = |field: usize, axis: usize| {
        let [behind, ahead] = [-STEP, STEP].map(|step| {
            let mut moved = point;
            moved[axis] += step;
            gradient_noise(moved, (field as u32 + 1) << 30)
        });
        (ahead - behind) / (2.0 * STEP)
    };
    [(1, 2), (2, 0), (0, 1)].map(|(a, b)| slope(b, a) - slope(a, b))
}
