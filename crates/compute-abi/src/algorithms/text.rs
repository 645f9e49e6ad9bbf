//! Puts the shader of one step together from its parts.

use std::fmt::Write;
use std::sync::Arc;

use compute_schema::Scalar;
use compute_wgsl::{Profile, Shader};

use super::Op;
use super::shape::{GROUP_TILES, Shape, Tile};
use crate::AbiError;

/// One launch of an algorithm. Equal steps share a program.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Step {
    Clear,
    /// Folds stretches of the input, in tiles of the size that `Tiling` has.
    Reduce(Terms, Tiling),
    Scan(Terms, Carry),
    Compact(Terms, Carry),
    CountDigits(Keys),
    Scatter(Keys),
}

/// What is summed for each element.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Terms {
    Values(Scalar, Op),
    /// One for each flag of this type that is not zero.
    Flags(Scalar),
    /// One for each element that meets a condition.
    Where(Scalar, Arc<str>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Tiling {
    Reduce,
    Scan,
    Compact,
}

/// How a tile learns the sum of the earlier tiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Carry {
    Given,
    LookBack,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Keys {
    pub(super) scalar: Scalar,
    pub(super) descending: bool,
    pub(super) has_values: bool,
}

const WHERE: &str = "specialize: [{ name: WHERE, kind: source, default: 'true' }]";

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
    pub(super) fn tile(&self, shape: &Shape) -> Tile {
        match self {
            Self::Clear => Tile {
                workgroup: 256,
                items: 1,
            },
            Self::Reduce(_, Tiling::Reduce) => shape.reduce,
            Self::Reduce(_, Tiling::Scan) | Self::Scan(..) => shape.scan,
            Self::Reduce(_, Tiling::Compact) | Self::Compact(..) => shape.compact,
            Self::Scatter(keys) => shape.sort[usize::from(keys.has_values)],
            Self::CountDigits(keys) => Tile {
                workgroup: 256,
                items: Self::Scatter(*keys).tile(shape).len() as u32 / 256,
            },
        }
    }

    pub(super) fn condition(&self) -> Option<&str> {
        match self.terms()? {
            Terms::Where(_, condition) => Some(condition),
            _ => None,
        }
    }

    /// The step's target in status records.
    pub(super) fn name(&self) -> &'static str {
        match self {
            Self::Clear => "clear",
            Self::Reduce(..) => "reduce",
            Self::Scan(..) => "scan",
            Self::Compact(..) => "compact",
            Self::CountDigits(_) => "count digits",
            Self::Scatter(_) => "scatter",
        }
    }

    pub(super) fn shader(&self, shape: &Shape) -> Result<Shader, AbiError> {
        let parts = self.parts(shape);
        let read = |name: &&str| format!("{{ name: {name}, element: u32, access: read }}");
        let written = |name: &&str| {
            let element = match *name {
                "posts" => "atomic<u32>",
                "out" => "u32, capacity: n, append: true",
                _ => "u32",
            };
            format!("{{ name: {name}, element: {element} }}")
        };
        let param = |name: &&str| format!("{{ name: {name}, type: int }}");
        let reads = parts.reads.iter().map(read);
        let bindings = format!(
            "bindings: [{}]\nparams: [{}]\n{WHERE}",
            Vec::from_iter(reads.chain(parts.writes.iter().map(written))).join(", "),
            Vec::from_iter(parts.params.iter().map(param)).join(", "),
        );
        let tile = self.tile(shape);
        let teams = tile.workgroup / shape.team_lanes();
        let mut code = parts.code.join("\n");
        for (bound, count) in [("ITEMS", tile.items), ("TEAMS", teams), ("8u", 8)] {
            code = unrolled(&code, bound, count);
        }
        let body = self.constants(shape) + &code;
        Ok(with_condition(&bindings, &body, self.condition())?.filling_workgroup_memory())
    }

    /// Compiles the step's condition alone, which is quick and leaves the condition nothing else to name.
    ///
    /// The condition gets no subgroups, since the lanes that meet an element differ from step to step.
    pub(super) fn check_condition(&self) -> Result<(), AbiError> {
        let Some(Terms::Where(scalar, text)) = self.terms() else {
            return Ok(());
        };
        let refusal = |problem| AbiError::Condition {
            element: scalar.wgsl(),
            problem,
        };
        if text.contains(';') {
            return Err(refusal("it holds a `;`".into()));
        }
        let body = format!(
            "alias Element = {};\n{}{}",
            scalar.wgsl(),
            part!("condition"),
            part!("condition_alone")
        );
        let shader = with_condition(&format!("bindings: []\n{WHERE}"), &body, Some(text))?;
        let Err(errors) = shader.compile(&Profile::portable()) else {
            return Ok(());
        };
        // The text around the condition is not the author's, so no place in it is shown.
        let mut error = errors.first().clone();
        let is_authors = |note: &str| !note.contains("shader.wgsl") && !note.contains("`keeps`");
        error.notes.retain(|note| is_authors(note));
        Err(refusal(match &*error.file {
            "<WHERE>" => error.to_string(),
            _ => error.message,
        }))
    }

    fn terms(&self) -> Option<&Terms> {
        match self {
            Self::Reduce(terms, _) | Self::Scan(terms, _) | Self::Compact(terms, _) => Some(terms),
            _ => None,
        }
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
        match self.terms() {
            Some(Terms::Values(..)) => {
                add(&[part!("fold"), part!("terms_values")], &["src"], &[], &[])
            }
            Some(Terms::Where(..)) => {
                let code = [part!("fold"), part!("terms_where"), part!("condition")];
                add(&code, &["src"], &[], &[])
            }
            Some(Terms::Flags(_)) => {
                let code = [part!("fold"), part!("terms_flags")];
                add(&code, &["src", "flags"], &[], &[])
            }
            None => {}
        }
        match self {
            Self::Clear => add(&[part!("clear")], &[], &["dst"], &[]),
            Self::Reduce(..) => add(&[part!("reduce")], &[], &["dst"], &["groups", "tiles"]),
            Self::Scan(..) => add(&[part!("scan")], &[], &["dst"], &["is_exclusive"]),
            Self::Compact(..) => add(&[part!("compact")], &[], &["out"], &["capacity"]),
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
                if keys.has_values {
                    let code = [part!("sort_values")];
                    add(&code, &["values"], &["sorted_values"], &[]);
                } else {
                    add(&[part!("sort_no_values")], &[], &[], &[]);
                }
            }
        }
        if let Self::Scan(_, carry) | Self::Compact(_, carry) = self {
            match carry {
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
        let (scalar, op, is_reversed) = match (self, self.terms()) {
            (Self::CountDigits(keys) | Self::Scatter(keys), _) => {
                (keys.scalar, None, keys.descending)
            }
            (_, Some(&Terms::Values(scalar, op))) => (scalar, Some(op), op == Op::Min),
            (_, Some(&(Terms::Flags(scalar) | Terms::Where(scalar, _)))) => (scalar, None, false),
            (_, None) => (Scalar::U32, None, false),
        };
        let (tile, [least, most]) = (self.tile(shape), shape.widths.unwrap_or_default());
        let mut text = format!("alias Element = {};\n", scalar.wgsl());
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
            ("GROUP_TILES", GROUP_TILES as u32),
            ("PATIENCE", shape.patience()),
        ] {
            let _ = writeln!(text, "const {name} = {number}u;");
        }
        text
    }
}

fn with_condition(bindings: &str, body: &str, condition: Option<&str>) -> Result<Shader, AbiError> {
    let shader = Shader::from_text(bindings, body)?;
    let choice = condition.map(|text| ("WHERE", text));
    let choices = shader.schema().specialization(choice)?;
    Ok(shader.specialize(&choices))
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

    use super::*;

    fn portable_steps() -> Vec<Step> {
        let mut steps = vec![Step::Clear];
        for scalar in [Scalar::U32, Scalar::I32, Scalar::F32] {
            for op in [Op::Add, Op::Min, Op::Max] {
                let terms = Terms::Values(scalar, op);
                steps.push(Step::Reduce(terms.clone(), Tiling::Reduce));
                steps.push(Step::Reduce(terms.clone(), Tiling::Scan));
                steps.push(Step::Scan(terms, Carry::Given));
            }
            for terms in [Terms::Flags(scalar), Terms::Where(scalar, "v > 1".into())] {
                steps.push(Step::Reduce(terms.clone(), Tiling::Compact));
                steps.push(Step::Compact(terms, Carry::Given));
            }
            for (descending, has_values) in
                [(false, false), (false, true), (true, false), (true, true)]
            {
                let keys = Keys {
                    scalar,
                    descending,
                    has_values,
                };
                steps.extend([Step::CountDigits(keys), Step::Scatter(keys)]);
            }
        }
        steps
    }

    /// `cargo xtask tint` has the texts written out.
    #[test]
    fn every_step_has_portable_wgsl() {
        let profile = Profile::portable();
        for step in portable_steps() {
            let shader = step.shader(&Shape::PORTABLE).unwrap();
            let generated = shader.generate(&profile).unwrap();
            if let Err(errors) = generated.validate(&profile) {
                panic!("{step:?}: {errors}");
            }
            if let Some(folder) = env::var_os("COMPUTE_WGSL_FOLDER") {
                let name = format!("{step:?}").replace(|c: char| !c.is_alphanumeric(), "_");
                let path = Path::new(&folder).join(format!("algorithms/{name}.wgsl"));
                fs::write(path, generated.text()).unwrap();
            }
        }
    }
}
