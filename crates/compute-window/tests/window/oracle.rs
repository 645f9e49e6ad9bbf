//! What the window should show, worked out on the CPU.

use std::f64::consts::TAU;

use compute_testing::screen::Picture;

const BEAD_RADIUS: f64 = 0.0216;
/// The backdrop's brightest channel stays under it, and that of a bead's middle over it.
const BRIGHT: u8 = 110;
/// Single precision may decide either way this close to a bound.
const DOUBT: f64 = 1e-3;

pub(crate) struct Scene {
    /// Each has a place and a reach.
    lanterns: Vec<[f64; 3]>,
}

/// The beads whose middles are on the screen, by what became of them.
#[derive(Debug, Default)]
pub(crate) struct Tally {
    pub(crate) drawn: u32,
    pub(crate) unlit: u32,
    pub(crate) cut_by_the_edge: u32,
}

impl Scene {
    /// The built-in script's, at a time.
    pub(crate) fn at(time: f64) -> Self {
        let lantern = |[x_rate, x_phase, y_rate, y_phase, reach]: [f64; 5]| {
            let (x, y) = (x_rate * time + x_phase, y_rate * time + y_phase);
            [1.1 * x.sin(), 0.5 * y.sin(), reach]
        };
        let paths = [
            [0.23, 2.1, 0.36, 4.4, 0.35],
            [0.29, 4.2, 0.31, 8.8, 0.40],
            [0.35, 6.3, 0.26, 13.2, 0.45],
        ];
        Self {
            lanterns: paths.map(lantern).into(),
        }
    }

    fn light(&self, x: f64, y: f64) -> f64 {
        let one = |&[at_x, at_y, reach]: &[f64; 3]| (reach / (x - at_x).hypot(y - at_y)).powi(2);
        self.lanterns.iter().map(one).sum()
    }

    /// Looks at the middle of every bead: a survivor's is bright, and any other shows the backdrop.
    pub(crate) fn check(&self, picture: &Picture) -> Result<Tally, String> {
        let [width, height] = picture.size.map(f64::from);
        let golden_turn = TAU / ((1.0 + 5.0_f64.sqrt()) / 2.0).powi(2);
        let (mut tally, mut wrong) = (Tally::default(), Vec::new());
        for bead in (0..6000).map(f64::from) {
            let (distance, angle) = (0.027 * (bead + 0.5).sqrt(), bead * golden_turn);
            let (x, y) = (distance * angle.cos(), distance * angle.sin());
            let to_edge = (width / height - x.abs()).min(1.0 - y.abs());
            let (room, light) = (to_edge - BEAD_RADIUS, self.light(x, y));
            if to_edge <= 0.0 || room.abs() < DOUBT || (light - 1.0).abs() < DOUBT {
                continue;
            }
            let pixel = picture.at((width + x * height) / 2.0, (1.0 - y) * height / 2.0);
            let survives = light > 1.0 && room > 0.0;
            let is_right = if survives {
                tally.drawn += 1;
                pixel.iter().any(|&channel| channel > BRIGHT)
            } else {
                tally.unlit += u32::from(light < 1.0);
                tally.cut_by_the_edge += u32::from(light > 1.0);
                let mut channels = pixel.iter().zip(backdrop(light));
                channels.all(|(&seen, wanted)| (f64::from(seen) - wanted).abs() < 5.0)
            };
            if !is_right {
                wrong.push(format!("bead {bead} is {pixel:?}; survives: {survives}"));
            }
        }
        match wrong.first() {
            None => Ok(tally),
            Some(first) => Err(format!("{} are wrong, of {tally:?}: {first}", wrong.len())),
        }
    }
}

/// In sRGB, from 0 to 255.
fn backdrop(light: f64) -> [f64; 3] {
    let warmth = (light / (light + 1.5)).powi(2);
    [(0.002, 0.09), (0.003, 0.025), (0.012, 0.07)].map(|(dark, lit)| {
        let linear = dark + (lit - dark) * warmth;
        let curved = 1.055 * linear.powf(1.0 / 2.4) - 0.055;
        255.0
            * if linear < 0.003_130_8 {
                12.92 * linear
            } else {
                curved
            }
    })
}
