//! Random schemas, sizes and tables.

use std::cell::RefCell;

use compute_abi::{Column, RunArgs, Table};
use compute_gpu::{BufferDesc, ElementType};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::rig::{Rig, holds, out};

const SCALARS: [&str; 3] = ["f32", "i32", "u32"];

/// Each size expression, and its value from `n` and the input's length.
type Size = (&'static str, fn(usize, usize) -> usize);
const SIZES: [Size; 4] = [
    ("n", |n, _| n),
    ("len(src)", |_, len| len),
    ("2 * n + 1", |n, _| 2 * n + 1),
    ("(n + len(src)) * 3", |n, len| (n + len) * 3),
];

fn type_name(scalar: &str, lanes: usize) -> String {
    if lanes == 1 {
        scalar.into()
    } else {
        format!("vec{lanes}<{scalar}>")
    }
}

/// Whole numbers that every scalar type holds, and that differ between seeds.
fn numbers(count: usize, seed: usize) -> Vec<f64> {
    (0..count)
        .map(|index| ((index * 31 + seed * 7) % 1009) as f64)
        .collect()
}

#[test]
fn any_element_type_and_size_maps_as_on_the_cpu() {
    let rig = RefCell::new(Rig::new());
    holds(
        40,
        &(
            0..3usize,
            1..5usize,
            0..SIZES.len(),
            0..200usize,
            1..200usize,
        ),
        |(scalar, lanes, size, n, len)| {
            let mut rig = rig.borrow_mut();
            let (element, (size, size_of)) = (type_name(SCALARS[scalar], lanes), SIZES[size]);
            let double = rig.variant(
            "double",
            &format!("specialize: [{{ name: T, options: [{element}] }}]\nbindings: [{{ name: src, access: read, element: T }}, {{ name: dst, element: T, count: '{size}' }}]"),
            "if i < min(zero_n(), min(src_len(), dst_len())) { dst_set(i, src_get(i) + src_get(i)); }",
        );
            let (values, desc) = (
                numbers(len * lanes, n),
                BufferDesc::new(ElementType::named(&element).unwrap(), len as u64),
            );
            let src = rig.gpu.client().create_buffer("src", desc).unwrap();
            src.write_bytes(src.element().encode(&values).unwrap(), 0)
                .unwrap();
            let run = double
                .run(RunArgs::new(n as u64).input("src", &src))
                .unwrap();

            let mut expected =
                Vec::from_iter(values.iter().take(n * lanes).map(|value| value * 2.0));
            expected.resize(if n == 0 { 0 } else { size_of(n, len) * lanes }, 0.0);
            prop_assert_eq!(rig.try_read(out(&run)).unwrap(), expected);
            run.destroy();
            src.destroy();
            Ok(())
        },
    );
}

#[test]
fn any_table_is_read_and_written_as_on_the_cpu() {
    let rig = Rig::new();
    let bump = rig.variant(
        "bump",
        "params: [{ name: column, type: int }, { name: scalar, type: int }]\nbindings: [{ name: cols, kind: columns, access: read_write }]",
        "let c = u32(params.column);
        if i >= min(zero_n(), cols_len(c)) { return; }
        // Lanes that a column lacks must store nothing.
        for (var lane = 0u; lane < 4u; lane++) {
            switch params.scalar {
                case 0: { cols_set_f32(c, i, lane, cols_f32(c, i, lane) + 0.5); }
                case 1: { cols_set_i32(c, i, lane, -cols_i32(c, i, lane)); }
                default: { cols_set_u32(c, i, lane, cols_u32(c, i, lane) + cols_count()); }
            }
        }",
    );
    let rig = RefCell::new(rig);
    holds(
        40,
        &(vec((0..3usize, 1..5usize, 0..150usize), 1..6), 0..200usize),
        |(shapes, n)| {
            let mut rig = rig.borrow_mut();
            let columns = Vec::from_iter(shapes.iter().enumerate().map(
                |(index, &(scalar, lanes, len))| {
                    Column::Values(
                        ElementType::named(&type_name(SCALARS[scalar], lanes)).unwrap(),
                        numbers(len * lanes, index),
                    )
                },
            ));
            let table = Table::new(rig.gpu.client(), &columns).unwrap();
            for (index, &(scalar, ..)) in shapes.iter().enumerate() {
                bump.run(
                    RunArgs::new(n as u64)
                        .input("cols", table.buffer())
                        .param("column", index as f64)
                        .param("scalar", scalar as f64),
                )
                .unwrap();
            }
            for (index, &(scalar, lanes, len)) in shapes.iter().enumerate() {
                let mut expected = numbers(len * lanes, index);
                for value in expected.iter_mut().take(n * lanes) {
                    *value = [*value + 0.5, -*value, *value + shapes.len() as f64][scalar];
                }
                let copy = table.column(index).unwrap();
                prop_assert_eq!(rig.try_read(&copy).unwrap(), expected);
                copy.destroy();
            }
            table.destroy();
            Ok(())
        },
    );
}
