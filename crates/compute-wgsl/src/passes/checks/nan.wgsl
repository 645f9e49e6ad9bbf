
// The site of the invocation's first operation that gave a NaN, plus one.
var<private> zero_log_origin: u32;
// The same for the first load that gave a NaN before that.
var<private> zero_log_source: u32;

fn zero_log_computed(zero_site: u32, zero_is_nan: bool) {
    zero_log_origin += u32(zero_is_nan & (zero_log_origin == 0u)) * (zero_site + 1u);
}

fn zero_log_loaded(zero_site: u32, zero_is_nan: bool) {
    zero_log_source += u32(zero_is_nan & ((zero_log_origin | zero_log_source) == 0u)) * (zero_site + 1u);
}

fn zero_log_has_origin() -> bool {
    return zero_log_origin != 0u;
}

fn zero_log_stored(zero_site: u32, zero_is_nan: bool) {
    if zero_is_nan {
        if zero_log_fold(zero_log_origin - 1u, $FOLDS + (zero_log_origin - 1u) % $FOLDS) {
            zero_log_word(zero_site);
            zero_log_word(zero_log_source);
        }
    }
}
