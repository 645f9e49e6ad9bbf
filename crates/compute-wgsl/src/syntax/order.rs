//! Sorts module-scope declarations so that each follows those it uses.

use super::declarations::DeclarationKind;
use super::outline::Syntax;
use super::scopes::Meaning;

/// The order in which naga compiles the declarations.
pub(crate) struct DependencyOrder {
    /// Indices of declarations.
    pub(crate) sorted: Vec<usize>,
    /// For each declaration, how many stand in the longest chain that starts with it.
    pub(crate) depths: Vec<usize>,
    /// A token through which a declaration comes to use itself.
    pub(crate) cycle: Option<usize>,
}

impl DependencyOrder {
    /// The declarations of one kind, sorted. A text that has none is not sorted at all.
    pub(crate) fn of_kind(syntax: &Syntax<'_>, kind: DeclarationKind) -> Vec<usize> {
        if syntax.of_kind(kind).next().is_none() {
            return Vec::new();
        }
        let mut sorted = Self::new(syntax).sorted;
        sorted.retain(|&index| syntax.declarations[index].kind == kind);
        sorted
    }

    pub(crate) fn new(syntax: &Syntax<'_>) -> Self {
        let count = syntax.declarations.len();
        let mut order = Self {
            sorted: Vec::with_capacity(count),
            depths: vec![0; count],
            cycle: None,
        };
        let mut on_path = vec![false; count];
        // Each declaration being visited, with the tokens of it that are left to look at.
        let mut path = Vec::new();
        let unvisited = |index: usize| (index, syntax.declarations[index].tokens.clone());
        for root in 0..count {
            if order.depths[root] == 0 {
                path.push(unvisited(root));
            }
            while let Some((current, tokens)) = path.last_mut() {
                let current = *current;
                on_path[current] = true;
                let Some(token) = tokens.clone().next() else {
                    order.depths[current] += 1;
                    order.sorted.push(current);
                    on_path[current] = false;
                    path.pop();
                    continue;
                };
                match syntax.meanings[token] {
                    Meaning::Global(used) if on_path[used] => {
                        order.cycle = order.cycle.or(Some(token))
                    }
                    // This token is looked at again once `used` is done.
                    Meaning::Global(used) if order.depths[used] == 0 => {
                        path.push(unvisited(used));
                        continue;
                    }
                    Meaning::Global(used) => {
                        order.depths[current] = order.depths[current].max(order.depths[used])
                    }
                    _ => {}
                }
                tokens.next();
            }
        }
        order
    }
}
