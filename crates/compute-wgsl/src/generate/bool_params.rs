//! Makes `params.NAME` of a `bool` param a `bool`. A uniform cannot hold one, so it holds a `u32`.

use compute_schema::{ParamType, Schema};

use crate::syntax::{Meaning, Syntax};
use crate::text::MappedText;

/// The code with each such read compared with zero, or `None` if the schema has no `bool` param.
pub(super) fn convert_reads(code: &MappedText, schema: &Schema) -> Option<MappedText> {
    let params = schema.declared_params().iter();
    let bools = Vec::from_iter(params.filter(|param| param.ty() == ParamType::BOOL));
    if bools.is_empty() {
        return None;
    }
    let syntax = Syntax::new(code);
    let mut converted = MappedText::new(code.main());
    let mut copied_to = 0;
    for (index, [variable, dot, member]) in syntax.tokens.array_windows().enumerate() {
        // The error for an assignment should be about what the author wrote.
        let is_read = syntax.text_at(index + 3) != "=";
        if is_read
            && (variable.text, dot.text) == ("params", ".")
            && syntax.meanings[index] == Meaning::Free
            && bools.iter().any(|param| param.name == member.text)
        {
            converted.push_slice(code, copied_to..variable.start);
            converted.push_renamed("(", code, variable.span());
            converted.push_slice(code, variable.start..member.end());
            converted.push_glue(" != 0u)");
            copied_to = member.end();
        }
    }
    converted.push_slice(code, copied_to..code.text().len());
    Some(converted)
}
