//! Column tables as inputs.

use compute_abi::{AbiError, Column, RunArgs, Table};
use compute_gpu::ElementType;

use crate::rig::{Rig, out};

#[test]
fn a_table_holds_values_and_live_buffers_and_takes_updates() {
    let mut rig = Rig::new();
    let src = rig.words("src", &[3, 10, 5]);
    let evens = rig
        .multiples("n")
        .run(RunArgs::new(3).input("src", &src).param("divisor", 2.0))
        .unwrap();
    let points = |numbers: &[f64]| {
        Column::Values(ElementType::named("vec3<f32>").unwrap(), numbers.to_vec())
    };
    let table = Table::new(
        rig.gpu.client(),
        &[
            points(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]),
            Column::Buffer(out(&evens).clone()),
        ],
    )
    .unwrap();
    let gather = rig.variant(
        "gather",
        "bindings: [{ name: cols, kind: columns, access: read }, { name: dst, element: u32, count: n }]",
        "if i < zero_n() { dst[i] = u32(cols_vec3(0u, i).z) + cols_u32(1u, 0u, 0u) + 100u * cols_len(1u); }",
    );
    let before = gather
        .run(RunArgs::new(2).input("cols", table.buffer()))
        .unwrap();
    table
        .update(0, &points(&[0.0, 0.0, 7.0, 0.0, 0.0, 8.5]))
        .unwrap();
    let after = gather
        .run(RunArgs::new(2).input("cols", table.buffer()))
        .unwrap();
    assert_eq!(rig.read(out(&before)), [113, 116]);
    assert_eq!(rig.read(out(&after)), [117, 118]);
    assert_eq!(
        rig.try_read(&table.column(0).unwrap()).unwrap(),
        [0.0, 0.0, 7.0, 0.0, 0.0, 8.5]
    );

    assert!(matches!(
        table.update(0, &points(&[0.0; 3])),
        Err(AbiError::ColumnShape { .. })
    ));
    assert!(matches!(
        table.column(2),
        Err(AbiError::NoColumn { count: 2, .. })
    ));
}
