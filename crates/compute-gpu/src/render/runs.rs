//! The grid of a run.

/// Workgroups that cover `n` invocations, in as many rows as the limit on one needs.
pub(super) fn grid(n: u32, workgroup_size: u32, limit: u32) -> [u32; 3] {
    let groups = n.div_ceil(workgroup_size);
    let rows = groups.div_ceil(limit.min(u16::MAX.into())).max(1);
    [groups.div_ceil(rows), rows, 1]
}
