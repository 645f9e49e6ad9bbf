//! The algorithms on the CPU, and the check of one input against them.

use std::cmp::Ordering;

use compute_abi::{AlgorithmPath, Algorithms, Keep, Op, Scan, Sort};
use compute_gpu::{Buffer, BufferDesc, DeviceOptions, ElementType, Headless, Limits, open_device};
use compute_wgsl::Shader;
use fastrand::Rng;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Type {
    U32,
    I32,
    F32,
}

impl Type {
    /// With -0 before 0. NaNs are last, and equal here.
    pub(crate) fn compare(self, a: u32, b: u32) -> Ordering {
        let [x, y] = [a, b].map(f32::from_bits);
        match self {
            Self::U32 => a.cmp(&b),
            Self::I32 => (a as i32).cmp(&(b as i32)),
            Self::F32 if x.is_nan() || y.is_nan() => x.is_nan().cmp(&y.is_nan()),
            Self::F32 => x.total_cmp(&y),
        }
    }

    pub(crate) fn identity(self, op: Op) -> u32 {
        match (op, self) {
            (Op::Min, Self::U32) => u32::MAX,
            (Op::Min, Self::I32) => i32::MAX as u32,
            (Op::Max, Self::I32) => i32::MIN as u32,
            (Op::Min, Self::F32) => f32::INFINITY.to_bits(),
            (Op::Max, Self::F32) => f32::NEG_INFINITY.to_bits(),
            _ => 0,
        }
    }

    pub(crate) fn combine(self, op: Op, sum: u32, next: u32) -> u32 {
        match op {
            Op::Add if self == Self::F32 => (f32::from_bits(sum) + f32::from_bits(next)).to_bits(),
            Op::Add => sum.wrapping_add(next),
            _ if self == Self::F32 && f32::from_bits(next).is_nan() => sum,
            Op::Min => std::cmp::min_by(sum, next, |a, b| self.compare(*a, *b)),
            _ => std::cmp::max_by(sum, next, |a, b| self.compare(*a, *b)),
        }
    }
}

/// The bits of an input, for any type.
pub(crate) type Fill = fn(&mut Rng, u32) -> u32;

pub(crate) const RANDOM: Fill = |rng, _| rng.u32(..);

/// All equal, rising, falling, and a few extremes: both zeros, both infinities, NaNs of both signs.
pub(crate) const AWKWARD: [Fill; 4] = [
    |_, _| u32::MAX,
    |_, at| at.wrapping_mul(257),
    |_, at| 0x7f00_0000 - at,
    |rng, _| {
        [
            0,
            1,
            0x8000_0000,
            0x8000_0001,
            0x7f80_0000,
            0xff80_0000,
            0x7fff_ffff,
            0xffc0_0000,
            0xbf80_0000,
        ][rng.usize(..9)]
    },
];

/// The struct `name` of these declarations.
pub(crate) fn struct_of(name: &str, wgsl: &str) -> ElementType {
    let shader = Shader::from_text("bindings: []", wgsl).unwrap();
    ElementType::of_struct(shader.struct_layout(name).unwrap()).unwrap()
}

/// Eight words.
pub(crate) fn particle() -> ElementType {
    let wgsl = "struct Particle { position: vec3f, life: f32, velocity: vec3f, id: u32 }";
    struct_of("Particle", wgsl)
}

pub(crate) const PATHS: [AlgorithmPath; 2] = [AlgorithmPath::Tuned, AlgorithmPath::Portable];

pub(crate) struct Bench {
    pub(crate) gpu: Headless,
    pub(crate) algorithms: Algorithms,
    rng: Rng,
}

impl Bench {
    /// The portable path runs on a device with no more than WebGPU guarantees.
    pub(crate) fn new(path: AlgorithmPath) -> Self {
        Self::with(
            path,
            DeviceOptions::portable(path == AlgorithmPath::Portable),
            Limits::default(),
        )
    }

    pub(crate) fn with(path: AlgorithmPath, options: DeviceOptions, limits: Limits) -> Self {
        compute_testing::claim_device();
        let (device, queue) = open_device(options).unwrap();
        Self::on(path, Headless::new(&device, &queue, limits))
    }

    pub(crate) fn on(path: AlgorithmPath, gpu: Headless) -> Self {
        let algorithms = Algorithms::new(gpu.client(), path);
        assert_eq!(algorithms.path(), path, "the adapter has no subgroups");
        Self {
            gpu,
            algorithms,
            rng: Rng::with_seed(1),
        }
    }

    pub(crate) fn bits(&mut self, len: u64, fill: Fill) -> Vec<u32> {
        (0..len as u32).map(|at| fill(&mut self.rng, at)).collect()
    }

    pub(crate) fn buffer(&self, kind: Type, bits: &[u32]) -> Buffer {
        let element = ElementType::named(&format!("{kind:?}").to_lowercase()).unwrap();
        self.buffer_of(&element, bits)
    }

    /// A buffer with these words, padding and all.
    pub(crate) fn buffer_of(&self, element: &ElementType, bits: &[u32]) -> Buffer {
        let len = bits.len() as u64 * 4 / u64::from(element.stride());
        let buffer = self
            .gpu
            .client()
            .create_buffer("data", BufferDesc::new(element.clone(), len).readback())
            .unwrap();
        buffer.write_u32(bits, 0).unwrap();
        buffer
    }

    /// Gives a buffer a live count.
    pub(crate) fn count(&self, buffer: &Buffer, wanted: u32) {
        let counter = buffer.start_count(|| Ok(self.buffer(Type::U32, &[0])));
        counter.unwrap().write_u32(&[wanted], 0).unwrap();
    }

    /// The words of its live elements.
    pub(crate) fn read(&mut self, buffer: &Buffer) -> Vec<u32> {
        let mut words = |buffer: &Buffer| {
            self.gpu
                .wait(&buffer.read().unwrap())
                .unwrap()
                .to_vec::<u32>()
        };
        let (mut all, each) = (words(buffer), buffer.element().stride() as usize / 4);
        all.truncate(
            buffer
                .live_count()
                .map_or(usize::MAX, |count| words(&count)[0] as usize * each),
        );
        all
    }

    /// Checks a result, and frees it.
    #[track_caller]
    pub(crate) fn expect(&mut self, result: &Buffer, expected: &[u32], what: &dyn std::fmt::Debug) {
        let found = self.read(result);
        if found != expected {
            let at = found
                .iter()
                .zip(expected)
                .take_while(|(a, b)| a == b)
                .count();
            let (path, lens) = (self.algorithms.path(), (found.len(), expected.len()));
            panic!(
                "{path:?} {what:?}: lengths {lens:?}; at {at}, {:x?} and not {:x?}",
                found.get(at),
                expected.get(at)
            );
        }
        result.destroy();
    }

    /// Floats that are to be added become small whole numbers, whose sums are exact in any order.
    pub(crate) fn check_sums(&mut self, kind: Type, op: Op, bits: &[u32]) {
        let small = |&bits: &u32| ((bits % 7) as f32 - 3.0).to_bits();
        let bits = if (kind, op) == (Type::F32, Op::Add) {
            bits.iter().map(small).collect()
        } else {
            bits.to_vec()
        };
        let mut sums = vec![kind.identity(op)];
        bits.iter()
            .for_each(|&next| sums.push(kind.combine(op, sums[sums.len() - 1], next)));
        let (input, len) = (self.buffer(kind, &bits), bits.len());
        self.expect(
            &self.algorithms.reduce(&input, op, None).unwrap(),
            &sums[len..],
            &("reduce", kind, op, len),
        );
        for (exclusive, expected) in [(false, &sums[1..]), (true, &sums[..len])] {
            let result = self
                .algorithms
                .scan(&input, Scan::new(op).exclusive(exclusive))
                .unwrap();
            self.expect(&result, expected, &("scan", kind, op, exclusive));
        }
        input.destroy();
    }

    pub(crate) fn check_compaction(&mut self, bits: &[u32]) {
        let is_kept = |&(at, &bits): &(usize, &u32)| (bits as i32) < 0 || at % 5 == 0;
        let expected = Vec::from_iter(
            bits.iter()
                .enumerate()
                .filter(is_kept)
                .map(|(_, &bits)| bits),
        );
        let flags = bits
            .iter()
            .enumerate()
            .map(|element| if is_kept(&element) { 0.5f32 } else { -0.0 }.to_bits());
        let (input, flags) = (
            self.buffer(Type::I32, bits),
            self.buffer(Type::F32, &Vec::from_iter(flags)),
        );
        for keep in [Keep::Where("v < 0 || i % 5u == 0u"), Keep::Flags(&flags)] {
            self.expect(
                &self.algorithms.compact(&input, keep, None).unwrap(),
                &expected,
                &(keep, bits.len()),
            );
        }
        [input, flags].iter().for_each(Buffer::destroy);
    }

    pub(crate) fn check_sort(&mut self, kind: Type, descending: bool, bits: &[u32]) {
        // NaNs go by their bits, the positive ones first.
        let nan = |bits: u32| (bits >> 31, if bits >> 31 == 1 { !bits } else { bits });
        let mut order = Vec::from_iter(0..bits.len() as u32);
        order.sort_by(|&a, &b| {
            let [a, b] = if descending { [b, a] } else { [a, b] }.map(|at| bits[at as usize]);
            kind.compare(a, b).then(nan(a).cmp(&nan(b)))
        });
        let sorted = Vec::from_iter(order.iter().map(|&at| bits[at as usize]));
        let indices = self.buffer(Type::U32, &Vec::from_iter(0..bits.len() as u32));
        for values in [None, Some(&indices)] {
            let keys = self.buffer(kind, bits);
            self.algorithms
                .sort(&keys, Sort::default().values(values).descending(descending))
                .unwrap();
            self.expect(&keys, &sorted, &("sort", kind, descending, values));
        }
        self.expect(&indices, &order, &("values", kind, descending));
    }

    pub(crate) fn check_all(&mut self, len: u64, fill: Fill) {
        let bits = self.bits(len, fill);
        self.check_sums(Type::U32, Op::Add, &bits);
        self.check_compaction(&bits);
        self.check_sort(Type::U32, false, &bits);
    }
}
