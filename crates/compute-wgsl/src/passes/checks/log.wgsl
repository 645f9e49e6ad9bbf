
// The counts include what found no room. `words` holds the failures, and then the prints.
struct ZeroLog {
    failures: atomic<u32>,
    prints: atomic<u32>,
    skipped: atomic<u32>,
    folded: array<atomic<u32>, 2u * $FOLDS>,
    words: array<u32>,
}

@group(1) @binding(0) var<storage, read_write> zero_log: ZeroLog;

var<private> zero_log_invocation: vec3<u32>;

// Where the next word of the open record goes, plus one. It is 0 if the record found no room.
var<private> zero_log_next: u32;

fn zero_log_enter(zero_id: vec3<u32>) {
    zero_log_invocation = zero_id;
}

fn zero_log_word(zero_word: u32) {
    if zero_log_next != 0u {
        zero_log.words[zero_log_next - 1u] = zero_word;
        zero_log_next += 1u;
    }
}

fn zero_log_words(zero_words: vec3<u32>) {
    zero_log_word(zero_words.x);
    zero_log_word(zero_words.y);
    zero_log_word(zero_words.z);
}

fn zero_log_open(zero_site: u32, zero_fits: bool, zero_at: u32) {
    zero_log_next = u32(zero_fits) * (zero_at + 1u);
    zero_log_word(zero_site);
    zero_log_words(zero_log_invocation);
}

fn zero_log_print(zero_site: u32, zero_words: u32) {
    let zero_first = $FAILURES * $FAILURE_WORDS;
    let zero_room = (arrayLength(&zero_log.words) - zero_first) / zero_words;
    let zero_slot = atomicAdd(&zero_log.prints, 1u);
    // A count stops short of wrapping round to records that are taken.
    if zero_slot >= 0xf0000000u {
        atomicSub(&zero_log.prints, 1u);
    }
    zero_log_open(zero_site, zero_slot < zero_room, zero_first + zero_slot * zero_words);
}

fn zero_log_fail(zero_site: u32) {
    let zero_slot = atomicAdd(&zero_log.failures, 1u);
    if zero_slot >= 0xf0000000u {
        atomicSub(&zero_log.failures, 1u);
    }
    zero_log_open(zero_site, zero_slot < $FAILURES, zero_slot * $FAILURE_WORDS);
}

// Counts a failure under a number. If it is the first, opens its record and says so.
fn zero_log_fold(zero_site: u32, zero_number: u32) -> bool {
    let zero_before = atomicAdd(&zero_log.folded[zero_number], 1u);
    if zero_before >= 0xf0000000u {
        atomicSub(&zero_log.folded[zero_number], 1u);
    }
    if zero_before == 0u {
        zero_log_fail(zero_site);
    }
    return zero_before == 0u;
}

// Says whether the index is in range, and logs a failure if not.
fn zero_log_within(zero_site: u32, zero_index: u32, zero_length: u32, zero_column: u32) -> bool {
    if zero_index < zero_length {
        return true;
    }
    zero_log_fail(zero_site);
    zero_log_word(zero_index);
    zero_log_word(zero_length);
    zero_log_word(zero_column);
    return false;
}

fn zero_log_index(zero_site: u32, zero_index: u32, zero_length: u32) {
    _ = zero_log_within(zero_site, zero_index, zero_length, 0u);
}

fn zero_log_assert(zero_site: u32, zero_holds: bool) {
    zero_log_index(zero_site, 0u, u32(zero_holds));
}
