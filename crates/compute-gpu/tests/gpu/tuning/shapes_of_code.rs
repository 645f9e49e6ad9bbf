//! Ways of writing a kernel that the random ones lack, through their likeliest tuned program.

use compute_gpu::{DeviceOptions, Dispatch, KernelTuning, Limits};

use crate::rig::{Rig, kernel_with};

/// What 192 ids make of a buffer of the numbers below 1,024.
fn tuned(binding: &str, declarations: &str, statements: &str) -> Vec<u32> {
    let mut limits = Limits::default();
    limits.kernel_tuning = KernelTuning::Always;
    let mut rig = Rig::with(DeviceOptions::default(), limits);
    let shader = kernel_with(
        &format!("bindings: [{{ name: data, {binding} }}]"),
        declarations,
        statements,
    );
    let (program, data) = (
        rig.ready("tuned", shader),
        rig.words("data", &Vec::from_iter(0..1024)),
    );
    program.dispatch(&Dispatch::new(3).bind(&data)).unwrap();
    let found = rig.read(&data);
    assert_eq!(
        rig.gpu.renderer().stats().tuned_dispatches,
        1,
        "{:?}",
        rig.gpu.client().take_notices()
    );
    found
}

fn each(word: impl Fn(u32) -> u32) -> Vec<u32> {
    (0..1024).map(word).collect()
}

#[test]
fn a_loop_that_tests_one_value_both_ways_is_unrolled_by_its_first_test() {
    let statements = "var k = 0u;
        loop { let done = k >= 3u; if done { break; } if done {} else { data[i] += 100u; return; } k++; }";
    assert_eq!(
        tuned("element: u32", "", statements),
        each(|it| it + 100 * u32::from(it < 192))
    );
}

#[test]
fn an_id_loads_the_atomic_that_it_has_stored() {
    let statements = "atomicStore(&data[i], 5u); atomicAdd(&data[i], atomicLoad(&data[i]));";
    assert_eq!(
        tuned("element: atomic<u32>", "", statements),
        each(|it| if it < 192 { 10 } else { it })
    );
}

#[test]
fn indices_that_unrolling_makes_constant_reach_their_own_words() {
    let statements = "for (var k = 0u; k < 3u; k++) { atomicMin(&data[k + 300u], i + k); atomicMax(&data[2u * k], i + k); }";
    let word = |it| match it {
        0 | 2 | 4 => 191 + it / 2,
        300..303 => it - 300,
        _ => it,
    };
    assert_eq!(tuned("element: atomic<u32>", "", statements), each(word));
}

#[test]
fn a_list_after_a_header_moves_as_vectors() {
    let declarations =
        "struct Item { a: vec3u, b: u32 } struct All { by: u32, items: array<Item> }";
    let statements =
        "for (var k = 0; k < 3; k++) { data.items[i].a[k] += data.items[i].b + data.by; }
        data.items[i].b = arrayLength(&data.items);";
    let word = |it| match it {
        4..772 if it % 4 == 3 => 255,
        4..772 => it + (it | 3),
        _ => it,
    };
    assert_eq!(
        tuned("element: All, array: false", declarations, statements),
        each(word)
    );
}
