//! Runs a script that makes every kind of resource on every frame, and destroys none.

use anyhow::{Result, anyhow, ensure};
use compute::gpu::{Headless, Limits};
use compute::luau::sandbox::Sandbox;
use compute::{DeviceOptions, Runtime};

use super::readings::REST_FRAMES;
use crate::host::{start_script, store_of};

/// The script has this many kinds of large resource, and makes one kind for this many frames.
const KINDS: u64 = 12;
const FRAMES_PER_KIND: u64 = 40;
pub(super) const CYCLE: u64 = KINDS * FRAMES_PER_KIND;

/// The size of one large resource. Those of one kind come to more than [`MOST_BYTES`].
const LARGE_BYTES: u64 = 2 << 20;

/// The most bytes that the resources and the readbacks may hold while they wait for the collector.
const MOST_BYTES: u64 = 64 << 20;

/// The most resources that may be left after a collection: the script's own, and the last of each name.
const MOST_LEFT: usize = 32;

pub(super) struct GarbageScript {
    sandbox: Sandbox,
    runtime: Runtime,
    gpu: Headless,
    frame: u64,
    most_bytes: u64,
}

impl GarbageScript {
    pub(super) fn new() -> Result<Self> {
        let gpu = Headless::open_with(DeviceOptions::default(), Limits::default())?;
        let bindings = [
            "{ name: src, element: u32, access: read }",
            "{ name: dst, element: u32, count: len(src) }",
        ];
        let store = store_of(&[("bump", &bindings, include_str!("shaders/bump.wgsl"))]);
        let runtime = Runtime::new(gpu.client().clone(), store, Default::default());
        let arguments = [KINDS, FRAMES_PER_KIND, LARGE_BYTES].map(|it| it.to_string());
        let source = include_str!("../scripts/litter.luau");
        Ok(Self {
            sandbox: start_script(&runtime, source, &arguments)?,
            runtime,
            gpu,
            frame: 0,
            most_bytes: 0,
        })
    }

    pub(super) fn gpu(&self) -> &Headless {
        &self.gpu
    }

    /// The most bytes held at the end of any frame so far.
    pub(super) fn most_bytes(&self) -> u64 {
        self.most_bytes
    }

    /// Runs until each kind has had its turn at being large, and then rests.
    pub(super) fn run_cycle(&mut self) -> Result<()> {
        for _ in 0..CYCLE {
            self.frame += 1;
            self.runtime.end_frame();
            // Otherwise a slow compile would hold up the frees too.
            self.gpu.drain();
            self.sandbox.step()?;
            let client = self.gpu.client();
            let bytes = client.gpu_memory().compute.max(client.undrained_bytes());
            ensure!(
                bytes <= MOST_BYTES,
                "the script holds {bytes} bytes in frame {}",
                self.frame
            );
            self.most_bytes = self.most_bytes.max(bytes);
        }
        self.rest()
    }

    /// Collects the garbage and idles, so that a reading shows only what stays for good.
    fn rest(&mut self) -> Result<()> {
        let collected = self.sandbox.lua().gc_collect();
        collected.map_err(|error| anyhow!("{error}"))?;
        for _ in 0..REST_FRAMES {
            self.runtime.end_frame();
            self.gpu.frame();
        }
        let client = self.gpu.client();
        let (inventory, failures) = (client.inventory(), client.unseen_failures());
        let left = Vec::from_iter(inventory.resources().map(|row| &row.key));
        ensure!(left.len() <= MOST_LEFT, "a collection has left {left:?}");
        ensure!(
            failures.is_empty(),
            "the script's work failed: {failures:?}"
        );
        Ok(())
    }
}
