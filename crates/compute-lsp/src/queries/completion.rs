//! Completion. The editor narrows the list by what has been typed.

use compute_assets::AssetStore;
use compute_schema::Position;
use compute_schema::text::{Escape, escape, truncate};
use compute_wgsl::{Symbol, SymbolKind, library_modules};
use gen_lsp_types::{
    CompletionItem, CompletionItemKind, CompletionItemTextEdit, Documentation, TextEdit,
};

use super::query::{Query, after_include};
use crate::markup::Format;
use crate::text::is_in_word;
use crate::yaml;

/// The built-in types that are offered as an `element`.
const ELEMENTS: &str = "f32 i32 u32 vec2f vec3f vec4f vec2i vec3i vec4i vec2u vec3u vec4u \
    mat3x3f mat4x4f atomic<u32> atomic<i32>";

pub(crate) fn complete(query: &Query<'_>, format: Format) -> Vec<CompletionItem> {
    let (cursor, scope) = (&query.cursor, &query.scope);
    let mut typed = cursor.typed_word();
    let mut items = if query.is_in_yaml() {
        in_yaml(query, format).unwrap_or_default()
    } else if let Some(target) = after_include(cursor.before) {
        typed = target.rsplit(['"', '<', '/']).next().unwrap_or_default();
        include_targets(query, target)
    } else if cursor.before.ends_with(['"', '<', '/']) && query.is_triggered {
        // These characters start a completion only for the sake of `#include`.
        Vec::new()
    } else {
        let symbols = scope.index.completions(&scope.path, cursor.position());
        symbols
            .iter()
            .map(|symbol| of_symbol(query, symbol, format))
            .collect()
    };
    let range = query
        .document
        .text
        .range(cursor.start_of(typed), typed.chars().count());
    for (rank, item) in items.iter_mut().enumerate() {
        let new_text = item
            .insert_text
            .take()
            .unwrap_or_else(|| item.label.clone());
        item.text_edit = Some(CompletionItemTextEdit::TextEdit(TextEdit {
            range,
            new_text,
        }));
        item.sort_text = Some(format!("{rank:05}"));
    }
    items
}

fn item(label: &str, kind: CompletionItemKind) -> CompletionItem {
    CompletionItem {
        label: label.to_owned(),
        kind: Some(kind),
        ..CompletionItem::default()
    }
}

fn of_symbol(query: &Query<'_>, symbol: &Symbol, format: Format) -> CompletionItem {
    let kind = match symbol.kind {
        SymbolKind::Function => CompletionItemKind::Function,
        SymbolKind::Type => CompletionItemKind::Struct,
        SymbolKind::Constant => CompletionItemKind::Constant,
        SymbolKind::Variable => CompletionItemKind::Variable,
        SymbolKind::Member => CompletionItemKind::Field,
        _ => CompletionItemKind::Keyword,
    };
    let code = symbol
        .declaration
        .lines()
        .filter_map(|line| line.split("//").next());
    let one_line = Vec::from_iter(code.flat_map(str::split_whitespace)).join(" ");
    let detail = escape(&truncate(&one_line, 120), Escape::Line).into_owned();
    let include = |module| TextEdit {
        range: query.document.text.range(Position::START, 0),
        new_text: format!("#include <{module}>\n"),
    };
    let missing = symbol.module.filter(|_| symbol.needs_include);
    CompletionItem {
        detail: Some(detail).filter(|detail| !detail.is_empty()),
        documentation: format.symbol(symbol).map(Documentation::MarkupContent),
        additional_text_edits: missing.map(|module| vec![include(module)]),
        ..item(&symbol.name, kind)
    }
}

/// The library's modules after a `<`, and after a quote what is beside the file or under a root.
fn include_targets(query: &Query<'_>, target: &str) -> Vec<CompletionItem> {
    if target.starts_with('<') && !target.contains('>') {
        return library_modules()
            .map(|name| item(name, CompletionItemKind::Module))
            .collect();
    }
    let Some(path) = target.strip_prefix('"').filter(|path| !path.contains('"')) else {
        return Vec::new();
    };
    let (store, including) = (&query.scope.store, &query.scope.path);
    let folder = &path[..path.rfind('/').map_or(0, |slash| slash + 1)];
    let own = including.rsplit_once('/').map_or(".", |(folder, _)| folder);
    let under_root = store.disk.locate(&format!("{folder}any")).ok();
    let under_root = under_root.map(|any| any.trim_end_matches("any").to_owned());
    let mut items = Vec::new();
    for place in under_root.into_iter().chain([format!("{own}/{folder}")]) {
        for name in store.names_in(&place).unwrap_or_default() {
            let real = store.real(&format!("{place}{name}"));
            if real.is_dir() && !name.starts_with('.') {
                items.push(item(&name, CompletionItemKind::Folder));
            } else if name.ends_with(".wgsl") && real != query.document.real {
                items.push(item(&name, CompletionItemKind::File));
            }
        }
    }
    items.sort_by(|a, b| a.label.cmp(&b.label));
    items.dedup();
    items
}

fn in_yaml(query: &Query<'_>, format: Format) -> Option<Vec<CompletionItem>> {
    let place = query.place_in_yaml()?;
    let Some(key) = &place.key else {
        let rest = query.cursor.after.trim_start_matches(is_in_word);
        let of_key = |key| CompletionItem {
            insert_text: (!rest.starts_with(':')).then(|| format!("{key}: ")),
            documentation: yaml::description(&place, key)
                .map(|it| Documentation::MarkupContent(format.prose(it))),
            ..item(key, CompletionItemKind::Property)
        };
        return Some(yaml::keys(&place).into_iter().map(of_key).collect());
    };
    let value = |value: &str| item(value, CompletionItemKind::Value);
    if key != "element" {
        return Some(
            yaml::values(&place, key)
                .iter()
                .map(|it| value(it))
                .collect(),
        );
    }
    let mut types = query.scope.index.globals();
    types.retain(|symbol| symbol.kind == SymbolKind::Type);
    let declared = types.iter().map(|symbol| of_symbol(query, symbol, format));
    Some(declared.chain(ELEMENTS.split(' ').map(value)).collect())
}
