// Counts straight into the result, for bins that are too many for workgroup memory.

fn start_tally(thread: u32) {}

fn tally(thread: u32, bin: u32) {
    atomicAdd(&counts[bin], 1u);
}

fn end_tally(thread: u32) {}
