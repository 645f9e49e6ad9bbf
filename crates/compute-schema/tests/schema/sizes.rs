//! Size expressions, against a tree that is evaluated without ever being parsed.

use compute_schema::{Schema, SchemaErrorKind, SizeExpr, SizeFault, SizeInputs, SizeProblem};
use proptest::prelude::*;
use proptest::sample::select;

use crate::properties::{check, config};

#[derive(Debug)]
struct Inputs {
    n: u64,
    lengths: [u64; 2],
    params: [i32; 2],
}

impl SizeInputs for Inputs {
    fn n(&self) -> u64 {
        self.n
    }

    fn len_of(&self, binding: usize) -> u64 {
        self.lengths[binding]
    }

    fn param(&self, param: usize) -> i64 {
        self.params[param].into()
    }
}

const INPUTS: Inputs = Inputs {
    n: 10,
    lengths: [7, u64::MAX],
    params: [-3, 0],
};

/// The second param is called `n`, so only `params.n` reaches it.
fn file(size: &str) -> String {
    format!(
        "bindings: [{{ name: a }}, {{ name: b }}, {{ name: out, count: \"{size}\" }}]\n\
         params: [{{ name: k, type: int }}, {{ name: n, type: int }}]"
    )
}

fn output_size(mut schema: Schema) -> SizeExpr {
    schema.bindings.remove(2).output.unwrap().size
}

fn size(text: &str) -> SizeExpr {
    output_size(crate::parse(&file(text)))
}

#[test]
fn sizes_follow_the_usual_arithmetic() {
    for (text, expected) in [
        ("2 + 3 * n", 32),
        ("n - 4 - 3", 3),
        ("100 / n / 2", 5),
        ("n / 4 * 4", 8),
        ("ceil_div(len(a), 2)", 4),
        ("ceil_div(n, 5)", 2),
        ("n + n / k", 7),
        ("n + ceil_div(n, params.k)", 7),
        ("max(params.n - 1, 0)", 0),
        ("ceil_div(len(b), 1)", u64::MAX),
        ("min(0x10, len( b ))", 16),
    ] {
        assert_eq!(size(text).evaluate(&INPUTS), Ok(expected), "{text}");
    }
}

#[test]
fn a_failed_size_quotes_itself_and_its_values() {
    let error = |text| size(text).evaluate(&INPUTS).unwrap_err().to_string();
    assert_eq!(
        error("len(a) - n"),
        "the size `len(a) - n` is negative (-3) when `len(a) = 7` and `n = 10`"
    );
    assert_eq!(
        error("len(b) * len(b)"),
        "the size `len(b) * len(b)` overflows 64 bits when `len(b) = 18446744073709551615`"
    );
    assert_eq!(
        error("ceil_div(4, params.n)"),
        "the size `ceil_div(4, params.n)` divides by zero when `params.n = 0`"
    );
}

#[test]
fn a_size_lists_what_it_mentions() {
    let mixed = size("len(b) + params.n * len(a) + len(b)");
    assert_eq!(Vec::from_iter(mixed.bindings()), [1, 0]);
    assert_eq!(Vec::from_iter(mixed.params()), [1]);
    assert!(!mixed.uses_n() && size("n").uses_n());
    assert_eq!([mixed.as_len(), size("len(b)").as_len()], [None, Some(1)]);
}

#[test]
fn nesting_and_length_are_limited() {
    let nested = |depth| format!("{}n{}", "(".repeat(depth), ")".repeat(depth));
    assert_eq!(size(&nested(16)).evaluate(&INPUTS), Ok(10));
    assert_eq!(size(&["n"; 256].join("+")).evaluate(&INPUTS), Ok(2560));
    for text in [nested(17), nested(100_000), ["n"; 257].join("+")] {
        let message = crate::only_error(&file(&text)).to_string();
        assert!(message.ends_with("past 512 characters or 16 levels of `()`"));
    }
}

#[derive(Clone, Debug)]
enum Tree {
    Number(u64),
    Name(&'static str),
    Apply(&'static str, Box<Tree>, Box<Tree>),
}

impl Tree {
    /// With only the brackets that an operand of this `strength` needs.
    fn write(&self, strength: u8) -> String {
        let (operator, left, right) = match self {
            Self::Number(number) => return number.to_string(),
            Self::Name(name) => return (*name).into(),
            Self::Apply(operator, left, right) => (*operator, left, right),
        };
        let own = match operator {
            "+" | "-" => 1,
            "*" | "/" => 2,
            _ => return format!("{operator}({}, {})", left.write(0), right.write(0)),
        };
        let text = format!("{} {operator} {}", left.write(own), right.write(own + 1));
        if own < strength {
            format!("({text})")
        } else {
            text
        }
    }

    fn value(&self, inputs: &Inputs) -> Result<i128, SizeFault> {
        let (operator, a, b) = match self {
            Self::Number(number) => return Ok((*number).into()),
            Self::Name("n") => return Ok(inputs.n.into()),
            Self::Name("len(a)") => return Ok(inputs.lengths[0].into()),
            Self::Name("len(b)") => return Ok(inputs.lengths[1].into()),
            Self::Name("params.n") => return Ok(inputs.params[1].into()),
            Self::Name(_) => return Ok(inputs.params[0].into()),
            Self::Apply(operator, a, b) => (*operator, a.value(inputs)?, b.value(inputs)?),
        };
        let value = match operator {
            "+" => a.checked_add(b),
            "-" => a.checked_sub(b),
            "*" => a.checked_mul(b),
            "min" => Some(if a < b { a } else { b }),
            "max" => Some(if a < b { b } else { a }),
            _ if b == 0 => return Err(SizeFault::DivisionByZero),
            "/" => Some(a.abs() / b.abs() * a.signum() * b.signum()),
            _ => Some(-(-a * b.signum()).div_euclid(b.abs())),
        };
        (value.filter(|value| value.abs() < 1 << 64)).ok_or(SizeFault::Overflow)
    }
}

fn number() -> impl Strategy<Value = u64> {
    prop_oneof![8 => 0..20u64, 1 => any::<u64>(), 1 => select(&[1 << 32, u64::MAX][..])]
}

fn tree() -> impl Strategy<Value = Tree> {
    let names = &["n", "len(a)", "len(b)", "k", "params.k", "params.n"][..];
    let operators = &["+", "-", "*", "/", "min", "max", "ceil_div"][..];
    let leaf = prop_oneof![
        number().prop_map(Tree::Number),
        select(names).prop_map(Tree::Name)
    ];
    leaf.prop_recursive(4, 16, 2, move |inner| {
        (select(operators), inner.clone(), inner)
            .prop_map(|(operator, a, b)| Tree::Apply(operator, a.into(), b.into()))
    })
}

const PIECES: &[&str] = &[
    "n",
    "k",
    "a",
    "out",
    "len",
    "min",
    "ceil_div",
    "params",
    ".",
    "0",
    "7",
    "0x",
    "位",
    "(",
    ")",
    ",",
    "+",
    "-",
    "*",
    "/",
    " ",
    "\\n",
    "\\e",
    "\n ",
    "\u{2003}",
    "18446744073709551615",
];

proptest! {
    #![proptest_config(config())]

    #[test]
    fn evaluation_agrees_with_the_tree(
        tree in tree(),
        (n, a, b) in (number(), number(), number()),
        (k, other) in (-9..9, prop_oneof![-2..3, any::<i32>()]),
    ) {
        let inputs = Inputs { n, lengths: [a, b], params: [k, other] };
        let expected = tree.value(&inputs)
            .and_then(|value| u64::try_from(value).or(Err(SizeFault::Negative(value))));
        let found = match Schema::parse(&file(&tree.write(0))) {
            Ok(schema) => output_size(schema).evaluate(&inputs).map_err(|error| error.fault),
            Err(errors) => match &errors[0].kind {
                SchemaErrorKind::BadSize { problem: SizeProblem::Constant(fault), .. } => Err(*fault),
                _ => panic!("{errors}"),
            },
        };
        prop_assert_eq!(found, expected);
    }

    #[test]
    fn any_pieces_of_a_size(pieces in prop::collection::vec(select(PIECES), 0..10)) {
        check(&file(&pieces.concat()));
    }
}
