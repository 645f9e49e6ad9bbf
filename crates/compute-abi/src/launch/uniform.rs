//! The contents of a uniform, from an argument. They are laid out anew at each launch, so that a
//! job's fields follow an edit of their struct.

use std::fmt;

use compute_gpu::ElementType;
use compute_schema::nearest;
use compute_schema::text::truncate;
use compute_wgsl::{Shape, TypeLayout};
use smol_str::SmolStr;

use super::{Arg, ArgumentError};

/// The bytes of one `element`, which is the argument `name`.
pub(super) fn encode(
    element: &ElementType,
    name: &str,
    arg: &Arg,
) -> Result<Vec<u8>, ArgumentError> {
    let mut numbers = Vec::with_capacity(element.numbers() as usize);
    push(&mut numbers, element.layout(), &name, arg)?;
    element.encode(&numbers).map_err(|source| {
        let name = name.into();
        ArgumentError::Uniform { name, source }
    })
}

/// Adds the numbers of one value of the type `layout`. `path` is its name in an error.
fn push(
    numbers: &mut Vec<f64>,
    layout: &TypeLayout,
    path: &dyn fmt::Display,
    arg: &Arg,
) -> Result<(), ArgumentError> {
    let count = ElementType::numbers_in(layout) as usize;
    let (start, end) = (numbers.len(), numbers.len() + count);
    let misfit = || {
        let takes = match count {
            1 => format!("a number for a `{}`", layout.name),
            _ => format!("the {count} numbers of a `{}`", layout.name),
        };
        arg.misfit(&path.to_string(), takes)
    };
    match (&layout.shape, arg) {
        (Shape::Scalar(_), Arg::Number(number)) => numbers.push(*number),
        (Shape::Scalar(_), Arg::Bool(flag)) => numbers.push(u8::from(*flag).into()),
        // An empty table is a struct with every field left out.
        (Shape::Struct(_), Arg::Numbers(none)) if none.is_empty() => numbers.resize(end, 0.0),
        (_, Arg::Numbers(flat)) => numbers.extend(flat),
        // Luau has no vector of two lanes: `vector.create(x, y)` has a z of 0.
        (Shape::Vector(2, _), Arg::Vector([x, y, 0.0])) => {
            numbers.extend([x, y].map(|&it| f64::from(it)))
        }
        (Shape::Vector(..), Arg::Vector(lanes)) => numbers.extend(lanes.map(f64::from)),
        (&Shape::Vector(size, scalar), Arg::Fields(given)) => {
            let (lane, names) = (TypeLayout::lane(scalar), ["x", "y", "z", "w"]);
            let lanes = names
                .into_iter()
                .take(size.into())
                .map(|name| (name, &lane));
            push_fields(numbers, layout, lanes, path, given)?;
        }
        (Shape::Struct(fields), Arg::Fields(given)) => {
            let fields = fields.iter().map(|field| (&*field.name, &*field.layout));
            push_fields(numbers, layout, fields, path, given)?;
        }
        // Bare numbers may stand for some of the parts.
        (shape, Arg::List(items)) => {
            for (place, item) in (1..).zip(items) {
                match (shape, item) {
                    (_, Arg::Number(number)) => numbers.push(*number),
                    (Shape::Vector(..), Arg::Vector(lanes)) => numbers.extend(lanes.map(f64::from)),
                    (Shape::Array { element, .. }, _)
                        if (numbers.len() - start)
                            .is_multiple_of(ElementType::numbers_in(element) as usize) =>
                    {
                        push(numbers, element, &format_args!("{path}[{place}]"), item)?;
                    }
                    _ => return Err(misfit()),
                }
            }
        }
        _ => {}
    }
    (numbers.len() == end).then_some(()).ok_or_else(misfit)
}

/// Adds the `fields` of `layout` in their order. One that is not `given` is zero.
fn push_fields<'a>(
    numbers: &mut Vec<f64>,
    layout: &TypeLayout,
    fields: impl Iterator<Item = (&'a str, &'a TypeLayout)> + Clone,
    path: &dyn fmt::Display,
    given: &[(SmolStr, Arg)],
) -> Result<(), ArgumentError> {
    let names = || fields.clone().map(|(name, _)| name);
    if let Some((field, _)) = given.iter().find(|(name, _)| names().all(|it| it != name)) {
        return Err(ArgumentError::UnknownField {
            name: path.to_string(),
            ty: layout.name.clone(),
            field: truncate(field, 80),
            known: match nearest(field, names()) {
                Some(near) => format!("did you mean `{near}`?"),
                None => format!("it has `{}`", Vec::from_iter(names()).join("`, `")),
            },
        });
    }
    for (name, field) in fields {
        match given.iter().rfind(|(given, _)| given == name) {
            Some((_, value)) => push(numbers, field, &format_args!("{path}.{name}"), value)?,
            None => numbers.resize(numbers.len() + ElementType::numbers_in(field) as usize, 0.0),
        }
    }
    Ok(())
}
