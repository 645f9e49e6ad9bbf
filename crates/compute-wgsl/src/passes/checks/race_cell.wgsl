
// Each place has a cell: the stamp of its latest writer, a hash of the value, and, if the place is
// ever read, the stamps of its highest and its lowest reader. An access leaves its own stamp first,
// and then looks at the others', so of two that race at least one sees the other, in whatever order
// they come. The tests against values that no word can have make each step wait for the one before.

// The latest write that this invocation repeated with the same value, and so hid: its cell, its stamp
// and the value.
var<private> zero_log_hidden_$HOME: vec3<u32>;

fn zero_log_read_$HOME(zero_what: u32, zero_start: u32, zero_cell: u32, zero_line: u32, zero_at: vec3<u32>) {
    let zero_pairs = 2u;
    if $IS_PAST {
        zero_log_is_full = true;
        return;
    }
    let zero_word = 2u * (zero_start + zero_cell * zero_pairs);
    let zero_space = zero_what & 3u;
    let zero_own = zero_log_stamps[zero_space] | zero_line;
    let zero_high = atomicLoad(&zero_log_$HOME[zero_word + 2u]);
    let zero_low = zero_log_reversed(zero_space, atomicLoad(&zero_log_$HOME[zero_word + 3u]));
    // Two readers that any write would race with one of stand for this one too.
    let zero_are_abreast = zero_log_abreast(zero_high, zero_low) & ((zero_high ^ zero_own) >> zero_log_time_shift == 0u);
    if (((zero_high & zero_low) >= 0x80000000u) & zero_log_apart(zero_space, zero_high, zero_low)) | zero_are_abreast {
        return;
    }
    if $IS_OUTRUN {
        return;
    }
    var zero_before = atomicMax(&zero_log_$HOME[zero_word + 2u], zero_own);
    // A lower reader that is abreast of this one sees to the lowest stamp.
    if !(zero_log_abreast(zero_before, zero_own) & (zero_before < zero_own)) {
        zero_before = atomicMax(&zero_log_$HOME[zero_word + 3u], zero_log_reversed(zero_space, zero_own));
    }
    if zero_before != 1u {
        let zero_writer = atomicLoad(&zero_log_$HOME[zero_word]);
        if zero_log_unordered(zero_space, zero_writer, zero_own) {
            zero_log_race(zero_what, zero_line, zero_at, zero_writer, 2u);
        }
    }
}

fn zero_log_write_$HOME(zero_what: u32, zero_start: u32, zero_cell: u32, zero_line: u32, zero_at: vec3<u32>, zero_hash: u32) {
    let zero_pairs = 1u + ((zero_what >> 2u) & 1u);
    if $IS_PAST {
        zero_log_is_full = true;
        return;
    }
    let zero_word = 2u * (zero_start + zero_cell * zero_pairs);
    let zero_space = zero_what & 3u;
    let zero_own = zero_log_stamps[zero_space] | zero_line;
    // Below the hash is the count of barriers, which tells a value that is out of date.
    let zero_value = (zero_hash & 0xffffe000u) | (((zero_own >> zero_log_time_shift) << 1u) & 0x1ffeu) | 1u;
    let zero_earlier = atomicExchange(&zero_log_$HOME[zero_word + 1u], zero_value);
    if zero_earlier == 2u {
        return;
    }
    let zero_writer = atomicExchange(&zero_log_$HOME[zero_word], zero_own);
    var zero_other = 0u;
    var zero_writes = 1u;
    if zero_log_unordered(zero_space, zero_writer, zero_own) {
        // The other's value came just before this one, or else after it.
        let zero_change = zero_earlier ^ zero_value;
        let zero_counts = (zero_earlier != 0u) & (zero_log_apart(zero_space, zero_writer, zero_own) | ((zero_change & 0x1fffu) == 0u));
        let zero_later = atomicLoad(&zero_log_$HOME[zero_word + 1u]);
        if (zero_counts & (zero_change > 0x1fffu)) | ((zero_later ^ zero_value) > 0x1fffu) {
            zero_other = zero_writer;
            zero_writes = 3u;
        } else {
            zero_log_hidden_$HOME = vec3(zero_word, zero_writer, zero_value);
        }
    } else if zero_log_hidden_$HOME.x == zero_word {
        let zero_hidden = zero_log_hidden_$HOME;
        if zero_log_unordered(zero_space, zero_hidden.y, zero_own) & ((zero_hidden.z ^ zero_value) > 0x1fffu) {
            zero_other = zero_hidden.y;
            zero_writes = 3u;
        }
    }
    if ((zero_what & 4u) != 0u) & (zero_writer != 1u) {
        let zero_high = atomicLoad(&zero_log_$HOME[zero_word + 2u]);
        let zero_low = zero_log_reversed(zero_space, atomicLoad(&zero_log_$HOME[zero_word + 3u]));
        var zero_reader = zero_low;
        if zero_log_unordered(zero_space, zero_high, zero_own) {
            zero_reader = zero_high;
        }
        if zero_log_unordered(zero_space, zero_reader, zero_own) {
            zero_other = zero_reader;
            zero_writes = 1u;
        }
    }
    if zero_other != 0u {
        zero_log_race(zero_what, zero_line, zero_at, zero_other, zero_writes);
    }
}
