// Counts in workgroup memory. Few bins get several copies each, so that neighbouring invocations do
// not wait for one word.
var<workgroup> tallies: array<atomic<u32>, LOCAL_BINS>;

// A bin has two to this power of copies.
var<private> power: u32;

fn start_tally(thread: u32) {
    power = min(firstLeadingBit(LOCAL_BINS / edges.bins), 5u);
    for (var at = thread; at < edges.bins << power; at += WORKGROUP) {
        atomicStore(&tallies[at], 0u);
    }
    workgroupBarrier();
}

fn tally(thread: u32, bin: u32) {
    atomicAdd(&tallies[(bin << power) | (thread & ((1u << power) - 1u))], 1u);
}

fn end_tally(thread: u32) {
    workgroupBarrier();
    for (var bin = thread; bin < edges.bins; bin += WORKGROUP) {
        var sum = 0u;
        for (var copy = 0u; copy < 1u << power; copy++) {
            sum += atomicLoad(&tallies[(bin << power) | copy]);
        }
        if sum > 0u {
            atomicAdd(&counts[bin], sum);
        }
    }
}
