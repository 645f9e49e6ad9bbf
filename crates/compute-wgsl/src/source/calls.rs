//! Finds `zero_assert` and `zero_print` in the author's code. Neither is WGSL, so naga gets a text
//! without them, or one with markers in their place.

use std::ops::Range;

use compute_schema::text::truncate;

use super::format;
use crate::syntax::{DeclarationKind, Kind, Meaning, Syntax};
use crate::text::{Anchor, Diagnostic, MappedText};

pub(crate) const PRINT: &str = "zero_print";
const ASSERT: &str = "zero_assert";

/// The function that stands where a call stood, until the IR is instrumented.
pub(crate) const MARKER: &str = "zero_log_mark";

/// Every print of a shader takes the room of its longest.
const MAX_VALUES: usize = 16;

/// The calls in one shader.
#[derive(Debug)]
pub(crate) struct Calls {
    pub(crate) erased: MappedText,
    /// Each call is a block: a variable for each value, then the marker with the call's number.
    pub(crate) marked: MappedText,
    pub(crate) list: Vec<Call>,
}

#[derive(Debug)]
pub(crate) struct Call {
    pub(crate) anchor: Anchor,
    pub(crate) kind: CallKind,
    /// Where the call's values are, in the code that still has the calls.
    pub(crate) values: Vec<Range<usize>>,
}

#[derive(Debug)]
pub(crate) enum CallKind {
    /// A `zero_assert`, with the condition as it was written.
    Assert(String),
    /// A `zero_print`, with the text around its values.
    Print(Vec<String>),
}

/// The variable that holds a call's value in the marked text.
pub(crate) fn value_name(call: usize, value: usize) -> String {
    format!("zero_log_{call}_{value}")
}

impl Calls {
    /// Nothing if there are none. Whoever declares one of the names keeps it.
    pub(crate) fn find(code: &MappedText) -> Result<Option<Self>, Diagnostic> {
        if !code.text().contains(PRINT) && !code.text().contains(ASSERT) {
            return Ok(None);
        }
        let syntax = Syntax::new(code);
        let mut calls = Self {
            erased: MappedText::new(code.main()),
            marked: MappedText::new(code.main()),
            list: Vec::new(),
        };
        let (mut copied_to, mut parentheses) = (0, 0usize);
        for (index, token) in syntax.tokens.iter().enumerate() {
            match token.text {
                "(" => parentheses += 1,
                ")" => parentheses = parentheses.saturating_sub(1),
                PRINT | ASSERT if syntax.meanings[index] == Meaning::Free => {
                    if parentheses > 0 || token.start < copied_to {
                        return Err(not_a_statement(&syntax, index));
                    }
                    let (call, semicolon) = read(&syntax, index)?;
                    calls.copy(code, copied_to..token.start);
                    calls.mark(code, token.span(), call);
                    copied_to = syntax.tokens[semicolon].end();
                }
                _ => {}
            }
        }
        calls.copy(code, copied_to..code.text().len());
        Ok((!calls.list.is_empty()).then_some(calls))
    }

    fn copy(&mut self, code: &MappedText, span: Range<usize>) {
        self.erased.push_slice(code, span.clone());
        self.marked.push_slice(code, span);
    }

    fn mark(&mut self, code: &MappedText, name: Range<usize>, call: Call) {
        let (out, number) = (&mut self.marked, self.list.len());
        out.push_renamed("{ ", code, name.clone());
        for (index, value) in call.values.iter().enumerate() {
            let declaration = format!("var {} = ", value_name(number, index));
            out.push_renamed(&declaration, code, name.clone());
            out.push_slice(code, value.clone());
            out.push_glue("; ");
        }
        out.push_renamed(&format!("{MARKER}({number}u); }}"), code, name);
        self.list.push(call);
    }
}

/// The call whose name is this token, and its `;`.
fn read(syntax: &Syntax<'_>, name: usize) -> Result<(Call, usize), Diagnostic> {
    let is_print = syntax.text_at(name) == PRINT;
    let error = |message: &str| syntax.error_at(name, message).with_note(form(is_print));
    let is_in_function = syntax
        .declaration_around(name)
        .is_some_and(|around| around.kind == DeclarationKind::Function);
    if !is_in_function || !matches!(syntax.text_at(name.wrapping_sub(1)), "{" | "}" | ";") {
        return Err(not_a_statement(syntax, name));
    }
    let (mut arguments, end) = syntax
        .list(name + 1, "(")
        .filter(|&(_, end)| syntax.text_at(end - 1) == ")")
        .ok_or_else(|| error("this call's arguments are not a list in parentheses"))?;
    if syntax.text_at(end) != ";" {
        return Err(error("this call must end with `;`"));
    }

    let kind = if is_print {
        let is_string = |tokens: &&Range<usize>| {
            tokens.len() == 1 && syntax.tokens[tokens.start].kind == Kind::Quoted
        };
        let string = arguments
            .first()
            .filter(is_string)
            .ok_or_else(|| error("`zero_print` takes a string first"))?
            .start;
        arguments.remove(0);
        let pieces = format::pieces(&syntax.tokens[string])
            .map_err(|problem| syntax.error_at(string, problem.to_string()))?;
        let (places, values) = (pieces.len() - 1, arguments.len());
        if places != values {
            let noun = if values == 1 { "value" } else { "values" };
            let message =
                format!("the string has {places} `{{}}`, and the call gives {values} {noun}");
            return Err(syntax.error_at(string, message));
        }
        if values > MAX_VALUES {
            let message = format!("one `zero_print` takes at most {MAX_VALUES} values");
            return Err(syntax.error_at(arguments[MAX_VALUES].start, message));
        }
        CallKind::Print(pieces)
    } else if let [condition] = &arguments[..] {
        let written = &syntax.source.text()[syntax.span(condition.clone())];
        let words = Vec::from_iter(written.split_whitespace());
        CallKind::Assert(truncate(&words.join(" "), 200))
    } else {
        return Err(error("`zero_assert` takes one condition"));
    };

    for token in arguments.iter().cloned().flatten() {
        if syntax.tokens[token].kind == Kind::Quoted {
            let message = "a string can only be the first argument of `zero_print`";
            return Err(syntax.error_at(token, message));
        }
        // In the marked text, these would make statements of their own.
        if matches!(syntax.text_at(token), ";" | "{" | "}") {
            let message = format!("{} cannot be part of a value", syntax.quote(token));
            return Err(syntax.error_at(token, message));
        }
    }
    let call = Call {
        anchor: syntax.source.anchor(syntax.tokens[name].start),
        kind,
        values: arguments.into_iter().map(|it| syntax.span(it)).collect(),
    };
    Ok((call, end))
}

fn not_a_statement(syntax: &Syntax<'_>, name: usize) -> Diagnostic {
    let call = syntax.quote(name);
    let message = format!("{call} must be a statement of its own, in the body of a function");
    let error = syntax.error_at(name, message);
    error.with_note(form(syntax.text_at(name) == PRINT))
}

fn form(is_print: bool) -> &'static str {
    if is_print {
        "write it as `zero_print(\"p = {}\", p);`"
    } else {
        "write it as `zero_assert(i < n);`"
    }
}
