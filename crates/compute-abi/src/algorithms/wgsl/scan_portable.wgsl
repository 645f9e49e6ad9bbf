// A workgroup's scan, through its memory alone: sixteen invocations each take a row.

struct Place {
    @builtin(local_invocation_index) thread: u32,
}

const ROW = WORKGROUP / 16u;

// Each row ends in its total, which also keeps the rows in different banks.
var<workgroup> row_terms: array<u32, WORKGROUP + 16u>;

fn thread_of(place: Place) -> u32 {
    return place.thread;
}

// Another may start only after a barrier.
fn scan_group(place: Place, term: u32) -> Scanned {
    let own_row = place.thread / ROW;
    row_terms[place.thread + own_row] = term;
    workgroupBarrier();
    if place.thread < 16u {
        let start = place.thread * (ROW + 1u);
        var sum = 0u;
        for (var k = 0u; k < ROW; k++) {
            let next = combine(sum, row_terms[start + k]);
            row_terms[start + k] = sum;
            sum = next;
        }
        row_terms[start + ROW] = sum;
    }
    workgroupBarrier();
    var scanned = Scanned(0u, 0u);
    for (var row = 0u; row < 16u; row++) {
        scanned.before = select(scanned.before, scanned.total, row == own_row);
        scanned.total = combine(scanned.total, row_terms[row * (ROW + 1u) + ROW]);
    }
    return Scanned(combine(scanned.before, row_terms[place.thread + own_row]), scanned.total);
}
