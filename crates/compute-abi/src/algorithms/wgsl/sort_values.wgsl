const HAS_VALUES = true;

fn value_at(i: u32) -> u32 {
    return values[i];
}

fn store_value(i: u32, value: u32) {
    sorted_values[i] = value;
}
