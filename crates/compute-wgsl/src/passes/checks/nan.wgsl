
// The site of the invocation's first operation that gave a NaN, plus one.
var<private> zero_log_origin: u32;
// The same for the first load that gave a NaN before that.
var<private> zero_log_source: u32;
// The same for the store of a NaN, and the origin and the source as they were then.
var<private> zero_log_nan: vec3<u32>;

fn zero_log_computed(zero_site: u32, zero_is_nan: bool) {
    zero_log_origin += u32(zero_is_nan & (zero_log_origin == 0u)) * (zero_site + 1u);
}

fn zero_log_loaded(zero_site: u32, zero_is_nan: bool) {
    zero_log_source += u32(zero_is_nan & ((zero_log_origin | zero_log_source) == 0u)) * (zero_site + 1u);
}

fn zero_log_stored(zero_site: u32, zero_is_nan: bool) {
    if zero_is_nan & (zero_log_nan.y == 0u) {
        zero_log_nan = vec3(zero_site + 1u, zero_log_origin, zero_log_source);
    }
}

// Notes a value that other invocations can get, from workgroup memory or in a subgroup.
fn zero_log_shared(zero_is_nan: bool) {
    if zero_is_nan & (zero_log_origin != 0u) {
        if zero_log_is_first($SHARED_NAN) {
            zero_log_record($SHARED_NAN, zero_log_origin, vec4(0u, zero_log_source, 0u, 0u));
        }
    }
}

fn zero_log_end_nans() {
    if zero_log_nan.x != 0u {
        var zero_slot = $RECEIVED_NAN;
        if zero_log_nan.y != 0u {
            zero_slot = 2u * $FOLDS + zero_log_nan.y % $FOLDS;
        }
        if zero_log_is_first(zero_slot) {
            zero_log_record(zero_slot, zero_log_nan.y, vec4(zero_log_nan.xz, 0u, 0u));
        }
    }
}
