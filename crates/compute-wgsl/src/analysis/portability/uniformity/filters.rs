//! Where `diagnostic(off, subgroup_uniformity)` holds. A severity below `error` counts as `off`.

use std::ops::Range;

use naga::diagnostic_filter::{FilterableTriggeringRule, Severity};
use naga::{Function, Module, Span};

use crate::generate::{SUBGROUP_FILTER, SUBGROUP_RULE};
use crate::parse::Parsed;
use crate::syntax::Syntax;

/// The statements that have such a filter, as bytes of the text. They are in order, and apart.
pub(super) struct Filters(Vec<Range<usize>>);

impl Filters {
    pub(super) fn new(parsed: &Parsed<'_>) -> Self {
        let syntax = parsed.syntax;
        let mut statements: Vec<Range<usize>> = Vec::new();
        for (start, _) in syntax.source.text().match_indices(SUBGROUP_FILTER) {
            if statements.last().is_none_or(|outer| outer.end <= start) {
                let end = end_of_statement(syntax, syntax.token_from(start));
                statements.push(start..end.unwrap_or(usize::MAX));
            }
        }
        Self(statements)
    }

    /// Whether a filter of a statement, the function or the module covers a span.
    pub(super) fn turn_off(&self, module: &Module, function: &Function, span: Span) -> bool {
        let at = span.to_range().unwrap_or_default().start;
        let around = self.0.get(self.0.partition_point(|it| it.end <= at));
        if around.is_some_and(|statement| statement.contains(&at)) {
            return true;
        }
        let filters = &module.diagnostic_filters;
        let chain =
            std::iter::successors(function.diagnostic_filter_leaf, |&it| filters[it].parent);
        let innermost = chain.map(|it| &filters[it].inner).find(|filter| {
            matches!(&filter.triggering_rule, FilterableTriggeringRule::Unknown(rule) if **rule == *SUBGROUP_RULE)
        });
        innermost.is_some_and(|filter| filter.new_severity != Severity::Error)
    }
}

/// The byte after the last block of the statement that starts at a token.
fn end_of_statement(syntax: &Syntax<'_>, mut token: usize) -> Option<usize> {
    let mut depth = 0usize;
    loop {
        match syntax.tokens.get(token)?.text {
            "{" => depth += 1,
            "}" if depth > 1 => depth -= 1,
            "}" if syntax.text_at(token + 1) == "else" => depth = 0,
            "}" => return Some(syntax.tokens[token].end()),
            _ => {}
        }
        token += 1;
    }
}
