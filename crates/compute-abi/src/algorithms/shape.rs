//! How the kernels are cut for a device.

use compute_gpu::wgpu;

/// Which kernels the [`Algorithms`](super::Algorithms) use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum AlgorithmPath {
    /// The kernels that use subgroups, if the device has them and keeps them full.
    #[default]
    Tuned,
    /// The kernels that stay within WebGPU's guarantees.
    Portable,
    /// The tuned kernels in the worst order that a device may choose, for tests: workgroups start
    /// last to first, and none waits for another. This path is slow.
    Adversarial,
}

/// The invocations of a workgroup, and the elements of each.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tile {
    pub(super) workgroup: u32,
    pub(super) items: u32,
}

impl Tile {
    pub(super) fn len(self) -> u64 {
        (self.workgroup * self.items).into()
    }

    /// How many tiles cover `len` elements. An empty input has one too.
    pub(super) fn count(self, len: u64) -> u64 {
        len.div_ceil(self.len()).max(1)
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Shape {
    /// The least and the most lanes of a subgroup, if they are used.
    pub(super) widths: Option<[u32; 2]>,
    pub(super) is_adversarial: bool,
    /// Whether an expression may use `f16`.
    pub(super) has_f16: bool,
    /// Whether the loops over an invocation's elements are written out.
    pub(super) unrolls: bool,
    pub(super) reduce: Tile,
    /// The tile of a scan or a compaction.
    pub(super) scan: Tile,
    /// The tile of a radix sort.
    pub(super) radix: Tile,
    /// The tiles whose digits one workgroup counts. Fewer are quicker, and need more scratch. Their
    /// keys must be fewer than 2^16.
    pub(super) group_tiles: u32,
    /// The lanes that rank a sort's keys together by ballot, if they do.
    pub(super) ballot_lanes: Option<u32>,
}

/// The most elements of a sort whose tiles are merged in one step.
pub(super) const MOST_MERGED_AT_ONCE: u64 = 1 << 14;

/// The most elements of a merge sort. A radix sort takes more steps, and does less work in all.
pub(super) const MOST_MERGED: u64 = 1 << 17;

/// The tile that a merge sort starts with. Its length is a power of two.
pub(super) const SORTED_TILE: Tile = tile(256, 2);

/// An invocation of a merge takes one key. Its items are the runs that it searches at once.
pub(super) const MERGE_TILE: Tile = tile(128, 8);

const fn tile(workgroup: u32, items: u32) -> Tile {
    Tile { workgroup, items }
}

impl Shape {
    /// The shape that stays within 256 invocations and 16 KiB.
    pub(super) const PORTABLE: Self = Self {
        widths: None,
        is_adversarial: false,
        has_f16: false,
        unrolls: true,
        reduce: tile(256, 16),
        scan: tile(256, 13),
        radix: tile(256, 15),
        group_tiles: 8,
        ballot_lanes: None,
    };

    pub(super) fn new(device: &wgpu::Device, path: AlgorithmPath) -> Self {
        let (info, limits) = (device.adapter_info(), device.limits());
        let widths = [info.subgroup_min_size, info.subgroup_max_size];
        let is_usable = |width: &u32| width.is_power_of_two() && (4..=128).contains(width);
        let is_fit = device.features().contains(wgpu::Features::SUBGROUP)
            && widths.iter().all(is_usable)
            && compute_gpu::has_full_subgroups(device)
            && limits.max_compute_workgroup_storage_size >= 32 << 10;
        let portable = Self {
            has_f16: device.features().contains(wgpu::Features::SHADER_F16),
            // SwiftShader's time to compile multiplies with each copy of an expression's `&&` or `||`.
            unrolls: !is_swiftshader(&info),
            ..Self::PORTABLE
        };
        // The tuned kernels are not uniform by WebGPU's rules.
        let is_browser = info.backend == wgpu::Backend::BrowserWebGpu;
        if path == AlgorithmPath::Portable || !is_fit || is_browser {
            return portable;
        }
        // Each team has a KiB of counts, which leaves room for 32 of them.
        let lanes = widths[0].min(32);
        let most_invocations = (32 * lanes)
            .min(limits.max_compute_invocations_per_workgroup)
            .min(limits.max_compute_workgroup_size_x);
        // Direct3D 12 has no barrier for a subgroup, and only ranking by ballot needs one.
        let has_barrier = device.features().contains(wgpu::Features::SUBGROUP_BARRIER);
        Self {
            widths: Some(widths),
            is_adversarial: path == AlgorithmPath::Adversarial,
            scan: tile(256, 15),
            radix: match most_invocations {
                512.. if has_barrier => tile(512, 10),
                _ => tile(256, 16),
            },
            group_tiles: 4,
            ballot_lanes: (has_barrier && most_invocations >= 256).then_some(lanes),
            ..portable
        }
    }

    /// The lanes that rank keys together. Without ballots, each lane has a bit in half of a word.
    pub(super) fn team_lanes(&self) -> u32 {
        self.ballot_lanes.unwrap_or(16)
    }

    /// The most elements of a scan or a compaction whose tiles fold the earlier tiles themselves.
    pub(super) fn most_refolded(&self) -> u64 {
        if self.is_adversarial {
            self.scan.len()
        } else {
            1 << 14
        }
    }

    /// The lengths at which a tile fills, or an algorithm takes other steps. In rising order.
    pub(super) fn edges(&self) -> Vec<u64> {
        let mut lens = Vec::from([SORTED_TILE, self.scan, self.reduce].map(Tile::len));
        lens.extend([self.most_refolded(), MOST_MERGED_AT_ONCE, MOST_MERGED]);
        let group = self.radix.len() * u64::from(self.group_tiles);
        lens.push(MOST_MERGED.next_multiple_of(group));
        lens.sort_unstable();
        lens.dedup();
        lens
    }

    /// How often a tile finds an earlier one late before it does that tile's work itself.
    pub(super) fn patience(&self) -> u32 {
        if self.is_adversarial { 1 } else { 64 }
    }
}

/// A browser does not name its software adapter.
fn is_swiftshader(info: &wgpu::AdapterInfo) -> bool {
    let is_browser = info.backend == wgpu::Backend::BrowserWebGpu;
    info.device_type == wgpu::DeviceType::Cpu && (is_browser || info.name.contains("SwiftShader"))
}
