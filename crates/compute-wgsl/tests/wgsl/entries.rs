//! Several entry points in one text, and their signatures.

use compute_wgsl::{Ids, Profile, Shader};

use crate::support::translate;

const BINDINGS: &str = "bindings: [{ name: a }, { name: b, access: read }, { name: unused }]";

fn shader(first: &str, second: &str) -> Shader {
    let wgsl = format!(
        "@compute @workgroup_size(8, 8) fn first(@builtin(global_invocation_id) id: vec3u) {{ {first} }}\n\
         @compute @workgroup_size(64) fn second(@builtin(global_invocation_id) id: vec3u) {{ {second} }}\n\
         var<workgroup> tile: array<f32, 8192>;\n\
         var<workgroup> word: u32;\n\
         fn ends() -> u32 {{ return zero_n(); }}"
    );
    Shader::from_text(BINDINGS, &wgsl).unwrap()
}

#[test]
fn a_check_covers_every_entry_point_and_tells_a_shared_error_once() {
    let errors = |shader: Shader| {
        let errors = shader.check_variants(&Profile::portable()).err();
        Vec::from_iter(errors.into_iter().flatten().map(|it| (it.line, it.message)))
    };
    assert_eq!(errors(shader("a[0] = 1.0;", "a[0] = b[0];")), []);
    let too_much = errors(shader("a[0] = 1.0;", "a[0] = tile[0];"));
    assert!(
        matches!(&too_much[..], [(3, message)] if message.contains("workgroup memory")),
        "{too_much:?}"
    );
    let typo = errors(shader("a[0] = 1.0;", "a[0] = bb[0];"));
    assert_eq!(typo, [(2, "unknown identifier `bb`".to_owned())]);
}

#[test]
fn a_signature_has_only_what_its_entry_point_reaches() {
    let shader = shader("a_set(id.x, 1.0);", "if false { a[0] = b_get(0u); }");
    for (entry, names, is_used) in [("first", &["a"][..], true), ("second", &["a", "b"], false)] {
        let chosen = shader.with_entry(entry).unwrap();
        let signature = chosen.signature(&Profile::portable()).unwrap();
        assert!(signature.slots.iter().map(|(slot, _)| &slot.name).eq(names));
        assert_eq!(signature.usage.binding("a").unwrap().used, is_used);
        for ids in [Ids::Workgroups, Ids::Extent, Ids::LiveRow] {
            translate(&signature.shader(ids).compile(&Profile::portable()).unwrap());
        }
    }
}

#[test]
fn whole_workgroups_overrun_unless_the_entry_point_itself_asks_for_the_extent() {
    for (body, overruns) in [
        ("a[id.x] = 1.0;", false),
        ("workgroupBarrier();", true),
        ("storageBarrier();", true),
        ("word = 1u;", true),
        ("a[0] = subgroupAdd(1.0);", true),
        ("workgroupBarrier(); zero_assert(id.x < zero_n());", true),
        ("workgroupBarrier(); let zero_n = 1u; word = zero_n;", true),
        ("workgroupBarrier(); word = zero_extent().y;", false),
        ("workgroupBarrier(); word = ends();", false),
    ] {
        let mut profile = Profile::portable();
        profile.capabilities |= compute_wgsl::naga::valid::Capabilities::SUBGROUP;
        let first = shader(body, "a[0] = f32(zero_n());")
            .with_entry("first")
            .unwrap();
        let signature = first
            .signature(&profile)
            .unwrap_or_else(|errors| panic!("{errors}"));
        assert_eq!(signature.overruns_extent, overruns, "{body}");
    }
}
