struct Edges {
    // The bins that start no later than `last`. The others stay empty.
    bins: u32,
    // The greatest rank that is counted.
    last: u32,
    // What the guess of a bin is made with.
    origin: f32,
    scale: f32,
    // The least rank of each bin.
    starts: array<u32>,
}

// The last bin that starts no later than the value. Two comparisons settle it if the guess is close,
// and a bisection does if it is not.
fn bin_of(bits: u32) -> u32 {
    let rank = rank_of(bits);
    let number = select(f32(rank - edges.starts[0]), bitcast<f32>(bits), IS_FLOAT);
    var probe = u32((number - edges.origin) * edges.scale);
    var low = 0u;
    var high = edges.bins;
    for (var probes = 0u; high - low > 1u; probes++) {
        probe = clamp(select((low + high) / 2u, probe, probes < 3u), low + 1u, high - 1u);
        if edges.starts[probe] <= rank {
            low = probe;
        } else {
            high = probe;
        }
    }
    return low;
}

// Each workgroup counts `params.tiles` tiles.
@compute @workgroup_size(WORKGROUP)
fn main(grid: Grid, place: Place) {
    let group = group_of(grid);
    let len = element_count();
    let span = u32(params.tiles) * TILE;
    if group >= u32(params.groups) || group * span >= len || edges.bins == 0u {
        return;
    }
    let thread = thread_of(place);
    let least = edges.starts[0];
    let last = edges.last;
    start_tally(thread);
    for (var start = group * span; start < min(len, (group + 1u) * span); start += TILE) {
        var values: array<u32, ITEMS>;
        for (var k = 0u; k < ITEMS; k++) {
            values[k] = bits_at(start + k * WORKGROUP + thread);
        }
        for (var k = 0u; k < ITEMS; k++) {
            let rank = rank_of(values[k]);
            // With `&&`, the time that SwiftShader takes to compile multiplies with each item.
            if (start + k * WORKGROUP + thread < len) & (rank >= least) & (rank <= last) {
                tally(thread, bin_of(values[k]));
            }
        }
    }
    end_tally(thread);
}
