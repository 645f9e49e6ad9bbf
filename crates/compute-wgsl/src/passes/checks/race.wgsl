
// A stamp says who touched a place, and when. From the top, it has a bit that is set, the workgroup,
// the number of barriers that the workgroup had passed, the invocation in it, and the line.
//
// `zero_what` has the address space in two bits, then whether the variable is ever read, and then the
// variable's number. Authors often take the names `min`, `max` and `select`, so none is used here.

@group(1) @binding(1) var<storage, read_write> zero_log_far: array<atomic<u32>>;
// Gets its length in the IR, and opens with two rows of tickets.
var<workgroup> zero_log_near: array<atomic<u32>, 4>;

// For workgroup memory, buffers and textures: this invocation's stamp, or 0 once it does not fit.
var<private> zero_log_stamps: array<u32, 3>;
// Where a stamp's invocation and its barriers start, and where its workgroup does for each space.
var<private> zero_log_lane_shift: u32;
var<private> zero_log_time_shift: u32;
var<private> zero_log_group_shifts: array<u32, 3>;

var<private> zero_log_shape: vec3<u32>;
var<private> zero_log_groups: vec3<u32>;
var<private> zero_log_group: u32;
var<private> zero_log_lane: u32;
// The pairs of words in `zero_log_far` that have been given out, and whether an access found no room.
var<private> zero_log_taken: u32;
var<private> zero_log_is_full: bool;

// The race to report: `zero_what`, the line, the other's stamp, and a kind as in `zero_log_race`.
var<private> zero_log_met: vec4<u32>;
var<private> zero_log_at: vec3<u32>;

fn zero_log_least(zero_a: u32, zero_b: u32) -> u32 {
    return zero_a - u32(zero_b < zero_a) * (zero_a - zero_b);
}

fn zero_log_begin(zero_shape: vec3<u32>, zero_groups: vec3<u32>, zero_lane_shift: u32, zero_time_shift: u32) {
    let zero_place = zero_log_invocation / zero_shape;
    let zero_local = zero_log_invocation % zero_shape;
    zero_log_lane = zero_local.x + zero_shape.x * (zero_local.y + zero_shape.y * zero_local.z);
    zero_log_shape = zero_shape;
    zero_log_groups = zero_groups;
    zero_log_group = zero_place.x + zero_groups.x * (zero_place.y + zero_groups.y * zero_place.z);
    zero_log_lane_shift = zero_lane_shift;
    zero_log_time_shift = zero_time_shift;

    let zero_group_bits = 32u - countLeadingZeros(zero_groups.x * zero_groups.y * zero_groups.z - 1u);
    let zero_shift = 31u - zero_log_least(zero_group_bits, 31u - zero_time_shift);
    let zero_alone = 0x80000000u | (zero_log_lane << zero_lane_shift);
    let zero_fits = zero_log_group >> (31u - zero_shift) == 0u;
    let zero_among_all = u32(zero_fits) * (zero_alone | (zero_log_group << zero_shift));
    zero_log_stamps = array(zero_alone, zero_among_all, zero_among_all);
    zero_log_group_shifts = array(31u, zero_shift, zero_shift);
}

// Gives a variable's cells their place in `zero_log_far`, as far as that goes.
fn zero_log_reserve(zero_cells: u32, zero_pairs: u32) -> u32 {
    let zero_start = zero_log_taken;
    let zero_room = arrayLength(&zero_log_far) / 2u;
    zero_log_taken = zero_log_least(zero_start + zero_log_least(zero_cells, zero_room) * zero_pairs, zero_room);
    return zero_start;
}

// The first of this workgroup's cells, for a variable that has `zero_cells` in every workgroup.
fn zero_log_share(zero_cells: u32) -> u32 {
    return zero_log_least(zero_log_group, 0x7fffffffu / zero_cells) * zero_cells;
}

fn zero_log_barrier(zero_space: u32) {
    let zero_now = zero_log_stamps[zero_space];
    let zero_then = zero_now + (1u << zero_log_time_shift);
    let zero_fits = (zero_now != 0u) & ((zero_now ^ zero_then) >> zero_log_group_shifts[zero_space] == 0u);
    zero_log_stamps[zero_space] = u32(zero_fits) * zero_then;
}

fn zero_log_mix(zero_hash: u32, zero_word: u32) -> u32 {
    return ((zero_hash >> 15u) ^ zero_hash ^ zero_word) * 0x9e3779b1u;
}

fn zero_log_apart(zero_space: u32, zero_a: u32, zero_b: u32) -> bool {
    return (zero_space != 0u) & ((zero_a ^ zero_b) >> zero_log_group_shifts[zero_space] != 0u);
}

// Whether two stamps are of two invocations of one workgroup, with no barrier between them.
fn zero_log_abreast(zero_a: u32, zero_b: u32) -> bool {
    return (zero_a ^ zero_b) - (1u << zero_log_lane_shift) < (1u << zero_log_time_shift) - (1u << zero_log_lane_shift);
}

fn zero_log_unordered(zero_space: u32, zero_other: u32, zero_own: u32) -> bool {
    return ((zero_other & zero_own) >= 0x80000000u) & (zero_log_apart(zero_space, zero_other, zero_own) | zero_log_abreast(zero_other, zero_own));
}

// The same stamp with its workgroup and its invocation counting down.
fn zero_log_reversed(zero_space: u32, zero_stamp: u32) -> u32 {
    let zero_group_bits = 0x80000000u - (1u << zero_log_group_shifts[zero_space]);
    return zero_stamp ^ zero_group_bits ^ ((1u << zero_log_time_shift) - (1u << zero_log_lane_shift));
}

// Whether a read of workgroup memory may be left to two others. Atomics on one word wait for each
// other, and often a whole subgroup reads one place. The last to store a ticket in each row goes on.
fn zero_log_is_outrun(zero_word: u32) -> bool {
    let zero_ticket = (zero_word << 12u) | zero_log_lane;
    let zero_column = (zero_word >> 2u) % $TICKETS;
    atomicStore(&zero_log_near[zero_column], zero_ticket);
    if (atomicLoad(&zero_log_near[zero_column]) ^ zero_ticket) - 1u >= 0xfffu {
        return false;
    }
    atomicStore(&zero_log_near[$TICKETS + zero_column], zero_ticket);
    return (atomicLoad(&zero_log_near[$TICKETS + zero_column]) ^ zero_ticket) - 1u < 0xfffu;
}

// Keeps the invocation's first race, or its first with another workgroup, which no barrier can mend.
// The kind has 1 if this invocation writes, 2 if the other does, and 4 for another workgroup.
fn zero_log_race(zero_what: u32, zero_line: u32, zero_at: vec3<u32>, zero_other: u32, zero_writes: u32) {
    let zero_space = zero_what & 3u;
    let zero_kind = zero_writes | (u32(zero_log_apart(zero_space, zero_other, zero_log_stamps[zero_space])) << 2u);
    if (zero_log_met.w == 0u) | ((zero_kind & ~zero_log_met.w) >= 4u) {
        zero_log_met = vec4(zero_what, zero_line, zero_other, zero_kind);
        zero_log_at = zero_at;
    }
}

fn zero_log_unfold(zero_index: u32, zero_size: vec3<u32>) -> vec3<u32> {
    let zero_row = zero_index / zero_size.x;
    return vec3(zero_index % zero_size.x, zero_row % zero_size.y, zero_row / zero_size.y);
}

// Writes to the log only here, since a driver copies all that an access calls to each access.
// `zero_spaces` has a bit for each space that is watched.
fn zero_log_end_races(zero_spaces: u32) {
    let zero_spent = u32(zero_log_stamps[0] == 0u) | (u32(zero_log_stamps[1] == 0u) << 1u) | (u32(zero_log_stamps[2] == 0u) << 2u);
    let zero_skipped = u32((zero_spent & zero_spaces) != 0u) | (u32(zero_log_is_full) << 1u);
    if zero_skipped != 0u {
        atomicOr(&zero_log.skipped, zero_skipped);
    }
    if zero_log_met.w == 0u {
        return;
    }
    let zero_slot = (zero_log_met.w >> 2u) * $FOLDS + zero_log_met.y % $FOLDS;
    if zero_log_is_first(zero_slot) {
        let zero_other = zero_log_met.z;
        var zero_group = zero_log_group;
        if zero_log_met.w >= 4u {
            zero_group = (zero_other & 0x7fffffffu) >> zero_log_group_shifts[1];
        }
        let zero_lane = (zero_other & ((1u << zero_log_time_shift) - 1u)) >> zero_log_lane_shift;
        let zero_id = zero_log_unfold(zero_group, zero_log_groups) * zero_log_shape + zero_log_unfold(zero_lane, zero_log_shape);
        zero_log_record(zero_slot, zero_log_met.y, vec4(zero_other & ((1u << zero_log_lane_shift) - 1u), zero_id));
        zero_log.records[zero_slot][2] = vec4((zero_log_met.x & ~7u) | zero_log_met.w, zero_log_at);
    }
}
