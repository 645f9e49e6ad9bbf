//! The `workgroup` of a file.

use super::fields::Field;
use super::{Errors, parse_number};
use crate::yaml::{Node, Value};
use crate::{SchemaErrorKind, Workgroup};

const EXPECTED: &str = "a whole number from 1 up, or a list of one to three of them";

pub(super) fn read(field: Field<'_>, errors: &mut Errors) -> Option<Workgroup> {
    let position = field.position();
    let axes = match &field.value.value {
        Value::List(axes) => axes,
        _ => std::slice::from_ref(field.value),
    };
    let refusal = |found| SchemaErrorKind::WrongType {
        subject: "`workgroup`".into(),
        expected: EXPECTED.into(),
        found,
    };
    let mut size = [1; 3];
    if axes.is_empty() || axes.len() > size.len() {
        errors.push(refusal(format!("a list of {}", axes.len())).at(position));
        return None;
    }
    for (axis, node) in size.iter_mut().zip(axes) {
        match invocations(node) {
            Some(count) => *axis = count,
            None if node.is_empty() => errors.push(refusal(node.describe()).at(position)),
            None => errors.push(refusal(node.describe()).at(node.position)),
        }
    }
    Some(Workgroup { size, position })
}

fn invocations(node: &Node) -> Option<u32> {
    let number = parse_number(node.plain()?)?;
    let fits = (1.0..=f64::from(u32::MAX)).contains(&number) && number.fract() == 0.0;
    fits.then_some(number as u32)
}
