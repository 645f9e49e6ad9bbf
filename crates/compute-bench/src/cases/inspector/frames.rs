//! Frames of two like runtimes, one of which another thread polls as the server does for the page.

use std::collections::VecDeque;
use std::hint::black_box;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use compute::runtime::inspect::{PreviewQuery, ResourceQuery, SortBy};
use compute::schema::TextureFormat;
use compute::{Buffer, BufferOptions, Inspector, Texture, TextureDesc};
use serde::Serialize;

use super::MANY_RESOURCES;
use crate::bench::{Bench, median_micros, timed};
use crate::host::{BUFFER_BYTES, Host};
use crate::report::Row;

/// The page's time between polls. A round lasts this long, and holds one.
const POLL_PERIOD: Duration = Duration::from_millis(500);
const MAX_ROUNDS: u32 = 11;
const PATIENCE: Duration = Duration::from_secs(30);

const DISPATCHES: usize = 200;
const BOUND_BUFFERS: usize = 100;

pub(super) fn measure(bench: &Bench) -> Result<Vec<Row>> {
    let cases = [
        ("100 buffers", BOUND_BUFFERS, 0),
        ("10,000 buffers", MANY_RESOURCES, 0),
        (
            "10,000 buffers, 10 more made and destroyed",
            MANY_RESOURCES,
            10,
        ),
    ];
    let mut rows = Vec::new();
    for (name, buffers, churn) in cases {
        let mut watched = World::new(bench, buffers, churn)?;
        let mut alone = World::new(bench, buffers, churn)?;
        let inspector = Inspector::new(&watched.host.runtime);
        let picture = watched.picture.clone();
        let poll = || poll(&inspector, picture.key(), buffers);
        let [with, without] = bench.medians_within(
            MAX_ROUNDS,
            [&mut || watched.round(poll), &mut || alone.round(|| Ok(()))],
        )?;
        rows.extend([
            Row::new(format!("inspected frame, {name}"), with, "µs")
                .beside("with no inspector", without)
                .at_most(1.05),
            Row::new("  the slowest of a round", watched.finish()?, "µs")
                .beside("with no inspector", alone.finish()?),
        ]);
    }
    Ok(rows)
}

/// Asks for what all the page's views show, which is more than the page ever asks for at once.
fn poll(inspector: &Inspector, picture: &str, buffers: usize) -> Result<()> {
    let mut query = ResourceQuery::default();
    query.sort = SortBy::Name;
    query.limit = 500;
    let page = inspector.resources(&query);
    ensure!(page.matching > buffers, "{} rows matched", page.matching);
    answer(&page)?;
    answer(&inspector.overview())?;
    answer(&inspector.shader("bump")?)?;
    answer(&inspector.owners())?;
    answer(&inspector.diagnose(picture))?;
    let mut report = inspector.runtime().memory_report()?;
    let asked = Instant::now();
    while black_box(report.take()?).is_none() {
        ensure!(asked.elapsed() < PATIENCE, "a memory report never arrived");
        std::thread::sleep(Duration::from_millis(10));
    }
    let pending = inspector.preview(picture, PreviewQuery::default())?;
    answer(&pending.take(PATIENCE)?.context("a preview never arrived")?)
}

fn answer(value: &impl Serialize) -> Result<()> {
    black_box(serde_json::to_string(value)?);
    Ok(())
}

struct World<'a> {
    bench: &'a Bench,
    host: Host<'a>,
    picture: Texture,
    /// The buffers that each frame replaces.
    passing: VecDeque<Buffer>,
    frames: usize,
    /// The slowest frame of each round.
    slowest: Vec<Duration>,
}

impl<'a> World<'a> {
    fn new(bench: &'a Bench, buffers: usize, churn: usize) -> Result<Self> {
        let mut host = Host::new(bench, "bump", buffers)?;
        let desc = TextureDesc::storage(1920, 1080, TextureFormat::Rgba16f);
        let picture = host.shader.create_texture("picture", desc)?;
        let passing = (0..churn).map(|_| passing(&host)).collect::<Result<_>>()?;
        host.drain()?;
        Ok(Self {
            bench,
            host,
            picture,
            passing,
            frames: 0,
            slowest: Vec::new(),
        })
    }

    /// The mean frame, so that the few that a poll delays count in full.
    fn round(&mut self, beside: impl FnOnce() -> Result<()> + Send) -> Result<Duration> {
        std::thread::scope(|scope| {
            let (start, first) = (Instant::now(), self.frames);
            let beside = scope.spawn(beside);
            let mut slowest = Duration::ZERO;
            while start.elapsed() < POLL_PERIOD || !beside.is_finished() {
                slowest = slowest.max(timed(|| self.frame())?);
            }
            let mean = start.elapsed() / (self.frames - first) as u32;
            self.slowest.push(slowest);
            beside.join().map_err(|_| anyhow!("the poll panicked"))??;
            Ok(mean)
        })
    }

    /// Runs a frame until the GPU is done, which includes a preview's copy.
    fn frame(&mut self) -> Result<()> {
        for _ in 0..self.passing.len() {
            self.passing.pop_front().inspect(Buffer::destroy);
            self.passing.push_back(passing(&self.host)?);
        }
        self.host.dispatch_frame(DISPATCHES, BOUND_BUFFERS)?;
        self.frames += 1;
        self.bench.wait_for_gpu()
    }

    /// Checks the results, and gives the median of the rounds' slowest frames in microseconds.
    fn finish(mut self) -> Result<f64> {
        let bumps = self.frames * DISPATCHES / BOUND_BUFFERS;
        self.host.check(BOUND_BUFFERS, bumps)?;
        Ok(median_micros(self.slowest))
    }
}

fn passing(host: &Host<'_>) -> Result<Buffer> {
    let options = BufferOptions::bytes(BUFFER_BYTES);
    Ok(host.shader.create_buffer("passing", options)?)
}
