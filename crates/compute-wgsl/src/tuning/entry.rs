//! The entry point of a tuned module.
//!
//! With a [`Tile`], it has a workgroup size of its own and calls the author's function for several
//! ids. That is exact if the invocations do not cooperate and none may wait for another: each call
//! gets the built-ins that its id had, and fresh `var<private>` variables.

use naga::{
    AddressSpace, BinaryOperator as Op, Binding, BuiltIn, Expression, Function, FunctionArgument,
    GlobalVariable, Handle, MemoryDecorations, Module, ResourceBinding, Scalar, Span, StructMember,
    Type, TypeInner, VectorSize,
};

use super::gather::Gathering;
use super::inlining::Inlining;
use super::interleave::Interleaver;
use super::kernel::{Grid, Kernel, demote_entry_point, linear_index};
use super::plan::{IndirectCounts, Tile};
use super::workgroup::Workgroup;
use crate::ir::{self, Builder, Value};

/// Gathers around the entry point as it is.
pub(super) fn wrap(module: &mut Module, gathering: &Gathering) {
    let word = ir::intern(&mut module.types, TypeInner::Scalar(Scalar::U32));
    let mut entry = Function {
        arguments: module.entry_points[0].function.arguments.clone(),
        ..Function::default()
    };
    let (given, main) = (entry.arguments.len() as u32, demote_entry_point(module));
    gathering.redirect(module);

    // A built-in may be declared only once.
    let index = Some(Binding::BuiltIn(BuiltIn::LocalInvocationIndex));
    let declared = (0..)
        .zip(&entry.arguments)
        .find_map(|(position, argument)| {
            let TypeInner::Struct { members, .. } = &module.types[argument.ty].inner else {
                return (argument.binding == index).then_some((position, None));
            };
            Some((
                position,
                Some(members.iter().position(|it| it.binding == index)?),
            ))
        });
    let (position, member) = declared.unwrap_or_else(|| {
        entry
            .arguments
            .push(built_in(BuiltIn::LocalInvocationIndex, word));
        (given, None)
    });
    entry.body = ir::extend(&mut entry, |builder| {
        let holder = builder.add(Expression::FunctionArgument(position));
        let workgroup = Workgroup {
            invocations: module.entry_points[0].workgroup_size.iter().product(),
            lane: member.map_or(holder, |member| builder.part(holder, member as u32)),
            word,
        };
        gathering.begin(builder, workgroup);
        let arguments = (0..given).map(|it| builder.add(Expression::FunctionArgument(it)));
        let arguments = Vec::from_iter(arguments);
        builder.call(main, arguments);
        gathering.end_tile(builder, workgroup, true);
        gathering.end(builder, workgroup);
    });
    module.entry_points[0].function = entry;
}

fn built_in(built_in: BuiltIn, ty: Handle<Type>) -> FunctionArgument {
    FunctionArgument {
        name: None,
        ty,
        binding: Some(Binding::BuiltIn(built_in)),
    }
}

/// What a tiled entry point is made from.
pub(super) struct Tiling<'a> {
    pub(super) kernel: &'a Kernel,
    pub(super) tile: Tile,
    pub(super) indirect: Option<IndirectCounts>,
    /// For each axis, whether every launch has one id along it.
    pub(super) is_flat: [bool; 3],
    /// Whether the ids that round the extent up to whole workgroups are skipped.
    pub(super) is_exact: bool,
    /// How the ids are interleaved, if they are.
    pub(super) inlining: Option<&'a Inlining>,
    /// The appends that nothing can observe.
    pub(super) blind: &'a [Handle<Function>],
    pub(super) gathering: &'a Gathering,
}

/// The types that the entry point's own code uses.
#[derive(Clone, Copy)]
struct Types {
    word: Handle<Type>,
    triple: Handle<Type>,
}

impl Types {
    fn constant(self, builder: &mut Builder<'_>, numbers: [u32; 3]) -> Value {
        let numbers = numbers.map(|it| builder.literal(it));
        builder.compose(self.triple, numbers)
    }

    /// Divides, rounding up. No lane of `whole` is over 2^31.
    fn cover(self, builder: &mut Builder<'_>, whole: Value, by: [u32; 3]) -> Value {
        let [by, nearly] = [by, by.map(|it| it - 1)].map(|it| self.constant(builder, it));
        let raised = builder.binary(whole, Op::Add, nearly);
        builder.binary(raised, Op::Divide, by)
    }

    /// A variable with the place that has this number in a box, whose depth may be too small for it.
    fn place(self, builder: &mut Builder<'_>, place: Value, index: Value, size: Value) {
        let (width, zero) = (builder.part(size, 0), builder.literal(0));
        let in_first_row = builder.binary(index, Op::Less, width);
        let set = |builder: &mut Builder<'_>, along: [Value; 3]| {
            let value = builder.compose(self.triple, along);
            builder.store(place, value);
        };
        // Dividing by a variable is slow, and a launch of one row has no need to.
        builder.either(
            in_first_row,
            |it| set(it, [index, zero, zero]),
            |builder| {
                let (row, height) = (
                    builder.binary(index, Op::Divide, width),
                    builder.part(size, 1),
                );
                let along = [
                    (index, Op::Modulo, width),
                    (row, Op::Modulo, height),
                    (row, Op::Divide, height),
                ];
                let along = along.map(|(left, op, right)| builder.binary(left, op, right));
                set(builder, along);
            },
        );
    }
}

impl Tiling<'_> {
    /// Replaces the module's entry point. Any grid of workgroups will do that has one for each tile,
    /// and any at all if the workgroups [repeat](Self::repeats).
    pub(super) fn apply(&self, module: &mut Module) {
        let (size, scalar) = (VectorSize::Tri, Scalar::U32);
        let types = Types {
            word: ir::intern(&mut module.types, TypeInner::Scalar(scalar)),
            triple: ir::intern(&mut module.types, TypeInner::Vector { size, scalar }),
        };
        let main = (self.kernel.main).unwrap_or_else(|| demote_entry_point(module));
        let work = self.work_of_a_tile(module, types, main);
        let work = module.functions.append(work, Span::UNDEFINED);
        self.gathering.redirect(module);
        let counts = self
            .kernel
            .extent
            .is_none()
            .then(|| self.declare_counts(module, types));

        let mut entry = Function {
            arguments: vec![
                built_in(BuiltIn::WorkGroupId, types.triple),
                built_in(BuiltIn::NumWorkGroups, types.triple),
                built_in(BuiltIn::LocalInvocationIndex, types.word),
            ],
            ..Function::default()
        };
        let invocations = self.tile.invocations();
        let shape = std::mem::replace(
            &mut module.entry_points[0].workgroup_size,
            [invocations, 1, 1],
        );
        entry.body = ir::extend(&mut entry, |builder| {
            let [own, all, lane] =
                [0, 1, 2].map(|it| builder.add(Expression::FunctionArgument(it)));
            let workgroup = Workgroup {
                invocations,
                lane,
                word: types.word,
            };
            let (groups, ids) = self.find_grid(builder, types, shape, counts);
            let [groups, ids] = [groups, ids].map(|it| self.flattened(builder, types, it, 1));
            let tiles = types.cover(builder, ids, self.tile.extent());
            self.gathering.begin(builder, workgroup);
            self.for_each_tile(builder, types, [own, all, tiles], |builder, tile| {
                let tile = self.flattened(builder, types, tile, 0);
                builder.call(work, [tile, lane, groups, ids]);
                self.gathering.end_tile(builder, workgroup, !self.repeats());
            });
            self.gathering.end(builder, workgroup);
        });
        module.entry_points[0].function = entry;
    }

    /// A vector with the value that it is known to have along each flat axis, for a driver to fold.
    fn flattened(
        &self,
        builder: &mut Builder<'_>,
        types: Types,
        vector: Value,
        known: u32,
    ) -> Value {
        let lanes = [0, 1, 2].map(|axis| match self.is_flat[axis as usize] {
            true => builder.literal(known),
            false => builder.part(vector, axis),
        });
        builder.compose(types.triple, lanes)
    }

    /// Whether each workgroup goes on to further tiles.
    fn repeats(&self) -> bool {
        self.tile.most_workgroups.is_some() || self.indirect.is_some()
    }

    /// Declares the uniform in group 1 whose last three words are the plain pipeline's workgroups.
    fn declare_counts(&self, module: &mut Module, types: Types) -> Handle<GlobalVariable> {
        let words = self.indirect.map_or(0, |it| it.first_word) + 3;
        let member = |word| StructMember {
            name: Some(format!("word{word}")),
            ty: types.word,
            binding: None,
            offset: 4 * word,
        };
        let inner = TypeInner::Struct {
            members: (0..words).map(member).collect(),
            span: 4 * words,
        };
        let name = Some("ZeroWorkgroups".to_owned());
        let variable = GlobalVariable {
            name: None,
            space: AddressSpace::Uniform,
            binding: Some(ResourceBinding {
                group: 1,
                binding: 0,
            }),
            ty: module.types.insert(Type { name, inner }, Span::UNDEFINED),
            init: None,
            memory_decorations: MemoryDecorations::empty(),
        };
        module.global_variables.append(variable, Span::UNDEFINED)
    }

    /// The plain pipeline's workgroups, which have this `shape`, and the ids that they run.
    fn find_grid(
        &self,
        builder: &mut Builder<'_>,
        types: Types,
        shape: [u32; 3],
        counts: Option<Handle<GlobalVariable>>,
    ) -> (Value, Value) {
        let extent = self
            .kernel
            .extent
            .map(|it| builder.evaluate(it, Vec::new()));
        let mut groups = match (extent, counts) {
            (_, Some(counts)) => {
                let (uniform, first) = (
                    builder.global(counts),
                    self.indirect.map_or(0, |it| it.first_word),
                );
                let counts = [0, 1, 2].map(|axis| {
                    let pointer = builder.part(uniform, first + axis);
                    builder.load(pointer)
                });
                builder.compose(types.triple, counts)
            }
            (Some(extent), None) => types.cover(builder, extent, shape),
            (None, None) => types.constant(builder, [0; 3]),
        };
        if let Some(IndirectCounts { limit, .. }) = self.indirect {
            // wgpu runs nothing for a count that is past the device's limit.
            let [limit, none] = [[limit; 3], [0; 3]].map(|it| types.constant(builder, it));
            let is_allowed = builder.all(groups, Op::LessEqual, limit);
            groups = builder.select(is_allowed, groups, none);
        }
        let shape = types.constant(builder, shape);
        let whole = builder.binary(groups, Op::Multiply, shape);
        (groups, extent.filter(|_| self.is_exact).unwrap_or(whole))
    }

    /// Gives the tiles to the workgroups, of which this is `own` among `all`.
    fn for_each_tile(
        &self,
        builder: &mut Builder<'_>,
        types: Types,
        [own, all, tiles]: [Value; 3],
        work: impl FnOnce(&mut Builder<'_>, Value),
    ) {
        let place = builder.variable(types.triple);
        let is_one_each = builder.all(all, Op::Equal, tiles);
        builder.either(
            is_one_each,
            |it| it.store(place, own),
            |builder| {
                let index = linear_index(builder, own, all);
                types.place(builder, place, index, tiles);
            },
        );
        if !self.repeats() {
            let tile = builder.load(place);
            let exists = builder.all(tile, Op::Less, tiles);
            return builder.when(exists, |builder| work(builder, tile));
        }
        let [width, height, depth] = [0, 1, 2].map(|axis| builder.part(all, axis));
        let layer = builder.binary(width, Op::Multiply, height);
        let (count, step) = (
            builder.binary(layer, Op::Multiply, depth),
            builder.variable(types.triple),
        );
        types.place(builder, step, count, tiles);
        let step = builder.load(step);
        builder.repeat(|builder| {
            let tile = builder.load(place);
            let exists = builder.all(tile, Op::Less, tiles);
            builder.break_unless(exists);
            work(builder, tile);
            // The step is added digit by digit, since the tiles may be too many to number.
            let sum = builder.binary(tile, Op::Add, step);
            let mut digits = [0, 1, 2].map(|axis| builder.part(sum, axis));
            for axis in [0, 1] {
                let length = builder.part(tiles, axis as u32);
                let is_past = builder.binary(digits[axis], Op::GreaterEqual, length);
                let wrapped = builder.binary(digits[axis], Op::Subtract, length);
                let carry = builder.convert(is_past, Scalar::U32);
                digits[axis] = builder.select(is_past, wrapped, digits[axis]);
                digits[axis + 1] = builder.binary(digits[axis + 1], Op::Add, carry);
            }
            let next = builder.compose(types.triple, digits);
            builder.store(place, next);
        });
    }

    /// The function of a tile, a lane and the grid that calls `main` for each of the lane's ids.
    fn work_of_a_tile(&self, module: &Module, types: Types, main: Handle<Function>) -> Function {
        let argument = |ty| FunctionArgument {
            name: None,
            ty,
            binding: None,
        };
        let mut work = Function {
            arguments: [types.triple, types.word, types.triple, types.triple]
                .map(argument)
                .into(),
            ..Function::default()
        };
        work.body = ir::extend(&mut work, |builder| {
            let [tile, lane, groups, ids] =
                [0, 1, 2, 3].map(|it| builder.add(Expression::FunctionArgument(it)));
            let shape = types.constant(builder, module.entry_points[0].workgroup_size);
            let grid = Grid { shape, groups, ids };
            let first = self.first_id(builder, types, tile, lane);
            let mut interleaver = self
                .inlining
                .map(|it| Interleaver::new(module, it, self.blind));
            for round in 0..self.tile.ids {
                let step = types.constant(builder, self.tile.step().map(|it| it * round));
                let id = builder.binary(first, Op::Add, step);
                let runs = builder.all(id, Op::Less, ids);
                self.reset_private_variables(builder, module, grid);
                let inputs = Vec::from_iter(
                    self.kernel
                        .inputs
                        .iter()
                        .map(|it| it.value(builder, grid, id)),
                );
                match &mut interleaver {
                    Some(interleaver) => interleaver.add_id(builder, main, &inputs, runs),
                    None => builder.when(runs, |builder| builder.call(main, inputs)),
                }
            }
            if let Some(interleaver) = interleaver {
                interleaver.finish(builder);
            }
        });
        work
    }

    fn first_id(&self, builder: &mut Builder<'_>, types: Types, tile: Value, lane: Value) -> Value {
        let mut local = [lane; 3];
        let mut rest = lane;
        for axis in self.tile.order() {
            local[axis] = builder.with_number(rest, Op::Modulo, self.tile.lanes[axis]);
            rest = builder.with_number(rest, Op::Divide, self.tile.lanes[axis]);
        }
        let local = builder.compose(types.triple, local);
        let [extent, spacing] =
            [self.tile.extent(), self.tile.spacing()].map(|it| types.constant(builder, it));
        let corner = builder.binary(tile, Op::Multiply, extent);
        let offset = builder.binary(local, Op::Multiply, spacing);
        builder.binary(corner, Op::Add, offset)
    }

    fn reset_private_variables(&self, builder: &mut Builder<'_>, module: &Module, grid: Grid) {
        let globals = module.global_variables.iter();
        for (handle, global) in globals.filter(|it| it.1.space == AddressSpace::Private) {
            let value = match self.kernel.size == Some(handle) {
                true => grid.ids,
                false => builder.initial_value(&module.global_expressions, global.init, global.ty),
            };
            let pointer = builder.global(handle);
            builder.store(pointer, value);
        }
    }
}
