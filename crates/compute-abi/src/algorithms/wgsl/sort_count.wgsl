// Counts the digits of a few tiles in a row. For each tile and digit it stores how many came in the
// workgroup's earlier tiles and, above that, how many of the tile's keys have a smaller digit.
// There is one invocation for each digit.
//
// The keys past the end have the last count. A branch around them would let a driver move each load
// into it, and the loads would wait for each other.
var<workgroup> counts: array<atomic<u32>, 257>;

@compute @workgroup_size(WORKGROUP)
fn main(grid: Grid, place: Place) {
    let group = group_of(grid);
    if group >= u32(params.groups) {
        return;
    }
    let thread = thread_of(place);
    let len = element_count();
    var earlier = 0u;
    atomicStore(&counts[thread], 0u);
    let end = min((group + 1u) * GROUP_TILES, (len + TILE - 1u) / TILE);
    for (var tile = group * GROUP_TILES; tile < end; tile++) {
        let first = tile * TILE + thread;
        var keys: array<u32, ITEMS>;
        for (var k = 0u; k < ITEMS; k++) {
            keys[k] = src[first + k * WORKGROUP];
        }
        workgroupBarrier();
        for (var k = 0u; k < ITEMS; k++) {
            atomicAdd(&counts[select(256u, digit_of(keys[k]), first + k * WORKGROUP < len)], 1u);
        }
        workgroupBarrier();
        let count = atomicExchange(&counts[thread], 0u);
        tile_counts[tile * 256u + thread] = earlier | (scan_group(place, count).before << 16u);
        earlier += count;
    }
    group_counts[thread * u32(params.groups) + group] = earlier;
}
