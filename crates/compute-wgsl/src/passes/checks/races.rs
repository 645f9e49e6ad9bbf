//! Has each load and store of a [watched](super::shadow) variable leave a stamp in its cell, and each
//! barrier advance the stamps. `race.wgsl` and `race_cell.wgsl` do the rest.

use std::collections::HashMap;

use compute_schema::BindingKind;

use naga::valid::ModuleInfo;
use naga::{
    Barrier, BinaryOperator as Op, Expression, Function, GlobalVariable, Handle, Module, Span,
    Statement, Type,
};

use super::demand::{Demand, place_of_use};
use super::leaves::Leaves;
use super::log::{SiteKind, Space};
use super::shadow::{Region, Shadow, Start, declare_private, list_of};
use super::sites::{Scope, Sites};
use super::stamps::Stamper;
use super::texels::{Texel, lengths};
use crate::ir::{self, Builder, Place, Value};

const BEGIN: &str = "zero_log_begin";
const END: &str = "zero_log_end_races";
const RESERVE: &str = "zero_log_reserve";
const BARRIER: &str = "zero_log_barrier";

/// The functions that the text declares and only the IR calls.
pub(super) const FUNCTIONS: [&str; 4] = [BEGIN, END, RESERVE, BARRIER];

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
                    self.cells_in_all(builder, sites, module, region, groups),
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
        sites: &Sites<'_>,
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
                let sides = lengths(builder, sites, module, whole, ty, None);
                let one = builder.literal(1);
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

    /// The index of the region that a pointer or a texture leads into. An atomic is in none.
    fn region_of(&self, scope: Scope<'_>, pointer: Value) -> Option<usize> {
        if scope
            .type_of(pointer)
            .is_atomic_pointer(&scope.module.types)
        {
            return None;
        }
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
                if let Some(stamper) = self.stamper(builder, sites, scope, pointer) {
                    stamper.pointer(builder, pointer, None, &paths);
                }
                builder.set_span(span);
            }
            ref other => {
                if let Some(texel) = Texel::loaded_by(other)
                    && let Some(stamper) = self.stamper(builder, sites, scope, texel.image)
                {
                    stamper.texel(builder, texel, None);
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
                if let Some(stamper) = self.stamper(builder, sites, scope, pointer) {
                    stamper.pointer(builder, pointer, Some(value), &[&[]]);
                }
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
                if let Some((texel, value)) = Texel::stored_by(statement)
                    && let Some(stamper) = self.stamper(builder, sites, scope, texel.image)
                {
                    stamper.texel(builder, texel, Some(value));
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

    /// What stamps an access on the line that is being edited, if the variable is watched.
    fn stamper<'a>(
        &'a mut self,
        builder: &mut Builder<'_>,
        sites: &'a mut Sites<'_>,
        scope: Scope<'a>,
        pointer: Value,
    ) -> Option<Stamper<'a>> {
        let number = self.region_of(scope, pointer)?;
        let line = self.line(builder, sites, scope);
        let region = &self.shadow.regions[number];
        Some(Stamper {
            sites,
            scope,
            region,
            number: number as u32,
            line,
            leaves: Leaves {
                module: scope.module,
                splits: Some(&region.splits),
                word: self.word,
            },
            triple: self.triple,
        })
    }
}
