//! Worker threads that turn shaders into pipelines.

use std::borrow::Cow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::thread::JoinHandle;
use std::time::Duration;

use compute_schema::Slot;
use compute_wgsl::{BufferLayout, Compiled, Generated, Profile, Shader, ShaderUsage};
use crossbeam_channel::{Receiver, Sender};

use super::assistant::Assistant;
use super::checked::{CheckedProgram, Instrumenter};
use super::filtering::Unfiltered;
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
    Pipeline(Unfiltered),
}

pub(super) struct CompileResult {
    pub(super) program: ProgramId,
    pub(super) generation: Generation,
    /// Empty for a new program.
    pub(super) unfiltered: Unfiltered,
    pub(super) outcome: Result<Built, CompileError>,
}

/// A pipeline, with what is needed to check a dispatch against it.
pub(super) struct Built {
    pub(super) shader: Shader,
    pub(super) slots: Vec<Slot>,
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
}

pub(super) struct Compiler {
    worker: Worker,
    /// `None` once shutdown has closed the channel.
    jobs: Option<Sender<Job>>,
    results: Receiver<CompileResult>,
    threads: Vec<JoinHandle<()>>,
    max_threads: usize,
    started: u64,
}

#[derive(Clone)]
struct Worker {
    device: wgpu::Device,
    profile: Arc<Profile>,
    tuning: KernelTuning,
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
                instrumenter: limits.checked.then(|| Instrumenter::new(device, limits)),
                jobs,
                results,
                unfinished: Arc::default(),
                closing: Arc::default(),
            },
            jobs: Some(send_job),
            results: receive_result,
            threads: Vec::new(),
            // Two at least, so that one slow shader does not hold up all the others.
            max_threads: (cores / 2).clamp(2, MAX_WORKERS),
            started: 0,
        }
    }

    pub(super) fn start(&mut self, job: Job) -> Result<(), CompileError> {
        let busy = self.worker.unfinished.load(Ordering::Relaxed) as usize;
        if busy >= self.threads.len() && self.threads.len() < self.max_threads {
            let worker = self.worker.clone();
            match compiler_thread().spawn(move || worker.run()) {
                Ok(thread) => self.threads.push(thread),
                Err(error) if self.threads.is_empty() => {
                    return Err(CompileError::Device(
                        format!("no thread to compile on: {error}").into(),
                    ));
                }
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
        for thread in self.threads.drain(..) {
            let _ = thread.join();
        }
    }
}

impl Worker {
    fn run(self) {
        let assistant = Assistant::default();
        for job in &self.jobs {
            let (wanted, unfiltered) = match &job.purpose {
                Purpose::Program(awaited) => (
                    awaited.load(Ordering::Relaxed) == job.generation,
                    Unfiltered::new(),
                ),
                Purpose::Pipeline(unfiltered) => (true, unfiltered.clone()),
            };
            let outcome = (wanted && !self.closing.load(Ordering::Relaxed)).then(|| {
                catch_unwind(AssertUnwindSafe(|| {
                    self.build(&job, &unfiltered, &assistant)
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
                    unfiltered,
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
            .filter(|_| Instrumenter::applies_to(&job.identity))
            .map(|instrumenter| {
                let shader = (&job.identity, job.shader.entry_place());
                instrumenter.build(shader, (&generated, &compiled), profile, |compiled, log| {
                    build(compiled, Some(log))
                })
            })
            .unzip();
        let built = built.flatten().map_or_else(|| build(compiled, None), Ok);
        Ok(Built {
            checked,
            ..built.map_err(CompileError::Device)?
        })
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
                assistant.start(compiler_thread(), move || {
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
            Built {
                shader: job.shader.clone(),
                slots: compiled.slots,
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

fn compiler_thread() -> std::thread::Builder {
    std::thread::Builder::new()
        .name("compute-compiler".into())
        .stack_size(compute_wgsl::COMPILE_STACK_BYTES)
}
