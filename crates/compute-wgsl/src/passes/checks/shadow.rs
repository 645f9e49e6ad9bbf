//! Which variables are watched for races, and where their cells lie in shadow memory.
//!
//! A variable is watched if the shader stores to it. Workgroup variables have their cells in the free
//! workgroup memory, as far as that goes, and all others in a storage buffer.

use std::collections::{BTreeMap, HashSet};

use compute_schema::{BindingKind, Element};
use naga::{
    AddressSpace, Barrier, Expression, Function, GlobalVariable, Handle, MemoryDecorations, Module,
    Span, Statement, Type, TypeInner,
};

use super::leaves::{Leaves, element_of};
use super::log::{Space, Split, Watched};
use crate::ir::{self, Place, Value};
use crate::parse::Context;

/// The length of a row of tickets in `race.wgsl`. The two rows take as many pairs of words.
pub(super) const TICKETS: u32 = 32;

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
    /// The types that some store is to a part of. A value of any other needs only one cell.
    pub(super) splits: Vec<TypeInner>,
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
    splits: Vec<TypeInner>,
}

impl Use {
    fn note_store(&mut self, module: &Module, place: &Place) {
        let part = |ty: &TypeInner, step: Option<u32>| match ty {
            TypeInner::Struct { members, .. } => {
                Some(module.types[members[step? as usize].ty].inner.clone())
            }
            _ => element_of(module, ty).map(|it| it.1),
        };
        let mut ty = module.types[module.global_variables[place.global].ty]
            .inner
            .clone();
        let mut passed = Vec::new();
        for &step in &place.steps {
            let Some(inner) = part(&ty, step) else { break };
            passed.push(std::mem::replace(&mut ty, inner));
        }
        if !matches!(ty, TypeInner::Atomic(_)) {
            self.is_written = true;
            passed.retain(|it| !self.splits.contains(it));
            self.splits.append(&mut passed);
        }
    }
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
                    note(pointer, &|it, place| it.note_store(module, place))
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
    pub(super) fn plan(module: &mut Module, word: Handle<Type>, context: &Context<'_>) -> Self {
        let (uses, has_subgroup_barrier) = uses(module);
        let mut shadow = Self {
            regions: Vec::new(),
            near_pairs: TICKETS,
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
        let free_pairs = context.profile.max_workgroup_bytes.saturating_sub(taken) / 16 * 2;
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
                splits: Some(&how.splits),
                word,
            };
            let obstacle = match space {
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
            let mut splits = Vec::new();
            let holds_scalars = list_of(module, ty)
                .is_some_and(|it| matches!(module.types[it.1].inner, TypeInner::Scalar(_)));
            match context.generated.binding(&name).map(|it| &it.kind) {
                // Only the accessors know where these have their elements.
                Some(BindingKind::Columns(_) | BindingKind::Vertices(_)) => {}
                Some(BindingKind::Buffer(it))
                    if holds_scalars && matches!(it.element, Element::Vector(3, _)) =>
                {
                    splits = vec![Split::Lanes, Split::Elements(3, Some(0))];
                }
                _ => _ = describe(&leaves, ty, &mut splits),
            }
            let mut watched = Watched {
                name,
                space,
                slot: variable.binding.map_or(0, |it| it.binding as usize),
                pairs: 1 + u32::from(how.is_read),
                cells: leaves.count(ty),
                list,
                splits,
                is_far: true,
            };
            let pairs = watched.cells.saturating_mul(watched.pairs);
            let start = if space == Space::Workgroup
                && pairs <= free_pairs.saturating_sub(shadow.near_pairs)
            {
                watched.is_far = false;
                shadow.near_pairs += pairs;
                Start::Near(shadow.near_pairs - pairs)
            } else {
                Start::Far(declare_private(module, word))
            };
            shadow.regions.push(Region {
                global,
                watched,
                splits: how.splits,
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

/// Adds a type to `splits` after its parts, and gives its index, unless it is a leaf.
fn describe(leaves: &Leaves<'_>, ty: &TypeInner, splits: &mut Vec<Split>) -> Option<usize> {
    let split = match ty {
        _ if leaves.is_leaf(ty) => return None,
        TypeInner::Vector { .. } => Split::Lanes,
        TypeInner::Struct { members, .. } => {
            let member = |member: &naga::StructMember| {
                let ty = &leaves.module.types[member.ty].inner;
                (
                    member.name.clone().unwrap_or_default(),
                    leaves.count(ty),
                    describe(leaves, ty, splits),
                )
            };
            Split::Members(members.iter().map(member).collect())
        }
        _ => {
            let (_, element) = element_of(leaves.module, ty)?;
            Split::Elements(leaves.count(&element), describe(leaves, &element, splits))
        }
    };
    splits.push(split);
    Some(splits.len() - 1)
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
