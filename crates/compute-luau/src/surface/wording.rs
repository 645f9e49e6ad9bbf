//! The remedies of the core's errors, as a script spells them.

use compute_abi::AbiError;
use compute_gpu::{BindError, CallError, ExtentError, LaunchError, ReadbackError, TextureError};
use compute_schema::ChannelEncoding;
use mlua::Error;

use super::args::refuse;

/// The core's messages give a cause and then, after a semicolon, a remedy in no language's terms.
fn with_remedy(error: &dyn std::error::Error, remedy: &str) -> String {
    let message = error.to_string();
    let cause = message
        .rsplit_once("; ")
        .map_or(&*message, |(cause, _)| cause);
    format!("{cause}; {remedy}")
}

pub(super) fn reword_failure(error: &LaunchError) -> Option<String> {
    let remedy = match error {
        LaunchError::Extent(ExtentError::Zero { .. }) => {
            "pass a count computed from data through math.max(1, ...)".into()
        }
        LaunchError::Bind(error) => match error {
            BindError::NotStorage { .. } => "make it with `storage = true`".into(),
            BindError::CannotFilter { .. } => {
                "use `filter = \"nearest\"`, with no linear `mipFilter`".into()
            }
            BindError::CountStride { .. } => "bind `buffer:whole()` to go without the count".into(),
            BindError::Reinterpreted {
                view, is_padded, ..
            } => {
                let stride = if *is_padded { ", { stride = 16 }" } else { "" };
                format!(
                    "make the buffer with that type, or bind `buffer:as(\"{view}\"{stride})` to \
                     reinterpret its bits"
                )
            }
            _ => return None,
        },
        _ => return None,
    };
    Some(with_remedy(error, &remedy))
}

pub(super) fn refuse_call(error: CallError) -> Error {
    let remedy = match error {
        CallError::NotReadable { .. } => "add usage = { \"readback\" } where it is created",
        CallError::Reinterpreted { .. } => {
            "convert them in a shader, or copy from `buffer:as(type)` to reinterpret them"
        }
        CallError::Texture(TextureError::OutOfRange { format, .. })
            if format.encoding() == ChannelEncoding::Unorm8 =>
        {
            "divide bytes by 255, or give them to `writeBytes`"
        }
        _ => return refuse(error),
    };
    refuse(with_remedy(&error, remedy))
}

pub(super) fn refuse_launch(error: AbiError) -> Error {
    let reworded = match &error {
        AbiError::Call(CallError::Bind(error)) => {
            reword_failure(&LaunchError::Bind(*error.clone()))
        }
        _ => None,
    };
    refuse(reworded.unwrap_or_else(|| error.to_string()))
}

pub(super) fn refuse_numbers(error: ReadbackError) -> Error {
    refuse(with_remedy(
        &error,
        "make it with the binding's type, or read `buffer:as(\"u32\")`",
    ))
}
