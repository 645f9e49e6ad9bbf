//! The manual's pages, and the fenced blocks in them.

use std::fs;

use crate::support::in_repository;

pub(super) struct Page {
    /// From the repository's root.
    pub(super) path: String,
    pub(super) text: String,
}

pub(super) struct Block<'a> {
    /// That of the opening fence, from 1.
    pub(super) line: usize,
    /// The latest one above it.
    pub(super) heading: &'a str,
    /// What follows that fence.
    pub(super) info: Vec<&'a str>,
    pub(super) text: String,
}

/// A page, split at its fences.
#[derive(Default)]
pub(super) struct Parts<'a> {
    pub(super) blocks: Vec<Block<'a>>,
    pub(super) prose: Vec<&'a str>,
}

impl Page {
    pub(super) fn all() -> Vec<Self> {
        let entries = fs::read_dir(in_repository("docs")).unwrap();
        let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let mut paths: Vec<_> = (names.filter(|name| name.ends_with(".md")))
            .map(|name| format!("docs/{name}"))
            .chain(["README.md".into()])
            .collect();
        paths.sort();
        paths.into_iter().map(Self::read).collect()
    }

    pub(super) fn read(path: String) -> Self {
        let text = fs::read_to_string(in_repository(&path)).unwrap();
        Self { path, text }
    }

    /// Its file's name without `.md`.
    pub(super) fn name(&self) -> &str {
        (self.path.trim_start_matches("docs/")).trim_end_matches(".md")
    }

    pub(super) fn parts(&self) -> Result<Parts<'_>, String> {
        let mut parts = Parts::default();
        let mut lines = self.text.lines().zip(1..);
        while let Some((opening, line)) = lines.next() {
            let trimmed = opening.trim_start();
            if !trimmed.starts_with("```") && !trimmed.starts_with("~~~") {
                parts.prose.push(opening);
                continue;
            }
            let info = trimmed.trim_start_matches(['`', '~']);
            let fence = &trimmed[..trimmed.len() - info.len()];
            let indent = &opening[..opening.len() - trimmed.len()];
            let mut text = String::new();
            loop {
                let unclosed = || format!("{}:{line}: this block is never closed", self.path);
                let (inner, _) = lines.next().ok_or_else(unclosed)?;
                if inner.trim() == fence {
                    break;
                }
                text.extend([inner.strip_prefix(indent).unwrap_or(inner), "\n"]);
            }
            let info = info.split([' ', ',']).filter(|word| !word.is_empty());
            let info = info.collect();
            let heading = parts.prose.iter().rfind(|line| line.starts_with('#'));
            let heading = heading.map_or("", |line| line.trim_start_matches(['#', ' ']));
            parts.blocks.push(Block {
                line,
                heading,
                info,
                text,
            });
        }
        Ok(parts)
    }
}
