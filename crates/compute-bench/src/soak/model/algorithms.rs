//! The algorithms, whose results take the place of other buffers and are dropped in their turn.

use anyhow::Result;
use compute::abi::{Keep, Op, Overflow, Scan, Sort};

use super::World;
use super::buffers::Contents;
use super::failures::Target;

const ODD: Keep<'static> = Keep::Where("(v & 1u) == 1u");

impl World {
    pub(super) fn call_algorithm(&mut self) -> Result<()> {
        let (from, to) = self.two_slots();
        let algorithms = self.runtime.algorithms().clone();
        let input = self.buffers[from].buffer.clone();
        let source = self.buffers[from].contents.clone();
        let live = source.live().iter().copied();
        let odd = Vec::from_iter(live.clone().filter(|word| word & 1 == 1));
        let mut result = Contents::zeros(source.words.len());
        result.marks = source.marks.clone();
        let made = match self.rng.u32(..5) {
            0 => {
                result.words = vec![live.fold(0, u32::wrapping_add)];
                algorithms.reduce(&input, Op::Add, None)?
            }
            1 => {
                let mut sum = 0u32;
                for (word, read) in result.words.iter_mut().zip(live) {
                    sum = sum.wrapping_add(read);
                    *word = sum;
                }
                result.wanted = source.wanted;
                algorithms.scan(&input, Scan::default())?
            }
            2 => {
                result.append(0, &odd);
                algorithms.compact(&input, ODD, None)?
            }
            3 => {
                self.buffers[from].contents.words[..live.len()].sort_unstable();
                return Ok(algorithms.sort(&input, Sort::default())?);
            }
            _ => {
                let overflow = [Overflow::Fail, Overflow::Drop][self.rng.usize(..2)];
                let out = &mut self.buffers[to];
                algorithms.compact_with(&input, ODD, Some(&out.buffer), overflow)?;
                self.listing.add_counter(&out.buffer, None)?;
                out.contents.marks = source.marks.clone();
                if out.contents.append(0, &odd) && overflow == Overflow::Fail {
                    let mark = self.fail(Target::of_algorithm("compact"), None);
                    self.buffers[to].contents.marks.add(&mark);
                    // An algorithm has no status to look at, so a read has to see it.
                    self.read_whole(to)?;
                }
                return Ok(());
            }
        };
        let made = self.nameless(made, result)?;
        self.put(to, made)
    }
}
