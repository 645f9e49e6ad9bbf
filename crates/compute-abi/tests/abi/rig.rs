//! What the tests share: a device, and short ways to make kernels and buffers.

use compute_abi::{AbiError, CountRead, Kernel, LiveRead, Run, Variant};
use compute_gpu::{Buffer, BufferDesc, DeviceOptions, ElementType, Headless, Program};
use compute_wgsl::Shader;
use proptest::strategy::Strategy;
use proptest::test_runner::{Config, RngSeed, TestCaseResult, TestRunner};

pub(crate) struct Rig {
    pub(crate) gpu: Headless,
}

pub(crate) const SRC: &str = "{ name: src, access: read, element: u32 }";

pub(crate) fn out(run: &Run) -> &Buffer {
    run.outputs().next().unwrap().1
}

/// Checks `property` on the same `cases` values every time.
pub(crate) fn holds<S: Strategy>(
    cases: u32,
    values: &S,
    property: impl Fn(S::Value) -> TestCaseResult,
) {
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    };
    TestRunner::new(config).run(values, property).unwrap();
}

impl Rig {
    pub(crate) fn new() -> Self {
        compute_testing::claim_device();
        Self {
            gpu: Headless::open(DeviceOptions::portable(true)).unwrap(),
        }
    }

    /// Its `main` runs `statements` with the invocation's index in `i`.
    pub(crate) fn kernel(&self, name: &str, bindings: &str, statements: &str) -> (Program, Kernel) {
        let body = format!(
            "@compute @workgroup_size(64)\nfn main(@builtin(global_invocation_id) id: vec3<u32>) {{\nlet i = id.x;\n{statements}\n}}"
        );
        self.whole(name, bindings, &body)
    }

    pub(crate) fn whole(&self, name: &str, bindings: &str, body: &str) -> (Program, Kernel) {
        let program = self.gpu.client().create_program(name, name);
        let shader = Shader::from_text(bindings, body).unwrap_or_else(|errors| panic!("{errors}"));
        (program.clone(), Kernel::new(program, shader))
    }

    pub(crate) fn variant(&self, name: &str, bindings: &str, statements: &str) -> Variant {
        self.kernel(name, bindings, statements)
            .1
            .variant([])
            .unwrap()
    }

    /// Appends the multiples of its param `divisor`.
    pub(crate) fn multiples(&self, capacity: &str) -> Variant {
        self.variant(
            "multiples",
            &format!("determinism: float_order\nparams: [{{ name: divisor, type: int, default: 1 }}]\nbindings: [{SRC}, {{ name: kept, element: u32, capacity: {capacity}, append: true }}]"),
            "if i < zero_n() && src_get(i) % u32(params.divisor) == 0u { kept_append(src_get(i)); }",
        )
    }

    pub(crate) fn tripler(&self) -> Variant {
        self.variant(
            "tripler",
            &format!("bindings: [{SRC}, {{ name: dst, element: u32, count: len(src) }}]"),
            "if i < src_len() { dst_set(i, src_get(i) * 3u); }",
        )
    }

    pub(crate) fn words(&self, name: &str, values: &[u32]) -> Buffer {
        let desc = BufferDesc::new(ElementType::u32(), values.len() as u64).readback();
        let buffer = self.gpu.client().create_buffer(name, desc).unwrap();
        buffer.write(values, 0).unwrap();
        buffer
    }

    pub(crate) fn try_read(&mut self, buffer: &Buffer) -> Result<Vec<f64>, AbiError> {
        let mut read = LiveRead::start(buffer)?;
        self.gpu.drain();
        Ok(read.poll()?.unwrap())
    }

    pub(crate) fn read(&mut self, buffer: &Buffer) -> Vec<u32> {
        self.try_read(buffer)
            .unwrap()
            .into_iter()
            .map(|number| number as u32)
            .collect()
    }

    pub(crate) fn sorted(&mut self, buffer: &Buffer) -> Vec<u32> {
        let mut values = self.read(buffer);
        values.sort_unstable();
        values
    }

    /// Stored and wanted.
    pub(crate) fn count(&mut self, buffer: &Buffer) -> (u64, u64) {
        let mut read = CountRead::start(buffer).unwrap();
        self.gpu.drain();
        read.poll().unwrap().unwrap()
    }
}
