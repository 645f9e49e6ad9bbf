const HAS_VALUES = false;

fn value_at(i: u32) -> u32 {
    return 0u;
}

fn store_value(i: u32, value: u32) {}
