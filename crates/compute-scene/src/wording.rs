//! The messages of the failures that involve the scene.

use compute_gpu::{BindError, LaunchError};
use compute_schema::{BindingKind, FilledBy};

use crate::{Camera, Channel};

pub(crate) fn reword(error: &LaunchError) -> Option<String> {
    Some(match error {
        LaunchError::Absent { place, key, .. } => {
            let fix = how_to_feed(key)?;
            format!("{place} names '{key}', and nothing feeds that channel; {fix}")
        }
        LaunchError::Bind(BindError::Unbound {
            slot,
            filled_by: FilledBy::Scene,
        }) => format!(
            "slot `{slot}` traces the scene, and ray tracing is off; call renderer.setRaytrace(true)"
        ),
        LaunchError::Bind(BindError::WrongCall { slot, kind }) => {
            let call = match kind {
                BindingKind::Vertices(_) => {
                    "a mesh in a launch, in a pass or in dispatchOnVertices"
                }
                _ => "a launch or a render pass",
            };
            format!(
                "slot `{slot}` is of kind `{}`, which only {call} can fill",
                kind.tag()
            )
        }
        _ => return None,
    })
}

pub(crate) fn how_to_feed(key: &str) -> Option<&'static str> {
    let is = |channel: Channel| channel.key() == key;
    if is(Channel::Depth) || is(Channel::Material) {
        Some("it takes a camera, from renderer.setCamera, and a host that draws the scene")
    } else if is(Channel::Environment) {
        Some("call renderer.setEnvironment")
    } else {
        (key == Camera::KEY).then_some("call renderer.setCamera")
    }
}
