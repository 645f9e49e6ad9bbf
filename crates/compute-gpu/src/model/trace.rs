//! The `tracing` target that a timeline is made from.

/// The `tracing` target of the spans and events that make a timeline. All have the level `TRACE`.
///
/// | span | fields | covers |
/// |---|---|---|
/// | `frame` | `frame` | [`Renderer::record`](crate::Renderer::record), or a [`Headless`](crate::Headless) frame |
/// | `encode` | | Turning calls into a command buffer |
/// | `transfer` | `kind`, `resource`, `bytes` | Encoding a `write`, `read`, `copy` or `clear` |
/// | `submit`, `wait` | | A headless submit, and a wait for the GPU |
/// | `compile` | `shader`, `entry` | Building a program, on a worker |
/// | `tune` | `shader`, `entry`, `passes` | Building a tuned pipeline. Choosing what to build has no `passes` |
/// | `script` | | The tasks of one frame, under the Luau runner |
///
/// | event | fields | comes |
/// |---|---|---|
/// | `dispatch` | `shader`, `entry`, `label`, `workgroups`, `frame`, `start_ns`, `duration_ns` | For each dispatch, once its timestamps are back. One that was not timed lacks the last two fields |
/// | `untimed` | `reason`, `frame` | Before the dispatches of a frame that was not timed |
///
/// `start_ns` counts from the Unix epoch. The GPU's clock is laid on the CPU's by the rule that work
/// runs after it was encoded and before its timestamps came back. So a dispatch may show early, by
/// about the time that a submit takes. `duration_ns` is the GPU's own.
///
/// While a subscriber wants this target, every dispatch of every frame is timed by itself, whatever
/// the [`Profiling`](crate::Profiling).
pub const TRACE_TARGET: &str = "compute_trace";
