//! Why a param cannot take a value.

use super::ParamType;
use crate::{Schema, nearest};

/// Why a param cannot take a value.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant")]
pub enum ParamError {
    #[error("the shader has no param `{name}`; {declared}")]
    Unknown { name: String, declared: String },
    #[error("param `{name}` cannot hold {value:e}, which is too large for 32 bits")]
    TooLarge { name: String, value: f64 },
    #[error(
        "param `{name}` is {}, and {value} is not a whole number that fits one{}",
        .ty.with_article(),
        if .ty.lanes() > 1 { " of its lanes" } else { "" }
    )]
    NotInt {
        name: String,
        ty: ParamType,
        value: f64,
    },
    #[error("param `{name}` is {}, which takes {}, not {given}", .ty.with_article(), .ty.takes())]
    WrongShape {
        name: String,
        ty: ParamType,
        given: String,
    },
}

impl ParamError {
    /// The error for a name that `schema` lacks, with the nearest that it has.
    pub fn unknown(schema: &Schema, asked: &str) -> Self {
        let names = schema.declared_params().iter().map(|it| it.name.as_str());
        let list = Vec::from_iter(names.clone().map(|name| format!("`{name}`"))).join(", ");
        let declared = match nearest(asked, names) {
            _ if list.is_empty() => "it declares none".into(),
            Some(near) => format!("did you mean `{near}`? It declares {list}"),
            None => format!("it declares {list}"),
        };
        let name = asked.into();
        Self::Unknown { name, declared }
    }
}
