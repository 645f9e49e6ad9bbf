fn keeps(v: Element, i: u32) -> bool {
    let is_kept: bool = (WHERE);
    return is_kept;
}
