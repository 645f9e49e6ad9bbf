//! Random shaders: what usage calls untouched makes no difference on the device, and usage never
//! claims more than naga does.

use compute_gpu::{Dispatch, Program};
use compute_wgsl::naga::valid::{Capabilities, GlobalUse, ValidationFlags, Validator};
use compute_wgsl::{Compiled, Profile, Shader};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::rig::*;

const INPUTS: usize = 7;
const PARAMS: usize = 4;
const HELPERS: usize = 3;
/// Every input has at least this many words, and shaders index no further.
const WORDS: usize = 4;

const PRELUDE: &str = "
const ON = true; const OFF = false; const TWO = 2u; override FAST = true; override LEVEL = 1u;
var<private> hash: u32;
fn fold(word: u32) { hash = (hash ^ word) * 0x9e3779b1u + 1u; hash ^= hash >> 15u; }";

struct Author {
    rng: TestRng,
    /// Whether it writes branches that constants decide.
    uses_constants: bool,
    /// How many helpers the function being written may call.
    callable: usize,
}

impl Author {
    fn new(uses_constants: bool) -> Self {
        Self {
            rng: TestRng::deterministic_rng(RngAlgorithm::ChaCha),
            uses_constants,
            callable: 0,
        }
    }

    fn below(&mut self, bound: usize) -> usize {
        self.rng.next_u32() as usize % bound
    }

    fn one_of(&mut self, choices: &[&str]) -> String {
        choices[self.below(choices.len())].to_owned()
    }

    fn wants_constant(&mut self) -> bool {
        self.uses_constants && self.below(4) > 0
    }

    fn shader(&mut self) -> Shader {
        let inputs = (0..INPUTS).map(|index| format!(", {{ name: in{index}, element: u32 }}"));
        let params =
            (0..PARAMS).map(|index| format!("{{ name: p{index}, type: int, default: 0 }}"));
        let schema = format!(
            "bindings: [{{ name: out, element: u32 }}{}]\nparams: [{}]",
            inputs.collect::<String>(),
            params.collect::<Vec<_>>().join(", ")
        );
        let mut functions = PRELUDE.to_owned();
        for index in 0..HELPERS {
            self.callable = index;
            functions += &format!(
                "\nfn f{index}(flag: bool, n: u32, total: ptr<function, u32>) -> bool {{\n\
                 let three = TWO + 1u; let all = params;\n{}return {};\n}}",
                self.block(2, false),
                self.condition(1),
            );
        }
        let flag = if self.uses_constants { "ON" } else { "i == 0u" };
        let n = if self.uses_constants { "TWO" } else { "i" };
        let main = format!(
            "if i > 0u {{ return; }} var total = 0u; let last = f{}({flag}, {n}, &total);\n\
             out[0] = hash; out[1] = total; out[2] = u32(last);",
            HELPERS - 1
        );
        kernel_with(&schema, &functions, &main)
    }

    fn data(&mut self) -> String {
        let (input, word, param) = (self.below(INPUTS), self.below(WORDS), self.below(PARAMS));
        match self.below(7) {
            0 | 1 => format!("in{input}[{word}]"),
            2 => format!("in{input}_get({word}u)"),
            3 => format!("in{input}_len()"),
            4 => format!("arrayLength(&in{input})"),
            5 => format!("u32(params.p{param})"),
            _ => format!("u32(all.p{param})"),
        }
    }

    fn number(&mut self) -> String {
        if self.wants_constant() {
            let wrapping = ["(n - 3u)", "(n * 0x80000001u)", "(7u / n)"];
            let plain = ["0u", "TWO", "LEVEL", "three", "n", "(n + 1u)", "u32(flag)"];
            self.one_of(&[&plain[..], &wrapping].concat())
        } else {
            format!("((hash + {}) % 4u)", self.data())
        }
    }

    fn condition(&mut self, depth: usize) -> String {
        match self.below(if depth == 0 { 2 } else { 6 }) {
            0 if self.wants_constant() => self.one_of(&["ON", "OFF", "FAST", "flag", "!flag"]),
            0..=2 => {
                let comparison = self.one_of(&["<", "<=", "==", "!=", ">=", ">"]);
                format!("({} {comparison} {}u)", self.number(), 1 + self.below(2))
            }
            3 if self.callable > 0 => self.call(),
            _ => {
                let operator = self.one_of(&["&&", "||", "&&", "||", "&", "|", "!="]);
                let (left, right) = (self.condition(depth - 1), self.condition(depth - 1));
                format!("({left} {operator} {right})")
            }
        }
    }

    fn call(&mut self) -> String {
        let helper = self.below(self.callable);
        format!("f{helper}({}, {}, total)", self.condition(0), self.number())
    }

    fn block(&mut self, depth: usize, in_loop: bool) -> String {
        (0..1 + self.below(2) + depth / 2)
            .map(|_| self.statement(depth, in_loop) + "\n")
            .collect()
    }

    fn statement(&mut self, depth: usize, in_loop: bool) -> String {
        let (input, word) = (self.below(INPUTS), self.below(WORDS));
        let inner = |author: &mut Self, in_loop| author.block(depth - 1, in_loop);
        match self.below(if depth == 0 { 6 } else { 13 }) {
            0 | 1 => format!("fold({});", self.data()),
            2 => format!("{{ let p = &in{input}; *total += (*p)[{word}]; }}"),
            3 => self.one_of(&[
                &format!("in{input}[{word}] = hash;"),
                &format!("in{input}_set({word}u, hash);"),
                &format!("{{ let p = &in{input}[{word}]; *p += 1u; }}"),
            ]),
            4 => {
                let jumps = ["return flag;", "break;", "continue;"];
                let jump = self.one_of(&jumps[..if in_loop { 3 } else { 1 }]);
                format!("if {} {{ {jump} }}", self.condition(1))
            }
            5 | 6 if self.callable > 0 => format!("fold(u32({}));", self.call()),
            5 => format!("fold(u32({}));", self.condition(1)),
            6..=8 => format!(
                "if {} {{\n{}}} else if {} {{\n{}}}",
                self.condition(2),
                inner(self, in_loop),
                self.condition(1),
                inner(self, in_loop),
            ),
            9 | 10 => format!(
                "switch {} {{ case 0u, 3u: {{\n{}}} case 1u, default: {{\n{}}} case 2u: {{\n{}}} }}",
                self.number(),
                inner(self, in_loop),
                inner(self, in_loop),
                inner(self, in_loop),
            ),
            11 => format!(
                "for (var k = 0u; k < 2u && {}; k++) {{\n{}}}",
                self.condition(1),
                inner(self, true),
            ),
            _ => format!(
                "{{ var k = 0u; loop {{\n{}continuing {{ k++; fold({}); break if k > 1u; }} }} }}",
                inner(self, true),
                self.data(),
            ),
        }
    }

    fn words(&mut self, count: usize) -> Vec<u32> {
        (0..count).map(|_| self.rng.next_u32() >> 1).collect()
    }
}

fn compiled(shader: &Shader) -> Compiled {
    let compiled = shader.compile(&Profile::portable());
    compiled.unwrap_or_else(|errors| panic!("{errors}"))
}

fn text(shader: &Shader) -> String {
    let generated = shader.generate(&Profile::portable()).unwrap();
    generated.text().to_owned()
}

/// `out`, then each input, after one dispatch.
fn run(rig: &mut Rig, program: &Program, inputs: &[Vec<u32>], params: &[u32]) -> Vec<Vec<u32>> {
    let mut buffers = vec![rig.words("out", &[0; 3])];
    buffers.extend(inputs.iter().map(|words| rig.words("input", words)));
    let mut dispatch = buffers.iter().fold(Dispatch::new(1), Dispatch::bind);
    for (index, &value) in params.iter().enumerate() {
        dispatch = dispatch.param(&format!("p{index}"), value as i32);
    }
    program.dispatch(&dispatch).unwrap();
    let reads: Vec<_> = buffers.iter().map(|each| each.read().unwrap()).collect();
    let contents = |read| rig.gpu.wait(read).unwrap().to_vec();
    reads.iter().map(contents).collect()
}

#[test]
fn what_is_reported_untouched_makes_no_difference_on_the_device() {
    const CASES: usize = 60;
    let mut rig = Rig::new();
    let mut author = Author::new(true);
    let (mut pruned, mut sensitive) = (0, 0);
    for case in 0..CASES {
        let shader = author.shader();
        let compiled = compiled(&shader);
        let usage = &compiled.usage;
        let program = rig.ready(&format!("case{case}"), shader.clone());
        let mut outputs = Vec::new();
        for _ in 0..3 {
            let mut inputs: Vec<_> = (0..INPUTS).map(|_| author.words(WORDS)).collect();
            let mut params = author.words(PARAMS);
            let before = run(&mut rig, &program, &inputs, &params);
            for (index, input) in inputs.iter_mut().enumerate() {
                let how = usage.bindings[index + 1];
                let is_unchanged = before[index + 1] == *input;
                assert!(how.written || is_unchanged, "in{index}\n{}", text(&shader));
                if !how.read {
                    let longer = if how.used { 0 } else { 1 + author.below(3) };
                    *input = author.words(WORDS + longer);
                }
            }
            for (value, used) in params.iter_mut().zip(usage.params.values()) {
                if !used {
                    *value = author.words(1)[0];
                }
            }
            let after = run(&mut rig, &program, &inputs, &params);
            assert_eq!(before[0], after[0], "{usage:?}\n{}", text(&shader));
            for index in (1..=INPUTS).filter(|&index| usage.bindings[index].read) {
                assert_eq!(before[index], after[index], "{usage:?}\n{}", text(&shader));
            }
            outputs.push(after[0].clone());
        }
        let dropped = |&(ours, nagas): &(Uses, Uses)| nagas[0] && !ours[0];
        pruned += usize::from(beside_nagas(&compiled).iter().any(dropped));
        sensitive += usize::from(outputs[0] != outputs[1]);
    }
    assert!(pruned > CASES / 2, "constants freed an input in {pruned}");
    assert!(sensitive > CASES / 2, "inputs mattered in {sensitive}");
}

/// Used, read, written.
type Uses = [bool; 3];

/// For each binding, what usage says and what naga says.
fn beside_nagas(compiled: &Compiled) -> Vec<(Uses, Uses)> {
    let mut validator = Validator::new(ValidationFlags::all(), Capabilities::all());
    let info = validator.validate(&compiled.module).unwrap();
    let mut pairs = Vec::new();
    for (name, ours) in &compiled.usage.bindings {
        let nagas = (compiled.module.global_variables.iter())
            .find(|(_, global)| global.name.as_ref() == Some(name))
            .map_or(GlobalUse::empty(), |(at, _)| info.get_entry_point(0)[at]);
        pairs.push((
            [ours.used, ours.read, ours.written],
            [GlobalUse::all(), GlobalUse::READ, GlobalUse::WRITE].map(|how| nagas.intersects(how)),
        ));
    }
    pairs
}

#[test]
fn usage_is_within_nagas_and_equal_to_it_without_constant_branches() {
    for uses_constants in [true, false] {
        let mut author = Author::new(uses_constants);
        for _ in 0..50 {
            let shader = author.shader();
            for (ours, nagas) in beside_nagas(&compiled(&shader)) {
                let is_within = std::iter::zip(ours, nagas).all(|(ours, nagas)| nagas || !ours);
                let holds = if uses_constants {
                    is_within
                } else {
                    ours == nagas
                };
                assert!(holds, "{ours:?}, naga {nagas:?}\n{}", text(&shader));
            }
        }
    }
}
