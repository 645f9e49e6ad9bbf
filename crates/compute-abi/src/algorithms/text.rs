//! Puts the shader of one step together from its parts.

use std::fmt::Write;

use compute_schema::Scalar;
use compute_wgsl::Shader;

use super::Op;
use super::bins::LOCAL_BINS;
use super::element::Whole;
use super::expression::{Checked, PARAM_PREFIX};
use super::shape::Shape;
use super::step::{Carry, Source, Step, Terms};
use crate::AbiError;

macro_rules! part {
    ($name:literal) => {
        include_str!(concat!("wgsl/", $name, ".wgsl"))
    };
}

/// The pieces of a step's shader, and the names of its bindings and params.
#[derive(Default)]
struct Parts {
    code: Vec<&'static str>,
    reads: Vec<&'static str>,
    writes: Vec<&'static str>,
    params: Vec<&'static str>,
}

impl Step {
    pub(super) fn shader(&self, shape: &Shape) -> Result<Shader, AbiError> {
        let parts = self.parts(shape);
        let reads = parts.reads.iter().map(|name| self.binding(name, "read"));
        let writes = parts
            .writes
            .iter()
            .map(|name| self.binding(name, "read_write"));
        let own = parts
            .params
            .iter()
            .map(|name| format!("{{ name: {name}, type: int }}"));
        let given = self
            .expression()
            .into_iter()
            .flat_map(|it| it.formula.params());
        let given = given.map(|(name, ty)| format!("{{ name: {PARAM_PREFIX}{name}, type: {ty} }}"));
        let bindings = format!(
            "bindings: [{}]\nparams: [{}]",
            Vec::from_iter(reads.chain(writes)).join(", "),
            Vec::from_iter(own.chain(given)).join(", "),
        );
        let tile = self.tile(shape);
        let teams = tile.workgroup / shape.team_lanes();
        let mut code = parts.code.join("\n");
        if shape.unrolls {
            for (bound, count) in [("ITEMS", tile.items), ("TEAMS", teams), ("8u", 8)] {
                code = unrolled(&code, bound, count);
            }
        }
        let mut body = self.expression().map(Checked::wgsl).unwrap_or_default();
        body += &self.whole().map(Whole::wgsl).unwrap_or_default();
        if let Self::SortTiles(_, keys) | Self::Merge(keys) = self {
            body += &keys.cargo.wgsl();
        }
        body += &(self.constants(shape) + &code);
        Ok(Shader::from_text(&bindings, &body)?.filling_workgroup_memory())
    }

    /// The entry of `bindings:` for one of the names in the step's parts.
    fn binding(&self, name: &str, access: &str) -> String {
        let element = match name {
            "src" => self.expression().map_or("u32", |it| it.formula.binding()),
            "wholes" | "moved" => "Whole",
            "cargo_0" | "moved_0" => "Cargo0",
            "cargo_1" | "moved_1" => "Cargo1",
            "out" if self.moves_words() => "u32, capacity: n, append: true",
            "out" => "Whole, capacity: n, append: true",
            "posts" | "counts" => "atomic<u32>",
            "edges" => "Edges, array: false",
            _ => "u32",
        };
        format!("{{ name: {name}, access: {access}, element: {element} }}")
    }

    /// Whether a compaction can hold its elements themselves, and not their indices.
    fn moves_words(&self) -> bool {
        self.whole().is_some_and(|whole| whole.words == 1)
    }

    /// Whether a compaction can test each element from the word that it moves.
    fn tests_words(&self) -> bool {
        self.expression()
            .is_some_and(|it| it.formula.is_of_scalars())
    }

    fn parts(&self, shape: &Shape) -> Parts {
        let scan = if shape.widths.is_some() {
            part!("scan_subgroups")
        } else {
            part!("scan_portable")
        };
        let mut parts = Parts {
            code: vec![part!("common"), scan],
            reads: vec!["live"],
            params: vec!["len"],
            ..Parts::default()
        };
        let mut add = |code: &[_], reads: &[_], writes: &[_], params: &[_]| {
            parts.code.extend(code);
            parts.reads.extend(reads);
            parts.writes.extend(writes);
            parts.params.extend(params);
        };
        if let Some(values) = self.values() {
            let code = match values.source {
                Source::Words(_) => part!("values_words"),
                Source::Expression(_) if values.numbers.lanes == 1 => part!("values_scalar"),
                Source::Expression(_) => part!("values_vector"),
            };
            add(&[code], &["src"], &[], &[]);
        }
        match self.terms() {
            Some(Terms::Values(..)) => add(&[part!("fold"), part!("terms_values")], &[], &[], &[]),
            Some(Terms::Where(_)) => {
                add(&[part!("fold"), part!("terms_where")], &["src"], &[], &[])
            }
            Some(Terms::Flags(_)) => {
                add(&[part!("fold"), part!("terms_flags")], &["src"], &[], &[])
            }
            None => {}
        }
        if self.keys().is_some() {
            add(&[part!("sort_order")], &[], &[], &[]);
        }
        match self {
            Self::Clear => add(&[part!("clear")], &[], &["dst"], &[]),
            Self::Reduce(..) => add(&[part!("reduce")], &[], &["dst"], &["groups", "tiles"]),
            Self::Scan(..) => {
                let scan = if shape.widths.is_some() {
                    part!("scan_rows")
                } else {
                    part!("scan_runs")
                };
                let (code, writes) = ([part!("scan_count"), scan], ["dst", "counter"]);
                add(&code, &[], &writes, &["is_exclusive", "counts", "clamps"]);
            }
            Self::Compact(..) => {
                let test = if self.tests_words() {
                    part!("compact_test_words")
                } else {
                    part!("compact_test_terms")
                };
                add(&[test], &[], &["out"], &["capacity"]);
                let runs = part!("compact_runs");
                if !self.moves_words() {
                    add(&[runs, part!("compact_wholes")], &["wholes"], &[], &[]);
                } else if shape.widths.is_some() {
                    add(&[part!("compact_rows")], &["words"], &[], &[]);
                } else {
                    add(&[runs, part!("compact_words")], &["words"], &[], &[]);
                }
            }
            Self::Histogram { is_local, .. } => {
                let tally = if *is_local {
                    part!("histogram_local")
                } else {
                    part!("histogram_global")
                };
                let code = [part!("histogram"), tally];
                add(&code, &["edges"], &["counts"], &["groups", "tiles"]);
            }
            Self::MakeKeys(..) => {
                let code = [part!("move"), part!("move_making_keys")];
                add(&code, &["wholes"], &["moved", "keys", "order"], &[]);
            }
            Self::Copy(_) => {
                let code = [part!("move"), part!("move_in_order")];
                add(&code, &["wholes"], &["moved"], &[]);
            }
            Self::Gather(_) => {
                let code = [part!("move"), part!("move_gathering")];
                add(&code, &["wholes", "order"], &["moved"], &[]);
            }
            Self::SortTiles(..) => {
                let code = [part!("sort_search"), part!("sort_tiles")];
                add(&code, &[], &["dst"], &[]);
            }
            Self::Merge(_) => {
                let code = [part!("sort_search"), part!("sort_merge")];
                add(&code, &["src"], &["dst"], &["run", "ways"]);
            }
            Self::CountDigits(_) => {
                let code = [part!("sort_digit"), part!("sort_count")];
                let writes = ["tile_counts", "group_counts"];
                add(&code, &["src"], &writes, &["groups", "shift"]);
            }
            Self::Scatter(keys) => {
                let rank = if shape.ballot_lanes.is_some() {
                    part!("rank_ballots")
                } else {
                    part!("rank_portable")
                };
                let code = [part!("sort_digit"), part!("sort_scatter"), rank];
                let reads = ["src", "tile_counts", "group_starts"];
                add(&code, &reads, &["dst"], &["groups", "shift"]);
                if keys.has_cargo() {
                    let code = [part!("sort_values")];
                    add(&code, &["values"], &["sorted_values"], &[]);
                } else {
                    add(&[part!("sort_no_values")], &[], &[], &[]);
                }
            }
        }
        if let Self::SortTiles(_, keys) | Self::Merge(keys) = self {
            let count = keys.cargo.wholes().count();
            let (cargo, moved) = (["cargo_0", "cargo_1"], ["moved_0", "moved_1"]);
            add(&[], &cargo[..count], &moved[..count], &[]);
        }
        if let Self::Scan(_, carry) | Self::Compact(_, carry, _) = self {
            match carry {
                Carry::Refold => add(&[part!("carry_refold")], &[], &[], &[]),
                Carry::Given => add(&[part!("carry_given")], &["carries"], &[], &[]),
                Carry::LookBack => {
                    add(&[part!("carry_look_back")], &[], &[], &[]);
                    // First, since the counter of a compaction's output must follow that output.
                    parts.writes.insert(0, "posts");
                }
            }
        }
        parts
    }

    fn constants(&self, shape: &Shape) -> String {
        let op = match self.terms() {
            Some(&Terms::Values(_, op, _)) => Some(op),
            _ => None,
        };
        let (scalar, is_reversed) = match (self.keys(), self.terms(), self.values()) {
            (Some(keys), ..) => (keys.scalar, keys.descending),
            (_, Some(&Terms::Flags(scalar)), _) => (scalar, false),
            (.., Some(values)) => (values.numbers.scalar, op == Some(Op::Min)),
            _ => (Scalar::U32, false),
        };
        let src_stride = match self.values().map(|values| &values.source) {
            Some(&Source::Words(stride)) => stride,
            _ => 1,
        };
        let (tile, [least, most]) = (self.tile(shape), shape.widths.unwrap_or_default());
        let mut text = String::new();
        for (name, flag) in [
            ("IS_FLOAT", scalar == Scalar::F32),
            ("IS_SIGNED", scalar == Scalar::I32),
            ("IS_EXTREME", matches!(op, Some(Op::Min | Op::Max))),
            ("IS_REVERSED", is_reversed),
            ("ADDS_FLOATS", (scalar, op) == (Scalar::F32, Some(Op::Add))),
            ("RUNS_BACKWARDS", shape.is_adversarial),
        ] {
            let _ = writeln!(text, "const {name} = {flag};");
        }
        for (name, number) in [
            ("WORKGROUP", tile.workgroup),
            ("ITEMS", tile.items),
            ("LANES", shape.team_lanes()),
            ("LEAST_WIDTH", least),
            ("MOST_WIDTH", most),
            ("GROUP_TILES", shape.group_tiles),
            ("PATIENCE", shape.patience()),
            ("LOCAL_BINS", LOCAL_BINS),
            ("COMPONENTS", self.terms().map_or(1, Terms::lanes) as u32),
            ("SRC_STRIDE", src_stride),
            ("STRIDE", self.terms().map_or(1, Terms::stride) as u32),
        ] {
            let _ = writeln!(text, "const {name} = {number}u;");
        }
        text
    }
}

/// Writes out each loop of `k` up to `bound`. A driver may leave one rolled, and the arrays that it
/// indexes would then be in memory instead of in registers.
fn unrolled(mut code: &str, bound: &str, count: u32) -> String {
    let head = format!("for (var k = 0u; k < {bound}; k++) {{");
    let mut text = String::new();
    while let Some((before, rest)) = code.split_once(&head) {
        let mut depth = 1;
        let closes = |c| {
            depth += i32::from(c == '{') - i32::from(c == '}');
            depth == 0
        };
        let (body, after) = rest.split_at(rest.find(closes).map_or(rest.len(), |end| end + 1));
        text.push_str(before);
        for k in 0..count {
            let _ = write!(text, "{{ const k = {k}u;{body}");
        }
        code = after;
    }
    text + code
}

#[cfg(test)]
mod tests {
    use std::path::Path;
    use std::{env, fs};

    use compute_gpu::ElementType;
    use compute_wgsl::Profile;

    use super::super::element::{Cargo, Numeric};
    use super::super::expression::Formula;
    use super::super::step::{Keys, Tiling, Values};
    use super::super::{Expression, Param};
    use super::*;

    const STRUCTS: &str = "
        struct Bone { turn: mat3x3f, ids: array<atomic<u32>, 2> }
        struct Body { position: vec3f, @align(32) mass: f32, @size(256) bone: Bone }";

    fn checked(text: &str, element: &ElementType) -> Checked {
        let params = [
            Param::new("least", 1.0),
            Param::new("on", true),
            Param::new("view", [0.0; 16]),
        ];
        let expression = Expression::new(text).params(&params);
        let formula = Formula::new("of", expression, element).unwrap();
        std::sync::Arc::new(formula).check("of", false).unwrap()
    }

    fn sums(terms: Terms) -> [Step; 4] {
        [
            Step::Scan(terms.clone(), Carry::Refold),
            Step::Reduce(terms.clone(), Tiling::Reduce),
            Step::Reduce(terms.clone(), Tiling::Scan),
            Step::Scan(terms, Carry::Given),
        ]
    }

    fn compaction(terms: Terms, whole: Whole) -> [Step; 3] {
        [
            Step::Compact(terms.clone(), Carry::Refold, whole),
            Step::Reduce(terms.clone(), Tiling::Scan),
            Step::Compact(terms, Carry::Given, whole),
        ]
    }

    fn of_scalars(values: &Values, whole: Whole) -> [Step; 3] {
        let histogram = |is_local| Step::Histogram {
            values: values.clone(),
            is_local,
        };
        let keys = Step::MakeKeys(values.clone(), whole);
        [histogram(true), histogram(false), keys]
    }

    fn steps_with_expressions() -> Vec<Step> {
        let shader = Shader::from_text("bindings: []", STRUCTS).unwrap();
        let body = ElementType::of_struct(shader.struct_layout("Body").unwrap()).unwrap();
        let named = |name| ElementType::named(name).unwrap();
        let mut steps = Vec::new();
        for (element, scalar) in [
            (named("i32"), "f32(v)"),
            (named("vec2"), "v.y"),
            (named("vec3"), "v.z"),
            (named("mat4"), "v[3].x"),
            (
                body,
                "(v.bone.turn * v.position).x + f32(v.bone.ids[i % 2u])",
            ),
        ] {
            let whole = Whole::of(&element);
            let values = |text: &str| {
                let checked = checked(text, &element);
                Values {
                    numbers: checked.numbers().unwrap(),
                    source: Source::Expression(checked),
                }
            };
            let condition = checked(&format!("{scalar} > params.least"), &element);
            steps.extend(compaction(Terms::Where(condition), whole));
            steps.extend(compaction(Terms::Flags(Scalar::U32), whole));
            steps.extend(of_scalars(&values(scalar), whole));
            steps.extend(sums(Terms::Values(values(scalar), Op::Min, 1)));
            let vectors = Terms::Values(values(&format!("vec3({scalar})")), Op::Add, 4);
            steps.extend(sums(vectors.of_totals()).into_iter().chain(sums(vectors)));
            steps.extend([Step::Copy(whole), Step::Gather(whole)]);
            let keys = Keys {
                scalar: Scalar::F32,
                descending: false,
                cargo: Cargo::of([&element, &named("vec2")]),
            };
            steps.extend([Step::SortTiles(values(scalar), keys), Step::Merge(keys)]);
        }
        steps
    }

    fn portable_steps() -> Vec<Step> {
        let mut steps = steps_with_expressions();
        steps.push(Step::Clear);
        for scalar in [Scalar::U32, Scalar::I32, Scalar::F32] {
            let values = Values {
                numbers: Numeric::scalar(scalar),
                source: Source::Words(1),
            };
            for op in [Op::Add, Op::Min, Op::Max] {
                steps.extend(sums(Terms::Values(values.clone(), op, 1)));
            }
            let word = Whole { words: 1 };
            let condition = checked("v > 1", &values.numbers.element());
            for terms in [Terms::Flags(scalar), Terms::Where(condition)] {
                steps.extend(compaction(terms, word));
            }
            steps.extend(of_scalars(&values, word));
            for (descending, columns) in [(false, 0), (false, 1), (true, 0), (true, 1)] {
                let keys = Keys {
                    scalar,
                    descending,
                    cargo: Cargo::of(&vec![ElementType::u32(); columns]),
                };
                steps.extend([Step::SortTiles(values.clone(), keys), Step::Merge(keys)]);
                steps.extend([Step::CountDigits(keys), Step::Scatter(keys)]);
            }
        }
        steps
    }

    /// A look-back branches on what a subgroup has agreed on, which WGSL's rule for subgroup
    /// operations cannot see. The rules for barriers and aliases hold all the same.
    #[test]
    fn the_steps_with_subgroups_keep_their_barriers_uniform() {
        let shape = Shape {
            widths: Some([32, 32]),
            ballot_lanes: Some(32),
            ..Shape::PORTABLE
        };
        let mut profile = Profile::portable();
        profile.capabilities = compute_wgsl::naga::valid::Capabilities::all();
        profile.max_workgroup_bytes = 32 << 10;
        let values = Values {
            numbers: Numeric::scalar(Scalar::U32),
            source: Source::Words(1),
        };
        let keys = Keys {
            scalar: Scalar::U32,
            descending: false,
            cargo: Cargo::of([&ElementType::u32()]),
        };
        let mut steps = vec![Step::CountDigits(keys), Step::Scatter(keys)];
        for carry in [Carry::Refold, Carry::Given, Carry::LookBack] {
            let (sum, flags) = (
                Terms::Values(values.clone(), Op::Add, 1),
                Terms::Flags(Scalar::U32),
            );
            steps.push(Step::Scan(sum, carry));
            steps.push(Step::Compact(flags, carry, Whole { words: 1 }));
        }
        let on_metal = Shape {
            widths: Some([4, 64]),
            ..Shape::PORTABLE
        };
        let rolled = Shape {
            unrolls: false,
            ..Shape::PORTABLE
        };
        let shapes = [shape, on_metal, rolled];
        for (step, shape) in steps.iter().flat_map(|it| shapes.map(|shape| (it, shape))) {
            let looks_back = matches!(
                step,
                Step::Scan(_, Carry::LookBack) | Step::Compact(_, Carry::LookBack, _)
            );
            if looks_back && shape.widths.is_none() {
                continue;
            }
            let compiled = step.shader(&shape).unwrap().compile(&profile).unwrap();
            compute_msl::translate(&compiled.module).unwrap();
            for error in compiled.unportable {
                assert!(error.message.contains("its subgroup"), "{step:?}: {error}");
            }
        }
    }

    /// `cargo xtask windows` has the texts written out.
    #[test]
    fn the_steps_with_subgroups_need_no_subgroup_barrier_for_hlsl() {
        let shape = Shape {
            widths: Some([32, 32]),
            ..Shape::PORTABLE
        };
        let mut profile = compute_hlsl::profile();
        profile.capabilities |= compute_wgsl::naga::valid::Capabilities::SUBGROUP;
        let words = Values {
            numbers: Numeric::scalar(Scalar::U32),
            source: Source::Words(1),
        };
        let keys = Keys {
            scalar: Scalar::U32,
            descending: false,
            cargo: Cargo::of([&ElementType::u32()]),
        };
        let flags = Terms::Flags(Scalar::U32);
        let mut steps = vec![Step::CountDigits(keys), Step::Scatter(keys)];
        for op in [Op::Add, Op::Max] {
            let terms = Terms::Values(words.clone(), op, 1);
            steps.push(Step::Scan(terms.clone(), Carry::LookBack));
            steps.extend(sums(terms));
        }
        for whole in [Whole { words: 1 }, Whole { words: 4 }] {
            steps.push(Step::Compact(flags.clone(), Carry::LookBack, whole));
            steps.extend(compaction(flags.clone(), whole));
        }
        for (index, step) in steps.into_iter().enumerate() {
            let shader = step.shader(&shape).unwrap();
            shader.compile(&profile).unwrap();
            let name = format!("subgroups/{}_{index}", step.name().replace(' ', "_"));
            compute_hlsl::keep_with_subgroups(&name, &shader);
        }
    }

    /// `cargo xtask tint` has the texts written out.
    #[test]
    fn every_step_has_portable_wgsl() {
        let profile = Profile::portable();
        for (index, step) in portable_steps().into_iter().enumerate() {
            let shader = step.shader(&Shape::PORTABLE).unwrap();
            let generated = shader.generate(&profile).unwrap();
            match generated.validate(&profile) {
                Ok(compiled) => {
                    assert_eq!(compiled.unportable, [], "{step:?}");
                    compute_msl::translate(&compiled.module).unwrap();
                }
                Err(errors) => panic!("{step:?}: {errors}"),
            }
            let name = format!("{}_{index}", step.name().replace(' ', "_"));
            compute_hlsl::keep(&format!("algorithms/{name}"), &shader);
            if let Some(folder) = env::var_os("COMPUTE_WGSL_FOLDER") {
                let path = Path::new(&folder).join(format!("algorithms/{name}.wgsl"));
                fs::write(path, generated.text()).unwrap();
            }
        }
    }
}
