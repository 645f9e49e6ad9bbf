//! Places inside the text of a value.

use super::Node;
use crate::Position;

/// Where the byte at `offset` of a node's text stands in `source`. If the text up to there is not
/// written as it reads, as after an escape or a line break, this is where the node starts.
pub(crate) fn locate(source: &str, node: &Node, offset: usize) -> Position {
    exactly(source, node, offset).unwrap_or(node.position)
}

fn exactly(source: &str, node: &Node, offset: usize) -> Option<Position> {
    let Position { mut line, column } = node.position;
    let text = node.text()?;
    let before = text.get(..offset)?;
    let source = source.strip_prefix('\u{feff}').unwrap_or(source);
    let mut lines = source.lines().flat_map(|line| line.split('\r'));
    let mut written = lines.nth(line.checked_sub(1)? as usize)?;
    let start = match written
        .char_indices()
        .nth(column.checked_sub(1)? as usize)?
    {
        (quote, '"' | '\'') => quote + 1,
        // A block's text starts on the next line, after the indentation that YAML took off.
        (_, '|' | '>') if !text.is_empty() => {
            written = lines.next()?;
            line += 1;
            indentation(written).checked_sub(indentation(text))?
        }
        (start, _) => start,
    };
    if !written[start..].starts_with(before) {
        return None;
    }
    let column = u32::try_from(written[..start + offset].chars().count() + 1).ok()?;
    Some(Position { line, column })
}

fn indentation(text: &str) -> usize {
    text.len() - text.trim_start_matches(' ').len()
}
