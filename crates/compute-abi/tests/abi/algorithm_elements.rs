//! The algorithms over vectors, matrices and structs, held to the CPU's results on both paths.

use compute_abi::{AlgorithmPath, Histogram, Keep, Op, Overflow, Reduce, Scan, Sort};
use compute_gpu::{Buffer, ElementType, wgpu};
use compute_schema::Vec3Stride;

use crate::algorithm_oracle::{AWKWARD, Bench, Fill, PATHS, RANDOM, Type, particle, struct_of};

/// Few enough keys for many to be equal.
const REPEATING: Fill = |rng, _| rng.u32(..64).wrapping_mul(0x0f0f_1235);

/// An element type, an expression that gives one of its words, and that word's place and type.
struct Case {
    element: ElementType,
    key: &'static str,
    word: usize,
    kind: Type,
}

fn named(name: &str) -> ElementType {
    ElementType::named(name).unwrap()
}

fn padded(name: &str) -> ElementType {
    named(name).with_stride(Vec3Stride::Padded).unwrap()
}

fn case(element: ElementType, key: &'static str, word: usize, kind: Type) -> Case {
    Case {
        element,
        key,
        word,
        kind,
    }
}

/// The places are worked out by hand, from WGSL's rules.
fn cases() -> Vec<Case> {
    // The structs and one field are named as things in the kernels are.
    let wgsl = "
        struct Place { turn: mat3x3f, hits: array<atomic<u32>, 3> }
        struct Grid { len: f32, @size(20) a: u32, @align(64) places: array<Place, 2>, @size(72) last: i32 }
        struct Odd { a: u32, b: f32, c: i32, d: u32, e: u32 }
        struct One { only: i32 }
        struct Long { items: array<u32, 300>, key: f32 }";
    vec![
        case(named("u32"), "bitcast<i32>(v)", 0, Type::I32),
        case(named("vec2i"), "v.y", 1, Type::I32),
        case(named("vec3"), "v.z", 2, Type::F32),
        case(padded("vec3u"), "v.y", 1, Type::U32),
        case(named("mat4"), "v[2].y", 9, Type::F32),
        case(struct_of("One", wgsl), "v.only", 0, Type::I32),
        case(struct_of("Odd", wgsl), "v.d", 3, Type::U32),
        case(
            struct_of("Grid", wgsl),
            "v.places[1].hits[2]",
            46,
            Type::U32,
        ),
        case(
            struct_of("Grid", wgsl),
            "v.places[0].turn[1].z",
            22,
            Type::F32,
        ),
        case(struct_of("Long", wgsl), "v.key", 300, Type::F32),
    ]
}

impl Case {
    fn words(&self) -> usize {
        self.element.stride() as usize / 4
    }

    fn key_of(&self, element: &[u32]) -> u32 {
        element[self.word]
    }

    /// The indices of the first `live` elements, in sorted order. NaNs go by their bits.
    fn order(&self, bits: &[u32], live: usize, descending: bool) -> Vec<usize> {
        let nan = |bits: u32| (bits >> 31, if bits >> 31 == 1 { !bits } else { bits });
        let keys = Vec::from_iter(bits.chunks(self.words()).map(|it| self.key_of(it)));
        let mut order = Vec::from_iter(0..keys.len());
        order[..live].sort_by(|&a, &b| {
            let [a, b] = if descending { [b, a] } else { [a, b] }.map(|at| keys[at]);
            self.kind.compare(a, b).then(nan(a).cmp(&nan(b)))
        });
        order
    }

    /// Sorts, compacts and reduces `len` elements, of which the first `live` count.
    fn check(&self, bench: &mut Bench, len: usize, live: Option<usize>, fill: Fill) {
        let algorithms = bench.algorithms.clone();
        let bits = bench.bits((len * self.words()) as u64, fill);
        let input = bench.buffer_of(&self.element, &bits);
        live.inspect(|&live| bench.count(&input, live as u32));
        let live = live.unwrap_or(len).min(len);
        let elements = || bits.chunks(self.words()).take(live);
        let what = |call| (call, self.element.name(), self.key, len, live);

        let keys = elements().map(|it| self.key_of(it));
        let most = keys.fold(self.kind.identity(Op::Max), |a, b| {
            self.kind.combine(Op::Max, a, b)
        });
        let result = algorithms.reduce(&input, Reduce::new(Op::Max).of(self.key), None);
        bench.expect(&result.unwrap(), &[most], &what("reduce"));

        let is_kept = |&(at, it): &(usize, &[u32])| self.key_of(it) & 1 == 1 || at % 7 == 0;
        let kept = elements().enumerate().filter(is_kept);
        let kept = Vec::from_iter(kept.flat_map(|(_, it)| it).copied());
        let flags = bits
            .chunks(self.words())
            .enumerate()
            .map(|it| is_kept(&it).into());
        let flags = bench.buffer(Type::U32, &Vec::from_iter(flags));
        let condition = format!("(bitcast<u32>({}) & 1u) == 1u || i % 7u == 0u", self.key);
        for keep in [Keep::Where(&condition), Keep::Flags(&flags)] {
            let result = algorithms.compact(&input, keep, None).unwrap();
            assert_eq!(result.element(), &self.element);
            bench.expect(&result, &kept, &what("compact"));
        }

        let descending = len % 2 == 1;
        let order = self.order(&bits, live, descending);
        let value_bits = bench.bits(3 * len as u64, RANDOM);
        let values = bench.buffer_of(&named("vec3u"), &value_bits);
        let sort = Sort::default().by(self.key).descending(descending);
        algorithms.sort(&input, sort.values(&values)).unwrap();
        let sorted = gathered(&bits, self.words(), &order);
        bench.expect(&input.whole(), &sorted, &what("sort"));
        bench.expect(&values, &gathered(&value_bits, 3, &order), &what("values"));
        flags.destroy();
    }
}

fn gathered(bits: &[u32], words: usize, order: &[usize]) -> Vec<u32> {
    let elements = order.iter().flat_map(|at| &bits[at * words..][..words]);
    elements.copied().collect()
}

#[test]
fn whole_elements_of_every_layout_move_with_their_padding() {
    for mut bench in PATHS.map(Bench::new) {
        for case in cases() {
            case.check(&mut bench, 4001, None, REPEATING);
            case.check(&mut bench, 0, None, RANDOM);
        }
        // Past one merge, the elements are gathered, in pieces of one, two and four words.
        for case in cases().iter().filter(|it| matches!(it.key, "v.d" | "v.y")) {
            case.check(&mut bench, 17_001, None, REPEATING);
        }
    }
}

#[test]
fn structs_around_every_edge_with_awkward_keys_and_live_counts() {
    let case = case(particle(), "v.life", 3, Type::F32);
    for mut bench in PATHS.map(Bench::new) {
        let edges = bench
            .algorithms
            .tile_lens()
            .into_iter()
            .chain([1, 128, 256]);
        for len in edges.flat_map(|edge| edge - 1..=edge + 1) {
            case.check(&mut bench, len as usize, None, RANDOM);
        }
        for fill in AWKWARD {
            case.check(&mut bench, 9000, None, fill);
        }
        for live in [0, 1, 5000, 20_000] {
            case.check(&mut bench, 9000, Some(live), REPEATING);
            case.check(&mut bench, 17_000, Some(live), REPEATING);
        }
    }
}

#[test]
fn scalar_keys_take_values_of_any_type() {
    let keys = case(named("f32"), "v", 0, Type::F32);
    for (path, len) in PATHS.into_iter().flat_map(|it| [(it, 5000), (it, 17_000)]) {
        let mut bench = Bench::new(path);
        let bits = bench.bits(len, AWKWARD[3]);
        let order = keys.order(&bits, bits.len(), false);
        for element in [particle(), struct_of("One", "struct One { only: f32 }")] {
            let words = element.stride() as usize / 4;
            let value_bits = bench.bits(len * words as u64, RANDOM);
            let (input, values) = (
                bench.buffer(Type::F32, &bits),
                bench.buffer_of(&element, &value_bits),
            );
            bench
                .algorithms
                .sort(&input, Sort::default().values(&values))
                .unwrap();
            bench.expect(&input, &gathered(&bits, 1, &order), &element.name());
            bench.expect(
                &values,
                &gathered(&value_bits, words, &order),
                &element.name(),
            );
        }
    }
}

/// Checks a reduction and both scans. `terms` has the lanes of each element, with no padding.
fn check_lanes(
    bench: &mut Bench,
    input: &Buffer,
    options: Reduce<'_>,
    kind: Type,
    terms: &[Vec<u32>],
) {
    let (algorithms, op, lanes) = (bench.algorithms.clone(), options.op, terms[0].len());
    let mut sums = vec![vec![kind.identity(op); lanes]];
    for term in terms {
        let lanes = sums[sums.len() - 1].iter().zip(term);
        sums.push(
            lanes
                .map(|(&sum, &next)| kind.combine(op, sum, next))
                .collect(),
        );
    }
    let mut expect = |result: Buffer, sums: &[Vec<u32>]| {
        let padding = result.element().stride() as usize / 4 - lanes;
        let words = sums
            .iter()
            .flat_map(|sum| [&sum[..], &[0][..padding]].concat());
        bench.expect(
            &result,
            &Vec::from_iter(words),
            &(input.element().name(), options),
        );
    };
    expect(
        algorithms.reduce(input, options, None).unwrap(),
        &sums[terms.len()..],
    );
    let mut scan = Scan::new(op);
    scan.of = options.of;
    expect(algorithms.scan(input, scan).unwrap(), &sums[1..]);
    expect(
        algorithms.scan(input, scan.exclusive(true)).unwrap(),
        &sums[..terms.len()],
    );
}

#[test]
fn vectors_are_reduced_and_scanned_by_lane() {
    const SMALL: Fill = |rng, _| (rng.i32(-3..=3) as f32).to_bits();
    for mut bench in [PATHS[0], PATHS[1], AlgorithmPath::Adversarial].map(Bench::new) {
        for (element, of, lanes, kind, op, fill) in [
            (named("vec2u"), None, 0..2, Type::U32, Op::Add, RANDOM),
            (named("vec3"), None, 0..3, Type::F32, Op::Min, AWKWARD[3]),
            (padded("vec3"), None, 0..3, Type::F32, Op::Add, SMALL),
            (named("vec4i"), None, 0..4, Type::I32, Op::Max, RANDOM),
            (
                particle(),
                Some("v.velocity"),
                4..7,
                Type::F32,
                Op::Add,
                SMALL,
            ),
            (
                particle(),
                Some("v.position"),
                0..3,
                Type::F32,
                Op::Max,
                RANDOM,
            ),
            (particle(), Some("v.id"), 7..8, Type::U32, Op::Add, RANDOM),
        ] {
            let words = element.stride() as usize / 4;
            for len in [1, 4096, 20_011] {
                let bits = bench.bits(len * words as u64, fill);
                let terms = Vec::from_iter(bits.chunks(words).map(|it| it[lanes.clone()].to_vec()));
                let mut options = Reduce::new(op);
                options.of = of.map(Into::into);
                let input = bench.buffer_of(&element, &bits);
                check_lanes(&mut bench, &input, options, kind, &terms);
            }
        }
    }
}

#[test]
fn a_late_tile_of_structs_is_tested_again_by_those_after_it() {
    let mut bench = Bench::new(AlgorithmPath::Adversarial);
    case(particle(), "v.id", 7, Type::U32).check(&mut bench, 30_000, None, RANDOM);
}

#[test]
fn out_takes_vectors_at_its_own_stride_and_as_many_structs_as_fit() {
    for mut bench in PATHS.map(Bench::new) {
        let algorithms = bench.algorithms.clone();
        let flat = bench.buffer_of(&named("vec3u"), &[1, 2, 3, 10, 20, 30]);
        let out = bench.buffer_of(&padded("vec3u"), &[9; 12]);
        algorithms.scan(&flat, Scan::default().out(&out)).unwrap();
        assert_eq!(bench.read(&out), [1, 2, 3, 9, 11, 22, 33, 9]);
        algorithms
            .reduce(&flat, Reduce::default().of("v.zyx"), Some(&out))
            .unwrap();
        assert_eq!(bench.read(&out), [33, 22, 11, 9]);
        let error = algorithms
            .compact(&flat, Keep::Where("true"), Some(&out))
            .unwrap_err();
        assert!(
            error
                .to_string()
                .ends_with("has a stride of 16, and the input of 12")
        );
        algorithms
            .scan(&flat, Scan::default().of("v * 2u").out(&flat))
            .unwrap();
        assert_eq!(bench.read(&flat), [2, 4, 6, 22, 44, 66]);

        let bits = Vec::from_iter(0..80);
        let input = bench.buffer_of(&particle(), &bits);
        for room in [0, 2] {
            let short = bench.buffer_of(&particle(), &vec![0; 8 * room]);
            let keep = Keep::Where("i >= 5u");
            algorithms
                .compact_with(&input, keep, Some(&short), Overflow::Drop)
                .unwrap();
            assert_eq!(bench.read(&short), bits[40..][..8 * room]);
            algorithms.compact(&input, keep, Some(&short)).unwrap();
            let error = bench
                .gpu
                .wait(&short.live_count().unwrap().read().unwrap())
                .unwrap_err();
            let overflow = format!("appended 5 elements to `out`, which holds {room}");
            assert!(error.to_string().contains(&overflow), "{error}");
        }
    }
}

#[test]
fn halves_are_read_where_the_device_has_them_and_move_anywhere() {
    let element = struct_of(
        "Small",
        "enable f16; struct Small { a: f16, b: f16, id: u32 }",
    );
    // `b` is 2, 1 and 3.
    let bits = [0x4000_0000, 0, 0x3c00_0000, 1, 0x4200_0000, 2];
    for mut bench in PATHS.map(Bench::new) {
        let input = bench.buffer_of(&element, &bits);
        let sorted = bench
            .algorithms
            .sort(&input, Sort::default().by("f32(v.b)"));
        if bench
            .gpu
            .device()
            .features()
            .contains(wgpu::Features::SHADER_F16)
        {
            sorted.unwrap();
        } else {
            assert!(sorted.unwrap_err().to_string().contains("f16"));
            let keys = bench.buffer(Type::U32, &[2, 1, 3]);
            bench
                .algorithms
                .sort(&keys, Sort::default().values(&input))
                .unwrap();
        }
        assert_eq!(bench.read(&input), gathered(&bits, 2, &[1, 0, 2]));
    }
}

#[test]
fn a_failure_reaches_what_is_made_from_structs_and_no_later_call() {
    let mut bench = Bench::new(AlgorithmPath::Tuned);
    let algorithms = bench.algorithms.clone();
    let good = bench.buffer_of(&particle(), &[1; 80]);
    let counts = bench.buffer(Type::U32, &[0; 2]);
    // To be refused is to see the failure, so each result is read after a failure of its own.
    for (read, is_marked) in (0..4).flat_map(|read| [(read, true), (read, false)]) {
        let input = bench.buffer_of(&particle(), &[0; 72]);
        let condition = if is_marked { "true" } else { "i > 0u" };
        algorithms
            .compact(&good, Keep::Where(condition), Some(&input))
            .unwrap();
        let values = bench.buffer_of(&named("vec2"), &[0; 18]);
        algorithms
            .sort(&input, Sort::default().by("v.id").values(&values))
            .unwrap();
        let histogram = Histogram::new(2, [0.0, 2.0]).of("v.id").out(&counts);
        let results = [
            values,
            algorithms
                .reduce(&input, Reduce::default().of("v.position"), None)
                .unwrap(),
            algorithms.histogram(&input, histogram).unwrap(),
            input,
        ];
        let outcome = bench.gpu.wait(&results[read].read().unwrap());
        assert_eq!(outcome.is_err(), is_marked, "result {read}");
    }
}
