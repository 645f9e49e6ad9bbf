//! The ways to make a program of one shader's files.

/// What tells a program which ids to run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ids {
    /// The workgroup counts of the dispatch.
    #[default]
    Workgroups,
    /// An extent, whatever grid of workgroups covers it. The schema gains three hidden params,
    /// which hold the extent.
    Extent,
    /// A row, as long as one hidden param says or as a live count says, whichever is less. The
    /// count is a `u32` uniform, which the caller binds after the append counters.
    LiveRow,
}

/// How the same files are turned into a program.
#[derive(Clone, Debug, Default)]
pub(crate) struct Mode {
    pub(crate) ids: Ids,
    /// Whether the ids that round the extent up to whole workgroups are skipped.
    pub(crate) is_exact: bool,
    /// Whether calls list only the bindings that the entry point reaches.
    pub(crate) is_for_launch: bool,
    /// For a launch, whether the entry point leaves each binding unwritten.
    pub(crate) unwritten: Vec<bool>,
    pub(crate) follows_live_counts: bool,
    pub(crate) fills_workgroup_memory: bool,
}
