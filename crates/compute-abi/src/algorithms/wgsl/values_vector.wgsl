fn bits_at(i: u32) -> u32 {
    return bitcast<u32>(evaluate(element_at(i), i)[component()]);
}
