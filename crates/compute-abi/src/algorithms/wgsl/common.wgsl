// Every element travels as its bits. The constants that are not declared here are written ahead of this text.

const TILE = WORKGROUP * ITEMS;

const INFINITY_RANK = 0xff000001u;

// An integer that sorts as the element does. Every NaN comes after infinity, whatever its sign.
fn rank_of(bits: u32) -> u32 {
    if IS_FLOAT {
        return (bits ^ (u32(i32(bits) >> 31u) | 0x80000000u)) - 0x007fffffu;
    }
    return bits ^ select(0u, 0x80000000u, IS_SIGNED);
}

fn of_rank(rank: u32) -> u32 {
    if IS_FLOAT {
        let ordered = rank + 0x007fffffu;
        return ordered ^ (u32(i32(~ordered) >> 31u) | 0x80000000u);
    }
    return rank_of(rank);
}

// Terms are chosen so that zero is the identity of every operation, and `min` is `max` too.
fn term_of(bits: u32) -> u32 {
    if !IS_EXTREME {
        return bits;
    }
    let last = select(0xffffffffu, INFINITY_RANK, IS_FLOAT);
    let rank = rank_of(bits);
    return select(0u, select(rank, last - rank, IS_REVERSED), rank <= last);
}

fn of_term(term: u32) -> u32 {
    if !IS_EXTREME {
        return term;
    }
    return of_rank(select(term, select(0xffffffffu, INFINITY_RANK, IS_FLOAT) - term, IS_REVERSED));
}

fn combine(a: u32, b: u32) -> u32 {
    if IS_EXTREME {
        return max(a, b);
    }
    if ADDS_FLOATS {
        return bitcast<u32>(bitcast<f32>(a) + bitcast<f32>(b));
    }
    return a + b;
}

fn element_count() -> u32 {
    return min(live[0], u32(params.len));
}

// Apart from `Place`, because WGSL takes a struct for uniform only if all of it is.
struct Grid {
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
}

fn group_of(grid: Grid) -> u32 {
    let group = grid.group.x + grid.group.y * grid.groups.x;
    return select(group, grid.groups.x * grid.groups.y - 1u - group, RUNS_BACKWARDS);
}

// The lane of a vector that this workgroup works on.
var<private> own_component: u32;

fn component() -> u32 {
    return select(own_component, 0u, COMPONENTS == 1u);
}

// The number of the workgroup's share of the elements. The lanes of a vector go to workgroups that
// start together, so that all but one of them read from the cache.
fn take_share(grid: Grid) -> u32 {
    let group = group_of(grid);
    own_component = group % COMPONENTS;
    return group / COMPONENTS;
}

// The word of a result or a total that this workgroup works on.
fn word_of(i: u32) -> u32 {
    return i * STRIDE + component();
}

// What comes before an invocation in its workgroup, and the whole of it.
struct Scanned {
    before: u32,
    total: u32,
}
