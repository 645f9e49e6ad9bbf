//! The particle fountain, held to the same rules followed on the CPU.
//!
//! Every quantity is a small multiple of 1/4096, so `f32` rounds nothing and the two agree exactly.

use crate::support::{Project, world};
use crate::worlds_library::{Random, hash};

const DT: f64 = 1.0 / 64.0;
const GRAVITY: f64 = -10.0;

#[derive(Clone, Copy, Default)]
struct Particle {
    position: [f64; 3],
    velocity: [f64; 3],
    life: u32,
}

#[derive(Clone, Copy)]
struct Fountain {
    slots: u32,
    rate: u32,
    frames: u32,
    seed: u32,
}

impl Particle {
    fn launched(mut random: Random) -> Self {
        let velocity = [-2.0, 4.0, -2.0].map(|least| least + f64::from(random.word() >> 24) / 64.0);
        Self {
            position: [0.0; 3],
            velocity,
            life: 32 + random.word() % 128,
        }
    }

    fn is_live(&self) -> bool {
        self.life > 0 && self.position[1] >= 0.0
    }

    fn advance(&mut self) {
        self.velocity[1] += GRAVITY * DT;
        for (position, velocity) in self.position.iter_mut().zip(self.velocity) {
            *position += velocity * DT;
        }
        self.life -= 1;
    }
}

/// The numbers of each line that starts with `label`.
fn rows(output: &str, label: &str) -> Vec<Vec<f64>> {
    let rows = output.lines().filter_map(|line| line.strip_prefix(label));
    rows.map(|row| {
        row.split_whitespace()
            .map(|number| number.parse().unwrap())
            .collect()
    })
    .collect()
}

impl Fountain {
    /// Each slot's particle, and the slots that moved in the last frame.
    fn on_the_cpu(self) -> (Vec<Particle>, Vec<usize>) {
        let mut particles = vec![Particle::default(); self.slots as usize];
        let mut ring = (0..particles.len()).cycle();
        let mut live = Vec::new();
        for frame in 0..self.frames {
            for (index, slot) in (0..self.rate).zip(&mut ring) {
                particles[slot] = Particle::launched(Random(hash([index, self.seed, frame])));
            }
            live = (0..particles.len())
                .filter(|&slot| particles[slot].is_live())
                .collect();
            live.iter().for_each(|&slot| particles[slot].advance());
        }
        (particles, live)
    }

    /// Runs the world, and returns the particles that it and the CPU agree on.
    fn follows_the_cpu(self, flags: &[&str]) -> Vec<Particle> {
        let Self {
            slots,
            rate,
            frames,
            seed,
        } = self;
        let script = world("particles/main.luau");
        let options = format!("-- dump=true slots={slots} rate={rate} frames={frames} seed={seed}");
        let mut args = vec!["run", &script, "--deny-failures"];
        args.extend(flags.iter().copied().chain(options.split(' ')));
        let output = Project::new().compute(&args).exits(0).stdout;

        let (particles, live) = self.on_the_cpu();
        let dumped = rows(&output, "particle ");
        assert_eq!(dumped.len(), particles.len());
        for (slot, (gpu, cpu)) in dumped.iter().zip(&particles).enumerate() {
            let cpu = [&cpu.position[..], &cpu.velocity, &[cpu.life.into()]].concat();
            assert_eq!(*gpu, cpu, "slot {slot}");
        }
        let listed = Vec::from_iter(live.iter().map(|&slot| slot as f64));
        assert_eq!(rows(&output, "live ").concat(), listed);

        let heights = live.iter().map(|&slot| particles[slot].position[1]);
        assert_eq!(rows(&output, "highest:"), [[heights.fold(0.0, f64::max)]]);
        assert_eq!(rows(&output, "alive:"), [[live.len() as f64]]);
        assert_eq!(rows(&output, "emitted:"), [[f64::from(rate * frames)]]);
        particles
    }
}

#[test]
fn particles_that_expire_land_or_fly_on_follow_the_cpu() {
    let fountain = Fountain {
        slots: 5000,
        rate: 37,
        frames: 150,
        seed: 7,
    };
    let particles = fountain.follows_the_cpu(&["--portable"]);
    assert!(particles.iter().any(Particle::is_live));
    assert!(
        particles
            .iter()
            .any(|it| it.life == 0 && it.position[1] > 0.0)
    );
    assert!(
        particles
            .iter()
            .any(|it| it.life > 0 && it.position[1] < 0.0)
    );
}

#[test]
fn a_small_ring_replaces_live_particles_and_fills_the_list() {
    let fountain = Fountain {
        slots: 333,
        rate: 100,
        frames: 20,
        seed: 1,
    };
    assert!(fountain.follows_the_cpu(&[]).iter().all(Particle::is_live));
}

#[test]
fn a_fountain_that_emits_nothing_moves_nothing() {
    let fountain = Fountain {
        slots: 70,
        rate: 0,
        frames: 3,
        seed: 1,
    };
    fountain.follows_the_cpu(&[]);
}

#[test]
fn a_rate_past_the_ring_is_refused() {
    let script = world("particles/main.luau");
    Project::new()
        .compute(&["run", &script, "--", "slots=10", "rate=11"])
        .exits(1)
        .tells("rate is 11, more than the 10 slots");
}
