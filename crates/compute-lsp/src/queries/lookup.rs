//! Hover and go to definition.

use compute_wgsl::Symbol;
use gen_lsp_types::{Contents, Hover, Location};

use super::query::{Query, after_include};
use crate::markup::Format;
use crate::text::is_in_word;
use crate::yaml;

pub(crate) fn hover(query: &Query<'_>, format: Format) -> Option<Hover> {
    let (word, start) = query.cursor.word();
    let of_key = || {
        let place = query.is_in_yaml().then(|| query.place_in_yaml())??;
        let description = yaml::description(&place, place.key.as_ref().unwrap_or(&word))?;
        (!word.is_empty()).then(|| format.prose(description))
    };
    let content = symbol(query)
        .and_then(|it| format.symbol(&it))
        .or_else(of_key)?;
    Some(Hover {
        contents: Contents::MarkupContent(content),
        range: Some(query.document.text.range(start, word.chars().count())),
    })
}

pub(crate) fn definition(query: &Query<'_>) -> Option<Location> {
    let line = [query.cursor.before, query.cursor.after].concat();
    if let Some(target) = after_include(&line) {
        return query
            .scope
            .included(target.strip_prefix('"')?.split('"').next()?);
    }
    let (file, position) = symbol(query)?.place?;
    // An accessor's place is its binding's name, which is shorter than its own.
    let line = file.text.lines().nth(position.line as usize - 1)?;
    let rest = line.chars().skip(position.column as usize - 1);
    let length = rest.take_while(|&it| is_in_word(it)).count();
    query.scope.store.location(&file.path, position, length)
}

/// The symbol under the cursor, or just before it.
fn symbol(query: &Query<'_>) -> Option<Symbol> {
    let ((word, start), index) = (query.cursor.word(), &query.scope.index);
    if !query.is_in_yaml() {
        return index.symbol_at(&query.scope.path, start);
    }
    let symbol = index.global(&word)?;
    match query.place_in_yaml()?.key?.as_str() {
        // A param may have the name of something in the shader.
        "name" => symbol
            .place
            .as_ref()
            .is_some_and(|(_, at)| *at == start)
            .then_some(symbol),
        "element" | "options" | "count" | "capacity" => Some(symbol),
        _ => None,
    }
}
