//! A plain dispatch follows the live counts of the buffers that it only reads.

use compute_gpu::{Buffer, CallError, DeviceOptions, Dispatch, ElementType, Limits, Program};
use compute_wgsl::Shader;

use crate::rig::{Rig, kernel, over};

fn measurer(scale: u32) -> Shader {
    kernel(
        "bindings: [{ name: a, element: u32, access: read }, { name: b, element: u32, access: read }, \
         { name: out, element: u32 }]\nparams: [{ name: plus, type: int }]",
        &format!(
            "if i == 0u {{ out[0] = a_len() * {scale}u + u32(params.plus); out[1] = b_len(); }}"
        ),
    )
}

/// Six elements, of which `wanted` are asked to be live.
fn counted(rig: &Rig, wanted: u32) -> Buffer {
    let list = rig.words("list", &[0; 6]);
    list.start_count(|| Ok(rig.words("count", &[wanted])))
        .unwrap();
    list
}

fn lengths(rig: &mut Rig, program: &Program, [a, b]: [&Buffer; 2]) -> Vec<u32> {
    let out = rig.words("out", &[0; 2]);
    program.dispatch(&over(a).bind(b).bind(&out)).unwrap();
    rig.read(&out)
}

#[test]
fn a_length_follows_the_count_for_as_long_as_there_is_one() {
    for checked in [false, true] {
        let mut limits = Limits::default();
        limits.checked = checked;
        let mut rig = Rig::with(DeviceOptions::portable(true), limits);
        let program = rig.ready("measure", measurer(1));
        let (list, over_full, plain) =
            (counted(&rig, 2), counted(&rig, 9), rig.words("p", &[0; 3]));
        assert_eq!(lengths(&mut rig, &program, [&plain, &list.whole()]), [3, 6]);
        assert_eq!(rig.gpu.renderer().stats().compiles, 1);

        assert_eq!(lengths(&mut rig, &program, [&list, &plain]), [2, 3]);
        assert_eq!(lengths(&mut rig, &program, [&list.whole(), &list]), [6, 2]);
        assert_eq!(lengths(&mut rig, &program, [&over_full, &list]), [6, 2]);
        assert_eq!(rig.gpu.renderer().stats().compiles, 2);

        list.write(&[1], 0).unwrap();
        list.live_count().unwrap().write(&[4], 0).unwrap();
        assert_eq!(lengths(&mut rig, &program, [&list, &plain]), [4, 3]);
        list.write(&[1; 6], 0).unwrap();
        assert_eq!(lengths(&mut rig, &program, [&list, &plain]), [6, 3]);
    }
}

#[test]
fn a_count_reaches_its_named_binding_on_the_last_good_program_too() {
    let mut rig = Rig::new();
    let program = rig.ready("measure", measurer(10));
    program.compile(crate::rig::broken());
    let (list, plain, out) = (
        counted(&rig, 2),
        rig.words("p", &[0; 3]),
        rig.words("out", &[0; 2]),
    );
    let mut call = Dispatch::new(1).param("plus", 5);
    for (name, buffer) in [("out", &out), ("b", &plain), ("a", &list)] {
        call.push_named(name, buffer);
    }
    program.dispatch(&call).unwrap();
    assert_eq!(rig.read::<u32>(&out), [25, 3]);
}

#[test]
fn a_count_does_not_pass_to_elements_of_another_size() {
    let rig = Rig::new();
    let (list, pair) = (counted(&rig, 2), ElementType::named("vec2u").unwrap());
    let refused = list.view_as(pair.clone());
    assert!(matches!(refused, Err(CallError::CountStride { .. })));
    assert_eq!(list.whole().view_as(pair).unwrap().len(), 3);
    assert!(
        list.view_as(ElementType::f32())
            .unwrap()
            .live_count()
            .is_some()
    );
}
