//! Puts the text of source parameters in place of their names.

use std::collections::HashMap;
use std::sync::Arc;

use compute_schema::{Choice, Position, Schema, Specialization, Specializer, SpecializerKind};

use super::body::{Body, check_length, hand_written_binding, unclosed_comment};
use super::calls::PRINT;
use super::format::is_closed;
use crate::syntax::{Kind, Lexer, Token, tokenize};
use crate::text::{Diagnostic, MappedText, Origin, SourceFile};

/// The body's code with each source parameter replaced, or `None` if the schema has none.
/// `schema_file` holds the defaults.
pub(super) fn substitute(
    body: &Body,
    schema: &Schema,
    schema_file: &SourceFile,
    chosen: &Specialization,
) -> Result<Option<MappedText>, Diagnostic> {
    let mut texts: HashMap<&str, (Arc<str>, MappedText)> = HashMap::new();
    for parameter in &schema.specialize {
        if let Some(text) = text_of(parameter, chosen.get(&parameter.name), schema_file) {
            check_alone(&text)?;
            let text = as_one_operand(text);
            texts.insert(&parameter.name, (parameter.name.as_str().into(), text));
        }
    }
    if texts.is_empty() {
        return Ok(None);
    }

    let (code, limits) = (body.code(), body.limits());
    let mut bytes: usize = body.files().iter().map(|file| file.text.len()).sum();
    let mut out = MappedText::new(code.main());
    let mut copied_to = 0;
    for token in Lexer::new(code.text()) {
        let Some((name, text)) = texts.get(token.text) else {
            continue;
        };
        bytes = (bytes + text.text().len()).saturating_sub(name.len());
        if let Err(error) = check_length(bytes, limits) {
            let message = format!("with the text of `{name}` here, {error}");
            return Err(code.diagnostic(token.span(), message));
        }
        out.push_slice(code, copied_to..token.start);
        // Or `a/BODY` and `*p` would open a comment.
        if !out.text().ends_with(is_separator) {
            out.push_glue(" ");
        }
        out.push_substitute(text, name, code.anchor(token.start));
        copied_to = token.end();
        if text.text().contains("//") {
            out.push_glue("\n");
        } else if !code.text()[copied_to..].starts_with(is_separator) {
            out.push_glue(" ");
        }
    }
    out.push_slice(code, copied_to..code.text().len());
    check_joined(&out)?;
    Ok(Some(out))
}

/// Puts parentheses around an expression that the operators beside it could otherwise take apart.
fn as_one_operand(text: MappedText) -> MappedText {
    let tokens = tokenize(text.text());
    if !is_binary_expression(&tokens) {
        return text;
    }
    let mut enclosed = MappedText::new(text.main());
    enclosed.push_renamed("(", &text, tokens[0].span());
    enclosed.append(&text);
    let has_comment = text.text().contains("//");
    enclosed.push_glue(if has_comment { "\n)" } else { ")" });
    enclosed
}

/// Whether the tokens are two or more operands, with a binary operator between each and the next.
/// What stands inside brackets is left to the compiler.
fn is_binary_expression(tokens: &[Token<'_>]) -> bool {
    const PREFIXES: [&str; 5] = ["-", "!", "~", "*", "&"];
    const OPERATORS: [&str; 18] = [
        "+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", "&&", "||", "<", ">", "<=", ">=", "==",
        "!=",
    ];
    /// An expression follows these, so `return -x` would pass for a subtraction.
    const KEYWORDS: [&str; 6] = ["return", "if", "while", "switch", "case", "const_assert"];

    let (mut depth, mut is_after_operand, mut has_operator) = (0usize, false, false);
    for token in tokens {
        match (token.kind, is_after_operand) {
            (Kind::Open(b'{'), _) => return false,
            (Kind::Open(_), _) => depth += 1,
            (Kind::Close(_), _) if depth > 0 => {
                depth -= 1;
                is_after_operand = true;
            }
            _ if depth > 0 => {}
            (Kind::Word | Kind::Number, false) if !KEYWORDS.contains(&token.text) => {
                is_after_operand = true;
            }
            (Kind::Symbol, false) if PREFIXES.contains(&token.text) => {}
            (Kind::Symbol, true) if token.text == "." => is_after_operand = false,
            (Kind::Symbol, true) if OPERATORS.contains(&token.text) => {
                is_after_operand = false;
                has_operator = true;
            }
            _ => return false,
        }
    }
    has_operator && is_after_operand && depth == 0
}

/// Whether no token can run through this character.
fn is_separator(c: char) -> bool {
    " \n()[]{},;".contains(c)
}

fn text_of(
    parameter: &Specializer,
    chosen: Option<&Choice>,
    file: &SourceFile,
) -> Option<MappedText> {
    let SpecializerKind::Source {
        default,
        default_position,
    } = &parameter.kind
    else {
        return None;
    };
    let Some(given) = chosen
        .map(ToString::to_string)
        .filter(|text| text != default)
    else {
        return word_for_word(file, *default_position, default).or_else(|| {
            let mut text = MappedText::new(file);
            text.push(default, file, Origin::Quoted(*default_position));
            Some(text)
        });
    };
    let file = SourceFile::new(format!("<{}>", parameter.name), given);
    let mut text = MappedText::new(&file);
    text.push_copy(&file, 0..file.text.len());
    Some(text)
}

/// Maps a YAML value to its bytes in the file, unless escapes or quoting have changed its spelling.
fn word_for_word(file: &SourceFile, position: Position, value: &str) -> Option<MappedText> {
    let mut text = MappedText::new(file);
    let mut at = file.offset(position);
    // A block's header, with whatever comment follows it, is no part of the value.
    if file.text[at..].starts_with(['|', '>']) {
        at += file.text[at..].find('\n')?;
    }
    at += usize::from(file.text[at..].starts_with(['"', '\'']));
    // Folding and indentation change only the space between words.
    let mut rest = value;
    while !rest.is_empty() {
        let words = rest.trim_ascii_start();
        text.push_glue(&rest[..rest.len() - words.len()]);
        let written = file.text[at..].trim_ascii_start();
        at = file.text.len() - written.len();
        let same: usize = std::iter::zip(words.chars(), written.chars())
            .take_while(|(ours, theirs)| ours == theirs)
            .map(|(c, _)| c.len_utf8())
            .sum();
        if same == 0 {
            return words.is_empty().then_some(text);
        }
        text.push_copy(file, at..at + same);
        at += same;
        rest = &words[same..];
    }
    Some(text)
}

/// What a text must not do to the code that follows it, or expect of the pass that reads files.
fn check_alone(text: &MappedText) -> Result<(), Diagnostic> {
    let mut before = ["", ""];
    for token in Lexer::new(text.text()) {
        let error = |message: &str| text.diagnostic(token.start..token.start + 1, message);
        match token.kind {
            Kind::OpenComment => return Err(unclosed_comment(error)),
            Kind::Quoted if before == [PRINT, "("] && is_closed(&token) => {}
            Kind::Quoted => return Err(error("WGSL has no strings")),
            _ if token.text == "#" => {
                return Err(error("source text cannot hold an `#include`")
                    .with_note("include the file in shader.wgsl"));
            }
            _ => {}
        }
        before = [before[1], token.text];
    }
    Ok(())
}

/// An attribute may be half in the body and half in a text.
fn check_joined(code: &MappedText) -> Result<(), Diagnostic> {
    let mut previous: Option<Token<'_>> = None;
    for token in Lexer::new(code.text()) {
        if let Some(at) = previous.filter(|previous| previous.text == "@")
            && matches!(token.text, "group" | "binding")
        {
            let error = |message: &str| code.diagnostic(at.start..token.end(), message);
            return Err(hand_written_binding(token.text, error));
        }
        previous = Some(token);
    }
    Ok(())
}
