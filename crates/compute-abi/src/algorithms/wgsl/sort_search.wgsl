// A bisection of a sorted run, for the keys that go before one of another run.
struct Search {
    // The keys before this one are known to go first.
    at: u32,
    end: u32,
    // The greatest order that goes first.
    most: u32,
}

// Equal keys go first if their run does, which keeps the sort stable.
fn start_search(start: u32, end: u32, order: u32, is_earlier: bool) -> Search {
    return Search(start, select(start, end, is_earlier || order > 0u), order - u32(!is_earlier));
}

// The index of the key that says whether a search may take this step. Steps halve down to one.
fn probe_of(search: Search, step: u32) -> u32 {
    return min(search.at + step, search.end) - 1u;
}

fn advance(search: Search, probe: u32, order: u32) -> u32 {
    return select(search.at, probe + 1u, order <= search.most);
}
