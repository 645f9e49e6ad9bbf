//! Tests of `compute-schema`, through its public API.

mod fixtures;
mod json_schema;
mod kernel;
mod limits;
mod lowering;
mod names;
mod params;
mod properties;
mod sizes;
mod specialize;
mod suggestions;
mod values;

use compute_schema::{Schema, SchemaError};

#[track_caller]
fn parse(text: &str) -> Schema {
    Schema::parse(text).unwrap_or_else(|errors| panic!("{errors}\nin {text}"))
}

#[track_caller]
fn only_error(text: &str) -> SchemaError {
    let errors = Schema::parse(text).expect_err(text);
    assert_eq!(errors.len(), 1, "{errors}");
    errors[0].clone()
}
