//! The parts of a tuned entry point, as text.

use crate::Tuning;

/// What a workgroup does before and after its calls of `main`, given the name of its
/// `local_invocation_index`. Both are empty if it gathers nothing.
pub(super) fn around_main(tuning: &Tuning, lane: &str) -> (String, String) {
    if tuning.gathered.is_empty() {
        return Default::default();
    }
    let for_each = |line: &str| -> String {
        (tuning.gathered.iter())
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
    (template.replace("\r\n", "\n")).replace("$INVOCATIONS", &format!("{}u", tuning.invocations))
}

/// The template of `NAME_append` for a gathered output, given that of a plain one.
pub(super) fn append(plain: &str, name: &str, tuning: &Tuning) -> Option<String> {
    let gathered = tuning.gathered.iter().find(|it| it.name == name)?;
    let staging = sized(include_str!("append_gathered.wgsl"), tuning)
        .replace("$CAPACITY", &format!("{}u", gathered.capacity));
    Some(plain.replace("$name_append", "zero_spill_$name") + &staging)
}
