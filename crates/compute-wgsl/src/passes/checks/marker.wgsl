
fn zero_log_mark(zero_call: u32) {}
