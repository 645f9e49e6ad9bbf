//! Writes hovers and documentation. The author's text stands only in code blocks, so it stays text.

use compute_assets::is_bindings_file;
use compute_schema::text::{Escape, escape, truncate};
use compute_wgsl::Symbol;
use gen_lsp_types::{MarkupContent, MarkupKind};

use crate::yaml;

const MOST_SHOWN: usize = 4000;

/// What the editor can show.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Format {
    #[default]
    Plain,
    Markdown,
}

impl Format {
    /// A symbol's declaration, what it does, and the entry of `bindings.yaml` that it comes from.
    pub(crate) fn symbol(self, symbol: &Symbol) -> Option<MarkupContent> {
        let mut parts = Vec::new();
        if !symbol.declaration.is_empty() {
            let lines = [
                &symbol.comments[..],
                std::slice::from_ref(&symbol.declaration),
            ]
            .concat();
            parts.push(self.code("wgsl", &lines.join("\n")));
        }
        parts.extend(symbol.description.map(str::to_owned));
        parts.extend(
            symbol
                .module
                .map(|module| format!("From `#include <{module}>`.")),
        );
        if let Some((file, position)) = &symbol.place
            && is_bindings_file(&file.path)
            && symbol.name != "params"
        {
            parts.push(self.code("yaml", &yaml::entry_text(&file.text, position.line)));
        }
        (!parts.is_empty()).then(|| self.prose(parts.join("\n\n")))
    }

    /// Our own words, with none of the author's outside a code block.
    pub(crate) fn prose(self, value: String) -> MarkupContent {
        let kind = match self {
            Self::Plain => MarkupKind::PlainText,
            Self::Markdown => MarkupKind::Markdown,
        };
        MarkupContent { kind, value }
    }

    fn code(self, language: &str, text: &str) -> String {
        let text = escape(&truncate(text, MOST_SHOWN), Escape::Lines).into_owned();
        if self == Self::Plain {
            return text;
        }
        // Some editors end a block at any fence, however short, so a line may not begin with one.
        let defuse = |line: &str| match line.trim_start().starts_with(['`', '~']) {
            true => format!("\\{line}"),
            false => line.to_owned(),
        };
        let text = Vec::from_iter(text.lines().map(defuse)).join("\n");
        format!("```{language}\n{text}\n```")
    }
}
