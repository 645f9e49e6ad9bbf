// How many of the team's keys so far have this digit. The low half of a count has a bit for each lane
// that holds the digit now; the first of them folds those into the high half.
fn rank_in_team(place: Place, row: u32, digit: u32) -> u32 {
    let lane = thread_of(place) % LANES;
    atomicAdd(&words[row + digit], 1u << lane);
    workgroupBarrier();
    let word = atomicLoad(&words[row + digit]);
    workgroupBarrier();
    let peers = word & 0xffffu;
    let ahead = countOneBits(peers & ((1u << lane) - 1u));
    if ahead == 0u {
        atomicAdd(&words[row + digit], (countOneBits(peers) << 16u) - peers);
    }
    return (word >> 16u) + ahead;
}
