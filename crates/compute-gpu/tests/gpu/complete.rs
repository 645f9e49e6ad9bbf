//! Complete WGSL in the style of other WebGPU programs, run unchanged.

use compute_gpu::{Buffer, Dispatch, Program};
use compute_wgsl::{NoIncludes, Shader, SourceFile};

use crate::rig::Rig;

fn load(rig: &mut Rig, name: &str, entry_point: Option<&str>) -> Program {
    let here = std::env::current_dir().unwrap();
    let root = here.ancestors().find(|dir| dir.join("fixtures").is_dir());
    let path = root.unwrap().join(format!("fixtures/webgpu/{name}.wgsl"));
    let file = SourceFile::new(name, std::fs::read_to_string(path).unwrap());
    let shader = Shader::from_complete(file, entry_point, &NoIncludes, &Default::default());
    rig.ready(name, shader.unwrap_or_else(|errors| panic!("{errors}")))
}

fn floats(rig: &Rig, name: &str, values: &[f32]) -> Buffer {
    let buffer = rig.buffer(name, "f32", values.len() as u64);
    buffer.write(values, 0).unwrap();
    buffer
}

fn run(program: &Program, groups: [u32; 3], buffers: &[&Buffer]) {
    let dispatch = (buffers.iter()).fold(Dispatch::new(groups), |dispatch, &buffer| {
        dispatch.bind(buffer)
    });
    program.dispatch(&dispatch).unwrap();
}

/// Whole numbers below `bound` that follow no short pattern.
fn scattered(count: usize, bound: u32) -> impl Iterator<Item = u32> {
    let next = |state: &u32| Some(state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223));
    let states = std::iter::successors(Some(7u32), next).skip(1);
    states.take(count).map(move |state| (state >> 16) % bound)
}

#[test]
fn a_flock_steps_under_a_uniform_struct() {
    let [dt, sight, cohesion, alignment] = [0.25, 0.75, 0.125, 0.5];
    let wind = [0.0625, -0.125];
    // Sixteenths square exactly, so both sides agree on who is in sight.
    let start: Vec<f32> = scattered(400, 64).map(|n| n as f32 / 16.0 - 2.0).collect();
    let birds = start.as_chunks::<4>().0;

    let mut rig = Rig::new();
    let program = load(&mut rig, "flock", None);
    let rules = floats(
        &rig,
        "rules",
        &[dt, sight, cohesion, alignment, wind[0], wind[1]],
    );
    let (before, after) = (
        floats(&rig, "before", &start),
        rig.buffer("after", "f32", 400),
    );
    run(&program, [2, 1, 1], &[&rules, &before, &after]);

    let stepped: Vec<f32> = rig.read(&after);
    for (index, (me, got)) in birds.iter().zip(stepped.as_chunks::<4>().0).enumerate() {
        let gaps: Vec<[f32; 4]> = (birds.iter().enumerate())
            .filter(|&(other, _)| other != index)
            .map(|(_, other)| std::array::from_fn(|lane| other[lane] - me[lane]))
            .filter(|gap: &[f32; 4]| gap[0] * gap[0] + gap[1] * gap[1] < sight * sight)
            .collect();
        let mean =
            |lane: usize| gaps.iter().map(|gap| gap[lane]).sum::<f32>() / gaps.len().max(1) as f32;
        for axis in 0..2 {
            let speed =
                me[axis + 2] + mean(axis) * cohesion + mean(axis + 2) * alignment + wind[axis];
            let place = me[axis] + speed * dt;
            let error = (got[axis] - place).abs() + (got[axis + 2] - speed).abs();
            assert!(
                error < 1e-5,
                "bird {index}, axis {axis}: {got:?}, not {place} at {speed}"
            );
        }
    }
}

#[test]
fn matrices_with_size_headers_multiply() {
    let (rows, inner, columns) = (9, 6, 11);
    let grid = |rows: usize, columns: usize, bound| -> Vec<f32> {
        let cells = scattered(rows * columns, bound).map(|n| n as f32 - 4.0);
        [rows as f32, columns as f32]
            .into_iter()
            .chain(cells)
            .collect()
    };
    let (left, right) = (grid(rows, inner, 9), grid(inner, columns, 13));
    let mut expected = vec![rows as f32, columns as f32];
    for row in left[2..].chunks(inner) {
        expected.extend((0..columns).map(|column| {
            let down = right[2 + column..].iter().step_by(columns);
            row.iter().zip(down).map(|(a, b)| a * b).sum::<f32>()
        }));
    }

    let mut rig = Rig::new();
    let program = load(&mut rig, "matrix_product", None);
    let (left, right) = (floats(&rig, "left", &left), floats(&rig, "right", &right));
    let product = rig.buffer("product", "f32", expected.len() as u64);
    run(&program, [2, 2, 1], &[&left, &right, &product]);
    assert_eq!(rig.read::<f32>(&product), expected);
}

#[test]
fn life_runs_with_an_override_for_its_workgroup_size() {
    let (width, height) = (13, 10);
    let mut cells: Vec<u32> = scattered(width * height, 2).collect();
    let mut rig = Rig::new();
    let program = load(&mut rig, "life", None);
    let board = rig.words("board", &[width as u32, height as u32]);
    let boards = [rig.words("even", &cells), rig.words("odd", &cells)];

    for day in 0..4 {
        run(
            &program,
            [4, 3, 1],
            &[&board, &boards[day % 2], &boards[1 - day % 2]],
        );
        let next = (0..cells.len()).map(|index| {
            let (x, y) = (index % width, index / width);
            let block = [y + height - 1, y, y + 1].into_iter().flat_map(|y| {
                [x + width - 1, x, x + 1].map(|x| cells[y % height * width + x % width])
            });
            let neighbours = block.sum::<u32>() - cells[index];
            u32::from(matches!((cells[index], neighbours), (1, 2) | (_, 3)))
        });
        cells = next.collect();
    }
    assert!(cells.contains(&1));
    assert_eq!(rig.read::<u32>(&boards[0]), cells);
}

#[test]
fn two_kernels_of_one_file_bind_sparse_groups_in_order() {
    let values: Vec<u32> = scattered(1000, 120).collect();
    let mut expected = [0u32; 8];
    for value in &values {
        expected[(value.saturating_sub(10) / 12).min(7) as usize] += 1;
    }

    let mut rig = Rig::new();
    let clear = load(&mut rig, "histogram", Some("clear"));
    let count = load(&mut rig, "histogram", None);
    let (samples, span) = (rig.words("samples", &values), rig.words("span", &[10, 12]));
    let (spare, bins) = (rig.buffer("spare", "f32", 4), rig.words("bins", &[99; 8]));
    run(&clear, [1, 1, 1], &[&samples, &span, &spare, &bins]);
    run(&count, [16, 1, 1], &[&samples, &span, &spare, &bins]);
    assert_eq!(rig.read::<u32>(&bins), expected);
}

#[test]
fn the_compute_stage_runs_out_of_a_file_that_also_draws() {
    let start: Vec<f32> = scattered(160, 12).map(|n| n as f32).collect();
    let expected: Vec<f32> = (start.as_chunks().0.iter())
        .flat_map(|&[x, y, z, age]| [x, y + (1.0 - age / 8.0).max(0.0), z, age + 1.0])
        .collect();

    let mut rig = Rig::new();
    let program = load(&mut rig, "sparks", None);
    let (sparks, rise) = (
        floats(&rig, "sparks", &start),
        floats(&rig, "rise", &[0.125]),
    );
    run(&program, [2, 1, 1], &[&sparks, &rise]);
    assert_eq!(rig.read::<f32>(&sparks), expected);
}
