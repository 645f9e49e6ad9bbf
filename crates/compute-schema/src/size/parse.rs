//! From text to a size expression.
//!
//! ```text
//! sum     = product { ( "+" | "-" ) product }
//! product = operand { ( "*" | "/" ) operand }
//! operand = whole number | "n" | [ "params." ] name | "len(" name ")" | "(" sum ")"
//!         | ( "min" | "max" | "ceil_div" ) "(" sum "," sum ")"
//! ```

use unicode_ident::is_xid_continue;

use super::{Input, Operator, SizeExpr, Step};
use crate::error::excerpt;
use crate::{Alternatives, Binding, BindingKind, Param, ParamType, Schema, SizeProblem};

const MAX_CHARACTERS: usize = 512;
const MAX_DEPTH: usize = 16;
const TOO_COMPLEX: SizeProblem = SizeProblem::TooComplex {
    characters: MAX_CHARACTERS,
    depth: MAX_DEPTH,
};

const FUNCTIONS: [(&str, Operator); 3] = [
    ("min", Operator::Min),
    ("max", Operator::Max),
    ("ceil_div", Operator::CeilDiv),
];

/// A problem, and the byte of the text where it starts.
type Refusal = (usize, SizeProblem);

impl SizeExpr {
    /// Names are looked up among the bindings and params of `schema`.
    pub(crate) fn parse(text: &str, schema: &Schema) -> Result<Self, Refusal> {
        if text.chars().nth(MAX_CHARACTERS).is_some() {
            return Err((0, TOO_COMPLEX));
        }
        let mut parser = Parser {
            text,
            at: 0,
            schema,
            parsed: Self {
                // On one line, since messages quote it.
                text: text.split_whitespace().collect::<Vec<_>>().join(" "),
                steps: Vec::new(),
                inputs: Vec::new(),
            },
        };
        parser.sum(0)?;
        if !parser.rest().is_empty() {
            return Err(parser.expected("`+`, `-`, `*`, `/` or the end"));
        }
        match parser.parsed.constant_error() {
            Some(error) => Err((0, SizeProblem::Constant(error.fault))),
            None => Ok(parser.parsed),
        }
    }
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
    schema: &'a Schema,
    parsed: SizeExpr,
}

impl<'a> Parser<'a> {
    fn sum(&mut self, depth: usize) -> Result<(), Refusal> {
        self.product(depth)?;
        while let Some(step) = self.operator([('+', Operator::Add), ('-', Operator::Subtract)]) {
            self.product(depth)?;
            self.parsed.steps.push(step);
        }
        Ok(())
    }

    fn product(&mut self, depth: usize) -> Result<(), Refusal> {
        self.operand(depth)?;
        while let Some(step) = self.operator([('*', Operator::Multiply), ('/', Operator::Divide)]) {
            self.operand(depth)?;
            self.parsed.steps.push(step);
        }
        Ok(())
    }

    fn operand(&mut self, depth: usize) -> Result<(), Refusal> {
        let (start, word) = self.word();
        let opening = self.eat('(');
        if opening && depth == MAX_DEPTH {
            return Err((start, TOO_COMPLEX));
        }
        match word {
            "" if opening => {
                self.sum(depth + 1)?;
                self.close(')', "`)`", start)
            }
            "" => Err(self.expected("a whole number, a name or `(`")),
            _ if word.starts_with(|c: char| c.is_ascii_digit()) => {
                self.at = start + word.len();
                self.number(start, word)
            }
            "len" if opening => {
                self.length()?;
                self.close(')', "`)`", start)
            }
            _ if opening => self.call(start, word, depth),
            "n" => {
                self.input(Input::N, word.into());
                Ok(())
            }
            _ if word.starts_with("params.") => {
                let name = &word["params.".len()..];
                self.param(start + "params.".len(), name, false)
            }
            _ => self.param(start, word, true),
        }
    }

    fn number(&mut self, start: usize, word: &str) -> Result<(), Refusal> {
        let number = match word.strip_prefix("0x") {
            Some(hex) => u64::from_str_radix(hex, 16),
            None => word.parse(),
        };
        let number = number.map_err(|_| (start, SizeProblem::Number(excerpt(word))))?;
        self.parsed.steps.push(Step::Number(number));
        Ok(())
    }

    fn call(&mut self, start: usize, name: &str, depth: usize) -> Result<(), Refusal> {
        let Some(&(_, operator)) = FUNCTIONS.iter().find(|(known, _)| *known == name) else {
            let known = FUNCTIONS.iter().map(|(known, _)| *known).chain(["len"]);
            return Err((start, unknown("function", name, known)));
        };
        self.sum(depth + 1)?;
        self.close(',', "`,` and a second value", start)?;
        self.sum(depth + 1)?;
        self.close(')', "`)`", start)?;
        self.parsed.steps.push(Step::Apply(operator));
        Ok(())
    }

    fn length(&mut self) -> Result<(), Refusal> {
        let (start, name) = self.word();
        let bindings = &self.schema.bindings;
        match bindings.iter().position(|binding| binding.name == name) {
            _ if name.is_empty() => Err(self.expected("the name of a buffer")),
            Some(index) if has_length(&bindings[index]) => {
                self.input(Input::Len(index), format!("len({name})"));
                Ok(())
            }
            Some(_) => Err((start, SizeProblem::NoLength(excerpt(name)))),
            None => {
                let arrays = bindings.iter().filter(|binding| has_length(binding));
                let known = arrays.map(|binding| binding.name.as_str());
                Err((start, unknown("buffer", name, known)))
            }
        }
    }

    /// A `bare` name has no `params.` before it, so it may be meant as something else.
    fn param(&mut self, start: usize, name: &str, bare: bool) -> Result<(), Refusal> {
        let Schema {
            bindings, params, ..
        } = self.schema;
        let is_int = |param: &Param| matches!(param.ty(), ParamType::INT | ParamType::UINT);
        let problem = match self.schema.param_index(name) {
            Some(index) if is_int(&params[index]) => {
                self.input(Input::Param(index), format!("params.{name}"));
                return Ok(());
            }
            Some(index) => SizeProblem::ParamNotWhole(excerpt(name), params[index].ty()),
            None if bare && bindings.iter().any(|b| b.name == name && has_length(b)) => {
                SizeProblem::BareBuffer(excerpt(name))
            }
            None => {
                let ints = params.iter().filter(|param| is_int(param));
                let known = bare
                    .then_some("n")
                    .into_iter()
                    .chain(ints.map(|p| p.name.as_str()));
                unknown(if bare { "name" } else { "param" }, name, known)
            }
        };
        Err((start, problem))
    }

    fn input(&mut self, input: Input, spelling: String) {
        self.parsed.steps.push(Step::Input(input));
        if self.parsed.inputs.iter().all(|(seen, _)| *seen != input) {
            self.parsed.inputs.push((input, spelling));
        }
    }

    fn operator(&mut self, symbols: [(char, Operator); 2]) -> Option<Step> {
        let (_, operator) = symbols.into_iter().find(|&(symbol, _)| self.eat(symbol))?;
        Some(Step::Apply(operator))
    }

    /// Takes the `symbol` that continues the bracket or call at `opened`.
    fn close(&mut self, symbol: char, wanted: &'static str, opened: usize) -> Result<(), Refusal> {
        if self.eat(symbol) {
            Ok(())
        } else if self.rest().is_empty() {
            Err((opened, SizeProblem::Unclosed))
        } else {
            Err(self.expected(wanted))
        }
    }

    fn expected(&mut self, expected: &'static str) -> Refusal {
        let (start, word) = self.word();
        let found = match self.text[start..].chars().next() {
            None => "the end".into(),
            Some(c) if word.is_empty() => format!("`{}`", excerpt(&c.to_string())),
            Some(_) => format!("`{}`", excerpt(word)),
        };
        (start, SizeProblem::Expected { expected, found })
    }

    /// What is left, from its first character that is not a space.
    fn rest(&mut self) -> &'a str {
        let rest = self.text[self.at..].trim_start();
        self.at = self.text.len() - rest.len();
        rest
    }

    /// Dots are part of a word, so that `params.x` and `1.5` each come whole.
    fn word(&mut self) -> (usize, &'a str) {
        let rest = self.rest();
        let end = rest.find(|c| c != '.' && !is_xid_continue(c));
        let word = &rest[..end.unwrap_or(rest.len())];
        self.at += word.len();
        (self.at - word.len(), word)
    }

    fn eat(&mut self, symbol: char) -> bool {
        let found = self.rest().starts_with(symbol);
        if found {
            self.at += symbol.len_utf8();
        }
        found
    }
}

fn has_length(binding: &Binding) -> bool {
    matches!(&binding.kind, BindingKind::Buffer(buffer) if buffer.array)
}

fn unknown<'a>(
    noun: &'static str,
    name: &str,
    known: impl Iterator<Item = &'a str>,
) -> SizeProblem {
    SizeProblem::Unknown {
        noun,
        name: excerpt(name),
        known: Box::new(Alternatives::new(name, known)),
    }
}
