//! Kernels that update each element of an array in place.

use super::oracle::{SAMPLE, floats};
use super::stream_len;
use crate::bench::Bench;
use crate::kernel::{Call, Data, F32, Kernel, Resource};

const DT: f32 = 1.0 / 64.0;

pub(super) fn saxpy(bench: &Bench) -> Kernel {
    let n = stream_len(bench);
    let (x, y) = (Data::fractions(1), Data::fractions(2));
    Kernel {
        source: source!("saxpy"),
        resources: vec![
            Resource::buffer("x", F32, n, &x),
            Resource::buffer("y", F32, n, &y),
        ],
        params: vec![("a", 0.75)],
        call: Call::Dispatch([n.div_ceil(64), 1, 1]),
        oracle: floats(n, SAMPLE, move |at| [0.75 * x.float(at) + y.float(at)]),
    }
}

pub(super) fn particles(bench: &Bench) -> Kernel {
    let n = stream_len(bench);
    let data = Data::fractions(1);
    Kernel {
        source: source!("particles"),
        resources: vec![Resource::buffer("particles", ("Particle", 8), n, &data)],
        params: vec![("dt", DT.into())],
        call: Call::Dispatch([n.div_ceil(64), 1, 1]),
        oracle: floats(n, SAMPLE, move |at| {
            let [x, y, z, life, vx, vy, vz, drag] = data.floats(at);
            let step = |speed: f32, pull: f32| speed + (pull - speed * drag) * DT;
            let (vx, vy, vz) = (step(vx, 0.0), step(vy, -9.8), step(vz, 0.0));
            let (x, y, z) = (x + vx * DT, y + vy * DT, z + vz * DT);
            [x, y.abs(), z, life - DT, vx, vy * y.signum(), vz, drag]
        }),
    }
}

pub(super) fn boids(bench: &Bench) -> Kernel {
    let n = stream_len(bench);
    let data = Data::fractions(1);
    Kernel {
        source: source!("boids"),
        resources: vec![Resource::buffer("boids", ("Boid", 12), n, &data)],
        params: vec![("dt", DT.into())],
        call: Call::Indirect([n.div_ceil(64), 1, 1]),
        oracle: floats(n, SAMPLE, move |at| {
            let (pos, vel, age, alpha) = (0, 4, 7, 11);
            let mut boid: [f32; 12] = data.floats(at);
            for (axis, goal) in [0.5, 2.0, 0.5].into_iter().enumerate() {
                boid[vel + axis] += (goal - boid[pos + axis]) * DT;
                boid[pos + axis] += boid[vel + axis] * DT;
            }
            boid[age] += DT;
            boid[alpha] = 1.0 / (1.0 + boid[age]);
            boid
        }),
    }
}
