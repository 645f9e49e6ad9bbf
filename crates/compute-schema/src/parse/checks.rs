//! The `checks` of a file.

use super::Errors;
use super::fields::{Field, Fields};
use crate::Checks;

pub(super) fn read(field: Field<'_>, errors: &mut Errors) -> Option<Checks> {
    let expected = "a mapping such as `{ race: false }`";
    let given = Some(field.value).filter(|it| !it.is_null())?;
    let fields = Fields::read(given, "`checks`", expected, &Checks::NAMES, errors)?;
    fields.refuse_unknown(&Checks::NAMES, errors);
    let mut checks = Checks::default();
    for name in Checks::NAMES {
        if let Some(is_on) = fields.get(name).and_then(|it| it.boolean(errors)) {
            *checks.named(name)? = is_on;
        }
    }
    Some(checks)
}
