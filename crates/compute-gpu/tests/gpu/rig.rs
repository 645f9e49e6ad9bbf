//! What the tests share: a device, and short ways to make shaders and buffers.

use compute_gpu::{
    Buffer, BufferDesc, DeviceOptions, Dispatch, ElementType, Headless, Limits, Program,
    StatusRecord, wgpu,
};
use compute_wgsl::Shader;

pub(crate) struct Rig {
    pub(crate) gpu: Headless,
}

/// A shader whose `main` runs `statements` with the invocation's index in `i`.
pub(crate) fn kernel(bindings: &str, statements: &str) -> Shader {
    kernel_with(bindings, "", statements)
}

pub(crate) fn kernel_with(bindings: &str, declarations: &str, statements: &str) -> Shader {
    let body = format!(
        "{declarations}\n@compute @workgroup_size(64)\n\
         fn main(@builtin(global_invocation_id) id: vec3<u32>) {{\nlet i = id.x;\n{statements}\n}}"
    );
    Shader::from_text(bindings, &body).unwrap_or_else(|errors| panic!("{errors}"))
}

pub(crate) const ONE_BUFFER: &str = "bindings: [{ name: data, element: u32 }]";

/// Adds `amount` to each element of its one buffer.
pub(crate) fn adder(amount: u32) -> Shader {
    kernel(
        ONE_BUFFER,
        &format!("data_set(i, data_get(i) + {amount}u);"),
    )
}

pub(crate) fn broken() -> Shader {
    kernel(ONE_BUFFER, "data[i] = nonsense;")
}

pub(crate) fn over(buffer: &Buffer) -> Dispatch {
    Dispatch::new(1).bind(buffer)
}

pub(crate) fn device(options: DeviceOptions) -> (wgpu::Device, wgpu::Queue) {
    compute_testing::claim_device();
    compute_gpu::open_device(options).expect("GPU tests need an adapter; run `cargo xtask test`")
}

pub(crate) fn only_record(program: &Program) -> StatusRecord {
    let mut records = program.status();
    assert_eq!(records.len(), 1, "{records:#?}");
    records.remove(0)
}

pub(crate) fn last_error(record: &StatusRecord) -> String {
    record
        .last_error
        .as_ref()
        .expect("the record has no error")
        .to_string()
}

impl Rig {
    pub(crate) fn new() -> Self {
        Self::with(DeviceOptions::default(), Limits::default())
    }

    /// The same limits on every machine, for tests that quote them.
    pub(crate) fn portable() -> Self {
        Self::with(DeviceOptions::portable(true), Limits::default())
    }

    pub(crate) fn with(options: DeviceOptions, limits: Limits) -> Self {
        let (device, queue) = device(options);
        Self {
            gpu: Headless::new(&device, &queue, limits),
        }
    }

    /// A program whose compile has been asked for. Its owner is its name in capitals.
    pub(crate) fn pending(&self, name: &str, shader: Shader) -> Program {
        let program = self.gpu.client().create_program(name, &name.to_uppercase());
        program.compile(shader);
        program
    }

    pub(crate) fn ready(&mut self, name: &str, shader: Shader) -> Program {
        let program = self.pending(name, shader);
        self.gpu.drain();
        assert_eq!(program.state().as_str(), "ready", "{:?}", program.state());
        program
    }

    pub(crate) fn buffer(&self, name: &str, element: &str, len: u64) -> Buffer {
        let desc = BufferDesc::new(ElementType::named(element).unwrap(), len).readback();
        self.gpu.client().create_buffer(name, desc).unwrap()
    }

    pub(crate) fn words(&self, name: &str, values: &[u32]) -> Buffer {
        let buffer = self.buffer(name, "u32", values.len() as u64);
        buffer.write(values, 0).unwrap();
        buffer
    }

    pub(crate) fn read<T: bytemuck::Pod>(&mut self, buffer: &Buffer) -> Vec<T> {
        self.gpu.wait(&buffer.read().unwrap()).unwrap().to_vec()
    }

    /// Reads a buffer that a failure has reached. The first try must fail, and say `reason`.
    pub(crate) fn read_marked<T: bytemuck::Pod>(
        &mut self,
        buffer: &Buffer,
        reason: &str,
    ) -> Vec<T> {
        let read = buffer.read().unwrap();
        let error = self
            .gpu
            .wait(&read)
            .expect_err("it has no mark")
            .to_string();
        assert!(error.contains(reason), "{error}");
        self.gpu.wait(&read).unwrap().to_vec()
    }

    pub(crate) fn frames(&mut self, count: u64) {
        (0..count).for_each(|_| self.gpu.frame());
    }
}

/// `call` as a job's, for dispatching again and again.
pub(crate) fn job(program: &Program, mut call: Dispatch) -> Dispatch {
    program.make_job(&mut call, None).unwrap();
    call
}

/// The number in an environment variable, or else `default`.
pub(crate) fn setting(name: &str, default: u64) -> u64 {
    let parse = |text: String| {
        text.parse()
            .unwrap_or_else(|_| panic!("{name} is no number"))
    };
    std::env::var(name).map_or(default, parse)
}
