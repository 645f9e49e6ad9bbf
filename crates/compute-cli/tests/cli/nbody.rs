//! The demo, held to the same integration done in f64 on the CPU.

use crate::support::{Project, world};

const DT: f64 = 1.0 / 64.0;
const SOFTENING: f64 = 1.0 / 16.0;

#[derive(Clone, Copy, Debug)]
struct Body {
    mass: f64,
    position: [f64; 3],
    velocity: [f64; 3],
}

fn dumped(output: &str, label: &str) -> Vec<Body> {
    let rows = output
        .lines()
        .filter(|line| !line.contains(':'))
        .filter_map(|line| line.strip_prefix(label));
    rows.map(|row| {
        let numbers: Vec<f64> = row
            .split_whitespace()
            .map(|number| number.parse().unwrap())
            .collect();
        Body {
            mass: numbers[0],
            position: numbers[1..4].try_into().unwrap(),
            velocity: numbers[4..].try_into().unwrap(),
        }
    })
    .collect()
}

fn figure(output: &str, label: &str) -> f64 {
    let value = output
        .lines()
        .find_map(|line| line.strip_prefix(label)?.strip_prefix(':'));
    value.expect(label).trim().parse().unwrap()
}

/// The vector from `from` to `to`, and its softened length.
fn separation(from: &Body, to: &Body) -> ([f64; 3], f64) {
    let (a, b) = (from.position, to.position);
    let d = [b[0] - a[0], b[1] - a[1], b[2] - a[2]];
    (
        d,
        (d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + SOFTENING * SOFTENING).sqrt(),
    )
}

fn leapfrog(bodies: &mut [Body]) {
    let drift = |bodies: &mut [Body]| {
        for body in bodies {
            (0..3).for_each(|axis| body.position[axis] += body.velocity[axis] * DT / 2.0);
        }
    };
    drift(bodies);
    for i in 0..bodies.len() {
        for j in 0..i {
            let (d, r) = separation(&bodies[i], &bodies[j]);
            for (axis, d) in d.into_iter().enumerate() {
                let kick = d * DT / (r * r * r);
                bodies[i].velocity[axis] += bodies[j].mass * kick;
                bodies[j].velocity[axis] -= bodies[i].mass * kick;
            }
        }
    }
    drift(bodies);
}

fn energy(bodies: &[Body]) -> f64 {
    let share = |(i, body): (usize, &Body)| {
        let potential: f64 = bodies[..i]
            .iter()
            .map(|other| other.mass / separation(body, other).1)
            .sum();
        body.mass * (body.velocity.iter().map(|v| v * v).sum::<f64>() / 2.0 - potential)
    };
    bodies.iter().enumerate().map(share).sum()
}

fn follows_the_cpu(bodies: usize, steps: usize, flags: &[&str]) {
    let script = world("nbody/main.luau");
    let sizes = [format!("bodies={bodies}"), format!("steps={steps}")];
    let args = [
        &["run", &script, "--deny-failures"],
        flags,
        &["--", "dump=true", &sizes[0], &sizes[1]],
    ]
    .concat();
    let output = Project::new().compute(&args).exits(0).stdout;

    let (mut expected, actual) = (dumped(&output, "initial"), dumped(&output, "final"));
    assert_eq!((expected.len(), actual.len()), (bodies, bodies));
    assert!((figure(&output, "initial energy") - energy(&expected)).abs() < 1e-6);
    (0..steps).for_each(|_| leapfrog(&mut expected));
    for (index, (cpu, gpu)) in expected.iter().zip(&actual).enumerate() {
        let ours = gpu.position.iter().chain(&gpu.velocity);
        let close = cpu
            .position
            .iter()
            .chain(&cpu.velocity)
            .zip(ours)
            .all(|(a, b)| (a - b).abs() < 2e-5);
        assert!(
            close,
            "body {index}: {cpu:?} on the CPU, {gpu:?} on the GPU"
        );
    }
    assert!((figure(&output, "final energy") - energy(&expected)).abs() < 1e-6);
    assert!(figure(&output, "relative energy drift") < 1e-3);
    assert!(figure(&output, "steps a second") > 0.0);
}

#[test]
fn a_cluster_that_fills_no_whole_tile_follows_the_cpu_for_many_steps() {
    follows_the_cpu(333, 60, &["--portable"]);
}

#[test]
fn the_demos_own_size_follows_the_cpu() {
    follows_the_cpu(4096, 3, &[]);
}

#[test]
fn every_world_passes_check() {
    Project::new()
        .compute(&["check", &world("")])
        .exits(0)
        .prints("0 errors, 0 warnings");
}
