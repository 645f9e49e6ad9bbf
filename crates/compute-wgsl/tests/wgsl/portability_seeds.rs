//! Seeded shaders with barriers, subgroup operations and pointers in all kinds of control flow.
//! `cargo xtask tint` has them written out, each with its verdict in its name, for Tint to confirm.

use std::path::Path;
use std::{env, fs};

use compute_wgsl::Profile;
use compute_wgsl::naga::valid::Capabilities;

use crate::support::Folder;

const SEEDS: u64 = 900;
const HELPERS: usize = 3;

const DECLARATIONS: &str = "enable subgroups;
diagnostic(off, chromium.unreachable_code);
struct Pair { a: u32, b: array<u32, 4> }
@group(0) @binding(0) var<storage, read_write> written: array<u32>;
@group(0) @binding(1) var<storage> given: array<u32>;
@group(0) @binding(2) var<uniform> settings: vec4u;
@group(0) @binding(3) var canvas: texture_storage_2d<r32uint, read_write>;
@group(0) @binding(4) var picture: texture_storage_2d<r32uint, read>;
var<workgroup> tile: array<u32, 4>;
var<workgroup> counter: atomic<u32>;
var<private> own: u32;
";

const MAIN: &str = "@compute @workgroup_size(64)
fn main(
@builtin(local_invocation_index) lane: u32,
@builtin(workgroup_id) group: vec3u,
@builtin(subgroup_id) team: u32,
@builtin(subgroup_size) width: u32,
) {
";

/// The memory that a helper's last parameter points into, and what a call may pass for it.
const SPACES: [(&str, &[&str]); 6] = [
    ("function, u32", &["&x", "&y", "&z", "&pair.b[$i]"]),
    ("function, u32", &["&z", "&pair.a"]),
    ("private, u32", &["&own"]),
    ("workgroup, u32", &["&tile[$i]"]),
    ("storage, u32, read_write", &["&written[$i]"]),
    ("storage, u32", &["&given[$i]"]),
];

/// Writes one shader from templates, in which `$` and a letter stand for a part to choose.
struct Writer {
    state: u64,
    /// The operations that need uniformity in this shader.
    operations: &'static [&'static str],
    /// The place in [`SPACES`] of each helper so far.
    helpers: Vec<usize>,
    depth: usize,
    /// The jumps that may end a block here.
    jumps: Vec<&'static str>,
}

impl Writer {
    fn below(&mut self, count: usize) -> usize {
        self.state = (self.state.wrapping_mul(6_364_136_223_846_793_005)).wrapping_add(1);
        (self.state >> 33) as usize % count
    }

    fn one_of(&mut self, templates: &[&str]) -> String {
        let template = templates[self.below(templates.len())];
        self.fill(template)
    }

    fn fill(&mut self, template: &str) -> String {
        let mut pieces = template.split('$');
        let mut text = pieces.next().unwrap().to_owned();
        self.depth += 1;
        for piece in pieces {
            let (letter, rest) = piece.split_at(1);
            text += &match letter {
                "v" => self.value(),
                "i" => self.one_of(&["1", "x % 4", "$v % 4"]),
                "c" => self.condition(),
                "p" => self.place(),
                "b" => self.block(&[]),
                "l" => self.block(&["break;", "continue;"]),
                "k" => self.block(&["break;"]),
                _ => unreachable!("{template}"),
            };
            text += rest;
        }
        self.depth -= 1;
        text
    }

    fn is_in_main(&self) -> bool {
        self.helpers.len() == HELPERS
    }

    fn place(&mut self) -> String {
        match self.below(8) {
            0 if !self.is_in_main() => self.one_of(&["(*p)"]),
            1 => self.one_of(&["pair.a", "pair.b[$i]", "(*part)"]),
            _ => self.one_of(&["x", "y", "z"]),
        }
    }

    fn value(&mut self) -> String {
        match self.below(if self.depth > 6 { 14 } else { 20 }) {
            0 => self.one_of(&[
                "written[0]",
                "tile[1]",
                "own",
                "atomicAdd(&counter, 1u)",
                "atomicLoad(&counter)",
                "textureLoad(canvas, vec2u()).x",
            ]),
            1..=3 if self.is_in_main() => {
                self.one_of(&["lane", "lane", "group.x", "team", "width"])
            }
            1..=3 => self.one_of(&["n", "n", "(*p)", "(*q)"]),
            4..=9 => self.place(),
            10..=13 => self.one_of(&[
                "settings.x",
                "3u",
                "arrayLength(&written)",
                "textureDimensions(canvas).x",
            ]),
            14 | 15 if !self.helpers.is_empty() => self.call(),
            _ => self.one_of(&[
                "($v ^ $v)",
                "min($v, $v)",
                "given[$v]",
                "textureLoad(picture, vec2($v)).x",
            ]),
        }
    }

    fn condition(&mut self) -> String {
        self.one_of(&[
            "$v > 1",
            "$p > 1",
            "$p == $v",
            "($v > 1 && $v > 2)",
            "($p > 1 || $v > 2)",
        ])
    }

    fn call(&mut self) -> String {
        let helper = self.below(self.helpers.len());
        let mut locals = vec!["&x", "&x", "&y", "&y", "&pair.b[$i]"];
        locals.extend((!self.is_in_main()).then_some("p"));
        let (count, first) = (self.value(), self.one_of(&locals));
        let second = self.one_of(SPACES[self.helpers[helper]].1);
        format!("helper{helper}({count}, {first}, {second})")
    }

    fn block(&mut self, jumps: &[&'static str]) -> String {
        let outer = self.jumps.len();
        self.jumps.extend(jumps);
        let mut text = self.statements(2);
        if self.below(4) == 0 {
            text += &self.one_of(&self.jumps.clone());
        }
        self.jumps.truncate(outer);
        format!("{{\n{text}\n}}")
    }

    fn statements(&mut self, most: usize) -> String {
        let count = 1 + self.below(most);
        Vec::from_iter((0..count).map(|_| self.statement())).join("\n")
    }

    fn statement(&mut self) -> String {
        match self.below(if self.depth > 2 { 9 } else { 16 }) {
            0 => self.one_of(self.operations),
            1 if !self.helpers.is_empty() => format!("_ = {};", self.call()),
            2 => self.one_of(&[
                "pair = Pair();",
                "own = $v;",
                "written[1] = $v;",
                "$p++;",
                "{ let held = $v; $p = 0u; $p = held; }",
                "{ var fresh: u32; fresh ^= $v; $p = fresh; }",
            ]),
            1..=8 => self.one_of(&["$p = $v;", "$p = $v;", "$p ^= $v;", "$p = 2u;"]),
            _ => self.one_of(&[
                "if $c $b",
                "if $c $b",
                "if $c $b else $b",
                "if $c $b else if $c $b",
                "switch $v { case 0u, 1u $k default $k }",
                "while $c $l",
                "for (var k = 0u; k < $v; k++) $l",
                "loop { $l continuing { $p = $v; break if $c; } }",
                "loop { if $c { break; } $l }",
            ]),
        }
    }

    fn body(&mut self, leave: &'static str) -> String {
        self.jumps = vec![leave];
        let start = "var x = 0u; var y = 1u; var z: u32; var pair: Pair; let part = &pair.b[2];";
        format!("{start}\n{}\n", self.statements(3))
    }
}

fn shader(seed: u64) -> String {
    let mut writer = Writer {
        state: seed.wrapping_mul(0x9e37_79b9_7f4a_7c15),
        operations: match seed % 4 {
            0 => &[
                "$p = subgroupAdd($v);",
                "$p = subgroupBroadcastFirst($v);",
                "$p = subgroupExclusiveAdd($v);",
                "$p = subgroupShuffleUp($v, $p);",
                "@diagnostic(off, subgroup_uniformity) if $c { $p = subgroupMax($v); }",
            ],
            // Without operations, the verdict is on aliases and on the end of `main`.
            1 => &["$p = $v;"],
            _ => &[
                "workgroupBarrier();",
                "storageBarrier();",
                "textureBarrier();",
                "$p = workgroupUniformLoad(&tile[$i]);",
            ],
        },
        helpers: Vec::new(),
        depth: 0,
        jumps: Vec::new(),
    };
    let mut text = DECLARATIONS.to_owned();
    let mut functions = Vec::new();
    for helper in 0..HELPERS {
        let space = writer.below(SPACES.len());
        let pointee = SPACES[space].0;
        let store = match pointee != "storage, u32" && writer.below(2) == 0 {
            true => writer.fill("*q = $v;\n"),
            false => String::new(),
        };
        let (body, result) = (writer.body("return $v;"), writer.value());
        functions.push(format!(
            "fn helper{helper}(n: u32, p: ptr<function, u32>, q: ptr<{pointee}>) -> u32 {{\n{body}{store}return {result};\n}}\n"
        ));
        writer.helpers.push(space);
    }
    let mut main = format!("{MAIN}{}", writer.body("return;"));
    main += &writer.fill("if $c { workgroupBarrier(); }\n}\n");
    // Tint judges every function, and compute only those that the entry point reaches.
    for (helper, function) in functions.iter().enumerate().rev() {
        if main.contains(&format!("helper{helper}(")) {
            main += function;
        }
    }
    text += &main;
    text
}

#[test]
fn seeded_portable_wgsl_gets_a_mix_of_verdicts() {
    let mut profile = Profile::portable();
    profile.capabilities |= Capabilities::SUBGROUP;
    let mut messages = Vec::new();
    for seed in 0..SEEDS {
        let text = shader(seed);
        let shader = Folder::new(&text).complete(None);
        let compiled = shader.and_then(|shader| shader.compile(&profile));
        let compiled = compiled.unwrap_or_else(|errors| panic!("seed {seed}: {errors}\n{text}"));
        let error = compiled.unportable.first();
        if let Some(folder) = env::var_os("COMPUTE_WGSL_FOLDER") {
            let verdict = error.map_or("accepted", |_| "refused");
            let path = Path::new(&folder).join(format!("seeded/{seed}.{verdict}.wgsl"));
            fs::write(path, &text).unwrap();
        }
        messages.push(error.map_or("accepted".to_owned(), |it| it.message.clone()));
    }
    for (words, least) in [
        ("accepted", 250),
        ("may not reach it", 150),
        ("aliased", 20),
        ("in its subgroup", 10),
    ] {
        let count = messages.iter().filter(|it| it.contains(words)).count();
        assert!(count >= least, "only {count} with {words:?}");
    }
}
