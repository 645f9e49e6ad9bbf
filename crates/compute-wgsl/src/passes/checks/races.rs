//! Has each load and store of a [watched](super::shadow) variable leave a stamp in its cell, and each
//! barrier advance the stamps. `race.wgsl` and `race_cell.wgsl` do the rest.

use std::collections::HashMap;

use compute_schema::BindingKind;

use naga::valid::ModuleInfo;
use naga::{
    Barrier, BinaryOperator as Op, Expression, Function, GlobalVariable, Handle, Module, Scalar,
    Span, Statement, Type, TypeInner,
};

use super::demand::{Demand, place_of_use};
use super::leaves::{Leaves, Part, Visit, element_of};
use super::log::{SiteKind, Space};
use super::shadow::{Region, Shadow, Start, declare_private, list_of};
use super::sites::{Scope, Sites};
use super::texels::{Texel, lengths};
use crate::ir::{self, Builder, Place, Value};

const BEGIN: &str = "zero_log_begin";
const END: &str = "zero_log_end_races";
const RESERVE: &str = "zero_log_reserve";
const SHARE: &str = "zero_log_share";
const BARRIER: &str = "zero_log_barrier";
const MIX: &str = "zero_log_mix";
const READ: [&str; 2] = ["zero_log_read_near", "zero_log_read_far"];
const WRITE: [&str; 2] = ["zero_log_write_near", "zero_log_write_far"];

/// The functions that the text declares and only the IR calls.
pub(super) const FUNCTIONS: [&str; 10] = [
    BEGIN, END, RESERVE, SHARE, BARRIER, MIX, READ[0], READ[1], WRITE[0], WRITE[1],
];

/// The race check of a module.
pub(super) struct Races {
    pub(super) shadow: Shadow,
    /// The site of each line that touches a watched variable. A stamp holds an index into this.
    pub(super) lines: Vec<u32>,
    /// Those indices, by the line's number in the text that naga parsed.
    by_number: HashMap<usize, u32>,
    newlines: Vec<usize>,
    /// The variable that holds the line of the author's latest call of an accessor.
    caller: Handle<GlobalVariable>,
    word: Handle<Type>,
    triple: Handle<Type>,
}

/// An access, as far as all of its cells go. Its handles are those of the new function.
struct Access {
    region: usize,
    /// The coordinates of a texel. A place in other memory is known by its cell.
    texel: Vec<Value>,
    first: Value,
    /// Whether every index is in range, if any could fail to be. Other accesses touch nothing.
    is_inside: Option<Value>,
}

impl Access {
    fn require(&mut self, builder: &mut Builder<'_>, index: Value, length: Value) {
        let is_inside = builder.binary(index, Op::Less, length);
        self.is_inside = Some(self.is_inside.map_or(is_inside, |it| {
            builder.binary(it, Op::LogicalAnd, is_inside)
        }));
    }
}

impl Races {
    pub(super) fn new(module: &mut Module, sites: &Sites<'_>) -> Self {
        let arguments = &module.functions[sites.generated[BEGIN]].arguments;
        let (triple, word) = (arguments[0].ty, arguments[2].ty);
        let text = sites.context.syntax.source.text();
        Self {
            shadow: Shadow::plan(module, word, sites.context),
            lines: Vec::new(),
            by_number: HashMap::new(),
            newlines: text.match_indices('\n').map(|it| it.0).collect(),
            caller: declare_private(module, word),
            word,
            triple,
        }
    }

    /// Adds the entry point's first steps. Every function must have been edited by then.
    pub(super) fn begin(
        &self,
        builder: &mut Builder<'_>,
        sites: &Sites<'_>,
        module: &Module,
        shape: [u32; 3],
        groups: Value,
    ) {
        let bits = |count: u32| count.next_power_of_two().ilog2();
        let lane_shift = bits(self.lines.len() as u32);
        let shifts =
            [lane_shift, lane_shift + bits(shape.iter().product())].map(|it| builder.literal(it));
        let shape = shape.map(|it| builder.literal(it));
        let shape = builder.compose(self.triple, shape);
        sites.call(builder, BEGIN, [shape, groups, shifts[0], shifts[1]]);
        for region in &self.shadow.regions {
            if let Start::Far(start) = region.start {
                let arguments = [
                    self.cells_in_all(builder, module, region, groups),
                    builder.literal(region.watched.pairs),
                ];
                let (first, start) = (
                    sites.evaluate(builder, RESERVE, arguments),
                    builder.global(start),
                );
                builder.store(start, first);
            }
        }
    }

    /// Adds the entry point's last step.
    pub(super) fn end(&self, builder: &mut Builder<'_>, sites: &Sites<'_>) {
        let regions = self.shadow.regions.iter();
        let spaces = builder.literal(regions.fold(0, |all, it| all | 1 << it.watched.space as u32));
        sites.call(builder, END, [spaces]);
    }

    fn cells_in_all(
        &self,
        builder: &mut Builder<'_>,
        module: &Module,
        region: &Region,
        groups: Value,
    ) -> Value {
        let ty = &module.types[module.global_variables[region.global].ty].inner;
        let (whole, fixed) = (
            builder.global(region.global),
            builder.literal(region.watched.cells),
        );
        let product = |builder: &mut Builder<'_>, all: Vec<Value>, first| {
            all.into_iter()
                .fold(first, |sum, it| builder.binary(sum, Op::Multiply, it))
        };
        match (
            region.watched.space,
            list_of(module, ty).zip(region.watched.list),
        ) {
            (Space::Workgroup, _) => {
                let counts = [0, 1, 2].map(|axis| builder.part(groups, axis));
                let one = builder.literal(1);
                let (all, most) = (
                    product(builder, counts.into(), one),
                    builder.literal(u32::MAX / region.watched.cells),
                );
                let all = builder.min(all, most);
                builder.binary(all, Op::Multiply, fixed)
            }
            (Space::Texture, _) => {
                let (sides, one) = (lengths(builder, whole, ty, None), builder.literal(1));
                product(builder, sides, one)
            }
            (Space::Buffer, Some(((member, ..), (cells, _)))) => {
                let array = member.map_or(whole, |it| builder.part(whole, it));
                let length = builder.add(Expression::ArrayLength(array));
                let listed = builder.with_number(length, Op::Multiply, cells);
                builder.binary(listed, Op::Add, fixed)
            }
            (Space::Buffer, None) => fixed,
        }
    }

    fn region_of(&self, scope: Scope<'_>, pointer: Value) -> Option<usize> {
        let global = Place::of(&scope.function.expressions, pointer)?.global;
        self.shadow
            .regions
            .iter()
            .position(|it| it.global == global)
    }

    /// The number of the line that is being edited. Generated code stands for its caller's.
    fn line(
        &mut self,
        builder: &mut Builder<'_>,
        sites: &mut Sites<'_>,
        scope: Scope<'_>,
    ) -> Value {
        if sites.is_generated(scope.function) {
            let caller = builder.global(self.caller);
            return builder.load(caller);
        }
        let span: Span = builder.span();
        let offset = span.to_range().map_or(0, |it| it.start);
        let number = self.newlines.partition_point(|&it| it < offset);
        let line = *self.by_number.entry(number).or_insert_with(|| {
            self.lines.push(sites.add(span, SiteKind::Line));
            self.lines.len() as u32 - 1
        });
        builder.literal(line)
    }

    /// Stamps what an expression is about to load.
    pub(super) fn expression(
        &mut self,
        builder: &mut Builder<'_>,
        sites: &mut Sites<'_>,
        scope: Scope<'_>,
        old: Value,
        demand: &mut Demand<'_>,
    ) {
        match scope.function.expressions[old] {
            Expression::Load { pointer } => {
                let Some(region) = self.region_of(scope, pointer) else {
                    return;
                };
                if self.is_a_tables_header(sites, scope, region, pointer) {
                    return;
                }
                let (paths, span) = (demand.of(scope.handle, old), builder.span());
                builder.set_span(place_of_use(sites.context.syntax, scope, old));
                let paths = Vec::from_iter(paths.iter().map(Vec::as_slice));
                self.pointer(builder, sites, scope, pointer, None, &paths);
                builder.set_span(span);
            }
            ref other => {
                if let Some(texel) = Texel::loaded_by(other) {
                    self.texel(builder, sites, scope, texel, None);
                }
            }
        }
    }

    /// Stamps what a statement is about to touch, and notes a barrier that it is or has.
    pub(super) fn statement(
        &mut self,
        builder: &mut Builder<'_>,
        sites: &mut Sites<'_>,
        scope: Scope<'_>,
        all: &ModuleInfo,
        statement: &Statement,
    ) {
        match *statement {
            Statement::Store { pointer, value } => {
                self.pointer(builder, sites, scope, pointer, Some(value), &[&[]])
            }
            Statement::ControlBarrier(kind) => {
                let spaces = [
                    (Barrier::WORK_GROUP, Space::Workgroup),
                    (Barrier::STORAGE, Space::Buffer),
                    (Barrier::TEXTURE, Space::Texture),
                ];
                for (_, space) in spaces.into_iter().filter(|it| kind.contains(it.0)) {
                    self.barrier(builder, sites, space);
                }
            }
            // Its load lies between two barriers, where nothing can race with it.
            Statement::WorkGroupUniformLoad { .. } => {
                self.barrier(builder, sites, Space::Workgroup)
            }
            Statement::Call { function, .. }
                if self.needs_a_caller(sites, scope, all, function) =>
            {
                let (line, caller) = (
                    self.line(builder, sites, scope),
                    builder.global(self.caller),
                );
                builder.store(caller, line);
            }
            _ => {
                if let Some((texel, value)) = Texel::stored_by(statement) {
                    self.texel(builder, sites, scope, texel, Some(value));
                }
            }
        }
    }

    /// Whether a call is the author's, of a generated function that touches a watched variable.
    fn needs_a_caller(
        &self,
        sites: &Sites<'_>,
        scope: Scope<'_>,
        all: &ModuleInfo,
        callee: Handle<Function>,
    ) -> bool {
        let touches =
            |it: &Region| !(all[callee][it.global] - naga::valid::GlobalUse::QUERY).is_empty();
        !sites.is_generated(scope.function)
            && sites.is_generated(&scope.module.functions[callee])
            && self.shadow.regions.iter().any(touches)
    }

    fn barrier(&self, builder: &mut Builder<'_>, sites: &Sites<'_>, space: Space) {
        if self
            .shadow
            .regions
            .iter()
            .any(|it| it.watched.space == space)
        {
            let space = builder.literal(space as u32);
            sites.call(builder, BARRIER, [space]);
        }
    }

    /// Whether an accessor loads from a column table at an index that it did not load. Nothing writes there.
    fn is_a_tables_header(
        &self,
        sites: &Sites<'_>,
        scope: Scope<'_>,
        region: usize,
        pointer: Value,
    ) -> bool {
        fn loads(scope: Scope<'_>, value: Value) -> bool {
            let mut expression = scope.function.expressions[value].clone();
            let mut found = matches!(expression, Expression::Load { .. });
            ir::visit_operands(&mut expression, |it| found |= loads(scope, *it));
            found
        }
        let binding = sites
            .context
            .generated
            .binding(&self.shadow.regions[region].watched.name);
        binding.is_some_and(|it| matches!(it.kind, BindingKind::Columns(_)))
            && sites.is_generated(scope.function)
            && !loads(scope, pointer)
    }

    fn leaves<'m>(&'m self, module: &'m Module, region: usize) -> Leaves<'m> {
        Leaves {
            module,
            splits: Some(&self.shadow.regions[region].splits),
            word: self.word,
        }
    }

    /// Stamps a load of these `paths` of a value, or the store of the old value `stored`.
    fn pointer(
        &mut self,
        builder: &mut Builder<'_>,
        sites: &mut Sites<'_>,
        scope: Scope<'_>,
        pointer: Value,
        stored: Option<Value>,
        paths: &[&[u32]],
    ) {
        let is_atomic = scope
            .type_of(pointer)
            .is_atomic_pointer(&scope.module.types);
        let Some(region) = self.region_of(scope, pointer).filter(|_| !is_atomic) else {
            return;
        };
        let line = self.line(builder, sites, scope);
        let leaves = self.leaves(scope.module, region);
        let (access, ty) = self.locate(builder, sites, scope, region, pointer);
        let value = stored.map(|it| builder.new_handle(it));
        self.stamp(
            builder,
            sites,
            scope,
            access,
            line,
            |builder, first, visit| {
                leaves.visit_some(builder, &ty, Part { first, value }, paths, visit);
            },
        );
    }

    /// Follows an old pointer to its first cell, and gives the type that it points to.
    fn locate(
        &self,
        builder: &mut Builder<'_>,
        sites: &Sites<'_>,
        scope: Scope<'_>,
        region: usize,
        pointer: Value,
    ) -> (Access, TypeInner) {
        let (base, index) = match scope.function.expressions[pointer] {
            Expression::Access { base, index } => (base, Err(index)),
            Expression::AccessIndex { base, index } => (base, Ok(index)),
            _ => {
                let Region {
                    global,
                    watched,
                    start,
                    ..
                } = &self.shadow.regions[region];
                let first = match (watched.space, start) {
                    (Space::Workgroup, Start::Far(_)) => {
                        let cells = builder.literal(watched.cells);
                        sites.evaluate(builder, SHARE, [cells])
                    }
                    _ => builder.literal(0),
                };
                let (texel, is_inside) = (Vec::new(), None);
                let ty = scope.module.global_variables[*global].ty;
                return (
                    Access {
                        region,
                        texel,
                        first,
                        is_inside,
                    },
                    scope.module.types[ty].inner.clone(),
                );
            }
        };
        let (mut access, whole) = self.locate(builder, sites, scope, region, base);
        let leaves = self.leaves(scope.module, region);
        let (length, element) = match (&whole, element_of(scope.module, &whole), index) {
            _ if leaves.is_leaf(&whole) => return (access, whole),
            (_, Some(found), _) => found,
            (TypeInner::Struct { members, .. }, _, Ok(member)) => {
                access.first =
                    builder.with_number(access.first, Op::Add, leaves.before(&whole, member));
                return (
                    access,
                    scope.module.types[members[member as usize].ty]
                        .inner
                        .clone(),
                );
            }
            _ => return (access, whole),
        };
        let index = match index {
            Ok(constant) => builder.literal(constant),
            Err(computed) => {
                let computed = builder.new_handle(computed);
                builder.convert(computed, Scalar::U32)
            }
        };
        let length = match length {
            Some(length) => builder.literal(length),
            None => {
                let array = builder.new_handle(base);
                builder.add(Expression::ArrayLength(array))
            }
        };
        access.require(builder, index, length);
        let skipped = builder.with_number(index, Op::Multiply, leaves.count(&element));
        access.first = builder.binary(access.first, Op::Add, skipped);
        (access, element)
    }

    fn texel(
        &mut self,
        builder: &mut Builder<'_>,
        sites: &mut Sites<'_>,
        scope: Scope<'_>,
        texel: Texel,
        stored: Option<Value>,
    ) {
        let Some(region) = self.region_of(scope, texel.image) else {
            return;
        };
        let mut access = Access {
            region,
            texel: Vec::new(),
            first: builder.literal(0),
            is_inside: None,
        };
        for axis in texel.axes(builder, scope).into_iter().rev() {
            access.require(builder, axis.index, axis.length);
            access.texel.insert(0, axis.index);
            let before = builder.binary(access.first, Op::Multiply, axis.length);
            access.first = builder.binary(before, Op::Add, axis.index);
        }
        let kept = stored.map(|it| texel.kept(builder, sites, scope, it));
        let (value, ty) = kept.map_or((None, TypeInner::Scalar(Scalar::U32)), |it| {
            (Some(it.0), it.1)
        });
        let line = self.line(builder, sites, scope);
        self.stamp(
            builder,
            sites,
            scope,
            access,
            line,
            |builder, first, visit| visit(builder, Part { first, value }, &ty),
        );
    }

    /// Stamps each cell that `cells` visits, from the access's first. One with a value is written.
    fn stamp(
        &self,
        builder: &mut Builder<'_>,
        sites: &Sites<'_>,
        scope: Scope<'_>,
        access: Access,
        line: Value,
        cells: impl FnOnce(&mut Builder<'_>, Value, &mut Visit<'_>),
    ) {
        let region = &self.shadow.regions[access.region];
        let leaves = self.leaves(scope.module, access.region);
        let what = (access.region as u32) << 3
            | (region.watched.pairs - 1) << 2
            | region.watched.space as u32;
        let (what, zero) = (builder.literal(what), builder.literal(0));
        let (start, home) = match region.start {
            Start::Near(start) => (builder.literal(start), 0),
            Start::Far(start) => {
                let start = builder.global(start);
                (builder.load(start), 1)
            }
        };
        let mut stamp = |builder: &mut Builder<'_>, leaf: Part, ty: &TypeInner| {
            let mut at = if access.texel.is_empty() {
                vec![leaf.first]
            } else {
                access.texel.clone()
            };
            at.resize(3, zero);
            let at = builder.compose(self.triple, at);
            let Some(value) = leaf.value else {
                return sites.call(builder, READ[home], [what, start, leaf.first, line, at]);
            };
            let hash = builder.variable(self.word);
            builder.store(hash, zero);
            leaves.words(builder, ty, value, |builder, words, _| {
                let before = builder.load(hash);
                let after = words.into_iter().fold(before, |sum, word| {
                    sites.evaluate(builder, MIX, [sum, word])
                });
                builder.store(hash, after);
            });
            let hash = builder.load(hash);
            sites.call(
                builder,
                WRITE[home],
                [what, start, leaf.first, line, at, hash],
            );
        };
        match access.is_inside {
            Some(is_inside) => builder.when(is_inside, |builder| {
                cells(builder, access.first, &mut stamp)
            }),
            None => cells(builder, access.first, &mut stamp),
        }
    }
}
