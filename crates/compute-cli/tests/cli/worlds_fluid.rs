//! The fluid world, held to the same steps done in f64 on the CPU.

use std::array;
use std::fs;
use std::path::Path;

use crate::support::{Project, world};
use crate::worlds_library::curl;
use crate::worlds_picture::{Picture, Tolerance, shown};

const COLUMNS: usize = 61;
const ROWS: usize = 35;
const DETAIL: usize = 2;
const STEPS: usize = 16;
const SWEEPS: usize = 25;

const DT: f64 = 0.02;
const RADIUS: f64 = 0.04;
const GUSTS: f64 = 0.12;
const FADE: f64 = 0.6;
/// Each nozzle's place, velocity and sRGB colour.
const NOZZLES: [([f64; 2], [f64; 2], [u8; 3]); 2] = [
    ([-0.78, 0.05], [1.4, -0.08], [0xff, 0x6a, 0x2b]),
    ([0.78, -0.05], [-1.4, 0.08], [0x3a, 0x94, 0xff]),
];
const WATER: [u8; 3] = [0x0e, 0x11, 0x20];

/// In tank heights a second, of which the jets make 1.4.
const VELOCITY_TOLERANCE: f64 = 2e-5;

/// Leaves room for filter weights of 8 bits, and for half floats that are rounded toward zero.
const TOLERANCE: Tolerance = Tolerance {
    mean: 0.4,
    worst: 3.0,
};

/// Values at evenly spaced places around the tank's middle.
#[derive(Clone)]
struct Field {
    /// The number of places along x and y.
    size: [usize; 2],
    spacing: f64,
    values: Vec<f64>,
}

impl Field {
    fn zeros(size: [usize; 2], per_height: usize) -> Self {
        Self {
            size,
            spacing: 1.0 / per_height as f64,
            values: vec![0.0; size[0] * size[1]],
        }
    }

    /// A field of the same shape, from each place's column and row.
    fn map(&self, value: impl Fn(usize, usize) -> f64) -> Self {
        let values = (0..self.values.len()).map(|i| value(i % self.size[0], i / self.size[0]));
        Self {
            values: values.collect(),
            ..*self
        }
    }

    /// The border goes on for ever.
    fn at(&self, x: usize, y: usize) -> f64 {
        self.values[y.min(self.size[1] - 1) * self.size[0] + x.min(self.size[0] - 1)]
    }

    fn middle(&self, axis: usize) -> f64 {
        (self.size[axis] - 1) as f64 / 2.0
    }

    fn place(&self, x: usize, y: usize) -> [f64; 2] {
        array::from_fn(|axis| ([x, y][axis] as f64 - self.middle(axis)) * self.spacing)
    }

    fn sample(&self, place: [f64; 2]) -> f64 {
        let [x, y] =
            array::from_fn(|axis| (place[axis] / self.spacing + self.middle(axis)).max(0.0));
        let row = |y| {
            mix(
                self.at(x as usize, y),
                self.at(x as usize + 1, y),
                x.fract(),
            )
        };
        mix(row(y as usize), row(y as usize + 1), y.fract())
    }

    fn mean_square(&self) -> f64 {
        self.values.iter().map(|it| it * it).sum::<f64>() / self.values.len() as f64
    }
}

fn mix(from: f64, to: f64, share: f64) -> f64 {
    from + (to - from) * share
}

fn linear(level: u8) -> f64 {
    match f64::from(level) / 255.0 {
        dark @ ..=0.04045 => dark / 12.92,
        srgb => ((srgb + 0.055) / 1.055).powf(2.4),
    }
}

/// How much of the fluid at `place` a nozzle replaces in a step.
fn share(nozzle: [f64; 2], place: [f64; 2]) -> f64 {
    let t = (1.0 - (place[0] - nozzle[0]).hypot(place[1] - nozzle[1]) / RADIUS).max(0.0);
    t * t * (3.0 - 2.0 * t)
}

struct Tank {
    /// The flow along x and along y, through every face across that axis, the walls' included.
    flow: [Field; 2],
    pressure: Field,
    dye: [Field; 3],
}

impl Tank {
    fn still() -> Self {
        Self {
            flow: [[COLUMNS + 1, ROWS], [COLUMNS, ROWS + 1]].map(|size| Field::zeros(size, ROWS)),
            pressure: Field::zeros([COLUMNS, ROWS], ROWS),
            dye: array::from_fn(|_| Field::zeros([COLUMNS * DETAIL, ROWS * DETAIL], ROWS * DETAIL)),
        }
    }

    fn upstream(&self, place: [f64; 2]) -> [f64; 2] {
        let back = |time: f64, with: [f64; 2]| {
            array::from_fn(|axis| place[axis] - time * self.flow[axis].sample(with))
        };
        back(DT, back(DT / 2.0, place))
    }

    /// New flows through the faces that are no wall, from each one's axis, column and row.
    fn flows(&self, flow: impl Fn(usize, usize, usize) -> f64) -> [Field; 2] {
        array::from_fn(|axis| {
            let open = 1..[COLUMNS, ROWS][axis];
            self.flow[axis].map(|x, y| match open.contains(&[x, y][axis]) {
                true => flow(axis, x, y),
                false => 0.0,
            })
        })
    }

    fn advect(&mut self, time: f64) {
        self.flow = self.flows(|axis, x, y| {
            let place = self.flow[axis].place(x, y);
            let gust = GUSTS * curl([9.0 * place[0], 9.0 * place[1], time])[axis];
            let mut flow = self.flow[axis].sample(self.upstream(place)) + DT * gust;
            for (nozzle, jet, _) in NOZZLES {
                flow = mix(flow, jet[axis], share(nozzle, place));
            }
            flow
        });
    }

    fn divergence(&self) -> Field {
        let [u, v] = &self.flow;
        (self.pressure).map(|x, y| u.at(x + 1, y) - u.at(x, y) + v.at(x, y + 1) - v.at(x, y))
    }

    fn project(&mut self) {
        let divergence = self.divergence();
        for _ in 0..SWEEPS {
            let p = &self.pressure;
            self.pressure = p.map(|x, y| {
                let across = p.at(x.saturating_sub(1), y) + p.at(x + 1, y);
                let down = p.at(x, y.saturating_sub(1)) + p.at(x, y + 1);
                p.at(x, y) + (across + down - 4.0 * p.at(x, y) - divergence.at(x, y)) / 6.0
            });
        }
        self.flow = self.flows(|axis, x, y| {
            let behind = self.pressure.at(x + axis - 1, y - axis);
            self.flow[axis].at(x, y) + behind - self.pressure.at(x, y)
        });
    }

    fn stain(&mut self) {
        self.dye = array::from_fn(|channel| {
            let dye = &self.dye[channel];
            dye.map(|x, y| {
                let place = dye.place(x, y);
                let mut light = dye.sample(self.upstream(place)) * (-FADE * DT).exp();
                for (nozzle, _, colour) in NOZZLES {
                    light = mix(light, linear(colour[channel]), share(nozzle, place));
                }
                light
            })
        });
    }

    /// Runs the steps, and gives the root mean square of the divergence before and after the solves.
    fn run(&mut self) -> [f64; 2] {
        let (mut before, mut after) = (0.0, 0.0);
        for step in 1..=STEPS {
            self.advect(step as f64 * DT);
            before += self.divergence().mean_square();
            self.project();
            after += self.divergence().mean_square();
            self.stain();
        }
        [before, after].map(|sum| (sum / STEPS as f64).sqrt())
    }

    fn picture(&self) -> Picture {
        Picture::from_fn(COLUMNS * DETAIL, ROWS * DETAIL, |x, y| {
            let [r, g, b] =
                array::from_fn(|c| shown(linear(WATER[c]) + 2.5 * self.dye[c].at(x, y)));
            [r, g, b, 1.0]
        })
    }
}

/// The numbers of each line that starts with `label`.
fn rows(output: &str, label: &str) -> Vec<Vec<f64>> {
    let lines = output.lines().filter_map(|line| line.strip_prefix(label));
    let numbers = |line: &str| Vec::from_iter(line.split(' ').filter_map(|word| word.parse().ok()));
    lines.map(numbers).collect()
}

#[test]
fn the_flow_the_divergence_and_the_picture_follow_the_cpu() {
    let mut tank = Tank::still();
    let divergence = tank.run();
    let script = world("fluid/main.luau");
    let arguments = format!(
        "columns={COLUMNS} rows={ROWS} detail={DETAIL} steps={STEPS} sweeps={SWEEPS} dump=true"
    );
    for flags in [&[][..], &["--portable"]] {
        let mut args = [&["run", &script, "--deny-failures"], flags, &["--"]].concat();
        args.extend(arguments.split(' '));
        let project = Project::new();
        let output = project.compute(&args).exits(0).stdout;

        let cells = rows(&output, "cell ");
        assert_eq!(cells.len(), COLUMNS * ROWS);
        for (index, gpu) in cells.iter().enumerate() {
            let (x, y) = (index % COLUMNS, index / COLUMNS);
            let cpu = [tank.flow[0].at(x + 1, y), tank.flow[1].at(x, y + 1)];
            assert!(
                (0..2).all(|axis| (gpu[axis] - cpu[axis]).abs() < VELOCITY_TOLERANCE),
                "cell {x}, {y}: {cpu:?} on the CPU, {gpu:?} on the GPU"
            );
        }
        let printed = rows(&output, "divergence:").concat();
        assert!(
            (0..2).all(|i| (printed[i] / divergence[i] - 1.0).abs() < 1e-4),
            "{divergence:?} on the CPU, {printed:?} on the GPU"
        );
        Picture::load(project.path("fluid.png")).assert_matches(&tank.picture(), &TOLERANCE);
    }
}

#[test]
fn the_check_fails_without_a_pressure_solve_or_with_a_wrong_one() {
    let project = Project::new();
    project.copy(Path::new(&world("fluid")), "");
    let run = |sweeps| {
        let small = ["run", "main.luau", "--", "columns=32", "rows=18", "steps=3"];
        project.compute(&[&small[..], &[sweeps]].concat())
    };
    run("sweeps=20").exits(0);
    run("sweeps=0")
        .exits(1)
        .tells("the divergence did not fall");

    let path = "fluid.computeShader/shader.wgsl";
    let shader = fs::read_to_string(project.path(path)).unwrap();
    project.write(path, shader.replace("- rise", "+ rise"));
    run("sweeps=20")
        .exits(1)
        .tells("the divergence did not fall");
}
