//! Which variables are watched for races, and where their cells lie in shadow memory.
//!
//! A variable is watched if the shader stores to it. Workgroup variables have their cells in the free
//! workgroup memory, as far as that goes, and all others in a storage buffer.

use std::collections::{BTreeMap, HashSet};

use naga::{
    AddressSpace, Barrier, Expression, Function, GlobalVariable, Handle, MemoryDecorations, Module,
    Span, Statement, Type, TypeInner,
};

use super::leaves::Leaves;
use super::log::{Space, Watched};
use crate::ir::{self, Place, Value};

/// The variables that are watched, in the order in which their cells get room.
pub(super) struct Shadow {
    pub(super) regions: Vec<Region>,
    /// The pairs of words in workgroup memory.
    pub(super) near_pairs: u32,
    /// Why some variables are not watched.
    pub(super) left_out: Vec<String>,
}

/// The cells of one variable.
pub(super) struct Region {
    pub(super) global: Handle<GlobalVariable>,
    pub(super) watched: Watched,
    /// Whether some store is to a single lane. If none is, a whole vector needs only one cell.
    pub(super) splits_vectors: bool,
    pub(super) start: Start,
}

/// Where a region's first pair of words is.
#[derive(Clone, Copy)]
pub(super) enum Start {
    /// In workgroup memory.
    Near(u32),
    /// In the buffer, at the place that this private variable holds.
    Far(Handle<GlobalVariable>),
}

#[derive(Default)]
struct Use {
    is_read: bool,
    is_written: bool,
    has_lane_stores: bool,
    is_passed: bool,
}

/// The functions that the entry point reaches, and then its own.
pub(super) fn reached(module: &Module) -> Vec<(Option<Handle<Function>>, &Function)> {
    let mut found = vec![(None, &module.entry_points[0].function)];
    let (mut seen, mut next) = (HashSet::new(), 0);
    while let Some(&(_, function)) = found.get(next) {
        for (statement, _) in ir::statements(&function.body) {
            if let Statement::Call { function, .. } = *statement
                && seen.insert(function)
            {
                found.push((Some(function), &module.functions[function]));
            }
        }
        next += 1;
    }
    found.sort_by_key(|it| it.0.map_or(usize::MAX, |it| it.index()));
    found
}

/// What the entry point does with each global variable, and whether it has a `subgroupBarrier()`.
fn uses(module: &Module) -> (BTreeMap<Handle<GlobalVariable>, Use>, bool) {
    let (mut all, mut has_subgroup_barrier) = (BTreeMap::<_, Use>::new(), false);
    for (_, function) in reached(module) {
        let place = |pointer: Value| Place::of(&function.expressions, pointer);
        let mut note = |pointer, change: &dyn Fn(&mut Use, &Place)| {
            place(pointer).inspect(|place| change(all.entry(place.global).or_default(), place));
        };
        for (_, expression) in function.expressions.iter() {
            if let Expression::Load { pointer } | Expression::ImageLoad { image: pointer, .. } =
                *expression
            {
                note(pointer, &|it, _| it.is_read = true);
            }
        }
        for (statement, _) in ir::statements(&function.body) {
            match *statement {
                Statement::WorkGroupUniformLoad { pointer, .. } => {
                    note(pointer, &|it, _| it.is_read = true)
                }
                Statement::Store { pointer, .. } | Statement::ImageStore { image: pointer, .. } => {
                    note(pointer, &|it, place| {
                        let ty = place
                            .type_at(module, place.steps.len())
                            .map(|ty| &module.types[ty].inner);
                        it.is_written |= !matches!(ty, Some(TypeInner::Atomic(_)));
                        it.has_lane_stores |= ty.is_none();
                    })
                }
                Statement::Call { ref arguments, .. } => {
                    arguments
                        .iter()
                        .for_each(|&argument| note(argument, &|it, _| it.is_passed = true));
                }
                Statement::ControlBarrier(kind) => {
                    has_subgroup_barrier |= kind.contains(Barrier::SUB_GROUP)
                }
                _ => {}
            }
        }
    }
    (all, has_subgroup_barrier)
}

impl Shadow {
    /// Chooses the variables, and declares what says where their cells start.
    pub(super) fn plan(module: &mut Module, word: Handle<Type>, max_workgroup_bytes: u32) -> Self {
        let (uses, has_subgroup_barrier) = uses(module);
        let mut shadow = Self {
            regions: Vec::new(),
            near_pairs: 0,
            left_out: Vec::new(),
        };
        let globals = module
            .global_variables
            .iter()
            .filter(|it| it.1.space == AddressSpace::WorkGroup);
        let sizes = globals.map(|it| {
            module.types[it.1.ty]
                .inner
                .try_size(module.to_ctx())
                .unwrap_or(u32::MAX)
        });
        let taken = sizes.fold(0u32, |sum, it| {
            sum.saturating_add(it.saturating_add(15) & !15)
        });
        let free_pairs = max_workgroup_bytes.saturating_sub(taken) / 16 * 2;
        for (global, how) in uses {
            let variable = &module.global_variables[global];
            let name = variable.name.clone().unwrap_or_default();
            let ty = &module.types[variable.ty].inner;
            let space = match (variable.space, ty) {
                (AddressSpace::WorkGroup, _) => Space::Workgroup,
                (AddressSpace::Storage { .. }, _) => Space::Buffer,
                (
                    _,
                    TypeInner::Image {
                        class: naga::ImageClass::Storage { .. },
                        ..
                    },
                ) => Space::Texture,
                _ => continue,
            };
            let leaves = Leaves {
                module,
                splits_vectors: how.has_lane_stores,
                word,
            };
            let obstacle = match space {
                Space::Texture if how.is_passed => Some("it is passed to a function"),
                _ if !how.is_written => continue,
                Space::Workgroup if has_subgroup_barrier => {
                    Some("the shader has a `subgroupBarrier()`")
                }
                Space::Workgroup if leaves.count(ty) == 0 => Some("an override gives its length"),
                _ => None,
            };
            if let Some(obstacle) = obstacle {
                shadow
                    .left_out
                    .push(format!("races in `{name}`, since {obstacle}"));
                continue;
            }
            let list = list_of(module, ty)
                .map(|(_, element, stride)| (leaves.count(&module.types[element].inner), stride));
            let mut watched = Watched {
                name,
                space,
                slot: variable.binding.map_or(0, |it| it.binding as usize),
                pairs: 1 + u32::from(how.is_read),
                cells: leaves.count(ty),
                list,
                is_indexed: ir::type_contains(module, variable.ty, &|it| {
                    matches!(module.types[it].inner, TypeInner::Array { .. })
                }),
                is_far: true,
            };
            let pairs = watched.cells.saturating_mul(watched.pairs);
            let start = if space == Space::Workgroup && pairs <= free_pairs - shadow.near_pairs {
                watched.is_far = false;
                shadow.near_pairs += pairs;
                Start::Near(shadow.near_pairs - pairs)
            } else {
                Start::Far(declare_private(module, word))
            };
            shadow.regions.push(Region {
                global,
                watched,
                splits_vectors: how.has_lane_stores,
                start,
            });
        }
        // Workgroups get what room the bindings leave.
        shadow
            .regions
            .sort_by_key(|it| it.watched.space == Space::Workgroup);
        shadow
    }
}

/// The array in a buffer whose length the buffer gives: which member it is, if any, its element and
/// its stride.
pub(super) fn list_of(module: &Module, ty: &TypeInner) -> Option<(Option<u32>, Handle<Type>, u32)> {
    let (member, array) = match ty {
        TypeInner::Struct { members, .. } => (
            Some(members.len() as u32 - 1),
            &module.types[members.last()?.ty].inner,
        ),
        _ => (None, ty),
    };
    match *array {
        TypeInner::Array {
            base,
            size: naga::ArraySize::Dynamic,
            stride,
        } => Some((member, base, stride)),
        _ => None,
    }
}

pub(super) fn declare_private(module: &mut Module, ty: Handle<Type>) -> Handle<GlobalVariable> {
    let variable = GlobalVariable {
        name: None,
        space: AddressSpace::Private,
        binding: None,
        ty,
        init: None,
        memory_decorations: MemoryDecorations::empty(),
    };
    module.global_variables.append(variable, Span::UNDEFINED)
}
