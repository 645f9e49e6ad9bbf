//! Frames for a program that has no render loop of its own.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use web_time::Instant;

use super::parts::PartSubmitter;
use super::renderer::{Renderer, connect};
use crate::client::Client;
use crate::device::{
    DeviceError, DeviceOptions, IS_BROWSER, catch_errors, catch_only, open_device,
};
use crate::model::{GpuError, Limits, TRACE_TARGET};
use crate::staging::{ReadData, Readback, ReadbackError};

/// A frame does not end until the one this many before it has left the GPU.
const FRAMES_IN_FLIGHT: u64 = 2;

/// How long a frame with nothing else to do sleeps for a compile: one frame at 60 Hz.
const COMPILE_NAP: Duration = Duration::from_millis(16);

/// wgpu can only wait for all submitted work without panicking on a lost device, so a wait for an
/// earlier frame looks up this often.
const WAIT_STEP: Duration = Duration::from_micros(500);

/// A frame loop without a host: each [`frame`](Self::frame) flushes, encodes, submits and polls.
///
/// A frame of hundreds of dispatches is submitted in parts, from worker threads, so that the GPU
/// starts while the rest is encoded. Once the client has imported an object or encoded work of the
/// host's, each frame is submitted whole, unless Metal [has no room](Renderer::has_backlog) for it.
pub struct Headless {
    device: wgpu::Device,
    queue: wgpu::Queue,
    client: Client,
    renderer: Renderer,
    frame: u64,
    /// The submits that the GPU has not finished. A frame that waits for a compile makes several.
    in_flight: VecDeque<Submit>,
    submits: u64,
    finished_submits: Arc<AtomicU64>,
    /// How long a wait polls before it sleeps, since sleeping in the driver doubles a short round trip.
    spin: Duration,
    /// Whether peeks must wait, since a steady stream of them would keep the GPU from ever being idle.
    is_draining: bool,
}

struct Submit {
    /// Counts from 1.
    number: u64,
    frame: u64,
}

impl std::fmt::Debug for Headless {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Headless").finish_non_exhaustive()
    }
}

impl Headless {
    /// Opens the machine's GPU with the default limits.
    ///
    /// # Errors
    ///
    /// There is no suitable adapter, or the adapter refuses to make a device.
    pub fn open(options: DeviceOptions) -> Result<Self, DeviceError> {
        Self::open_with(options, Limits::default())
    }

    /// Opens the machine's GPU with the given limits.
    ///
    /// # Errors
    ///
    /// As for [`open`](Self::open).
    pub fn open_with(options: DeviceOptions, limits: Limits) -> Result<Self, DeviceError> {
        let (device, queue) = open_device(options)?;
        let gpu = Self::new(&device, &queue, limits);
        device.set_device_lost_callback(gpu.client.loss_listener());
        Ok(gpu)
    }

    /// Runs on `device` and its queue.
    ///
    /// # Panics
    ///
    /// In a browser, where a frame cannot wait for the GPU.
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue, limits: Limits) -> Self {
        if IS_BROWSER {
            panic!("{}", DeviceError::InBrowser);
        }
        let (client, mut renderer) = connect(device, queue, limits);
        renderer.parts = Some(PartSubmitter::new(device, queue));
        Self {
            device: device.clone(),
            queue: queue.clone(),
            client,
            renderer,
            frame: 0,
            in_flight: VecDeque::new(),
            submits: 0,
            finished_submits: Arc::default(),
            spin: spin_for(device),
            is_draining: false,
        }
    }

    /// Moves to a new device, as [`Renderer::attach`] does.
    pub fn attach(&mut self, device: &wgpu::Device, queue: &wgpu::Queue) {
        self.renderer.attach(device, queue);
        self.renderer.parts = Some(PartSubmitter::new(device, queue));
        self.device = device.clone();
        self.queue = queue.clone();
        self.spin = spin_for(device);
        self.in_flight.clear();
    }

    /// The call side.
    pub fn client(&self) -> &Client {
        &self.client
    }

    /// The render side.
    pub fn renderer(&self) -> &Renderer {
        &self.renderer
    }

    /// The device that the frames run on.
    pub fn device(&self) -> &wgpu::Device {
        &self.device
    }

    /// The device's queue.
    pub fn queue(&self) -> &wgpu::Queue {
        &self.queue
    }

    /// Runs one frame, as fast as the GPU takes them. The frame lasts while a job awaits its first compile.
    pub fn frame(&mut self) {
        let _span = self.renderer.next_frame_span().entered();
        self.frame += 1;
        self.client.flush();
        self.renderer.begin_frame();
        self.encode_and_submit();
        let is_idle = self.in_flight.is_empty();
        if is_idle && !self.renderer.blocks_a_new_job() {
            return self.renderer.wait_for_compile(COMPILE_NAP);
        }
        // So that a job's steps are exactly the frames.
        while self.renderer.blocks_a_new_job() {
            self.renderer.wait_for_compile(COMPILE_NAP);
            self.encode_and_submit();
        }
        self.poll(None);
        self.wait_for_frame(self.frame.saturating_sub(FRAMES_IN_FLIGHT));
        self.renderer.collect();
    }

    /// Whether every call so far has been carried out, compiles and readbacks included.
    pub fn is_drained(&self) -> bool {
        self.in_flight.is_empty() && self.renderer.is_idle() && self.client.queued_calls() == 0
    }

    /// Runs frames, at least one, until [`is_drained`](Self::is_drained).
    pub fn drain(&mut self) {
        self.is_draining = true;
        self.frame();
        while !self.is_drained() {
            self.frame();
        }
        self.is_draining = false;
    }

    /// Runs frames until `readback` has arrived, and takes its data.
    ///
    /// # Errors
    ///
    /// The read failed, or a failure has reached its data, as for [`Readback::take`].
    pub fn wait(&mut self, readback: &Readback) -> Result<ReadData, ReadbackError> {
        loop {
            if let Some(data) = readback.take()? {
                return Ok(data);
            }
            self.frame();
        }
    }

    fn encode_and_submit(&mut self) {
        self.submit_once();
        while self.renderer.has_backlog() {
            self.submit_once();
        }
    }

    fn submit_once(&mut self) {
        let mut commands = self.renderer.encode();
        if !self.is_draining {
            self.renderer.encode_peeks(&mut commands);
        }
        let has_work = !commands.is_empty();
        let submission = has_work.then(|| self.submit(commands));
        if let Some(Err(reason)) = &submission {
            self.renderer.refuse_submit(reason.clone());
        }
        self.renderer.publish();
        if !matches!(submission, Some(Ok(Some(_)))) {
            return;
        }
        self.submits += 1;
        let (number, frame) = (self.submits, self.frame);
        let finished = self.finished_submits.clone();
        self.queue.on_submitted_work_done(move || {
            finished.fetch_max(number, Ordering::Release);
        });
        self.in_flight.push_back(Submit { number, frame });
    }

    /// Submits in an error scope. No validation of ours sees what a host has done to its objects.
    fn submit(
        &self,
        commands: Vec<wgpu::CommandBuffer>,
    ) -> Result<Option<wgpu::SubmissionIndex>, GpuError> {
        let _span = tracing::trace_span!(target: TRACE_TARGET, "submit").entered();
        let submit = || self.queue.submit(commands);
        if self.renderer.has_met_the_host() {
            catch_errors(&self.device, submit)
        } else {
            catch_only([wgpu::ErrorFilter::OutOfMemory], &self.device, submit)
        }
    }

    fn wait_for_frame(&mut self, frame: u64) {
        let _span = tracing::trace_span!(target: TRACE_TARGET, "wait").entered();
        let mut started = None;
        while let Some(oldest) = self.in_flight.front()
            && oldest.frame <= frame
        {
            let has_spun = started.get_or_insert_with(Instant::now).elapsed() >= self.spin;
            self.poll(has_spun.then_some(WAIT_STEP));
        }
    }

    fn poll(&mut self, patience: Option<Duration>) {
        let loss_watch = &self.renderer.engine.gpu.loss_watch;
        loss_watch.poll(&self.device, patience);
        if loss_watch.is_lost() {
            self.in_flight.clear();
        }
        let finished = self.finished_submits.load(Ordering::Acquire);
        self.in_flight.retain(|submit| submit.number > finished);
    }
}

/// How long to poll before sleeping. A software adapter needs the core that polling would take.
fn spin_for(device: &wgpu::Device) -> Duration {
    let is_software = device.adapter_info().device_type == wgpu::DeviceType::Cpu;
    Duration::from_micros(if is_software { 0 } else { 1000 })
}
