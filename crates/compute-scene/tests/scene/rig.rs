//! What the tests share: a scene on each backend, and short ways to run shaders over it.

use std::io::Write;

use compute_gpu::{Buffer, BufferDesc, DeviceOptions, Dispatch, ElementType, Headless, Program};
use compute_scene::glam::Mat4;
use compute_scene::{Material, Mesh, MeshData, Object, Scene};
use compute_schema::RayBackend;
use compute_wgsl::Shader;

use crate::oracle::{Hit, Ray};

pub(crate) struct Rig {
    pub(crate) gpu: Headless,
    pub(crate) scene: Scene,
    tracer: Option<Program>,
}

/// Runs `test` with software rays within WebGPU's limits, and then with hardware rays.
pub(crate) fn on_both_backends(mut test: impl FnMut(&mut Rig)) {
    for mut rig in backends() {
        test(&mut rig);
        assert_eq!(rig.failures(), "");
    }
}

pub(crate) fn backends() -> Vec<Rig> {
    let rigs = vec![Rig::new(), Rig::open(DeviceOptions::default())];
    if rigs[1].scene.ray_backend() != RayBackend::Hardware {
        assert!(
            std::env::var_os("CI").is_none() || !cfg!(target_os = "linux"),
            "On Linux, CI must run on an adapter with ray queries"
        );
        // Written past the test harness, which hides what a passing test prints.
        let _ = write!(
            std::io::stderr(),
            "(hardware rays skipped: the adapter has no ray queries) "
        );
    }
    rigs.iter().for_each(|rig| rig.scene.set_raytrace(true));
    rigs
}

impl Rig {
    pub(crate) fn new() -> Self {
        Self::open(DeviceOptions::portable(true))
    }

    fn open(options: DeviceOptions) -> Self {
        compute_testing::claim_device();
        let gpu = Headless::open(options).unwrap();
        Self {
            scene: Scene::new(gpu.client()),
            gpu,
            tracer: None,
        }
    }

    /// Its `main` runs `statements` with the invocation's index in `i`.
    pub(crate) fn program(&self, name: &str, bindings: &str, statements: &str) -> Program {
        let body = format!(
            "@compute @workgroup_size(64)\nfn main(@builtin(global_invocation_id) id: vec3<u32>) {{\nlet i = id.x;\n{statements}\n}}"
        );
        let program = self.gpu.client().create_program(name, name);
        program.compile(
            Shader::from_text(bindings, &body).unwrap_or_else(|errors| panic!("{errors}")),
        );
        program
    }

    /// Runs `statements` once for each vertex of `mesh`.
    pub(crate) fn deform(&self, mesh: &Mesh, statements: &str) {
        let program = self.program(
            "deform",
            "bindings: [{ name: mesh, kind: vertices }]",
            statements,
        );
        let call = Dispatch::new(mesh.vertex_count().div_ceil(64));
        self.scene
            .dispatch_on_vertices(&program, mesh.guid(), call)
            .unwrap();
    }

    pub(crate) fn floats(&self, values: &[f32]) -> Buffer {
        let desc = BufferDesc::new(ElementType::f32(), values.len() as u64).readback();
        let buffer = self.gpu.client().create_buffer("floats", desc).unwrap();
        buffer.write_bytes(bytemuck::cast_slice(values), 0).unwrap();
        buffer
    }

    pub(crate) fn mesh(&self, data: &MeshData) -> Mesh {
        self.scene.create_mesh(None, data).unwrap()
    }

    pub(crate) fn place(&self, data: &MeshData, transform: Mat4) -> Object {
        self.scene
            .add(&self.mesh(data), transform, &Material::default())
            .unwrap()
    }

    /// Ends the frame, and waits for all its work.
    pub(crate) fn finish(&mut self) {
        self.scene.end_frame();
        self.gpu.drain();
    }

    pub(crate) fn read<T: bytemuck::Pod>(&mut self, buffer: &Buffer) -> Vec<T> {
        let read = buffer.read().unwrap();
        self.finish();
        read.take().unwrap().unwrap().to_vec()
    }

    /// The reasons of all that is failing, a line each.
    pub(crate) fn failures(&mut self) -> String {
        self.finish();
        let failing = self.gpu.client().failing();
        let line = |record: &compute_gpu::StatusRecord| {
            format!(
                "{}: {}\n",
                record.target,
                record.last_error.as_ref().unwrap()
            )
        };
        failing.iter().map(line).collect()
    }

    pub(crate) fn pass(
        &self,
        program: &Program,
        target: &str,
        mut call: Dispatch,
        binds: &[(&str, compute_gpu::Bind)],
    ) {
        binds
            .iter()
            .for_each(|(name, bind)| call.push_named(name, bind.clone()));
        self.scene
            .dispatch_pass(program, target.into(), call, None)
            .unwrap();
    }

    /// What the four functions of an `acceleration_structure` say of each ray.
    pub(crate) fn trace(&mut self, rays: &[Ray]) -> Vec<Option<Hit>> {
        let [given, found] = self.queue_trace(rays);
        let numbers = self.read::<f32>(&found);
        assert_eq!(self.failures(), "");
        [given, found].iter().for_each(Buffer::destroy);
        numbers.as_chunks().0.iter().map(Hit::from_shader).collect()
    }

    /// Gives the buffers of the rays and of the answers.
    pub(crate) fn queue_trace(&mut self, rays: &[Ray]) -> [Buffer; 2] {
        const BINDINGS: &str = "bindings: [{ name: rays, element: vec4f, access: read }, \
            { name: scene, kind: acceleration_structure }, { name: found, element: vec4f }]";
        let program = self
            .tracer
            .take()
            .unwrap_or_else(|| self.program("trace", BINDINGS, include_str!("trace.wgsl")));
        let numbers = rays
            .iter()
            .flat_map(|ray| [ray.origin.extend(ray.t_min), ray.dir.extend(ray.t_max)]);
        let given = self.floats(bytemuck::cast_slice(&Vec::from_iter(numbers)));
        let found = self.floats(&vec![-1.0; 24 * rays.len()]);
        let call = Dispatch::new(rays.len().div_ceil(64) as u32);
        self.pass(
            &program,
            "rays",
            call,
            &[("found", (&found).into()), ("rays", (&given).into())],
        );
        self.tracer = Some(program);
        [given, found]
    }
}
