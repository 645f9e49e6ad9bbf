// What comes before a tile, from what the tiles before it have posted. No workgroup depends on
// another's making progress: after a few polls, it folds a late tile itself.
//
// A post is two words, each with half of the sum and the same mark, since nothing orders two atomics.

const POSTED_OWN = 0x40000000u;
const POSTED_ALL = 0x80000000u;
const MARKS = 0xc0000000u;

// The tiles that are still to be accounted for, and the sum of those after them.
var<workgroup> looked: vec2<u32>;

fn post_of(tile: u32) -> u32 {
    return 2u * (tile * COMPONENTS + component());
}

// A later mark is a larger word, so a tile that is folded twice loses nothing.
fn post(tile: u32, mark: u32, sum: u32) {
    atomicMax(&posts[post_of(tile)], mark | (sum & 0xffffu));
    atomicMax(&posts[post_of(tile) + 1u], mark | (sum >> 16u));
}

// One subgroup reads a subgroup's width of posts at a time. Its lanes must take no branch of their
// own, such as that of `&&`: nothing makes them meet again before the next subgroup operation.
fn poll(place: Place, start: vec2<u32>) -> vec2<u32> {
    var left = start.x;
    var sum = start.y;
    for (var polls = 0u; left > 0u && polls < PATIENCE;) {
        let was_left = left;
        let tile = left - min(left, 1u + place.lane);
        let low = atomicLoad(&posts[post_of(tile)]);
        let high = atomicLoad(&posts[post_of(tile) + 1u]);
        let mark = select(0u, low & MARKS, (place.lane < left) & (((low ^ high) & MARKS) == 0u));
        // The lanes up to the first that is late, or through the first that has everything.
        let stop = subgroupMin(select(2u * width_of(place), 2u * place.lane + u32(mark == POSTED_ALL), mark != POSTED_OWN));
        let taken = (stop + 1u) / 2u;
        let term = select(0u, (low & 0xffffu) | (high << 16u), place.lane < taken);
        if IS_EXTREME {
            sum = max(sum, subgroupMax(term));
        } else {
            sum += subgroupAdd(term);
        }
        left = select(left - taken, 0u, (stop & 1u) == 1u);
        polls += u32(left == was_left);
    }
    return vec2(left, sum);
}

fn carry_into(place: Place, tile: u32, total: u32) -> u32 {
    let thread = thread_of(place);
    if thread == 0u && tile > 0u {
        post(tile, POSTED_OWN, total);
    }
    var known = vec2(tile, 0u);
    loop {
        // The first invocation has just posted by itself, and must be back among its lanes.
        workgroupBarrier();
        if place.subgroup == 0u {
            known = poll(place, known);
            if thread == 0u {
                if known.x == 0u {
                    post(tile, POSTED_ALL, combine(known.y, total));
                }
                looked = known;
            }
        }
        known = workgroupUniformLoad(&looked);
        if known.x == 0u {
            break;
        }
        let late = known.x - 1u;
        // On NVIDIA's driver, a fold whose rounds are the same for all invocations has given wrong
        // carries to the kernels that keep their tiles in registers.
        var share = 0u;
        for (var i = late * TILE + thread; i < known.x * TILE; i += WORKGROUP) {
            share = combine(share, term_at(i));
        }
        let folded = scan_group(place, share).total;
        if thread == 0u {
            post(late, POSTED_OWN, folded);
        }
        known = vec2(late, combine(known.y, folded));
    }
    return known.y;
}
