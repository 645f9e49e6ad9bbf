// How many of the team's keys so far have this digit. A team is a subgroup, or a part of a wide one.
fn rank_in_team(place: Place, row: u32, digit: u32) -> u32 {
    let lane = place.lane % LANES;
    let part = select(place.lane / 32u, 0u, MOST_WIDTH <= 32u);
    var peers = 0xffffffffu;
    for (var k = 0u; k < 8u; k++) {
        let is_set = (digit & (1u << k)) != 0u;
        let voters = subgroupBallot(is_set)[part];
        peers &= select(~voters, voters, is_set);
    }
    if LANES < 32u {
        peers = extractBits(peers, place.lane % 32u - lane, LANES);
    }
    let ahead = countOneBits(peers & ((1u << lane) - 1u));
    let word = atomicLoad(&words[row + digit]);
    subgroupBarrier();
    if ahead == 0u {
        atomicStore(&words[row + digit], word + (countOneBits(peers) << 16u));
    }
    subgroupBarrier();
    return (word >> 16u) + ahead;
}
