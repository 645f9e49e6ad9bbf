//! The neighbour search, held to a comparison of every pair on the CPU.

use crate::support::{Project, world};

const RADIUS: i64 = 64;

fn run(flags: &[&str], options: &str) -> String {
    let script = world("neighbours/main.luau");
    let mut args = vec!["run", &script, "--deny-failures"];
    args.extend(flags);
    args.push("--");
    args.extend(options.split_whitespace());
    Project::new().compute(&args).exits(0).stdout
}

fn agrees_with_every_pair(flags: &[&str], count: usize) {
    let output = run(flags, &format!("dump=true particles={count}"));
    let rows = output.lines().filter_map(|it| it.strip_prefix("particle "));
    let particles = Vec::from_iter(rows.map(|row| {
        let numbers = row.split(' ').map(|number| number.parse::<i64>().unwrap());
        <[i64; 4]>::try_from(Vec::from_iter(numbers)).unwrap()
    }));
    assert_eq!(particles.len(), count);

    let mut found = vec![0; count];
    for (i, a) in particles.iter().enumerate() {
        for (j, b) in particles[..i].iter().enumerate() {
            let (x, y, z) = (a[0] - b[0], a[1] - b[1], a[2] - b[2]);
            if x * x + y * y + z * z <= RADIUS * RADIUS {
                found[i] += 1;
                found[j] += 1;
            }
        }
    }
    assert_eq!(Vec::from_iter(particles.iter().map(|it| it[3])), found);

    let pairs = found.iter().sum::<i64>() / 2;
    let most = found.iter().max().unwrap();
    let alone = found.iter().filter(|&&it| it == 0).count();
    assert!(output.contains(&format!(": {pairs} pairs")));
    assert!(output.contains(&format!(
        "most neighbours: {most}; particles with none: {alone}\n"
    )));
}

#[test]
fn each_particle_has_the_neighbours_that_every_pair_gives() {
    agrees_with_every_pair(&[], 9000);
    agrees_with_every_pair(&["--portable"], 9000);
}

#[test]
fn one_particle_has_none() {
    agrees_with_every_pair(&[], 1);
}

#[test]
fn the_default_size_suits_the_adapter_and_gives_the_pairs_that_its_density_predicts() {
    let is_cpu = Project::new()
        .compute(&["info"])
        .exits(0)
        .stdout
        .contains("on the CPU");
    let output = run(&[], "");
    let numbers = output.split(' ').filter_map(|word| word.parse().ok());
    let [particles, cells, pairs] = Vec::<f64>::from_iter(numbers.take(3))[..] else {
        panic!("{output}");
    };
    assert_eq!(particles, if is_cpu { 1e5 } else { 1e6 });
    // A sphere holds 4π/3 cells, less what lies past the cube's faces.
    let inside = 1.0 - 9.0 / (8.0 * cells.cbrt());
    let expected = particles * particles / cells * inside * std::f64::consts::TAU / 3.0;
    assert!((pairs / expected - 1.0).abs() < 0.01, "{output}");
}
