//! The workgroups that an extent comes to.

use crate::command::Extent;
use crate::model::ExtentError;

/// Workgroups that cover `n` invocations, in as many rows as the limit on one needs.
pub(crate) fn covering_grid(n: u32, workgroup_size: u32, limit: u32) -> [u32; 3] {
    let groups = n.div_ceil(workgroup_size);
    let rows = groups.div_ceil(limit.min(u16::MAX.into())).max(1);
    [groups.div_ceil(rows), rows, 1]
}

/// The workgroups of an extent, if a device with this `limit` can run them. Indirect counts are the
/// GPU's to know, and give zeros here.
#[inline]
pub(crate) fn workgroup_counts(
    extent: Extent,
    width: u32,
    limit: u32,
) -> Result<[u32; 3], ExtentError> {
    const IDS: u64 = 1 << 32;
    let counts = match extent {
        Extent::Indirect(_) => return Ok([0; 3]),
        Extent::Workgroups(counts) => counts,
        // An id past 32 bits would wrap round to one that has run.
        Extent::Invocations(n) if u64::from(n).next_multiple_of(width.into()) > IDS => {
            let most = IDS - IDS % u64::from(width);
            return Err(ExtentError::IdsOverflow { n, width, most });
        }
        Extent::Invocations(n) => covering_grid(n, width, limit),
    };
    if counts.contains(&0) {
        Err(ExtentError::Zero { counts })
    } else if counts.iter().any(|&count| count > limit) {
        Err(ExtentError::TooMany { counts, limit })
    } else {
        Ok(counts)
    }
}
