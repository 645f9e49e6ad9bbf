// A workgroup's scan, with full subgroups of any width.

struct Place {
    @builtin(subgroup_id) subgroup: u32,
    @builtin(subgroup_invocation_id) lane: u32,
    @builtin(subgroup_size) width: u32,
}

var<workgroup> subgroup_totals: array<u32, WORKGROUP / LEAST_WIDTH>;

// A constant wherever the device has only one, so that loops over it unroll.
fn width_of(place: Place) -> u32 {
    return select(place.width, LEAST_WIDTH, LEAST_WIDTH == MOST_WIDTH);
}

// Nothing says that subgroups follow `local_invocation_index`, so invocations are numbered by subgroup.
fn thread_of(place: Place) -> u32 {
    return place.subgroup * width_of(place) + place.lane;
}

// Another may start only after a barrier.
fn scan_group(place: Place, term: u32) -> Scanned {
    let width = width_of(place);
    var sum = term;
    if !IS_EXTREME && !ADDS_FLOATS {
        sum = subgroupInclusiveAdd(term);
    } else {
        for (var step = 1u; step < width; step *= 2u) {
            sum = combine(select(0u, subgroupShuffleUp(sum, step), place.lane >= step), sum);
        }
    }
    if place.lane == width - 1u {
        subgroup_totals[place.subgroup] = sum;
    }
    let in_subgroup = select(0u, subgroupShuffleUp(sum, 1u), place.lane > 0u);
    workgroupBarrier();
    var scanned = Scanned(0u, 0u);
    for (var subgroup = 0u; subgroup < WORKGROUP / width; subgroup++) {
        scanned.before = select(scanned.before, scanned.total, subgroup == place.subgroup);
        scanned.total = combine(scanned.total, subgroup_totals[subgroup]);
    }
    return Scanned(combine(scanned.before, in_subgroup), scanned.total);
}
