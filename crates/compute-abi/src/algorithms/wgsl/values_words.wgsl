fn bits_at(i: u32) -> u32 {
    return src[i * SRC_STRIDE + component()];
}
