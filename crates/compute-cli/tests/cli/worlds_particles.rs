//! The particle fountain, held to the same rules followed on the CPU.
//!
//! Every quantity is a small multiple of 1/4096, so `f32` rounds nothing and the two agree exactly.

use crate::support::{Project, world};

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

fn hash(value: u32) -> u32 {
    let bits = value.wrapping_mul(0x9e37_79b1).wrapping_add(1);
    let bits = (bits ^ (bits >> 15)).wrapping_mul(0x85eb_ca6b);
    let bits = (bits ^ (bits >> 13)).wrapping_mul(0xc2b2_ae35);
    bits ^ (bits >> 16)
}

impl Particle {
    fn launched(bits: u32) -> Self {
        let [x, y, z, life] = bits.to_le_bytes();
        let spread = |byte| f64::from(byte) / 64.0;
        Self {
            position: [0.0; 3],
            velocity: [spread(x) - 2.0, spread(y) + 4.0, spread(z) - 2.0],
            life: 32 + u32::from(life / 2),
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
            let stream = hash(hash(self.seed).wrapping_add(frame));
            for (index, slot) in (0..self.rate).zip(&mut ring) {
                particles[slot] = Particle::launched(hash(stream.wrapping_add(index)));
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
