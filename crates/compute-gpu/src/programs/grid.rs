//! The workgroups that an extent comes to.

use crate::command::Extent;
use crate::model::ExtentError;

/// The workgroups of `size` that cover `ids`, as the shader sees them.
#[inline]
pub(crate) fn covering_grid(ids: [u32; 3], size: [u32; 3]) -> [u32; 3] {
    std::array::from_fn(|axis| ids[axis].div_ceil(size[axis]))
}

/// The workgroups to dispatch for a grid. One that is past the device's `limit` along some axis is
/// folded into rows, which the shader undoes. `None` means that even the rows are too many.
#[inline]
pub(crate) fn folded_grid(grid: [u32; 3], limit: u32) -> Option<[u32; 3]> {
    let limit = limit.min(u16::MAX.into());
    if grid.iter().all(|&count| count <= limit) {
        return Some(grid);
    }
    let groups = grid[0].checked_mul(grid[1])?.checked_mul(grid[2])?;
    let rows = groups.div_ceil(limit);
    (rows <= limit).then(|| [groups.div_ceil(rows), rows, 1])
}

/// The workgroups of an extent, if a device with this `limit` can run them. Indirect counts are the
/// GPU's to know, and give zeros here.
#[inline]
pub(crate) fn workgroup_counts(
    extent: Extent,
    size: [u32; 3],
    limit: u32,
) -> Result<[u32; 3], ExtentError> {
    match extent {
        Extent::Indirect(_) => Ok([0; 3]),
        Extent::Workgroups(counts) if counts.contains(&0) => Err(ExtentError::Zero { counts }),
        Extent::Workgroups(counts) if counts.iter().any(|&count| count > limit) => {
            Err(ExtentError::TooMany { counts, limit })
        }
        Extent::Workgroups(counts) => Ok(counts),
        Extent::Ids(ids) => {
            const IDS: u64 = 1 << 32;
            let grid = covering_grid(ids, size);
            for ((n, width), groups) in ids.into_iter().zip(size).zip(grid) {
                // An id past 32 bits would wrap round to one that has run.
                if u64::from(groups) * u64::from(width) > IDS {
                    let most = IDS - IDS % u64::from(width);
                    return Err(ExtentError::IdsOverflow { n, width, most });
                }
            }
            folded_grid(grid, limit).ok_or(ExtentError::TooManyIds { ids })
        }
    }
}
