//! Worker threads that turn shaders into pipelines.

use std::borrow::Cow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::thread::JoinHandle;
use std::time::Duration;

use compute_schema::{FilledBy, Overflow, Schema, Slot};
use compute_wgsl::{BufferLayout, Compiled, Generated, Profile, Shader, ShaderUsage};
use crossbeam_channel::{Receiver, Sender};

use super::assistant::Assistant;
use super::checked::{CheckedProgram, Instrumenter};
use super::pipeline_key::PipelineKey;
use super::tuned::Tuned;
use crate::command::{Generation, ProgramId};
use crate::{CompileError, DispatchFailure, KernelTuning, Limits};

const MAX_WORKERS: usize = 4;

pub(super) struct Job {
    pub(super) program: ProgramId,
    pub(super) identity: Arc<str>,
    pub(super) generation: Generation,
    pub(super) shader: Shader,
    pub(super) purpose: Purpose,
}

pub(super) enum Purpose {
    /// A new program, skipped unless this generation is still the one awaited.
    Program(Arc<AtomicU64>),
    /// One more pipeline for a resident program.
    Pipeline(PipelineKey),
}

pub(super) struct CompileResult {
    pub(super) program: ProgramId,
    pub(super) generation: Generation,
    /// The default for a new program.
    pub(super) key: PipelineKey,
    pub(super) outcome: Result<Built, CompileError>,
}

/// A pipeline, with what is needed to check a dispatch against it.
pub(super) struct Built {
    pub(super) shader: Shader,
    /// All but those of live counts, which follow these in a pipeline that has them.
    pub(super) slots: Vec<Slot>,
    /// The bindings whose `NAME_len()` can follow a live count.
    pub(super) live_bindings: Vec<usize>,
    /// Whether it is the author's or one for authors to dispatch, and not the runtime's own.
    pub(super) is_authors: bool,
    /// The slots of each append output whose overflow is a failure, and of its counter.
    pub(super) appends: Vec<(usize, usize)>,
    /// Whether it has such outputs, or was built in checked mode.
    pub(super) has_late_checks: bool,
    pub(super) buffers: Vec<Option<BufferLayout>>,
    /// The (texture, sampler) pairs of slots that it samples with.
    pub(super) sampling: Vec<(usize, usize)>,
    pub(super) usage: Arc<ShaderUsage>,
    pub(super) workgroup_size: [u32; 3],
    /// Why a plain dispatch cannot run it, if it takes a mesh or a pass.
    pub(super) not_plain: Option<Arc<DispatchFailure>>,
    pub(super) filters_float32: bool,
    pub(super) pipeline: Pipeline,
    /// Present if its pipelines have a tuned twin.
    pub(super) tuned: Option<Tuned>,
    pub(super) params_uniform: Option<wgpu::Buffer>,
    /// Present in checked mode, except for the runtime's own shaders.
    pub(super) checked: Option<Arc<CheckedProgram>>,
}

#[derive(Clone)]
pub(super) struct Pipeline {
    pub(super) layout: wgpu::BindGroupLayout,
    pub(super) pipeline: wgpu::ComputePipeline,
    /// It takes the same bind groups.
    pub(super) tuned: Option<wgpu::ComputePipeline>,
    /// Present if it has slots for live counts: what fills one for a buffer that has no count.
    pub(super) all_live: Option<wgpu::Buffer>,
}

pub(super) struct Compiler {
    worker: Worker,
    /// `None` once shutdown has closed the channel.
    jobs: Option<Sender<Job>>,
    results: Receiver<CompileResult>,
    threads: Vec<JoinHandle<()>>,
    /// Workers whose stacks were too small for a later job. Each ends once its queue is empty.
    outgrown: Vec<JoinHandle<()>>,
    max_threads: usize,
    started: u64,
}

#[derive(Clone)]
struct Worker {
    device: wgpu::Device,
    profile: Arc<Profile>,
    tuning: KernelTuning,
    stack_bytes: usize,
    instrumenter: Option<Instrumenter>,
    jobs: Receiver<Job>,
    results: Sender<CompileResult>,
    unfinished: Arc<AtomicU64>,
    closing: Arc<AtomicBool>,
}

impl Compiler {
    pub(super) fn new(device: &wgpu::Device, limits: &Limits) -> Self {
        let is_cpu = device.adapter_info().device_type == wgpu::DeviceType::Cpu;
        let tuning = match limits.kernel_tuning {
            _ if limits.checked => KernelTuning::Off,
            KernelTuning::Automatic if is_cpu => KernelTuning::Off,
            tuning => tuning,
        };
        let mut profile = crate::profile_of(device);
        if limits.always_guard_storage {
            profile.robustness = compute_wgsl::Robustness::Unspecified;
        }
        let (send_job, jobs) = crossbeam_channel::unbounded();
        let (results, receive_result) = crossbeam_channel::unbounded();
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Self {
            worker: Worker {
                device: device.clone(),
                profile: Arc::new(profile),
                tuning,
                stack_bytes: compute_wgsl::COMPILE_STACK_BYTES,
                instrumenter: limits.checked.then(|| Instrumenter::new(device, limits)),
                jobs,
                results,
                unfinished: Arc::default(),
                closing: Arc::default(),
            },
            jobs: Some(send_job),
            results: receive_result,
            threads: Vec::new(),
            outgrown: Vec::new(),
            // Two at least, so that one slow shader does not hold up all the others.
            max_threads: (cores / 2).clamp(2, MAX_WORKERS),
            started: 0,
        }
    }

    pub(super) fn start(&mut self, job: Job) -> Result<(), CompileError> {
        let stack_bytes = job.shader.body().limits().stack_bytes();
        if stack_bytes > self.worker.stack_bytes {
            self.grow_stacks(stack_bytes)?;
        }
        let busy = self.worker.unfinished.load(Ordering::Relaxed) as usize;
        if busy >= self.threads.len() && self.threads.len() < self.max_threads {
            match self.worker.spawn() {
                Ok(thread) => self.threads.push(thread),
                Err(error) if self.threads.is_empty() => return Err(error),
                Err(_) => {}
            }
        }
        self.started += 1;
        self.worker.unfinished.fetch_add(1, Ordering::Relaxed);
        if let Some(jobs) = &self.jobs {
            // Cannot fail: `self.worker` keeps a receiver.
            let _ = jobs.send(job);
        }
        Ok(())
    }

    /// Sends later jobs to new workers, which have stacks of this size.
    fn grow_stacks(&mut self, stack_bytes: usize) -> Result<(), CompileError> {
        let (send_job, jobs) = crossbeam_channel::unbounded();
        let worker = Worker {
            stack_bytes,
            jobs,
            ..self.worker.clone()
        };
        let first = worker.spawn()?;
        self.outgrown.append(&mut self.threads);
        self.threads.push(first);
        self.worker = worker;
        self.jobs = Some(send_job);
        Ok(())
    }

    pub(super) fn started(&self) -> u64 {
        self.started
    }

    pub(super) fn has_results(&self) -> bool {
        !self.results.is_empty()
    }

    pub(super) fn take_result(&self) -> Option<CompileResult> {
        self.results.try_recv().ok()
    }

    /// Sleeps until there is a result, if one is to come.
    pub(super) fn wait(&self, timeout: Duration) {
        if self.worker.unfinished.load(Ordering::Relaxed) == 0 {
            return;
        }
        let mut select = crossbeam_channel::Select::new();
        select.recv(&self.results);
        let _ = select.ready_timeout(timeout);
    }
}

impl Drop for Compiler {
    /// Waits for the compiles under way: a process that exits beneath a driver's compiler can crash.
    fn drop(&mut self) {
        self.worker.closing.store(true, Ordering::Relaxed);
        self.jobs = None;
        for thread in self.threads.drain(..).chain(self.outgrown.drain(..)) {
            let _ = thread.join();
        }
    }
}

impl Worker {
    fn thread(&self) -> std::thread::Builder {
        std::thread::Builder::new()
            .name("compute-compiler".into())
            .stack_size(self.stack_bytes)
    }

    fn spawn(&self) -> Result<JoinHandle<()>, CompileError> {
        let worker = self.clone();
        (self.thread().spawn(move || worker.run())).map_err(|error| {
            CompileError::Device(format!("no thread to compile on: {error}").into())
        })
    }

    fn run(self) {
        let assistant = Assistant::default();
        for job in &self.jobs {
            let (wanted, key) = match &job.purpose {
                Purpose::Program(awaited) => (
                    awaited.load(Ordering::Relaxed) == job.generation,
                    PipelineKey::default(),
                ),
                Purpose::Pipeline(key) => (true, key.clone()),
            };
            let outcome = (wanted && !self.closing.load(Ordering::Relaxed)).then(|| {
                catch_unwind(AssertUnwindSafe(|| {
                    self.build(&job, &key.unfiltered, &assistant)
                }))
                .unwrap_or_else(|_| Err(CompileError::Device("its compiler crashed".into())))
            });
            self.unfinished.fetch_sub(1, Ordering::Relaxed);
            if let Some(outcome) = outcome {
                let Job {
                    program,
                    generation,
                    ..
                } = job;
                let _ = self.results.send(CompileResult {
                    program,
                    generation,
                    key,
                    outcome,
                });
            }
        }
    }

    fn build(
        &self,
        job: &Job,
        unfiltered: &[usize],
        assistant: &Assistant,
    ) -> Result<Built, CompileError> {
        let profile = &self.profile;
        let generated = Arc::new(job.shader.generate(profile).map_err(CompileError::Source)?);
        let compiled = generated.validate(profile).map_err(CompileError::Source)?;
        let build = |compiled, log: Option<&_>| {
            self.assemble(job, (&generated, compiled), unfiltered, log, assistant)
        };
        let instrumenter = self.instrumenter.as_ref();
        let (checked, built) = instrumenter
            .filter(|_| is_authors(&job.identity))
            .map(|instrumenter| {
                instrumenter.build(
                    &job.shader,
                    (&generated, &compiled),
                    profile,
                    |compiled, log| build(compiled, Some(log)),
                )
            })
            .unzip();
        let built = built.flatten().map_or_else(|| build(compiled, None), Ok);
        let mut built = built.map_err(CompileError::Device)?;
        built.has_late_checks |= checked.is_some();
        built.checked = checked;
        Ok(built)
    }

    /// `log` is the layout of group 1, for a module with checks.
    fn assemble(
        &self,
        job: &Job,
        (generated, mut compiled): (&Arc<Generated>, Compiled),
        unfiltered: &[usize],
        log: Option<&wgpu::BindGroupLayout>,
        assistant: &Assistant,
    ) -> Result<Built, Arc<str>> {
        let (device, label) = (&self.device, Some(&*job.identity));
        let schema = job.shader.schema();
        crate::device::catch(device, || {
            let entries = super::layout::entries(&compiled, unfiltered);
            let layout = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
                label,
                entries: &entries,
            });
            let pipeline_layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
                label,
                bind_group_layouts: &[Some(&layout), log][..1 + usize::from(log.is_some())],
                immediate_size: 0,
            });
            let tuning = (compiled.tuning.take()).filter(|_| self.tuning != KernelTuning::Off);
            // Side by side, so that an edit does not wait for two compiles in a row. The plain
            // pipeline can do all the work, so nothing that goes wrong with its twin is an error.
            let twin = tuning.map(|tuning| {
                let (worker, generated) = (self.clone(), generated.clone());
                let (identity, layout) = (job.identity.clone(), pipeline_layout.clone());
                assistant.start(self.thread(), move || {
                    let mut faster = generated
                        .tuned(&tuning)
                        .ok()?
                        .validate(&worker.profile)
                        .ok()?;
                    let build = || worker.pipeline(Some(&identity), &layout, &mut faster);
                    let twin = crate::device::catch(&worker.device, build).ok()?;
                    Some((Tuned::new(&tuning, worker.tuning), twin))
                })
            });
            let pipeline = self.pipeline(label, &pipeline_layout, &mut compiled);
            let (tuned, twin) = twin.and_then(|it| it.recv().ok()?).unzip();
            let params_uniform = (!schema.params.is_empty()).then(|| {
                super::params::create_uniform(device, &job.identity, schema.params_size().into())
            });
            let is_count = |slot: &Slot| matches!(slot.filled_by, FilledBy::LiveCount(_));
            let all_live = compiled
                .slots
                .iter()
                .any(is_count)
                .then(|| all_live(device));
            compiled.slots.retain(|slot| !is_count(slot));
            let appends = appends(schema, &compiled);
            Built {
                shader: job.shader.clone(),
                slots: compiled.slots,
                live_bindings: job.shader.live_bindings(),
                is_authors: is_authors(&job.identity),
                has_late_checks: !appends.is_empty(),
                appends,
                buffers: compiled.buffers,
                sampling: compiled.sampling,
                workgroup_size: compiled.workgroup_size,
                usage: Arc::new(compiled.usage),
                not_plain: super::placing::wrong_call(schema, false, false).map(Arc::new),
                filters_float32: device
                    .features()
                    .contains(wgpu::Features::FLOAT32_FILTERABLE),
                pipeline: Pipeline {
                    layout,
                    pipeline,
                    tuned: twin,
                    all_live,
                },
                tuned,
                params_uniform,
                checked: None,
            }
        })
    }

    /// Takes the module out of `compiled`.
    fn pipeline(
        &self,
        label: Option<&str>,
        layout: &wgpu::PipelineLayout,
        compiled: &mut Compiled,
    ) -> wgpu::ComputePipeline {
        let device = &self.device;
        let module = device.create_shader_module(wgpu::ShaderModuleDescriptor {
            label,
            source: wgpu::ShaderSource::Naga(Cow::Owned(std::mem::take(&mut compiled.module))),
        });
        device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label,
            layout: Some(layout),
            module: &module,
            entry_point: Some(&compiled.entry_point),
            compilation_options: wgpu::PipelineCompilationOptions {
                zero_initialize_workgroup_memory: compiled.needs_zeroing,
                ..Default::default()
            },
            cache: None,
        })
    }
}

pub(super) fn is_authors(identity: &str) -> bool {
    !identity.starts_with("@builtin::") || identity.starts_with("@builtin::shaders.")
}

fn appends(schema: &Schema, compiled: &Compiled) -> Vec<(usize, usize)> {
    let counters = compiled
        .slots
        .iter()
        .enumerate()
        .filter(|(_, it)| it.is_counter);
    let checked = counters.filter_map(|(counter, slot)| {
        let index = slot.declared_by?;
        let output = schema.bindings[index].output.as_ref()?;
        (output.overflow == Overflow::Fail && compiled.usage.bindings[index].written)
            .then_some((index, counter))
    });
    checked.collect()
}

/// A uniform that holds the largest count. The caller's error scope hears if it cannot be made.
fn all_live(device: &wgpu::Device) -> wgpu::Buffer {
    let buffer = device.create_buffer(&wgpu::BufferDescriptor {
        label: Some("all live"),
        size: 4,
        usage: wgpu::BufferUsages::UNIFORM,
        mapped_at_creation: true,
    });
    if let Ok(mut word) = buffer.get_mapped_range_mut(..) {
        word.copy_from_slice(&u32::MAX.to_le_bytes());
    }
    buffer.unmap();
    buffer
}
