//! What the algorithms ask of the buffers that they are given.

use compute_gpu::{Buffer, Client, ElementType};

use super::element::{Numeric, words_of};
use super::expression::Need;
use crate::AbiError;

/// The most words of a buffer. The kernels count them in 31 bits, with room for a last tile.
const MAX_WORDS: u64 = 1 << 30;

/// Checks that a buffer is alive, and is a row of elements that one binding can hold.
pub(super) fn check_usable(
    client: &Client,
    what: &'static str,
    buffer: &Buffer,
) -> Result<(), AbiError> {
    buffer.check_counted()?;
    if buffer.element().tail_len().is_some() {
        let name = buffer.element().name();
        let problem = format!(
            "is one `{name}`, which ends in a runtime-sized array; use a buffer of that array's elements"
        );
        return Err(unfit(what, buffer, problem));
    }
    let (len, most) = (buffer.len(), most_elements(client, buffer.element()));
    if len > most {
        let problem = format!(
            "has {len} elements, and this device takes {most} (max_storage_buffer_binding_size)"
        );
        return Err(unfit(what, buffer, problem));
    }
    Ok(())
}

/// The longest buffer of this type that the algorithms take or give.
pub(super) fn most_elements(client: &Client, element: &ElementType) -> u64 {
    let words = client.device_limits().max_storage_buffer_binding_size / 4;
    words.min(MAX_WORDS) / u64::from(words_of(element))
}

/// Checks a buffer that must have an element for each of `input`'s.
pub(super) fn check_beside(
    client: &Client,
    what: &'static str,
    buffer: &Buffer,
    input: &Buffer,
) -> Result<(), AbiError> {
    check_usable(client, what, buffer)?;
    let (len, key, wanted) = (buffer.len(), input.label(), input.len());
    if len != wanted {
        let problem = format!("has {len} elements, and '{key}' has {wanted}");
        return Err(unfit(what, buffer, problem));
    }
    if buffer.live_count().is_some() && input.live_count().is_none() {
        let problem = format!(
            "has a live count, and '{key}', whose count applies, has none; pass `buffer:whole()` to go without it"
        );
        return Err(unfit(what, buffer, problem));
    }
    Ok(())
}

/// The numbers that a buffer's elements are. `option` is the expression that could stand for them.
pub(super) fn numbers_of(
    what: &'static str,
    buffer: &Buffer,
    need: Need,
    option: Option<&str>,
) -> Result<Numeric, AbiError> {
    let numbers = Numeric::of(buffer.element()).filter(|&it| need.accepts(it));
    numbers.ok_or_else(|| {
        let (name, needed) = (buffer.element().name(), need.describe());
        let problem = match option {
            Some(option) => {
                format!("holds `{name}`, so it needs `{option}`: an expression of `v` that gives {needed}")
            }
            None => format!("holds `{name}`; make it of u32, i32 or f32"),
        };
        unfit(what, buffer, problem)
    })
}

pub(super) fn check_apart(
    what: &'static str,
    written: &Buffer,
    read: &[&Buffer],
) -> Result<(), AbiError> {
    if read.contains(&written) {
        let problem = "is also what it is made from; use a second buffer";
        return Err(unfit(what, written, problem.into()));
    }
    Ok(())
}

pub(super) fn unfit(what: &'static str, buffer: &Buffer, problem: String) -> AbiError {
    AbiError::Unfit {
        what,
        key: buffer.label().clone(),
        problem,
    }
}
