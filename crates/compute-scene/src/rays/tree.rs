//! Decides the shape of a tree with four children a node, by the surface area heuristic. Its boxes
//! are left to the GPU, which alone knows where a written mesh is.
//!
//! The builders to be had bound neither a tree's depth nor their own time on boxes that are all alike.

use std::ops::Range;

use glam::Vec3A;

use crate::Bounds;

const MAX_BINS: usize = 16;

/// What sort of tree to make.
pub(super) struct TreeOptions {
    /// The most items in a leaf.
    pub(super) leaf_items: usize,
    /// The most nodes from the root to a leaf.
    pub(super) max_depth: u32,
    /// Whether to try splits along every axis, or only along the longest.
    pub(super) is_thorough: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Child {
    None,
    Node(u32),
    /// Items that lie in a row in [`Tree::order`].
    Leaf {
        first: u32,
        count: u32,
    },
}

pub(super) struct Tree {
    /// Level by level, the root first.
    pub(super) nodes: Vec<[Child; 4]>,
    pub(super) levels: Vec<Range<u32>>,
    /// The items, in the order of the leaves.
    pub(super) order: Vec<u32>,
}

#[derive(Clone, Copy)]
struct Extent {
    min: Vec3A,
    max: Vec3A,
}

#[derive(Clone, Copy)]
struct Item {
    extent: Extent,
    id: u32,
}

/// Items in a row, and the area of their box.
#[derive(Clone)]
struct Group {
    items: Range<usize>,
    area: f32,
}

impl Tree {
    /// There must be at least one item, and no more than a full tree of `max_depth` holds.
    pub(super) fn build(boxes: impl Iterator<Item = (u32, Bounds)>, options: &TreeOptions) -> Self {
        let item = |(id, bounds): (u32, Bounds)| Item {
            id,
            extent: Extent {
                min: bounds.min.into(),
                max: bounds.max.into(),
            },
        };
        let mut items = Vec::from_iter(boxes.map(item));
        let (mut nodes, mut levels) = (Vec::new(), Vec::new());
        let mut level = Vec::from_iter(std::iter::once(0..items.len()));
        while !level.is_empty() {
            let (start, end) = (nodes.len() as u32, (nodes.len() + level.len()) as u32);
            levels.push(start..end);
            let levels_below = options.max_depth - levels.len() as u32;
            let mut next = Vec::new();
            for range in level {
                // An uneven split may leave nearly all of them to one child.
                let must_halve = range.len() as u64 > 4u64.pow(levels_below);
                let mut children = [Child::None; 4];
                let groups = divide(&mut items, range, options, must_halve);
                for (child, group) in children.iter_mut().zip(groups) {
                    *child = if group.items.len() <= options.leaf_items {
                        Child::Leaf {
                            first: group.items.start as u32,
                            count: group.items.len() as u32,
                        }
                    } else {
                        next.push(group.items);
                        Child::Node(end + next.len() as u32 - 1)
                    };
                }
                nodes.push(children);
            }
            level = next;
        }
        Self {
            nodes,
            levels,
            order: items.iter().map(|item| item.id).collect(),
        }
    }
}

/// Splits the items of one node into at most four groups.
fn divide(
    items: &mut [Item],
    range: Range<usize>,
    options: &TreeOptions,
    must_halve: bool,
) -> impl Iterator<Item = Group> + use<> {
    let mut groups = [const { None }; 4];
    groups[0] = Some(Group {
        items: range,
        area: 0.0,
    });
    for free in 1..4 {
        let rank = |group: &Group| {
            let size = if must_halve {
                group.items.len() as f32
            } else {
                group.area
            };
            (group.items.len() > options.leaf_items, size.to_bits())
        };
        let filled = groups.iter_mut().flatten();
        let splittable = filled.filter(|group| group.items.len() > 1);
        let Some(group) = splittable.max_by_key(|group| rank(group)) else {
            break;
        };
        let Range { start, end } = group.items;
        let (middle, [left, right]) = split(&mut items[start..end], options, must_halve);
        *group = Group {
            items: start..start + middle,
            area: left,
        };
        groups[free] = Some(Group {
            items: start + middle..end,
            area: right,
        });
    }
    groups.into_iter().flatten()
}

/// Orders two or more items into two groups. Gives where the second starts, and their areas.
fn split(items: &mut [Item], options: &TreeOptions, must_halve: bool) -> (usize, [f32; 2]) {
    let centres = items.iter().fold(Extent::EMPTY, |all, item| {
        let centre = item.extent.centre();
        all.with(Extent {
            min: centre,
            max: centre,
        })
    });
    let longest = (centres.max - centres.min).max_position();
    if !must_halve && items.len() > 2 {
        let axes = if options.is_thorough {
            0..3
        } else {
            longest..longest + 1
        };
        let planes =
            axes.filter_map(|axis| best_plane(items, Bins::new(centres, axis, items.len())));
        if let Some(plane) = planes.min_by(|a, b| a.cost.total_cmp(&b.cost)) {
            let mut middle = 0;
            for at in 0..items.len() {
                let is_left = plane.bins.of(&items[at]) < plane.first_right;
                items.swap(middle, at);
                middle += usize::from(is_left);
            }
            return (middle, plane.areas);
        }
    }
    let middle = items.len() / 2;
    // Items that coincide stay in the order given, which in a mesh is likely that of neighbours.
    items.select_nth_unstable_by(middle, |a, b| {
        let [at_a, at_b] = [a, b].map(|item| item.extent.centre()[longest]);
        at_a.total_cmp(&at_b).then(a.id.cmp(&b.id))
    });
    let area = |items: &[Item]| {
        let extents = items.iter().map(|item| item.extent);
        extents.fold(Extent::EMPTY, Extent::with).area()
    };
    (middle, [area(&items[..middle]), area(&items[middle..])])
}

#[derive(Clone, Copy)]
struct Bins {
    axis: usize,
    start: f32,
    scale: f32,
    count: usize,
}

impl Bins {
    fn new(centres: Extent, axis: usize, items: usize) -> Self {
        let count = (2 * items).min(MAX_BINS);
        Self {
            axis,
            start: centres.min[axis],
            scale: count as f32 / (centres.max[axis] - centres.min[axis]),
            count,
        }
    }

    fn of(&self, item: &Item) -> usize {
        let place = (item.extent.centre()[self.axis] - self.start) * self.scale;
        (place as u8 as usize).min(self.count - 1)
    }
}

struct Plane {
    bins: Bins,
    first_right: usize,
    areas: [f32; 2],
    cost: f32,
}

/// The cheapest plane between two bins that leaves items on both sides.
fn best_plane(items: &[Item], bins: Bins) -> Option<Plane> {
    let mut filled = [(Extent::EMPTY, 0); MAX_BINS];
    for item in items {
        let (extent, count) = &mut filled[bins.of(item)];
        *extent = extent.with(item.extent);
        *count += 1;
    }
    let (mut right_areas, mut right) = ([0.0; MAX_BINS], Extent::EMPTY);
    for bin in (1..bins.count).rev() {
        right = right.with(filled[bin].0);
        right_areas[bin] = right.area();
    }
    let (mut best, mut left, mut on_left) = (None::<Plane>, Extent::EMPTY, 0);
    for first_right in 1..bins.count {
        let (extent, count) = filled[first_right - 1];
        left = left.with(extent);
        on_left += count;
        let areas = [left.area(), right_areas[first_right]];
        let cost = areas[0] * on_left as f32 + areas[1] * (items.len() - on_left) as f32;
        let least = best.as_ref().map_or(f32::INFINITY, |best| best.cost);
        if (1..items.len()).contains(&on_left) && cost < least {
            best = Some(Plane {
                bins,
                first_right,
                areas,
                cost,
            });
        }
    }
    best
}

impl Extent {
    const EMPTY: Self = Self {
        min: Vec3A::INFINITY,
        max: Vec3A::NEG_INFINITY,
    };

    fn with(self, other: Self) -> Self {
        Self {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
        }
    }

    fn centre(self) -> Vec3A {
        (self.min + self.max) * 0.5
    }

    /// Half of the box's surface.
    fn area(self) -> f32 {
        let size = self.max - self.min;
        size.dot(Vec3A::new(size.y, size.z, size.x))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_spread_of_boxes_makes_a_tree_deeper_than_asked_or_loses_an_item() {
        let spreads: [fn(u32) -> f32; 4] = [
            |_| 1.0,
            |id| id as f32,
            |id| 1.04f32.powi(id as i32 * 2 - 2000),
            |id| if id % 2 == 0 { f32::MAX } else { f32::MIN },
        ];
        for (spread, max_depth) in spreads
            .into_iter()
            .flat_map(|spread| [(spread, 5), (spread, 7)])
        {
            let options = TreeOptions {
                leaf_items: 1,
                max_depth,
                is_thorough: true,
            };
            let cube = |id| {
                (
                    id,
                    Bounds {
                        min: [spread(id) / 2.0; 3],
                        max: [spread(id); 3],
                    },
                )
            };
            let tree = Tree::build((0..1024).map(cube), &options);
            assert!(tree.levels.len() <= max_depth as usize);
            let mut found =
                Vec::from_iter(tree.nodes.iter().flatten().filter_map(|child| match child {
                    Child::Leaf { first, count: 1 } => Some(tree.order[*first as usize]),
                    _ => None,
                }));
            found.sort_unstable();
            assert!(found.into_iter().eq(0..1024));
        }
    }
}
