// Moves a tile's keys to their places for one digit, keeping their order otherwise.
//
// A team of `LANES` invocations takes a run of the tile, and has a row of counts by digit. The same
// memory then holds the tile in its new order, so that it leaves in stretches, and last of all where
// each digit's stretch goes.

const TEAMS = WORKGROUP / LANES;
const STRETCHES = max(TILE, TEAMS * 256u - 256u);

var<workgroup> words: array<atomic<u32>, STRETCHES + 256u>;

@compute @workgroup_size(WORKGROUP)
fn main(grid: Grid, place: Place) {
    let tile = group_of(grid);
    let len = element_count();
    if tile * TILE >= len {
        return;
    }
    let thread = thread_of(place);
    let count = min(len - tile * TILE, TILE);
    let row = thread / LANES * 256u;
    let first = thread / LANES * LANES * ITEMS + thread % LANES;

    var keys: array<u32, ITEMS>;
    for (var k = 0u; k < ITEMS; k++) {
        keys[k] = select(last_key(), src[tile * TILE + first + k * LANES], first + k * LANES < count);
    }
    // The first 256 invocations each look after one digit.
    let digit = thread % 256u;
    let has_digit = WORKGROUP == 256u || thread < 256u;
    let counted = tile_counts[tile * 256u + digit];
    let stretch = group_starts[digit * u32(params.groups) + tile / GROUP_TILES] + (counted & 0xffffu) - (counted >> 16u);
    if has_digit {
        for (var k = 0u; k < TEAMS; k++) {
            atomicStore(&words[k * 256u + digit], 0u);
        }
    }
    workgroupBarrier();

    var places: array<u32, ITEMS>;
    for (var k = 0u; k < ITEMS; k++) {
        places[k] = rank_in_team(place, row, digit_of(keys[k]));
    }
    workgroupBarrier();
    if has_digit {
        var start = counted >> 16u;
        for (var k = 0u; k < TEAMS; k++) {
            let in_team = atomicLoad(&words[k * 256u + digit]) >> 16u;
            atomicStore(&words[k * 256u + digit], start);
            start += in_team;
        }
    }
    workgroupBarrier();
    for (var k = 0u; k < ITEMS; k++) {
        places[k] += atomicLoad(&words[row + digit_of(keys[k])]);
    }
    workgroupBarrier();
    if has_digit {
        atomicStore(&words[STRETCHES + digit], stretch);
    }
    for (var k = 0u; k < ITEMS; k++) {
        atomicStore(&words[places[k]], keys[k]);
    }
    if HAS_VALUES {
        for (var k = 0u; k < ITEMS; k++) {
            keys[k] = value_at(tile * TILE + first + k * LANES);
        }
    }
    workgroupBarrier();

    var targets: array<u32, ITEMS>;
    for (var k = 0u; k < ITEMS; k++) {
        let key = atomicLoad(&words[k * WORKGROUP + thread]);
        targets[k] = atomicLoad(&words[STRETCHES + digit_of(key)]) + k * WORKGROUP + thread;
        if k * WORKGROUP + thread < count {
            dst[targets[k]] = key;
        }
    }
    if HAS_VALUES {
        workgroupBarrier();
        for (var k = 0u; k < ITEMS; k++) {
            atomicStore(&words[places[k]], keys[k]);
        }
        workgroupBarrier();
        for (var k = 0u; k < ITEMS; k++) {
            if k * WORKGROUP + thread < count {
                store_value(targets[k], atomicLoad(&words[k * WORKGROUP + thread]));
            }
        }
    }
}
