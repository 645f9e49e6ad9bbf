//! A program's state on the render side, and the one function that advances it.

use std::sync::Arc;

use compute_wgsl::Shader;

use crate::model::{CompileError, Generation, GpuError};

/// One edit of a shader.
#[derive(Clone)]
pub(crate) struct Version {
    pub(crate) generation: Generation,
    pub(crate) shader: Shader,
}

/// The newest compile that was asked for.
pub(crate) struct CompileRequest {
    pub(crate) generation: Generation,
    pub(crate) source: Result<Shader, CompileError>,
}

/// Where a program stands. `P` is a compiled program.
#[derive(Default)]
pub(crate) enum State<P> {
    /// No compile was asked for, or none since a release.
    #[default]
    Absent,
    /// A worker has the latest version.
    Compiling {
        latest: CompileRequest,
        fallback: Fallback<P>,
        /// Why the compile before this one failed, if it did.
        earlier_error: Option<Arc<CompileError>>,
    },
    /// The latest version is on the device.
    Ready { latest: CompileRequest, program: P },
    /// The latest version failed, and a worker has the one that it overtook.
    FallingBack {
        latest: CompileRequest,
        error: Arc<CompileError>,
        earlier: Version,
    },
    /// The latest version failed.
    Failed {
        latest: CompileRequest,
        error: Arc<CompileError>,
        last_good: Option<P>,
    },
    /// There is no device to compile for.
    Suspended {
        latest: CompileRequest,
        error: Arc<CompileError>,
        earlier: Option<Version>,
    },
}

/// What launches run on if the latest version fails.
pub(crate) enum Fallback<P> {
    None,
    /// A version that has no program yet, though launches may have been made on it.
    Unbuilt(Version),
    Built(P),
}

pub(crate) enum Event<P> {
    /// A compile is asked for. With a `GpuError`, the device is lost at the time.
    Requested(CompileRequest, Option<GpuError>),
    /// A worker has finished with the version of this generation.
    Finished(Generation, Result<P, CompileError>),
    Released,
    DeviceLost(GpuError),
    DeviceAttached,
}

impl<P: AsRef<Version>> State<P> {
    /// Takes an event. If a new version is then [`awaited`](Self::awaited), the caller starts its compile.
    pub(crate) fn advance(&mut self, event: Event<P>) {
        *self = match (std::mem::take(self), event) {
            (_, Event::Released) => Self::Absent,
            (state, Event::Requested(latest, loss)) => {
                let earlier_error = state.error().cloned();
                let fallback = state.into_parts().map_or(Fallback::None, |(_, it)| it);
                match loss {
                    Some(loss) => Self::suspended(latest, fallback, loss),
                    None => Self::compiling(latest, fallback, earlier_error),
                }
            }
            (
                Self::Compiling {
                    latest, fallback, ..
                },
                Event::Finished(generation, outcome),
            ) if generation == latest.generation => match outcome {
                Ok(program) => Self::Ready { latest, program },
                Err(error) => Self::failed(latest, fallback, error),
            },
            (
                Self::FallingBack {
                    latest,
                    error,
                    earlier,
                },
                Event::Finished(generation, outcome),
            ) if generation == earlier.generation => {
                let last_good = outcome.ok();
                Self::Failed {
                    latest,
                    error,
                    last_good,
                }
            }
            (state, Event::DeviceLost(loss)) => match state.into_parts() {
                Some((latest, fallback)) => Self::suspended(latest, fallback, loss),
                None => Self::Absent,
            },
            (
                Self::Suspended {
                    latest, earlier, ..
                },
                Event::DeviceAttached,
            ) => Self::compiling(
                latest,
                earlier.map_or(Fallback::None, Fallback::Unbuilt),
                None,
            ),
            // A result that a later request, a release or a loss has overtaken.
            (state, Event::Finished(..) | Event::DeviceAttached) => state,
        }
    }

    fn compiling(
        latest: CompileRequest,
        fallback: Fallback<P>,
        earlier_error: Option<Arc<CompileError>>,
    ) -> Self {
        match latest.source.as_ref().err().cloned() {
            Some(error) => Self::failed(latest, fallback, error),
            None => Self::Compiling {
                latest,
                fallback,
                earlier_error,
            },
        }
    }

    fn failed(latest: CompileRequest, fallback: Fallback<P>, error: CompileError) -> Self {
        let error = Arc::new(error);
        let last_good = match fallback {
            Fallback::Unbuilt(earlier) if earlier.generation != latest.generation => {
                return Self::FallingBack {
                    latest,
                    error,
                    earlier,
                };
            }
            Fallback::Built(program) => Some(program),
            Fallback::Unbuilt(_) | Fallback::None => None,
        };
        Self::Failed {
            latest,
            error,
            last_good,
        }
    }

    fn suspended(latest: CompileRequest, fallback: Fallback<P>, loss: GpuError) -> Self {
        let earlier = match fallback {
            Fallback::None => latest.version(),
            Fallback::Unbuilt(version) => Some(version),
            Fallback::Built(program) => Some(program.as_ref().clone()),
        };
        let error = Arc::new(CompileError::DeviceLost(loss));
        Self::Suspended {
            latest,
            error,
            earlier,
        }
    }

    /// The latest request, and what a newer one would fall back on.
    fn into_parts(self) -> Option<(CompileRequest, Fallback<P>)> {
        let unbuilt = |version: Option<Version>| version.map_or(Fallback::None, Fallback::Unbuilt);
        Some(match self {
            Self::Absent => return None,
            Self::Compiling {
                latest,
                fallback: Fallback::None,
                ..
            } => {
                let fallback = unbuilt(latest.version());
                (latest, fallback)
            }
            Self::Compiling {
                latest, fallback, ..
            } => (latest, fallback),
            Self::Ready { latest, program } => (latest, Fallback::Built(program)),
            Self::FallingBack {
                latest, earlier, ..
            } => (latest, Fallback::Unbuilt(earlier)),
            Self::Failed {
                latest, last_good, ..
            } => (latest, last_good.map_or(Fallback::None, Fallback::Built)),
            Self::Suspended {
                latest, earlier, ..
            } => (latest, unbuilt(earlier)),
        })
    }

    /// The version that a worker is to have.
    pub(super) fn awaited(&self) -> Option<Version> {
        match self {
            Self::Compiling { latest, .. } => latest.version(),
            Self::FallingBack { earlier, .. } => Some(earlier.clone()),
            _ => None,
        }
    }

    #[inline]
    pub(crate) fn is_pending(&self) -> bool {
        matches!(self, Self::Compiling { .. } | Self::FallingBack { .. })
    }

    /// The generation of the latest request, once its compile has ended.
    pub(crate) fn settled(&self) -> Option<Generation> {
        match self {
            Self::Ready { latest, .. }
            | Self::Failed { latest, .. }
            | Self::Suspended { latest, .. } => Some(latest.generation),
            _ => None,
        }
    }

    /// The program that launches run on.
    #[inline]
    pub(crate) fn resident(&self) -> Option<&P> {
        match self {
            Self::Ready { program, .. }
            | Self::Compiling {
                fallback: Fallback::Built(program),
                ..
            } => Some(program),
            Self::Failed { last_good, .. } => last_good.as_ref(),
            _ => None,
        }
    }

    #[inline]
    pub(crate) fn resident_mut(&mut self) -> Option<&mut P> {
        match self {
            Self::Ready { program, .. }
            | Self::Compiling {
                fallback: Fallback::Built(program),
                ..
            } => Some(program),
            Self::Failed { last_good, .. } => last_good.as_mut(),
            _ => None,
        }
    }

    /// Why the latest compile that has ended gave no program.
    #[inline]
    pub(crate) fn error(&self) -> Option<&Arc<CompileError>> {
        match self {
            Self::Absent | Self::Ready { .. } => None,
            Self::Compiling { earlier_error, .. } => earlier_error.as_ref(),
            Self::FallingBack { error, .. }
            | Self::Failed { error, .. }
            | Self::Suspended { error, .. } => Some(error),
        }
    }
}

impl CompileRequest {
    fn version(&self) -> Option<Version> {
        Some(Version {
            generation: self.generation,
            shader: self.source.as_ref().ok()?.clone(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl AsRef<Version> for Version {
        fn as_ref(&self) -> &Version {
            self
        }
    }

    /// The state after events such as `edit 1`, `broken 2` (unreadable files), `ok 1` and `error 2`.
    fn after(events: &str) -> String {
        let shader =
            Shader::from_text("bindings: []", "@compute @workgroup_size(1) fn main() {}").unwrap();
        let refusal = || CompileError::Device(GpuError::refused("no"));
        let (mut state, mut loss) = (State::default(), None);
        for event in events.split(", ") {
            let (what, generation) = event.split_once(' ').unwrap_or((event, "0"));
            let (generation, shader) = (generation.parse().unwrap(), shader.clone());
            let request =
                |source| Event::Requested(CompileRequest { generation, source }, loss.clone());
            state.advance(match what {
                "edit" => request(Ok(shader)),
                "broken" => request(Err(refusal())),
                "ok" => Event::Finished(generation, Ok(Version { generation, shader })),
                "error" => Event::Finished(generation, Err(refusal())),
                "release" => Event::Released,
                "lose" => Event::DeviceLost(loss.insert(GpuError::Lost("lost".into())).clone()),
                _ => loss.take().map(|_| Event::DeviceAttached).unwrap(),
            });
        }
        let parts = [
            state
                .awaited()
                .map(|it| format!("awaits {}", it.generation)),
            state.resident().map(|it| format!("runs {}", it.generation)),
            state.error().map(|error| match **error {
                CompileError::DeviceLost(_) => "lost".into(),
                _ => "failed".into(),
            }),
        ];
        Vec::from_iter(parts.into_iter().flatten()).join(", ")
    }

    #[test]
    fn only_the_newest_request_lands() {
        assert_eq!(after("edit 1, edit 2, ok 1"), "awaits 2");
        assert_eq!(after("edit 1, edit 2, ok 2, ok 1"), "runs 2");
        assert_eq!(after("edit 1, release, ok 1"), "");
    }

    #[test]
    fn the_last_good_program_runs_through_a_failed_edit() {
        assert_eq!(after("edit 1, ok 1, edit 2"), "awaits 2, runs 1");
        assert_eq!(after("edit 1, ok 1, edit 2, error 2"), "runs 1, failed");
        assert_eq!(
            after("edit 1, ok 1, broken 2, edit 3"),
            "awaits 3, runs 1, failed"
        );
        assert_eq!(after("edit 1, ok 1, broken 2, edit 3, ok 3"), "runs 3");
    }

    #[test]
    fn a_first_version_that_a_failed_edit_overtook_is_built_after_all() {
        assert_eq!(after("edit 1, error 1"), "failed");
        assert_eq!(after("edit 1, edit 2, error 2"), "awaits 1, failed");
        assert_eq!(after("edit 1, broken 2, broken 3, ok 1"), "runs 1, failed");
        assert_eq!(after("edit 1, broken 2, error 1"), "failed");
    }

    #[test]
    fn a_new_device_builds_the_latest_version_or_else_the_last_good_one() {
        assert_eq!(after("lose"), "");
        assert_eq!(after("edit 1, ok 1, lose"), "lost");
        assert_eq!(after("edit 1, ok 1, lose, attach"), "awaits 1");
        assert_eq!(after("edit 1, ok 1, lose, attach, error 1"), "failed");
        assert_eq!(
            after("edit 1, ok 1, lose, broken 2, attach, ok 1"),
            "runs 1, failed"
        );
        assert_eq!(
            after("lose, edit 1, edit 2, attach, error 2"),
            "awaits 1, failed"
        );
    }
}
