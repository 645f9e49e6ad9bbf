//! The points, colours, matrices and attribute lists of a scene.

use std::fmt::Display;

use mlua::{Result, Value};

use super::args::{self, refuse};

/// The numbers of a vector, of `{ x, y, z }` by name, or of a list of numbers, vectors and such lists.
fn flat(what: &dyn Display, value: &Value, numbers: &mut Vec<f32>, may_nest: bool) -> Result<()> {
    match value {
        Value::Vector(vector) => numbers.extend([vector.x(), vector.y(), vector.z()]),
        Value::Table(named) if named.raw_len() == 0 && !named.is_empty() => {
            let names = ["x", "y", "z", "w"];
            let lanes = args::options(what, value, names)?;
            let last = lanes.iter().rposition(|lane| !lane.is_nil());
            let given = last.map_or(0, |last| last + 1);
            for (name, lane) in names.into_iter().zip(lanes).take(given) {
                numbers.push(args::number(format_args!("`{name}` of {what}"), &lane)? as f32);
            }
        }
        Value::Table(list) => args::items(what, list, |index, item| {
            let what = format_args!("item {index} of {what}");
            if may_nest && (item.is_table() || item.is_vector()) {
                return flat(&what, &item, numbers, false);
            }
            args::number(what, &item).map(|number| numbers.push(number as f32))
        })?,
        _ => return Err(args::wrong(what, "a list of numbers", value)),
    }
    Ok(())
}

/// Exactly `N` numbers. If there is a `last`, it stands in for the last one where that is left out.
pub(super) fn fixed<const N: usize>(
    name: &str,
    value: &Value,
    last: Option<f32>,
) -> Result<[f32; N]> {
    let mut numbers = Vec::with_capacity(N);
    flat(&format_args!("`{name}`"), value, &mut numbers, N > 4)?;
    let given = numbers.len();
    numbers.extend(last.filter(|_| given + 1 == N));
    numbers
        .try_into()
        .map_err(|_| refuse(format_args!("`{name}` takes {N} numbers, and has {given}")))
}

/// `N` numbers for each vertex, unless the list is left out.
pub(super) fn attribute<const N: usize>(
    name: &str,
    value: &Value,
) -> Result<Option<Vec<[f32; N]>>> {
    if value.is_nil() {
        return Ok(None);
    }
    let (mut numbers, what) = (Vec::new(), format!("`{name}`"));
    let list = args::table(&what, "a list of numbers", value)?;
    args::items(&what, list, |index, item| {
        if let Some(number) = args::as_number(&item) {
            numbers.push(number as f32);
            return Ok(());
        }
        let (what, start) = (format_args!("item {index} of {what}"), numbers.len());
        if !item.is_table() && !item.is_vector() {
            return Err(args::wrong(what, "a number", &item));
        }
        flat(&what, &item, &mut numbers, false)?;
        // Luau has no vector of two lanes: `vector.create(u, v)` has a z of 0.
        if matches!(item, Value::Vector(vector) if vector.z() == 0.0) {
            numbers.truncate(start + N);
        }
        let is_whole = start % N == 0 && numbers.len() - start == N;
        is_whole
            .then_some(())
            .ok_or_else(|| refuse(format_args!("{what} is not the {N} numbers of one vertex")))
    })?;
    match numbers.as_chunks() {
        (vertices, []) => Ok(Some(vertices.to_vec())),
        _ => Err(refuse(format_args!(
            "{what} has {} numbers, and takes {N} for each vertex",
            numbers.len()
        ))),
    }
}
