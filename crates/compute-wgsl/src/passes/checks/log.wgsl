
// The counts include what found no room. Races and NaNs are counted in slots, and only the first of a
// slot has a record. The other failures' records follow those, and `words` holds the prints. The
// host writes `sizes`, by the binding of each storage texture.
struct ZeroLog {
    failures: atomic<u32>,
    prints: atomic<u32>,
    skipped: atomic<u32>,
    slots: array<atomic<u32>, $SLOTS>,
    records: array<array<vec4<u32>, 3>, $SLOTS + $FAILURES>,
    sizes: array<vec4<u32>, $SIZES>,
    words: array<u32>,
}

@group(1) @binding(0) var<storage, read_write> zero_log: ZeroLog;

var<private> zero_log_invocation: vec3<u32>;

// Where the next word of the open print goes, plus one. It is 0 if the print found no room.
var<private> zero_log_next: u32;

fn zero_log_enter(zero_id: vec3<u32>) {
    zero_log_invocation = zero_id;
}

fn zero_log_size(zero_binding: u32) -> vec4<u32> {
    return zero_log.sizes[zero_binding];
}

fn zero_log_word(zero_word: u32) {
    if zero_log_next != 0u {
        zero_log.words[zero_log_next - 1u] = zero_word;
        zero_log_next += 1u;
    }
}

fn zero_log_print(zero_site: u32, zero_words: u32) {
    let zero_number = atomicAdd(&zero_log.prints, 1u);
    // A count stops short of wrapping round to records that are taken.
    if zero_number >= 0xf0000000u {
        atomicSub(&zero_log.prints, 1u);
    }
    zero_log_next = u32(zero_number < arrayLength(&zero_log.words) / zero_words) * (zero_number * zero_words + 1u);
    zero_log_word(zero_site);
    zero_log_word(zero_log_invocation.x);
    zero_log_word(zero_log_invocation.y);
    zero_log_word(zero_log_invocation.z);
}

fn zero_log_record(zero_record: u32, zero_site: u32, zero_details: vec4<u32>) {
    zero_log.records[zero_record][0] = vec4(zero_site, zero_log_invocation);
    zero_log.records[zero_record][1] = zero_details;
}

// Counts a finding in a slot, and says whether it is the first.
fn zero_log_is_first(zero_slot: u32) -> bool {
    let zero_before = atomicAdd(&zero_log.slots[zero_slot], 1u);
    if zero_before >= 0xf0000000u {
        atomicSub(&zero_log.slots[zero_slot], 1u);
    }
    return zero_before == 0u;
}

// Says whether the index is in range, and logs a failure if not.
fn zero_log_within(zero_site: u32, zero_index: u32, zero_length: u32, zero_column: u32) -> bool {
    if zero_index < zero_length {
        return true;
    }
    let zero_number = atomicAdd(&zero_log.failures, 1u);
    if zero_number < $FAILURES {
        zero_log_record($SLOTS + zero_number, zero_site, vec4(zero_index, zero_length, zero_column, 0u));
    } else if zero_number >= 0xf0000000u {
        atomicSub(&zero_log.failures, 1u);
    }
    return false;
}

fn zero_log_index(zero_site: u32, zero_index: u32, zero_length: u32) {
    _ = zero_log_within(zero_site, zero_index, zero_length, 0u);
}

fn zero_log_assert(zero_site: u32, zero_holds: bool) {
    zero_log_index(zero_site, 0u, u32(zero_holds));
}
