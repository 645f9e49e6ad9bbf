//! Random call sequences, held to a CPU model that simply performs each call at once.

use compute_gpu::{CopyRange, Dispatch};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use crate::rig::*;

const BUFFERS: usize = 5;
const WORDS: usize = 8;
const PROGRAMS: usize = 3;

#[derive(Clone, Debug)]
enum Call {
    Write {
        to: usize,
        offset: usize,
        bytes: Vec<u8>,
    },
    Clear(usize),
    Copy {
        from: (usize, usize),
        to: (usize, usize),
        len: usize,
    },
    Dispatch {
        program: usize,
        from: usize,
        to: usize,
        salt: Option<i32>,
    },
    SetSalt {
        program: usize,
        salt: i32,
    },
    Recompile(usize),
    Replace(usize),
    Read(usize),
    Frame,
}

fn calls() -> impl Strategy<Value = Vec<Call>> {
    let (buffer, program) = (|| 0..BUFFERS, || 0..PROGRAMS);
    let place = move || (buffer(), 0..=WORDS / 2);
    let bytes = prop::collection::vec(any::<u8>(), 0..=WORDS * 2);
    let call = prop_oneof![
        6 => (buffer(), 0..=WORDS * 2, bytes).prop_map(|(to, offset, bytes)| Call::Write { to, offset, bytes }),
        1 => buffer().prop_map(Call::Clear),
        4 => (place(), place(), 0..=WORDS / 2).prop_map(|(from, to, len)| Call::Copy { from, to, len }),
        16 => (program(), buffer(), buffer(), any::<Option<i32>>())
            .prop_map(|(program, from, to, salt)| Call::Dispatch { program, from, to, salt }),
        4 => (program(), any::<i32>()).prop_map(|(program, salt)| Call::SetSalt { program, salt }),
        1 => program().prop_map(Call::Recompile),
        1 => buffer().prop_map(Call::Replace),
        8 => buffer().prop_map(Call::Read),
        2 => Just(Call::Frame),
    ];
    prop::collection::vec(call, 3000)
}

/// No two of these commute, so any change of order changes the result.
fn mixer(program: usize) -> compute_wgsl::Shader {
    let bindings = "bindings: [{ name: src, element: u32, access: read }, { name: dst, element: u32 }]\n\
                    params: [{ name: salt, type: int }]";
    let factor = factor(program);
    kernel(
        bindings,
        &format!("dst_set(i, dst_get(i) * {factor}u + src_get(i) + bitcast<u32>(params.salt));"),
    )
}

fn factor(program: usize) -> u32 {
    3 + 2 * program as u32
}

#[test]
fn any_sequence_of_calls_gives_what_running_them_one_by_one_gives() {
    let calls = calls()
        .new_tree(&mut TestRunner::deterministic())
        .unwrap()
        .current();
    let mut rig = Rig::new();
    let programs: Vec<_> = (0..PROGRAMS)
        .map(|index| rig.pending(&format!("mix{index}"), mixer(index)))
        .collect();
    let mut buffers: Vec<_> = (0..BUFFERS)
        .map(|index| rig.buffer(&format!("b{index}"), "u32", WORDS as u64))
        .collect();
    let mut model = [[0_u32; WORDS]; BUFFERS];
    let mut salts = [0; PROGRAMS];
    let mut reads = Vec::new();
    let mut aliased = 0;

    for (step, call) in calls.into_iter().enumerate() {
        match call {
            Call::Write { to, offset, bytes } => {
                bytemuck::cast_slice_mut(&mut model[to])[offset..][..bytes.len()]
                    .copy_from_slice(&bytes);
                buffers[to].write_bytes(bytes, offset as u64).unwrap();
            }
            Call::Clear(index) => {
                model[index] = [0; WORDS];
                buffers[index].clear().unwrap();
            }
            Call::Copy { from, to, len } => {
                let source = model[from.0];
                model[to.0][to.1..][..len].copy_from_slice(&source[from.1..][..len]);
                let range = CopyRange {
                    from: from.1 as u64,
                    to: to.1 as u64,
                    len: Some(len as u64),
                };
                buffers[to.0].copy_from(&buffers[from.0], range).unwrap();
            }
            Call::Dispatch {
                program,
                from,
                to,
                salt,
            } => {
                let mut dispatch = Dispatch::new(1).bind(&buffers[from]).bind(&buffers[to]);
                if let Some(salt) = salt {
                    dispatch.push_param("salt", salt);
                }
                programs[program].dispatch(&dispatch).unwrap();
                if from == to {
                    aliased += 1;
                    continue;
                }
                let (source, salt) = (model[from], salt.unwrap_or(salts[program]) as u32);
                for (word, read) in model[to].iter_mut().zip(source) {
                    *word = word
                        .wrapping_mul(factor(program))
                        .wrapping_add(read)
                        .wrapping_add(salt);
                }
            }
            Call::SetSalt { program, salt } => {
                salts[program] = salt;
                programs[program].set_param("salt", salt).unwrap();
            }
            Call::Recompile(program) => programs[program].compile(mixer(program)),
            Call::Replace(index) => {
                model[index] = [0; WORDS];
                buffers[index].destroy();
                buffers[index] = rig.buffer(&format!("b{index}"), "u32", WORDS as u64);
            }
            Call::Read(index) => reads.push((step, buffers[index].read().unwrap(), model[index])),
            // Half the frames let compiles land, so that both held and direct work are covered.
            Call::Frame if step % 2 == 0 => rig.gpu.drain(),
            Call::Frame => rig.gpu.frame(),
        }
    }

    rig.gpu.drain();
    for (step, read, expected) in reads {
        assert_eq!(
            read.take().unwrap().unwrap().to_vec::<u32>(),
            expected,
            "the read at step {step}"
        );
    }
    assert_eq!(
        programs
            .iter()
            .map(|program| program.totals().failures)
            .sum::<u64>(),
        aliased
    );
    assert_eq!(
        rig.gpu.client().inventory().totals().count as usize,
        BUFFERS + PROGRAMS
    );
}
