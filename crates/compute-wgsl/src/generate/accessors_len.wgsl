
fn $name_len() -> u32 {
    return $LENGTH;
}
