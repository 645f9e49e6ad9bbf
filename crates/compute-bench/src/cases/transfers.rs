//! Wall time to move 64 MiB: from the call until the GPU has them, or the caller does.

use std::cell::RefCell;
use std::time::Duration;

use anyhow::{Result, ensure};
use compute::luau::sandbox::Sandbox;
use compute::{Buffer, BufferOptions};

use crate::bench::{Bench, timed};
use crate::host::Host;
use crate::report::Row;

const BYTES: usize = 64 << 20;

struct Transfers<'a> {
    host: RefCell<Host<'a>>,
    data: Vec<u8>,
    /// The buffer that holds `data`.
    source: Buffer,
    /// The buffer to upload to, zeroed before each upload.
    target: Buffer,
    /// The memory to download to, zeroed before each download.
    into: RefCell<Vec<u8>>,
}

pub(super) fn measure(bench: &Bench) -> Result<Vec<Row>> {
    let case = Transfers::new(bench)?;
    let mut up = case.script("up")?;
    let mut down = case.script("down")?;
    let mut fresh = case.script("fresh")?;
    let [luau_up, rust_up, luau_down, rust_down, luau_fresh] = bench.medians([
        &mut || case.upload(|| Ok(up.step()?)),
        &mut || case.upload(|| Ok(case.target.write_bytes(&*case.data, 0)?)),
        &mut || case.download_in_luau(&mut down),
        &mut || case.read_and_check(&case.source),
        &mut || case.download_in_luau(&mut fresh),
    ])?;
    let row = |name, micros: f64| Row::new(name, micros / 1e3, "ms");
    let judged = |row: Row, peer_case, target| match bench.peers.micros("torch", peer_case) {
        Some(torch) => row.beside("PyTorch", torch / 1e3).at_most(target),
        None => row,
    };
    let upload = |name, micros| judged(row(name, micros), "upload_64MiB", 1.0);
    let download = |name, micros| judged(row(name, micros), "download_64MiB", 1.5);
    Ok(vec![
        upload("upload 64 MiB, from Luau", luau_up),
        upload("upload 64 MiB, from Rust", rust_up),
        download("download 64 MiB, from Luau", luau_down),
        download("download 64 MiB, from Rust", rust_down),
        row("download 64 MiB into a new Luau buffer", luau_fresh),
    ])
}

impl<'a> Transfers<'a> {
    fn new(bench: &'a Bench) -> Result<Self> {
        let host = Host::new(bench, "bump", 0)?;
        let mut data = vec![0; BYTES];
        fastrand::Rng::with_seed(64).fill(&mut data);
        let options = || BufferOptions::bytes(BYTES as u64).readback();
        let source = host.shader.create_buffer("source", options())?;
        let target = host.shader.create_buffer("target", options())?;
        source.write_bytes(&*data, 0)?;
        Ok(Self {
            host: RefCell::new(host),
            data,
            source,
            target,
            into: RefCell::new(vec![0; BYTES]),
        })
    }

    fn drain(&self) -> Result<()> {
        self.host.borrow_mut().drain()
    }

    /// A script that has its own copy of the data, and stands before its first round.
    fn script(&self, case: &str) -> Result<Sandbox> {
        let source = include_str!("../scripts/transfers.luau");
        let mut script = self.host.borrow().script(source, &[case.into()])?;
        self.drain()?;
        script.step()?;
        Ok(script)
    }

    fn upload(&self, call: impl FnOnce() -> Result<()>) -> Result<Duration> {
        let took = timed(|| call().and_then(|()| self.drain()))?;
        self.read_and_check(&self.target)?;
        self.target.clear()?;
        self.drain()?;
        Ok(took)
    }

    /// Reads `buffer` and checks it. Gives the time of the read alone.
    fn read_and_check(&self, buffer: &Buffer) -> Result<Duration> {
        let mut into = self.into.borrow_mut();
        let took = timed(|| {
            let read = buffer.read()?;
            self.drain()?;
            ensure!(read.copy_to(&mut into)?, "a read never arrived");
            Ok(())
        })?;
        ensure!(*into == self.data, "'{}' read wrong", buffer.key());
        into.fill(0);
        Ok(took)
    }

    /// The time of a download by a script, which reads, drains and checks, each in a step of its own.
    fn download_in_luau(&self, script: &mut Sandbox) -> Result<Duration> {
        let took = timed(|| {
            script.step()?;
            self.drain()?;
            Ok(script.step()?)
        })?;
        script.step()?;
        Ok(took)
    }
}
