//! What tuning changes in a shader, and the parts of a tuned entry point as text.

/// How a shader's text may be changed without changing its results. See
/// [`Generated::tuned`](crate::Generated::tuned).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tuning {
    /// Whether the entry point has a workgroup size of its own, and calls `main` in a loop. It then
    /// covers the run's ids with any grid of workgroups.
    pub is_wide: bool,
    /// The invocations in one workgroup of the entry point.
    pub invocations: u32,
    /// The most elements that one invocation should be given. It is 1 unless it is wide.
    pub rounds: u32,
    /// The append outputs that each workgroup collects before it touches their counters.
    pub gathered: Vec<Gathered>,
    pub(crate) has_authors_workgroup_memory: bool,
}

/// An append output whose elements wait in workgroup memory.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Gathered {
    /// The binding's name.
    pub name: String,
    /// How many can wait. Any more go straight to the buffer.
    pub capacity: u32,
}

/// What a workgroup does before and after its calls of `main`, given the name of its
/// `local_invocation_index`. Both are empty if it gathers nothing.
pub(super) fn around_main(tuning: &Tuning, lane: &str) -> (String, String) {
    if tuning.gathered.is_empty() {
        return Default::default();
    }
    let for_each = |line: &str| -> String {
        tuning
            .gathered
            .iter()
            .map(|gathered| line.replace("$name", &gathered.name))
            .collect()
    };
    let by_one = |line| {
        format!(
            "    if {lane} == 0u {{\n{}    }}\n{BARRIER}",
            for_each(line)
        )
    };
    let before = by_one("        atomicStore(&zero_taken_$name, 0u);\n");
    let reserve = by_one("        zero_reserve_$name();\n");
    let flush = for_each(&format!("    zero_flush_$name({lane});\n"));
    (before, format!("{BARRIER}{reserve}{flush}"))
}

const BARRIER: &str = "    workgroupBarrier();\n";

/// Fills in the size of the workgroup.
pub(super) fn sized(template: &str, tuning: &Tuning) -> String {
    template.replace("$INVOCATIONS", &format!("{}u", tuning.invocations))
}

/// The template of `NAME_append` for a gathered output, given that of a plain one.
pub(super) fn append(plain: &str, name: &str, tuning: &Tuning) -> Option<String> {
    let gathered = tuning.gathered.iter().find(|it| it.name == name)?;
    let staging = sized(include_str!("append_gathered.wgsl"), tuning)
        .replace("$CAPACITY", &format!("{}u", gathered.capacity));
    Some(plain.replace("$name_append", "zero_spill_$name") + &staging)
}
