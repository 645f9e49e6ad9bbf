
fn $name_len() -> u32 {
    if $LIVE < $LENGTH {
        return $LIVE;
    }
    return $LENGTH;
}
