//! A size expression is accepted, and comes to a value, just where a second evaluator says so.

#![no_main]

use compute_fuzz::lies_within;
use compute_schema::{Schema, SizeExpr, SizeInputs};

#[derive(Clone, Copy)]
struct Inputs {
    n: u64,
    len: u64,
    k: i32,
}

const INPUTS: [Inputs; 3] = [
    Inputs {
        n: 0,
        len: 1,
        k: -1,
    },
    Inputs {
        n: 1000,
        len: 77,
        k: -3,
    },
    Inputs {
        n: u32::MAX as u64,
        len: u64::MAX,
        k: i32::MIN,
    },
];

impl SizeInputs for Inputs {
    fn n(&self) -> u64 {
        self.n
    }

    fn len_of(&self, _: usize) -> u64 {
        self.len
    }

    fn param(&self, _: usize) -> i64 {
        self.k.into()
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    check(text);
    // Few texts are expressions, so each also spells one. The sum shows a negative value.
    let spelt = spell(&mut text.bytes().take(24));
    check(&format!("{spelt} + 0x7fffffffffffffff"));
});

/// Each byte chooses an operand, or an operator for what the next ones spell.
fn spell(choices: &mut impl Iterator<Item = u8>) -> String {
    const OPERANDS: [&str; 6] = ["n", "k", "len(src)", "0", "2", "7"];
    let choice = usize::from(choices.next().unwrap_or(1)) % 14;
    if let Some(&operand) = OPERANDS.get(choice) {
        return operand.into();
    }
    let (left, right) = (spell(choices), spell(choices));
    match ["+", "-", "*", "/", "()", "min", "max", "ceil_div"][choice - OPERANDS.len()] {
        "()" => format!("({left} - {right})"),
        operator if operator.len() == 1 => format!("{left} {operator} {right}"),
        function => format!("{function}({left}, {right})"),
    }
}

fn check(text: &str) {
    let expected = INPUTS.map(|inputs| reference(text, inputs));
    match parse(text) {
        Some(size) => {
            for (inputs, expected) in INPUTS.iter().zip(expected) {
                assert_eq!(Some(size.evaluate(inputs).ok()), expected);
            }
            assert_eq!(parse(&size.to_string()), Some(size));
        }
        None => {
            let is_simple = text.len() <= 512 && text.matches('(').count() <= 16;
            let has_a_value = expected.iter().any(|it| it.flatten().is_some());
            assert!(!(is_simple && has_a_value), "a good size was refused");
        }
    }
}

fn parse(size: &str) -> Option<SizeExpr> {
    let quoted = String::from_iter(size.chars().map(|c| match c {
        ' '..='~' if c != '"' && c != '\\' => c.to_string(),
        _ => format!("\\U{:08x}", u32::from(c)),
    }));
    let yaml = format!(
        "params: [{{ name: k, type: int }}, {{ name: scale }}]\n\
         bindings: [{{ name: src }}, {{ name: dst, count: \"{quoted}\" }}]"
    );
    match Schema::parse(&yaml) {
        Ok(schema) => Some(schema.bindings[1].output.clone().unwrap().size),
        Err(errors) => {
            for error in errors.iter() {
                let place = error.position;
                assert!(place.line == 2 && lies_within(&yaml, 2, place.column));
                assert!(!error.to_string().contains(char::is_control), "{error:?}");
            }
            None
        }
    }
}

#[derive(Clone, Copy)]
enum Token<'a> {
    Word(&'a str),
    /// `None` is a value that could not be worked out.
    Value(Option<i128>),
}

/// `None` if the text is no expression, and `Some(None)` if it is one that has no value. It works
/// by rewriting the innermost brackets, where the product descends recursively.
fn reference(text: &str, inputs: Inputs) -> Option<Option<u64>> {
    use Token::{Value, Word};
    let spaced = "+-*/(),".chars().fold(text.to_owned(), |text, symbol| {
        text.replace(symbol, &format!(" {symbol} "))
    });
    let mut tokens = Vec::from_iter(spaced.split_whitespace().map(Word));
    while let Some(close) = tokens.iter().position(|it| matches!(it, Word(")"))) {
        let open = (tokens[..close].iter()).rposition(|it| matches!(it, Word("(")))?;
        let inside = &tokens[open + 1..close];
        let (start, value) = match open.checked_sub(1).map(|before| tokens[before]) {
            Some(Word("len")) => {
                matches!(inside, [Word("src")]).then_some((open - 1, Some(inputs.len.into())))?
            }
            Some(Word(function @ ("min" | "max" | "ceil_div"))) => {
                let comma = inside.iter().position(|it| matches!(it, Word(",")))?;
                let left = flat(&inside[..comma], inputs)?;
                let right = flat(&inside[comma + 1..], inputs)?;
                (open - 1, apply(function, left, right))
            }
            _ => (open, flat(inside, inputs)?),
        };
        tokens.splice(start..=close, [Value(value)]);
    }
    Some(flat(&tokens, inputs)?.and_then(|value| value.try_into().ok()))
}

/// Splits at the last operator of the lowest rank.
fn flat(tokens: &[Token<'_>], inputs: Inputs) -> Option<Option<i128>> {
    for rank in [["+", "-"], ["*", "/"]] {
        for (at, token) in tokens.iter().enumerate().rev() {
            if let Token::Word(operator) = token
                && rank.contains(operator)
            {
                let right = flat(&tokens[at + 1..], inputs)?;
                return Some(apply(operator, flat(&tokens[..at], inputs)?, right));
            }
        }
    }
    match *tokens {
        [Token::Value(value)] => Some(value),
        [Token::Word("n")] => Some(Some(inputs.n.into())),
        [Token::Word("k" | "params.k")] => Some(Some(inputs.k.into())),
        [Token::Word(word)] => {
            let (digits, radix) = word.strip_prefix("0x").map_or((word, 10), |hex| (hex, 16));
            Some(Some(u64::from_str_radix(digits, radix).ok()?.into()))
        }
        _ => None,
    }
}

fn apply(operator: &str, left: Option<i128>, right: Option<i128>) -> Option<i128> {
    let (left, right) = left.zip(right)?;
    let value = match operator {
        "+" => left + right,
        "-" => left - right,
        "*" => left.checked_mul(right)?,
        "/" => left.checked_div(right)?,
        "min" => left.min(right),
        "max" => left.max(right),
        _ => -(-left * right.signum()).checked_div_euclid(right.abs())?,
    };
    (value.unsigned_abs() <= u64::MAX.into()).then_some(value)
}
