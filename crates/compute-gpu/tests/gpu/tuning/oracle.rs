//! Runs a [`Kernel`] on the CPU, one id after another.

use super::kernels::{
    BIN_INDICES, CELL_WORDS, Condition, Expression, Kernel, MEMBERS, Range, Statement,
};

/// The integer buffers. Past the end of one, a read gives zero and a write is dropped.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Memory {
    pub(super) inputs: Vec<u32>,
    pub(super) words: Vec<u32>,
    pub(super) cells: Vec<u32>,
    pub(super) bins: Vec<u32>,
    pub(super) stats: Vec<u32>,
    /// In order.
    pub(super) kept: Vec<u32>,
}

fn get(buffer: &[u32], index: usize) -> u32 {
    buffer.get(index).copied().unwrap_or(0)
}

fn change(buffer: &mut [u32], index: usize, to: impl FnOnce(u32) -> u32) {
    if let Some(word) = buffer.get_mut(index) {
        *word = to(*word);
    }
}

struct Invocation<'a> {
    kernel: &'a Kernel,
    memory: &'a mut Memory,
    built_ins: [u32; 8],
    me: usize,
    own: u32,
}

#[derive(Default)]
struct Frame {
    variables: [u32; 3],
    counters: [i32; 4],
}

enum Jump {
    Break,
    Continue,
    Return,
}

/// Runs the ids below `ids`, in a grid of `groups` workgroups.
pub(super) fn run(kernel: &Kernel, memory: &mut Memory, ids: [u32; 3], groups: [u32; 3]) {
    let ([sx, sy, sz], [width, height]) = (kernel.workgroup, kernel.pitch);
    for index in 0..ids[0] * ids[1] * ids[2] {
        let [x, y, z] = [
            index % ids[0],
            index / ids[0] % ids[1],
            index / ids[0] / ids[1],
        ];
        let lane = x % sx + sx * (y % sy + sy * (z % sz));
        let me = x + width * (y + height * z);
        let mut invocation = Invocation {
            kernel,
            memory,
            built_ins: [x, y, z, y % sy, lane, x / sx, z / sz, groups[1]],
            me: me as usize,
            own: 5,
        };
        let (mut lent, given) = (me, invocation.memory.inputs[me as usize % 64]);
        let got = invocation.call(kernel.functions.len() - 1, given, &mut lent);
        let own = invocation.own;
        change(&mut memory.words, me as usize * 2, |it| {
            it.wrapping_add(got ^ lent ^ own)
        });
        change(&mut memory.cells, me as usize * CELL_WORDS + 11, |it| {
            it.wrapping_add(1)
        });
        memory.bins[7] = memory.bins[7].wrapping_add(1);
        memory.stats[1] = memory.stats[1].max(me);
        memory.kept.extend(got.is_multiple_of(3).then_some(got));
    }
    memory.kept.sort_unstable();
}

impl Invocation<'_> {
    fn call(&mut self, function: usize, given: u32, lent: &mut u32) -> u32 {
        let mut frame = Frame {
            variables: [given, *lent, 3],
            ..Frame::default()
        };
        let has_returned = self
            .block(&self.kernel.functions[function], &mut frame)
            .is_err();
        let [v0, v1, v2] = frame.variables;
        if has_returned {
            *lent ^= v0;
            return v1;
        }
        *lent = lent.wrapping_add(v2);
        v0.wrapping_add(v1)
    }

    fn value(&self, expression: &Expression, frame: &Frame) -> u32 {
        match expression {
            Expression::Number(number) => *number,
            Expression::Variable(index) => frame.variables[*index],
            Expression::Counter(index) => frame.counters[*index] as u32,
            Expression::BuiltIn(index) => self.built_ins[*index],
            Expression::Private => self.own,
            Expression::Input(index) => {
                get(&self.memory.inputs, self.value(index, frame) as usize % 70)
            }
            Expression::Word(index) => get(&self.memory.words, self.me * 2 + *index as usize),
            Expression::Member(index) => {
                get(&self.memory.cells, self.me * CELL_WORDS + MEMBERS[*index].1)
            }
            Expression::Binary(left, operator, right) => {
                let (left, right) = (self.value(left, frame), self.value(right, frame));
                match *operator {
                    "+" => left.wrapping_add(right),
                    "-" => left.wrapping_sub(right),
                    "*" => left.wrapping_mul(right),
                    "^" => left ^ right,
                    "/" => left.checked_div(right).unwrap_or(left),
                    _ => left.checked_rem(right).unwrap_or(0),
                }
            }
        }
    }

    fn holds(&self, condition: &Condition, frame: &Frame) -> bool {
        match condition {
            Condition::IsOdd(value) => self.value(value, frame) % 2 == 1,
            Condition::Both(left, right) => self.holds(left, frame) && self.holds(right, frame),
            Condition::Either(left, right) => self.holds(left, frame) || self.holds(right, frame),
        }
    }

    fn block(&mut self, block: &[Statement], frame: &mut Frame) -> Result<(), Jump> {
        block.iter().try_for_each(|it| self.statement(it, frame))
    }

    fn statement(&mut self, statement: &Statement, frame: &mut Frame) -> Result<(), Jump> {
        let cell = self.me * CELL_WORDS;
        match statement {
            Statement::Assign(index, value) => frame.variables[*index] = self.value(value, frame),
            Statement::SetPrivate(value) => self.own = self.value(value, frame),
            Statement::SetWord(index, value) => {
                let value = self.value(value, frame);
                change(
                    &mut self.memory.words,
                    self.me * 2 + *index as usize,
                    |_| value,
                );
            }
            Statement::SetMember(member, value) | Statement::CopyCell(member, value) => {
                let value = self.value(value, frame);
                change(&mut self.memory.cells, cell + MEMBERS[*member].1, |_| value);
            }
            Statement::SetFirstMembers(value) => {
                let (value, cells) = (self.value(value, frame), &mut self.memory.cells);
                (0..3).for_each(|lane| change(cells, cell + lane, |it| it.wrapping_add(value)));
                let y = get(cells, cell + 1);
                change(cells, cell + 3, |_| value ^ y);
            }
            Statement::Count(how, bin, by) => {
                let bin = self.value(bin, frame).wrapping_mul(977) % BIN_INDICES;
                let by = self.value(by, frame);
                let by = if *how == "Sub" { by.wrapping_neg() } else { by };
                change(&mut self.memory.bins, bin as usize, |it| {
                    it.wrapping_add(by)
                });
            }
            Statement::Record(index, value) => {
                let value = self.value(value, frame);
                change(&mut self.memory.stats, *index, |old| match index {
                    0 => (old as i32).min(value as i32) as u32,
                    1 => old.max(value),
                    2 => old | value,
                    3 => old & (0xffff_0f0f | value),
                    _ => old ^ value,
                });
            }
            Statement::Append(value) => {
                let value = self.value(value, frame);
                self.memory.kept.push(value);
            }
            Statement::Float(..) => {}
            Statement::If(condition, accept, reject) => {
                self.block(
                    if self.holds(condition, frame) {
                        accept
                    } else {
                        reject
                    },
                    frame,
                )?;
            }
            Statement::Switch(value, first, rest) => {
                self.block(
                    if self.value(value, frame).is_multiple_of(3) {
                        first
                    } else {
                        rest
                    },
                    frame,
                )?;
            }
            Statement::For(depth, range, body) => {
                for counter in self.counters(range, frame) {
                    frame.counters[*depth] = counter;
                    match self.block(body, frame) {
                        Ok(()) | Err(Jump::Continue) => {}
                        Err(Jump::Break) => break,
                        Err(Jump::Return) => return Err(Jump::Return),
                    }
                }
            }
            Statement::Call {
                helper,
                to,
                lent,
                argument,
            } => {
                let argument = self.value(argument, frame);
                frame.variables[*to] = self.call(*helper, argument, &mut frame.variables[*lent]);
            }
            Statement::Break => return Err(Jump::Break),
            Statement::Continue => return Err(Jump::Continue),
            Statement::Return => return Err(Jump::Return),
        }
        Ok(())
    }

    fn counters(&self, range: &Range, frame: &Frame) -> Vec<i32> {
        match range {
            Range::Below(end) => (0..*end).collect(),
            Range::Around(end) => (-end..=*end).collect(),
            Range::Down(start) => (0..=*start).rev().collect(),
            Range::Halving(start) => (0..=start.ilog2()).map(|it| start >> it).collect(),
            Range::Through(end) => (0..=(self.value(end, frame) % 4) as i32).collect(),
            Range::Striding(step) => (0..7)
                .step_by(self.value(step, frame) as usize % 4 + 1)
                .collect(),
        }
    }
}
