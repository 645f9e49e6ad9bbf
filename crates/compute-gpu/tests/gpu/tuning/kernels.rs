//! Random kernels of the kinds that tuning rewrites, as WGSL and as a tree that the CPU can run.

use std::fmt::{self, Display, Formatter};

use fastrand::Rng;

pub(super) const BINDINGS: &str = "determinism: float_order
bindings:
  - { name: inputs, element: u32, access: read }
  - { name: words, element: u32 }
  - { name: cells, element: Cell }
  - { name: bins, element: atomic<u32> }
  - { name: stats, element: Stats }
  - { name: floats, element: f32 }
  - { name: kept, element: u32, capacity: 1, append: true, overflow: drop }";

/// Each member of a `Cell` that the kernels use, with its word. Words 7, 9 and 10 are padding.
pub(super) const MEMBERS: [(&str, usize); 8] = [
    ("a.x", 0),
    ("a.y", 1),
    ("a.z", 2),
    ("b", 3),
    ("c.x", 4),
    ("c.z", 6),
    ("d", 8),
    ("e", 11),
];
pub(super) const CELL_WORDS: usize = 12;

/// Indices go past both the buffer and what a workgroup can keep of it.
pub(super) const BINS: u32 = 4500;
pub(super) const BIN_INDICES: u32 = 4600;

pub(super) enum Expression {
    Number(u32),
    Variable(usize),
    Counter(usize),
    BuiltIn(usize),
    Private,
    Input(Box<Self>),
    Word(u32),
    Member(usize),
    Binary(Box<Self>, &'static str, Box<Self>),
}

pub(super) const BUILT_INS: [&str; 8] = [
    "id.x", "id.y", "id.z", "local.y", "lane", "group.x", "group.z", "groups.y",
];

pub(super) enum Condition {
    IsOdd(Expression),
    Both(Box<Self>, Box<Self>),
    Either(Box<Self>, Box<Self>),
}

/// The head of a `for` loop.
pub(super) enum Range {
    Below(i32),
    Around(i32),
    Down(i32),
    Halving(i32),
    /// Up to and including a number from 0 to 3.
    Through(Expression),
    /// Up to 7, in steps from 1 to 4.
    Striding(Expression),
}

pub(super) enum Statement {
    Assign(usize, Expression),
    SetPrivate(Expression),
    SetWord(u32, Expression),
    SetMember(usize, Expression),
    /// Sets `a` and `b`, which fill one vector.
    SetFirstMembers(Expression),
    /// Loads the whole cell, changes a member, and stores it all.
    CopyCell(usize, Expression),
    Count(&'static str, Expression, Expression),
    Record(usize, Expression),
    Append(Expression),
    /// One of [`FLOATS`], on one of [`FLOAT_PLACES`].
    Float(usize, usize, Expression),
    If(Condition, Vec<Self>, Vec<Self>),
    Switch(Expression, Vec<Self>, Vec<Self>),
    For(usize, Range, Vec<Self>),
    /// `variables[to] = helper(argument, &variables[lent])`
    Call {
        helper: usize,
        to: usize,
        lent: usize,
        argument: Expression,
    },
    Break,
    Continue,
    Return,
}

pub(super) const RECORDS: [&str; 5] = [
    "atomicMin(&stats[0].least, bitcast<i32>",
    "atomicMax(&stats[0].most, ",
    "atomicOr(&stats[0].any, ",
    "atomicAnd(&stats[0].every, 0xffff0f0fu | ",
    "atomicXor(&stats[0].parity, ",
];

/// Inexact arithmetic, which only another program on the same device can be held to.
const FLOATS: [&str; 4] = [
    "x * 0.37 + y",
    "(x + y) * 0.61 - y * y",
    "x * 0.5 + y / 7.3 + sqrt(y)",
    "mix(x, sin(y), 0.3) + exp(-y)",
];

const FLOAT_PLACES: [&str; 4] = ["local", "local", "kept_float", "floats[it.me * 2u]"];

/// The last function is the kernel's own, and each may call those before it.
pub(super) struct Kernel {
    pub(super) functions: Vec<Vec<Statement>>,
    pub(super) workgroup: [u32; 3],
    /// The ids that whole workgroups cover along x and y, by which each id has a number.
    pub(super) pitch: [u32; 2],
}

pub(super) struct Generator {
    pub(super) random: Rng,
    /// Whether there may be floats, which keep branches and calls from being dissolved.
    has_floats: bool,
    helpers: usize,
    loops: usize,
    /// Whether a `break` would leave a `switch`, and not the loop around it.
    is_in_switch: bool,
}

impl Generator {
    pub(super) fn new(seed: u64) -> Self {
        Self {
            random: Rng::with_seed(seed),
            has_floats: seed.is_multiple_of(2),
            helpers: 0,
            loops: 0,
            is_in_switch: false,
        }
    }

    pub(super) fn functions(&mut self) -> Vec<Vec<Statement>> {
        let function = |(helpers, length)| {
            self.helpers = helpers;
            (0..length).map(|_| self.statement(2)).collect()
        };
        [(0, 2), (1, 2), (2, 7)].map(function).into()
    }

    fn expression(&mut self, depth: u32) -> Expression {
        let inner = |this: &mut Self| Box::new(this.expression(depth - 1));
        match self.random.u32(..if depth == 0 { 9 } else { 15 }) {
            0 => Expression::Number(self.random.u32(1..40)),
            1 | 2 if self.loops > 0 => Expression::Counter(self.random.usize(..self.loops)),
            1..=4 => Expression::Variable(self.random.usize(..3)),
            5 => Expression::BuiltIn(self.random.usize(..BUILT_INS.len())),
            6 => Expression::Private,
            // A loop whose end depends on these may be waiting, and would keep the kernel untuned.
            7 | 8 if self.loops > 0 => Expression::Variable(0),
            7 => Expression::Word(self.random.u32(..2)),
            8 => Expression::Member(self.random.usize(..MEMBERS.len())),
            9 => Expression::Input(inner(self)),
            _ => {
                let operator = ["+", "+", "-", "*", "^", "/", "%"][self.random.usize(..7)];
                Expression::Binary(inner(self), operator, inner(self))
            }
        }
    }

    fn condition(&mut self, depth: u32) -> Condition {
        let inner = |this: &mut Self| Box::new(this.condition(depth - 1));
        match self.random.u32(..if depth == 0 { 1 } else { 5 }) {
            3 => Condition::Both(inner(self), inner(self)),
            4 => Condition::Either(inner(self), inner(self)),
            _ => Condition::IsOdd(Expression::Input(Box::new(self.expression(1)))),
        }
    }

    /// A few statements, which may end in a jump.
    fn block(&mut self, depth: u32, may_jump: bool) -> Vec<Statement> {
        let mut block = Vec::from_iter((0..self.random.u32(..3)).map(|_| self.statement(depth)));
        block.extend(match self.random.u32(..8) {
            _ if !may_jump => None,
            0 | 1 if self.loops > 0 => Some(Statement::Continue),
            2 if self.loops > 0 && !self.is_in_switch => Some(Statement::Break),
            3 => Some(Statement::Return),
            _ => None,
        });
        block
    }

    fn statement(&mut self, depth: u32) -> Statement {
        let (value, member) = (self.expression(2), self.random.usize(..MEMBERS.len()));
        match self.random.u32(..if depth == 0 { 15 } else { 24 }) {
            0 => Statement::SetPrivate(value),
            1 => Statement::SetWord(self.random.u32(..2), value),
            2 | 3 => Statement::SetMember(member, value),
            4 => Statement::SetFirstMembers(value),
            5 => Statement::CopyCell(member, value),
            6 => Statement::Count(["Add", "Sub"][member % 2], value, self.expression(0)),
            7 => Statement::Record(self.random.usize(..RECORDS.len()), value),
            8 => Statement::Append(value),
            9 | 10 if self.has_floats => Statement::Float(
                self.random.usize(..FLOATS.len()),
                member % FLOAT_PLACES.len(),
                value,
            ),
            11 if self.helpers > 0 => Statement::Call {
                helper: self.random.usize(..self.helpers),
                to: self.random.usize(..3),
                lent: self.random.usize(..3),
                argument: value,
            },
            9..=14 => Statement::Assign(self.random.usize(..3), value),
            15..=18 => {
                let (accept, reject) = (
                    self.block(depth - 1, true),
                    self.block(depth - 1, member == 0),
                );
                Statement::If(self.condition(1), accept, reject)
            }
            19 => {
                let outer = std::mem::replace(&mut self.is_in_switch, true);
                let cases = (self.block(depth - 1, true), self.block(depth - 1, false));
                self.is_in_switch = outer;
                Statement::Switch(value, cases.0, cases.1)
            }
            _ => self.repeat(depth, value),
        }
    }

    fn repeat(&mut self, depth: u32, value: Expression) -> Statement {
        let range = match self.random.u32(..7) {
            0 | 1 => Range::Below(self.random.i32(0..4)),
            2 => Range::Around(1),
            3 => Range::Down(self.random.i32(0..3)),
            4 => Range::Halving(self.random.i32(1..8)),
            5 => Range::Through(value),
            _ => Range::Striding(value),
        };
        let outer = std::mem::replace(&mut self.is_in_switch, false);
        self.loops += 1;
        let mut body = self.block(depth - 1, false);
        body.push(self.statement(depth - 1));
        self.loops -= 1;
        self.is_in_switch = outer;
        Statement::For(self.loops, range, body)
    }
}

impl Display for Expression {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            // Two constants must not meet, since WGSL refuses a constant that overflows.
            Self::Number(number) => write!(f, "({number}u + it.none)"),
            Self::Variable(index) => write!(f, "v{index}"),
            Self::Counter(index) => write!(f, "bitcast<u32>(i{index})"),
            Self::BuiltIn(index) => write!(f, "it.{}", BUILT_INS[*index]),
            Self::Private => f.write_str("own"),
            Self::Input(index) => write!(f, "inputs_get({index} % 70u)"),
            Self::Word(index) => write!(f, "words[it.me * 2u + {index}u]"),
            Self::Member(index) => write!(f, "bitcast<u32>(cells[it.me].{})", MEMBERS[*index].0),
            Self::Binary(left, operator, right) => write!(f, "({left} {operator} {right})"),
        }
    }
}

impl Display for Condition {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::IsOdd(value) => write!(f, "({value} % 2u == 1u)"),
            Self::Both(left, right) => write!(f, "({left} && {right})"),
            Self::Either(left, right) => write!(f, "({left} || {right})"),
        }
    }
}

struct Block<'a>(&'a [Statement]);

impl Display for Block<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|it| writeln!(f, "{it}"))
    }
}

/// The code that sets a member of `cell` to a word.
fn set_member(cell: &str, member: usize, value: impl Display) -> String {
    let (name, _) = MEMBERS[member];
    let ty = if name == "d" { "i32" } else { "u32" };
    format!("{cell}.{name} = bitcast<{ty}>({value});")
}

impl Display for Statement {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Assign(index, value) => write!(f, "v{index} = {value};"),
            Self::SetPrivate(value) => write!(f, "own = {value};"),
            Self::SetWord(index, value) => write!(f, "words_set(it.me * 2u + {index}u, {value});"),
            Self::SetMember(member, value) => {
                f.write_str(&set_member("cells[it.me]", *member, value))
            }
            Self::SetFirstMembers(value) => write!(
                f,
                "{{ let w = {value}; cells[it.me].a += w; cells[it.me].b = w ^ cells[it.me].a.y; }}"
            ),
            Self::CopyCell(member, value) => {
                let change = set_member("cell", *member, value);
                write!(
                    f,
                    "{{ var cell = cells[it.me]; {change} cells[it.me] = cell; }}"
                )
            }
            Self::Count(how, bin, by) => write!(
                f,
                "atomic{how}(&bins[{bin} * 977u % {BIN_INDICES}u], {by});"
            ),
            Self::Record(index, value) => write!(f, "{}({value}));", RECORDS[*index]),
            Self::Append(value) => write!(f, "kept_append({value});"),
            Self::Float(index, held, value) => {
                let held = FLOAT_PLACES[*held];
                write!(
                    f,
                    "{{ let y = f32({value} % 50u) * 0.1; let x = {held}; {held} = {}; }}",
                    FLOATS[*index]
                )
            }
            Self::If(condition, accept, reject) => {
                write!(
                    f,
                    "if {condition} {{\n{}}} else {{\n{}}}",
                    Block(accept),
                    Block(reject)
                )
            }
            Self::Switch(value, first, rest) => {
                let (first, rest) = (Block(first), Block(rest));
                write!(
                    f,
                    "switch {value} % 3u {{\ncase 0u {{\n{first}}}\ndefault {{\n{rest}}}\n}}"
                )
            }
            Self::For(depth, range, body) => {
                let (before, head) = match range {
                    Range::Below(end) => (String::new(), format!("0; I < {end}; I++")),
                    Range::Around(end) => (String::new(), format!("-{end}; I <= {end}; I++")),
                    Range::Down(start) => (String::new(), format!("{start}; I >= 0; I--")),
                    Range::Halving(start) => (String::new(), format!("{start}; I > 0; I >>= 1u")),
                    Range::Through(end) => {
                        (format!("let n = i32({end} % 4u);"), "0; I <= n; I++".into())
                    }
                    Range::Striding(step) => (
                        format!("let n = i32({step} % 4u);"),
                        "0; I < 7; I += n + 1".into(),
                    ),
                };
                let head = format!("var I = {head}").replace('I', &format!("i{depth}"));
                write!(f, "{{ {before} for ({head}) {{\n{}}} }}", Block(body))
            }
            Self::Call {
                helper,
                to,
                lent,
                argument,
            } => write!(
                f,
                "{{ let got = f{helper}(it, {argument}, &v{lent}); v{to} = got; }}"
            ),
            Self::Break => f.write_str("break;"),
            Self::Continue => f.write_str("continue;"),
            Self::Return => f.write_str("*lent ^= v0; return v1;"),
        }
    }
}

impl Display for Kernel {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(
            "struct Cell { a: vec3u, b: u32, c: vec3u, @align(16) @size(12) d: i32, e: u32 }
struct Stats { least: atomic<i32>, most: atomic<u32>, any: atomic<u32>, every: atomic<u32>, parity: atomic<u32> }
struct It { id: vec3u, local: vec3u, lane: u32, group: vec3u, groups: vec3u, me: u32, none: u32 }
var<private> own = 5u;
var<private> kept_float = 1.5;
",
        )?;
        for (index, body) in self.functions.iter().enumerate() {
            writeln!(
                f,
                "fn f{index}(it: It, given: u32, lent: ptr<function, u32>) -> u32 {{"
            )?;
            writeln!(
                f,
                "var v0 = given; var v1 = *lent; var v2 = 3u; var local = 0.7;"
            )?;
            writeln!(
                f,
                "{}floats[it.me * 2u + 1u] = local;\n*lent += v2;\nreturn v0 + v1;\n}}",
                Block(body)
            )?;
        }
        let ([x, y, z], [width, height]) = (self.workgroup, self.pitch);
        write!(
            f,
            "@compute @workgroup_size({x}, {y}, {z})
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_id) local: vec3u,
    @builtin(local_invocation_index) lane: u32, @builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u) {{
let me = id.x + {width}u * (id.y + {height}u * id.z);
var lent = me;
let got = f{}(It(id, local, lane, group, groups, me, 0u), inputs[me % 64u], &lent);
words[me * 2u] += got ^ lent ^ own;
cells[me].e += 1u;
floats[me * 2u] += kept_float;
atomicAdd(&bins[7], 1u);
atomicMax(&stats[0].most, me);
if got % 3u == 0u {{ kept_append(got); }}
}}",
            self.functions.len() - 1
        )
    }
}
